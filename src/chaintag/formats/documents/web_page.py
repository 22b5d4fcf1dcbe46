"""HTML, as the text that a reader sees."""

import re
from collections.abc import Iterator

from chaintag.document import Document
from chaintag.formats.documents.extraction import (
    MAX_PAGE,
    content_of,
    documents_of,
    library,
    reading_as,
)
from chaintag.formats.source import Source

_OPENING = re.compile(
    rb"(?is)(?:\xef\xbb\xbf)?\s*+(?:<\?xml[^>]*+>\s*+|<!--.*?-->\s*+)*+<(?:!doctype\s+)?html[\s>]"
)
# As blocks, cells keep their own paragraphs, and are not padded to the width of their column.
_TABLE_PARTS = "table, caption, thead, tbody, tfoot, tr, th, td, option, button"


def sniff(source: Source) -> bool:
    """Return whether a file is named as a web page, or starts as one."""
    return source.extension in (".html", ".htm", ".xhtml") or bool(_OPENING.match(source.magic))


def read(source: Source) -> Iterator[Document]:
    """Yield the page's title and text. The parser finds its encoding, unless the user gave one."""
    content, encoding = content_of(source, MAX_PAGE), source.options.encoding
    with reading_as("HTML", source):
        text = text_of_html(content.decode(encoding) if encoding else content, source)
    return documents_of(text, source)


def text_of_html(markup: str | bytes, source: Source) -> str:
    """Return a page's title and text, without its scripts and styles."""
    page = library("turbohtml", source).parse(markup, detect_encoding=True, positions=False)
    for element in page.select(_TABLE_PARTS):
        element.tag = "div"
    title = page.select_one("head > title")
    parts = [" ".join(title.text.split()) if title is not None else "", page.to_text()]
    return "\n\n".join(filter(None, parts))
