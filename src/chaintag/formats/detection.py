"""Which format a file is in, and which files a folder holds."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Protocol, TypeVar

from chaintag.document import Document
from chaintag.errors import DataError, UsageError
from chaintag.formats import raw_text
from chaintag.formats.documents import mail, pdf, web_page, word, workbook
from chaintag.formats.findings import Reading
from chaintag.formats.markup import brat, enamex, inline_xml, pubtator
from chaintag.formats.records import docbin, doccano_zip, frames, json_file, text_rows
from chaintag.formats.source import Source
from chaintag.formats.token_rows import conll, conllu, ontonotes, piped, spreadsheet, webanno
from chaintag.util.files import StrPath, is_folder

Found_co = TypeVar("Found_co", covariant=True)


class Format(Protocol[Found_co]):
    """What the module of each format has. One that never holds labels returns only documents."""

    def sniff(self, source: Source) -> bool: ...

    def read(self, source: Source) -> Found_co: ...


# Those whose text a library extracts.
DOCUMENTS: dict[str, Format[Iterator[Document]]] = {
    "pdf": pdf,
    "docx": word,
    "mail": mail,
    "html": web_page,
}
# In the order in which they are tried: binary files, then the most particular signature first.
FORMATS: dict[str, Format[Reading | Iterator[Document]]] = {
    **DOCUMENTS,
    "xlsx": workbook,
    "parquet": frames,
    "zip": doccano_zip,
    "docbin": docbin,
    "json": json_file,
    "webanno": webanno,
    "pubtator": pubtator,
    "conllu": conllu,
    "ontonotes": ontonotes,
    "rows": text_rows,
    "piped": piped,
    "csv": spreadsheet,
    "conll": conll,
    "enamex": enamex,
    "xml": inline_xml,
    "text": raw_text,
}
# A name that the user gives may stand for several formats, of which the last is the default.
_ALIASES = {
    "csv": ["rows", "csv"],
    "tsv": ["rows", "conll"],
    "brat": ["text"],
    "eml": ["mail"],
    "mbox": ["mail"],
    "jsonl": ["json"],
    "doccano": ["zip", "json"],
    "label-studio": ["json"],
    "prodigy": ["json"],
    "spacy": ["docbin", "json"],
}
_OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0"
_OTHER_BINARIES = (b"BZh91AY", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"{\\rtf")
# What systems, Office and Spark leave in a folder, models, and brat's settings.
_NOT_DATA = re.compile(
    r"(?i)\.|~\$|(?:.*\.(?:conf|chaintag)|thumbs\.db|desktop\.ini|_success|(?:_common)?_metadata)\Z"
)


class NoFiles(DataError):
    """A folder that holds nothing to read."""


def detect(source: Source) -> str:
    """Return the format that the user gave, or else the first whose signature fits."""
    given = source.options.format
    if given is not None and given not in (*FORMATS, *_ALIASES):
        raise UsageError(f"{given!r} is not a format. Choose from {', '.join(FORMATS)} and brat")
    if source.magic.startswith(_OFFICE_CONTAINER):
        cause = "this is a binary file of Office's, which is encrypted or in an old format"
        raise source.error(cause, "Save it as .docx, .xlsx or .eml, without a password")
    is_misnamed_pdf = source.magic.startswith(b"%PDF-") and given not in (None, "pdf")
    if source.magic.startswith(_OTHER_BINARIES) or is_misnamed_pdf:
        remedy = "Export it as PDF, DOCX, CSV, JSON or plain text, or check --format"
        raise source.error("this is a binary file, not text", remedy)
    *tried, default = FORMATS if given is None else _ALIASES.get(given, [given])
    return next((name for name in tried if FORMATS[name].sniff(source)), default)


def reader_of(name: str) -> Callable[[Source], Reading]:
    """Return the function that reads a format."""

    def read(source: Source) -> Reading:
        found = FORMATS[name].read(source)
        if isinstance(found, Reading):
            return found
        if name == "xlsx":
            return Reading(found, advice="To learn from a workbook's labels, save its sheet as CSV")
        advice = "A document has no labels. To learn from its text, use --unlabelled"
        return Reading(found, advice=advice)

    return read


def files_in(folder: StrPath) -> list[Path]:
    """Return the sorted files in and below a folder, but not hidden ones, models or settings."""

    def refuse(error: OSError) -> None:
        raise DataError(f"cannot be read ({error.strerror})", "Check the path", error.filename)

    files = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [Path(parent, name) for name in names if not _NOT_DATA.match(name)]
    if not files:
        raise NoFiles("this folder has no files", "Check the path", os.fspath(folder))
    return sorted(files)


def files_read(path: StrPath) -> list[Path]:
    """Return the files that a path stands for: a folder's, a brat pair, or the one named."""
    if is_folder(path):
        return files_in(path)
    file = Path(path)
    return [file.with_suffix(end) for end in (".txt", ".ann")] if brat.sniff(file) else [file]


def expand_inputs(paths: Iterable[StrPath]) -> list[str]:
    """Return the files to tag: each folder gives its files, without brat's annotations."""
    inputs: list[str] = []
    for path in paths:
        if is_folder(path):
            inputs += [str(file) for file in files_in(path) if file.suffix != ".ann"]
        else:
            inputs.append(os.fspath(path))
    return inputs
