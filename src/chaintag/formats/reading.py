"""Reading any source of labelled data."""

import os
from dataclasses import dataclass
from typing import Any

from chaintag.document import Document
from chaintag.formats import columns
from chaintag.formats.options import ReadOptions
from chaintag.formats.source import Source
from chaintag.formats.table import read_rows


@dataclass(frozen=True)
class Corpus:
    """Documents, and what they were read from."""

    documents: list[Document]
    name: str
    format: str
    description: str


def read(source: Any, **options: Any) -> list[Document]:
    """The documents of a file."""
    return read_corpus(source, ReadOptions(**options), labelled=False).documents


def read_corpus(source: Any, options: ReadOptions, *, labelled: bool = True) -> Corpus:
    """The documents of a file, and how it was read."""
    if not isinstance(source, str | os.PathLike):
        items = [source] if isinstance(source, Document) else source
        documents = [
            document
            for item in items
            for document in (
                [item] if isinstance(item, Document) else read_corpus(item, options).documents
            )
        ]
        return Corpus(documents, "documents", "documents", "")
    opened = Source.open(os.fspath(source), options, reads_labels=True)
    documents = list(read_rows(columns.rows(opened, opened.lines()), opened))
    opened.report()
    if labelled and not opened.has_labels:
        raise opened.error("no labels were found", "Name the columns with --columns")
    return Corpus(documents, opened.name, "conll", opened.description)
