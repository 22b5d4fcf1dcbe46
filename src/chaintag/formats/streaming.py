"""Input to be tagged: documents without their labels, in flat memory."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, tee

from chaintag.document import PAGE_BREAK, Document, unchecked_document
from chaintag.formats import raw_text
from chaintag.formats.checks import read_whole, with_new_types
from chaintag.formats.detection import DOCUMENTS, detect, reader_of
from chaintag.formats.findings import Reading
from chaintag.formats.input import Input
from chaintag.formats.options import ReadOptions
from chaintag.formats.records import text_rows
from chaintag.formats.rewriting import rewriting_of
from chaintag.formats.rewriting.records import Record
from chaintag.formats.source import Purpose, Source
from chaintag.formats.token_rows import conll, conllu
from chaintag.formats.writers.echo import Echo
from chaintag.util.files import StrPath

_ECHOED = {"conll": conll.rows, "conllu": conllu.rows}
_NEVER_LINES = ("json", "parquet", "zip", "docbin", "xlsx", *DOCUMENTS)
# The formats that a text could be mistaken for, and what the user is told of each.
_TABLES = dict.fromkeys(["conll", "conllu", "csv", "ontonotes"], "a table with a token a row") | {
    "piped": "tokens joined to their tags",
    "enamex": "text with marked entities",
}


def open_input(
    path: StrPath,
    options: ReadOptions,
    *,
    lines: bool = False,
    labels: bool = False,
    rewrites: bool = False,
    fields: Sequence[str] = (),
) -> Input:
    """Open an input for tagging.

    Args:
        path: A file, or "-" for standard input.
        options: What the user has said about the input.
        lines: Whether each line of text is a document.
        labels: Whether documents keep their entities, for which the input is read whole.
        rewrites: Whether each string is a document, so that the input can be written again with
            other strings in their place.
        fields: With `rewrites`, the only fields whose strings are documents.
    """
    live = lines and path == "-" and os.name == "posix"  # elsewhere a pipe cannot be polled
    purpose = Purpose.LABELS if labels else Purpose.TEXT
    source = Source.open(os.fspath(path), options, purpose, live=live)
    name, echo, rewriting = detect(source), None, None
    if name == "text" and not options.format and text_rows.is_named_as_table(source):
        name = "rows"
    has_fields = name == "rows" and options.text_field
    if lines and name not in _NEVER_LINES and not has_fields:
        name = "text"
    read = partial(raw_text.read, by_line=lines) if name == "text" else reader_of(name)
    if rewrites:
        rewriting = rewriting_of(source, name, fields, lines=lines)
        ahead, records = tee(rewriting.records)
        rewriting, read = rewriting._replace(records=records), partial(_each_string, ahead)
        name = "rows" if name in _TABLES else name
    elif lines and name in DOCUMENTS:
        read = partial(_each_line, read)
    elif name in _ECHOED:
        echo = Echo(source, _ECHOED[name])
        read = echo.read
    if labels:
        read = partial(_with_labels, read)
    # An echo holds only the lines that are read after it has been called, so its reader waits.
    reading = None if echo else read(source)

    def documents() -> Iterator[Document]:
        yield from _reported(reading or read(source), name, source)

    def is_latest(document: Document) -> bool:
        return live and document.line == source.lines_arrived

    types = reading.column_types if reading else {}
    return Input(name, documents(), echo, is_latest, source, rewriting, types)


def _each_string(records: Iterable[Record], source: Source) -> Reading:
    return Reading(
        unchecked_document(text, [], None, False, {}, source.name, record.line)
        for record in records
        for text in record.texts
    )


def _with_labels(read: Callable[[Source], Reading], source: Source) -> Reading:
    documents, reading = read_whole(read, source)
    return replace(reading, documents=with_new_types(documents, source.options, source.name))


def _each_line(read: Callable[[Source], Reading], source: Source) -> Reading:
    return Reading(_lines_of(read(source).documents))


def _lines_of(documents: Iterable[Document]) -> Iterator[Document]:
    for document in documents:
        for page, text in enumerate(document.text.split(PAGE_BREAK)):
            first_page = document.first_page and document.first_page + page
            for line in filter(str.strip, text.splitlines()):
                yield replace(document, text=line, first_page=first_page)


def _reported(reading: Reading, format: str, source: Source) -> Iterator[Document]:
    """Yield the documents. Say first how a table was read, and last what was left out."""
    documents = iter(reading.documents)
    for first in islice(documents, 1):
        if format in _TABLES and not source.options.format:
            seen = f"{_TABLES[format]} ({reading.description})".removesuffix(" ()")
            message = f"Read {source.name} as {seen}. If it is plain text, use --format text"
            logging.getLogger("chaintag").info(message)
        yield first
    yield from documents
    source.report()
