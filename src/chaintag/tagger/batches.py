"""Documents to the arrays of a batch, and a batch's labels back to documents."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from chaintag.core.arrays import Flags
from chaintag.core.tables import Item, TextTable, slices
from chaintag.core.token_batch import TokenBatch
from chaintag.document import Document, Entity, Tokens, unchecked_document
from chaintag.errors import DataError, UsageError
from chaintag.features.reading import Columns
from chaintag.tagger.given_tokens import batch_of_documents
from chaintag.text import TokenizerSettings, align, segment
from chaintag.text.markup import without_markup
from chaintag.util.batches import BATCH_BYTES, as_batches, in_batches, size_of


def as_document(text: str | Document, position: int | None = None) -> Document:
    """Return a text as a Document. `position` is its place among several, for the message."""
    if isinstance(text, str):
        return unchecked_document(text, [], None, False, {}, "", None)
    if not isinstance(text, Document):
        place = "" if position is None else f"at position {position}, counting from 0: "
        raise UsageError(
            f"{place}a text is a string or a Document, not {type(text).__name__}. "
            'Call tag("text"), tag_many(["text", ...]), or predict([["Ada", "lives"]]) for tokens'
        )
    return text


def document_batches(items: Iterable[Item], characters: int) -> Iterator[Sequence[Document]]:
    """Cut a stream into batches that grow to about this many characters."""

    def size(document: Document) -> int:
        cells = size_of(document.meta) if document.meta else 0  # a row's other cells are held too
        return len(document.text) + 1 + cells * characters // BATCH_BYTES

    batched = partial(in_batches, size=size, limit=characters, is_stream=True)
    for batch in as_batches(items, TextTable, batched):
        if isinstance(batch, TextTable):
            yield from map(batch.part, slices(batch.texts.lengths + 1, characters))
        else:
            yield batch


def are_raw(documents: Sequence[Document]) -> Flags:
    """Return whether each document is raw text, without given tokens."""
    if isinstance(documents, TextTable):
        return np.ones(len(documents), np.bool_)
    return np.array([document.tokens is None for document in documents], np.bool_)


def tokens_of(documents: Sequence[Document], settings: TokenizerSettings) -> TokenBatch:
    """Return the given tokens, or else the tokeniser's, which entities never influence."""
    if isinstance(documents, TextTable):
        return segment(documents.texts, settings)
    if all(document.tokens is None for document in documents):
        return segment([document.text for document in documents], settings)
    bare = (document if document.tokens else Document(document.text) for document in documents)
    return batch_of_documents(list(align(bare, settings)))


def tokens_with_markup(
    documents: Sequence[Document], batch: TokenBatch, settings: TokenizerSettings
) -> TokenBatch | None:
    """Return the tokens with any markup among them; None if their `batch` leaves none out."""
    characters = batch.characters
    if settings.skips_markup and without_markup(characters, batch.text_offsets) is not characters:
        return tokens_of(documents, replace(settings, skips_markup=False))
    return None


def columns_of(documents: Sequence[Document], names: Iterable[str]) -> Columns:
    """Return the values of the named columns, with the documents end to end."""

    def column(document: Document, name: str) -> Sequence[str]:
        if document.tokens and name in document.tokens.columns:
            return document.tokens.columns[name]
        if document.text.strip():
            raise missing_column(name, document.source, document.line)
        return [""] * len(document.tokens.words) if document.tokens else []

    return {name: list(chain.from_iterable(column(d, name) for d in documents)) for name in names}


def missing_column(name: str, source: str = "", line: int | None = None) -> DataError:
    """Return the error for an input that lacks a column which the model needs."""
    title = "POS column ('pos')" if name == "pos" else f"column '{name}'"
    return DataError(
        f"the model needs the {title}, which this input lacks",
        "Give tokens with that column (--columns names a file's columns), "
        "or train a model on the words alone, as the default preset does",
        source,
        line,
    )


def with_entities(document: Document, entities: list[Entity]) -> Document:
    """Return a document with these entities in place of any labels that it had."""
    tokens = document.tokens
    if tokens and tokens.source_tags is not None:
        tokens = replace(tokens, source_tags=None)
    fields = document.artificial, document.meta, document.source, document.line
    return unchecked_document(
        document.text, entities, tokens, *fields, first_page=document.first_page
    )


def with_tokens(documents: Sequence[Document], batch: TokenBatch) -> list[Document]:
    """Return the documents, giving those that are raw text the tokens of their batch."""
    if all(document.tokens for document in documents):
        return list(documents)
    starts, ends = batch.starts.tolist(), batch.ends.tolist()
    offsets, sentences = batch.sentence_offsets.tolist(), batch.document_offsets.tolist()

    def tokenised(document: Document, origin: int, first: int, stop: int) -> Document:
        if document.tokens:
            return document
        low, high, text = offsets[first], offsets[stop], document.text
        places = [start - origin for start in starts[low:high]]
        words = [text[a : b - origin] for a, b in zip(places, ends[low:high], strict=True)]
        bounds = [offset - low for offset in offsets[first : stop + 1]]
        return replace(document, tokens=Tokens(words, places, bounds))

    return list(map(tokenised, documents, batch.text_offsets.tolist(), sentences, sentences[1:]))


def of_types(types: Collection[str] | None, document: Document) -> Document:
    """Return a document with only its entities of these types; for None, with all."""
    if types is None:
        return document
    return replace(document, entities=[e for e in document.entities if e.label in types])
