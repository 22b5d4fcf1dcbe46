"""What the readers of documents share: their libraries, their limits and their records."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from typing import Any

from chaintag.document import PAGE_BREAK, Document
from chaintag.errors import ChaintagError, DataError, missing_extra
from chaintag.formats import raw_text
from chaintag.formats.source import MAX_RECORD, Source

MAX_FILE = 500_000_000  # bytes of a PDF, a Word file or a workbook, also once it is unpacked
MAX_PAGE = 50_000_000  # bytes of a web page or of one mail, whose tree takes far more memory


def library(name: str, source: Source) -> Any:
    """Import one of the libraries of the extra `documents`."""
    try:
        return import_module(name)
    except ImportError:
        raise missing_extra("documents", f"{source.name}: reading this kind of file") from None


def content_of(source: Source, limit: int = MAX_FILE) -> bytes:
    """Return a file's bytes. A gzipped one is unpacked only as far as the limit."""
    content = io.BytesIO()
    for piece in source.data:
        content.write(piece)
        if content.tell() > limit:
            raise too_large("it is larger than", limit, "bytes", source)
    return content.getvalue()


def too_large(cause: str, limit: int, unit: str, source: Source) -> DataError:
    """Return the error for a document past one of the limits."""
    return source.error(f"{cause} the limit of {limit:,} {unit}", "Split it into smaller files")


@contextmanager
def reading_as(kind: str, source: Source) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into one clear error."""
    try:
        yield
    except (ChaintagError, MemoryError):
        raise
    except Exception as error:
        cause = f"this cannot be read as {kind} ({str(error)[:100] or type(error).__name__})"
        raise source.error(cause, "If it opens in another program, save it again there") from error


def has_part(source: Source, folder: str, extensions: tuple[str, ...]) -> bool:
    """Return whether a file is named as one of Office's, or is a zip with this folder of theirs."""
    is_zip = source.magic.startswith(b"PK\x03\x04")
    return source.extension in extensions or (is_zip and folder.encode() in source.magic)


def checked_archive(content: bytes, source: Source) -> zipfile.ZipFile:
    """Open an Office file, and refuse it if it would unpack to too much."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(member.file_size for member in archive.infolist()) > MAX_FILE:
        raise too_large("it unpacks to more than", MAX_FILE, "bytes", source)
    if damaged := archive.testzip():  # which also shows that the stated sizes are true
        raise zipfile.BadZipFile(f"its part {damaged} is damaged")
    return archive


def documents_of(
    text: str, source: Source, meta: Mapping[str, Any] | None = None, *, has_pages: bool = False
) -> Iterator[Document]:
    """Yield an extracted text as one document; a long one is cut into parts, as a text file is."""
    if len(text) > MAX_RECORD:
        raise too_large("its text is longer than", MAX_RECORD, "characters", source)
    page = 1
    for part in raw_text.parts_of(text, source.name):
        first_page = page if has_pages else None
        yield replace(part, meta={**(meta or {}), **part.meta}, line=None, first_page=first_page)
        page += part.text.count(PAGE_BREAK)
