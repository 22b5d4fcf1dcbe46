"""The spans that a caller gives as `fixed`, checked and put on their documents."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

from chaintag.document import Document, Entity
from chaintag.errors import UsageError
from chaintag.tagger.batches import with_entities
from chaintag.util.containers import is_series


def span_list(fixed: Any) -> list[Any]:
    spans = [fixed] if isinstance(fixed, Entity) else () if fixed is None else fixed
    if not is_series(spans):
        raise UsageError("fixed is a list of spans, as in fixed=[Entity(0, 3, 'PER')]")
    return list(spans)


def with_fixed(document: Document, spans: list[Any]) -> Document:
    entities = Document(document.text, spans).entities
    for entity in entities:
        if entity.text.isspace():
            raise UsageError(f"the fixed span {entity.start}-{entity.end} is only white space")
    return with_entities(document, entities)


def each_with_fixed(documents: Iterable[Document], fixed: Any) -> Iterator[Document]:
    missing: Any = object()
    for document, spans in zip_longest(
        documents, fixed if is_series(fixed) else (), fillvalue=missing
    ):
        if document is missing or spans is missing or isinstance(spans, Entity):
            raise UsageError("fixed has one list of spans for each text: fixed=[[Entity(...)], []]")
        yield with_fixed(document, span_list(spans))
