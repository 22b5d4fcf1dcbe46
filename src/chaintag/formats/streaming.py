"""Input to be tagged: documents without their labels, in flat memory."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, tee

from chaintag.document import PAGE_BREAK, Document, unchecked_document
from chaintag.formats import raw_text
from chaintag.formats.checks import sound_documents, with_new_types
from chaintag.formats.detection import DOCUMENTS, FORMATS, detect
from chaintag.formats.input import Input
from chaintag.formats.options import ReadOptions
from chaintag.formats.records import text_rows
from chaintag.formats.rewriting import rewriting_of
from chaintag.formats.source import Source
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
    """Open a file or standard input ("-"). With `lines`, each line of text is a document.

    With `labels`, documents keep their entities, and the input is read whole. With `rewrites`,
    each string is a document, and the input can be written again with others. `fields` limits
    that to the strings of some fields.
    """
    live = lines and path == "-" and os.name == "posix"  # elsewhere a pipe cannot be polled
    source = Source.open(os.fspath(path), options, reads_labels=labels, live=live)
    name, echo, rewriting = detect(source), None, None
    if name == "text" and not options.format and text_rows.is_named_as_table(source):
        name = "rows"
    has_fields = name == "rows" and options.text_field
    if lines and name not in _NEVER_LINES and not has_fields:
        name = "text"
    if rewrites:
        rewriting = rewriting_of(source, name, fields, lines=lines)
        ahead, records = tee(rewriting.records)
        rewriting = rewriting._replace(records=records)
        documents: Iterator[Document] = (
            unchecked_document(text, [], None, False, {}, source.name, record.line)
            for record in ahead
            for text in record.texts
        )
        name = "rows" if name in _TABLES else name
    elif lines and name in DOCUMENTS:
        documents = _each_line(FORMATS[name].read(source))
    elif name == "text":
        documents = raw_text.read(source, by_line=lines)
    elif name in _ECHOED:
        echo = Echo(source, _ECHOED[name])
        documents = echo.documents()
    else:
        documents = FORMATS[name].read(source)

    def is_latest(document: Document) -> bool:
        return live and document.line == source.lines_arrived

    return Input(name, _reported(documents, name, source), echo, is_latest, source, rewriting)


def _each_line(documents: Iterator[Document]) -> Iterator[Document]:
    for document in documents:
        for page, text in enumerate(document.text.split(PAGE_BREAK)):
            first_page = document.first_page and document.first_page + page
            for line in filter(str.strip, text.splitlines()):
                yield replace(document, text=line, first_page=first_page)


def _reported(documents: Iterator[Document], format: str, source: Source) -> Iterator[Document]:
    if source.reads_labels:
        whole = with_new_types(sound_documents(documents, source), source.options, source.name)
        documents = iter(whole)
    for first in islice(documents, 1):
        if format in _TABLES and not source.options.format:
            seen = f"{_TABLES[format]} ({source.description})".removesuffix(" ()")
            message = f"Read {source.name} as {seen}. If it is plain text, use --format text"
            logging.getLogger("chaintag").info(message)
        yield first
    yield from documents
    source.report()
