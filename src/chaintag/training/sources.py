"""Reading the labelled data that a call names."""

import os
from dataclasses import fields
from typing import Any

from chaintag.document import Document
from chaintag.formats import ReadOptions, read_corpus
from chaintag.training import checks


def read_options(keywords: dict[str, Any]) -> ReadOptions:
    """The reader options among a call's keywords, which must be all that is left of them."""
    if unknown := keywords.keys() - {option.name for option in fields(ReadOptions)}:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return ReadOptions(**keywords)


def paths_in(data: Any) -> list[str]:
    """The files that were given; none if any of the data came in another form."""
    given = data if isinstance(data, list | tuple) else [data]
    are_paths = all(isinstance(item, str | os.PathLike) for item in given)
    return [os.fspath(item) for item in given] if are_paths else []


def read_labelled(data: Any, options: ReadOptions) -> list[Document]:
    """The documents of one source or of a list of paths, logging what each held."""
    documents = []
    for source in paths_in(data) or [data]:
        corpus = read_corpus(source, options)
        checks.describe(corpus)
        documents += corpus.documents
    return documents
