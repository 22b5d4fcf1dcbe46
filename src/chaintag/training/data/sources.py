"""Reading the labelled data that a call names."""

import os
from collections.abc import Iterator
from dataclasses import fields
from itertools import chain
from typing import Any

from chaintag.document import Document
from chaintag.formats import ReadOptions, files_read, read_corpus
from chaintag.tagger.given_tokens import batch_of_documents
from chaintag.training.data import checks
from chaintag.util.files import StrPath
from chaintag.util.options import Named, named_values


def read_options(keywords: dict[str, Any]) -> ReadOptions:
    """Return a call's remaining keywords as reader options, and refuse any that is not one."""
    if unknown := keywords.keys() - {option.name for option in fields(ReadOptions)}:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return ReadOptions(**keywords)


def paths_in(data: Any) -> list[str]:
    """Return the paths that were given, or none if any of the data came in another form."""
    given = data if isinstance(data, list | tuple) else [data]
    are_paths = all(isinstance(item, str | os.PathLike) for item in given)
    return [os.fspath(item) for item in given] if are_paths else []


def files_behind(*sources: Any, **named: Named | None) -> Iterator[StrPath]:
    """Yield the files whose words a model may hold: those of data, and of options like `rule`."""
    values = (value for option, given in named.items() for _, value in named_values(option, given))
    for source in chain(sources, values):
        for item in source if isinstance(source, list | tuple) else [source]:
            if isinstance(item, Document):
                yield item.source
            elif isinstance(item, str | os.PathLike):
                yield from files_read(item) if os.path.lexists(item) else [item]


def read_labelled(data: Any, options: ReadOptions) -> list[Document]:
    """Read one source or a list of paths, and log what each held."""
    documents = []
    for source in paths_in(data) or [data]:
        corpus = read_corpus(source, options)
        if not paths_in(source):  # refuse tokens that the caller has edited
            batch_of_documents([document for document in corpus.documents if document.tokens])
        checks.describe(corpus)
        documents += corpus.documents
    return documents
