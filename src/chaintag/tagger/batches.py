"""Documents to the arrays of a batch, and a batch's labels back to documents."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat
from typing import NamedTuple

import numpy as np

from chaintag.arrays import Doubles, Flags, Ids, Offsets
from chaintag.document import Document, Entity, entities_in
from chaintag.errors import DataError, UsageError
from chaintag.features.reading import Columns
from chaintag.jit import python_kernel
from chaintag.labels import Labels
from chaintag.text import TokenizerSettings, align, segment
from chaintag.token_batch import TokenBatch, batch_of_documents


def as_document(text: str | Document) -> Document:
    if isinstance(text, str):
        return Document(text)
    if not isinstance(text, Document):
        raise UsageError(
            f"a text is a string or a Document, not {type(text).__name__}. "
            'Call tag("text"), tag_many(["text", ...]), or predict([["Ada", "lives"]]) for tokens'
        )
    return text


def in_batches(documents: Iterable[Document], characters: int) -> Iterator[list[Document]]:
    """Batches grow from one document, so that a slow source gets its first answers at once."""
    batch, size, limit = [], 0, 0
    for document in documents:
        batch.append(document)
        size += len(document.text) + 1
        if size > limit:
            yield batch
            batch, size, limit = [], 0, min(2 * size, characters)
    if batch:
        yield batch


def tokens_of(documents: Sequence[Document], settings: TokenizerSettings) -> TokenBatch:
    """The given tokens, or else the tokeniser's, which the documents' entities never sway."""
    if all(document.tokens is None for document in documents):
        return segment([document.text for document in documents], settings)
    bare = (document if document.tokens else Document(document.text) for document in documents)
    return batch_of_documents(list(align(bare, settings)))


def columns_of(documents: Sequence[Document], names: Iterable[str]) -> Columns:
    """The values of the named columns, end to end."""

    def column(document: Document, name: str) -> Sequence[str]:
        if document.tokens and name in document.tokens.columns:
            return document.tokens.columns[name]
        if document.text.strip():
            raise missing_column(name, document.source, document.line)
        return [""] * len(document.tokens.words) if document.tokens else []

    return {name: list(chain.from_iterable(column(d, name) for d in documents)) for name in names}


def missing_column(name: str, source: str = "", line: int | None = None) -> DataError:
    title = "POS column ('pos')" if name == "pos" else f"column '{name}'"
    return DataError(
        f"the model needs the {title}, which this input lacks",
        "Give tokens with that column (--columns names a file's columns), "
        "or train a model on the words alone, as the default preset does",
        source,
        line,
    )


class Spans(NamedTuple):
    """The entities on a path, an array for each field."""

    counts: Offsets  # [documents]: how many each has
    firsts: Offsets  # tokens of the batch
    lasts: Offsets
    starts: Offsets  # characters of the document
    ends: Offsets
    types: Offsets


def entities_on(
    path: Ids,
    labels: Labels,
    documents: Sequence[Document],
    batch: TokenBatch,
    confidences: Doubles | None = None,
) -> list[list[Entity]]:
    """Each document's entities. `confidences` holds each one's at its last token."""
    spans = spans_on(path, labels, batch)
    rows = zip(
        spans.starts.tolist(),
        spans.ends.tolist(),
        map(labels.types.__getitem__, spans.types.tolist()),
        repeat(None) if confidences is None else confidences[spans.lasts].tolist(),
        strict=False,
    )
    return [
        entities_in(document.text, islice(rows, count))
        for document, count in zip(documents, spans.counts.tolist(), strict=True)
    ]


def spans_on(path: Ids, labels: Labels, batch: TokenBatch) -> Spans:
    counts = np.empty(len(batch.document_offsets) - 1, np.int64)
    fields = np.empty((len(Spans._fields) - 1, len(path)), np.int64)
    found = _find_spans(path, labels.continues, labels.type_numbers, batch, counts, fields)
    return Spans(counts, *fields[:, :found])


@python_kernel
def _find_spans(
    path: Ids, continues: Flags, types: Ids, batch: TokenBatch, counts: Offsets, fields: Offsets
) -> int:
    """Fill in the arrays of Spans from a legal path, and return the number of entities."""
    firsts, lasts, starts, ends, own_types = fields[0], fields[1], fields[2], fields[3], fields[4]
    found = 0
    for document in range(len(counts)):
        first, stop = batch.document_offsets[document], batch.document_offsets[document + 1]
        origin, before = batch.text_offsets[document], found
        for t in range(batch.sentence_offsets[first], batch.sentence_offsets[stop]):
            if path[t] > 0:
                if not continues[path[t]]:
                    firsts[found], starts[found] = t, batch.starts[t] - origin
                    own_types[found] = types[path[t]]
                    found += 1
                lasts[found - 1], ends[found - 1] = t, batch.ends[t] - origin
        counts[document] = found - before
    return found


def with_entities(document: Document, entities: list[Entity]) -> Document:
    """The same text, tokens and fields, with predictions in place of any labels that it had."""
    tokens = document.tokens
    if tokens and tokens.source_tags is not None:
        tokens = replace(tokens, source_tags=None)
    tagged = Document(
        document.text,
        tokens=tokens,
        artificial=document.artificial,
        meta=document.meta,
        source=document.source,
        line=document.line,
    )
    tagged.entities.extend(entities)  # they come from this text, and need no checking
    return tagged
