"""Word files, with their headers, tables, notes and comments, and with tracked changes accepted."""

import re
from collections.abc import Iterator

from chaintag.document import Document
from chaintag.formats.documents.extraction import (
    checked_archive,
    content_of,
    documents_of,
    has_part,
    library,
    reading_as,
)
from chaintag.formats.source import Source


def sniff(source: Source) -> bool:
    """Return whether a file is a zip as Word writes it."""
    return has_part(source, "word/", (".docx", ".docm"))


def read(source: Source) -> Iterator[Document]:
    """Yield the file's text."""
    office, content = library("office_oxide", source), content_of(source)
    with reading_as("a Word file", source), checked_archive(content, source) as archive:
        text = office.Document.from_bytes(content, "docx").plain_text()
        if not text.strip() and any("/media/" in name for name in archive.namelist()):
            remedy = "Run them through an OCR program first"
            raise source.error("this file holds only images, so it is probably a scan", remedy)
    # A single line break could pass for the wrapping of a line, and a name would run across it.
    return documents_of(re.sub(r"\n+", "\n\n", text), source)
