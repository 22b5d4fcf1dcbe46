"""PDF files that hold text. A form feed stands between two pages."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from chaintag.document import PAGE_BREAK, Document
from chaintag.formats.documents.extraction import (
    content_of,
    documents_of,
    library,
    reading_as,
    too_large,
)
from chaintag.formats.source import MAX_RECORD, Source

MAX_PAGES = 20_000

_PDFIUM = threading.Lock()  # it crashes if two threads are in it
# PDFium's sign for a hyphen at a line's end. Before a capital it is a real one: Jean-Paul.
_LINE_END_HYPHEN = re.compile("[\ufffe\x02](.?)")
_USE_OCR = "Run it through an OCR program, such as ocrmypdf, first"


def sniff(source: Source) -> bool:
    """Return whether a file starts as a PDF does, or is named as one."""
    return source.magic.startswith(b"%PDF-") or source.extension == ".pdf"


def read(source: Source) -> Iterator[Document]:
    """Yield the file's text, with the number of the page that each part starts on."""
    pdfium, content = library("pypdfium2", source), content_of(source)
    with _PDFIUM, reading_as("a PDF", source), closing(_opened(pdfium, content, source)) as pdf:
        if len(pdf) > MAX_PAGES:
            raise too_large("it has more than", MAX_PAGES, "pages", source)
        pages, scanned, size = list[str](), list[int](), 0
        for number in range(len(pdf)):
            with closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
                if (size := size + layer.count_chars()) > MAX_RECORD:
                    raise too_large("its text is longer than", MAX_RECORD, "characters", source)
                pages.append(_cleaned(layer.get_text_range()))
                if not pages[-1].strip() and any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])):
                    scanned.append(number + 1)
    if not any(map(str.strip, pages)):
        raise source.error("this PDF holds no text, so it is probably a scan", _USE_OCR)
    if scanned:
        source.warn(
            f"pages that hold only images, and were not read: {len(scanned):,} "
            f"(first page {scanned[0]}). {_USE_OCR}"
        )
    return documents_of(PAGE_BREAK.join(pages), source, has_pages=True)


def _opened(pdfium: Any, content: bytes, source: Source) -> Any:
    try:
        return pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            remedy = "Save a copy without the password"
            raise source.error("this PDF is encrypted", remedy) from error
        raise


def _cleaned(text: str) -> str:
    text = text.replace("\r\n", "\n").replace(PAGE_BREAK, "\n")
    return _LINE_END_HYPHEN.sub(lambda found: "-" * (not found[1].islower()) + found[1], text)
