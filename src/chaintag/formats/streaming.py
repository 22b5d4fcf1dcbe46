"""Input to be tagged: documents without their labels, in flat memory."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeVar

from chaintag.core.tables import Item, items_of
from chaintag.document import PAGE_BREAK, Document
from chaintag.formats import raw_text
from chaintag.formats.checks import read_whole, with_new_types
from chaintag.formats.detection import DOCUMENTS, detect, reader_of
from chaintag.formats.findings import Reading
from chaintag.formats.input import Input
from chaintag.formats.options import ReadOptions
from chaintag.formats.records import text_rows
from chaintag.formats.source import Purpose, Source
from chaintag.formats.token_rows import conll, conllu
from chaintag.formats.writers.echo import Echo
from chaintag.util.files import StrPath

T = TypeVar("T")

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
        rewrites: Whether to read records of strings in place of documents, so that the input
            can be written again with other strings.
        fields: With `rewrites`, the only fields whose strings are read.
    """
    live = lines and path == "-" and os.name == "posix"  # elsewhere a pipe cannot be polled
    purpose = Purpose.LABELS if labels else Purpose.TEXT
    source = Source.open(os.fspath(path), options, purpose, live=live)
    name, echo = detect(source), None
    if name == "text" and not options.format and text_rows.is_named_as_table(source):
        name = "rows"
    has_fields = name == "rows" and options.text_field
    if lines and name not in _NEVER_LINES and not has_fields:
        name = "text"

    def is_latest(line: int | None) -> bool:
        return live and line == source.lines_arrived

    if rewrites:
        from chaintag.formats.rewriting import rewriting_of  # which imports Numba

        rewriting = rewriting_of(source, name, fields, lines=lines)
        rewriting = rewriting._replace(records=_then_notes(rewriting.records, source))
        return Input(name, iter(()), None, is_latest, source, rewriting)
    read = partial(raw_text.read, by_line=lines) if name == "text" else reader_of(name)
    if lines and name in DOCUMENTS:
        read = partial(_each_line, read)
    elif name in _ECHOED:
        echo = Echo(source, _ECHOED[name])
        read = echo.read
    if labels:
        read = partial(_with_labels, read)
    # An echo holds only the lines that are read after it has been called, so its reader waits.
    reading = None if echo else read(source)

    def items() -> Iterator[Item]:
        yield from _then_notes(_announced(reading or read(source), name, source), source)

    types = reading.column_types if reading else {}
    return Input(name, items(), echo, is_latest, source, None, types)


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


def _announced(reading: Reading, format: str, source: Source) -> Iterator[Item]:
    """Yield the documents, and say first how a table was read."""
    documents = iter(items_of(reading.documents))
    for first in islice(documents, 1):
        if format in _TABLES and not source.options.format:
            seen = f"{_TABLES[format]} ({reading.description})".removesuffix(" ()")
            message = f"Read {source.name} as {seen}. If it is plain text, use --format text"
            logging.getLogger("chaintag").info(message)
        yield first
    yield from documents


def _then_notes(items: Iterator[T], source: Source) -> Iterator[T]:
    """Yield the items, and then say what was repaired or left out."""
    yield from items
    source.report()
