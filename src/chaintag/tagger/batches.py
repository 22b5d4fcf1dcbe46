"""Documents to the arrays of a batch, and a batch's labels back to documents."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from chaintag.core.token_batch import TokenBatch
from chaintag.document import Document, Entity, unchecked_document
from chaintag.errors import DataError, UsageError
from chaintag.features.reading import Columns
from chaintag.formats.batches import BATCH_BYTES, size_of
from chaintag.tagger.given_tokens import batch_of_documents
from chaintag.text import TokenizerSettings, align, segment
from chaintag.text.markup import markup_in


def as_document(text: str | Document, position: int | None = None) -> Document:
    """`position` is that of the text among several, for the message."""
    if isinstance(text, str):
        return unchecked_document(text, [], None, False, {}, "", None)
    if not isinstance(text, Document):
        place = "" if position is None else f"at position {position}, counting from 0: "
        raise UsageError(
            f"{place}a text is a string or a Document, not {type(text).__name__}. "
            'Call tag("text"), tag_many(["text", ...]), or predict([["Ada", "lives"]]) for tokens'
        )
    return text


def in_batches(documents: Iterable[Document], characters: int) -> Iterator[list[Document]]:
    """Batches grow from one document, so that a slow source gets its first answers at once.

    If the source fails, the documents before the failure still come first.
    """
    batch: list[Document] = []
    size = limit = 0
    try:
        for document in documents:
            batch.append(document)
            size += len(document.text) + 1
            if document.meta:  # a row's other cells are held too
                size += size_of(document.meta) * characters // BATCH_BYTES
            if size > limit:
                yield batch
                batch, size, limit = [], 0, min(2 * size, characters)
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def tokens_of(documents: Sequence[Document], settings: TokenizerSettings) -> TokenBatch:
    """The given tokens, or else the tokeniser's, which the documents' entities never sway."""
    if all(document.tokens is None for document in documents):
        return segment([document.text for document in documents], settings)
    bare = (document if document.tokens else Document(document.text) for document in documents)
    return batch_of_documents(list(align(bare, settings)))


def tokens_with_markup(
    documents: Sequence[Document], settings: TokenizerSettings
) -> TokenBatch | None:
    """Return the tokens with any markup among them; None if the tokeniser leaves none out."""
    if settings.skips_markup and any(any(markup_in(d.text)) for d in documents if not d.tokens):
        return tokens_of(documents, replace(settings, skips_markup=False))
    return None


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


def with_entities(document: Document, entities: list[Entity]) -> Document:
    """The same text, tokens and fields, with predictions in place of any labels that it had."""
    tokens = document.tokens
    if tokens and tokens.source_tags is not None:
        tokens = replace(tokens, source_tags=None)
    fields = document.artificial, document.meta, document.source, document.line
    return unchecked_document(
        document.text, entities, tokens, *fields, first_page=document.first_page
    )


def of_types(types: Collection[str] | None, document: Document) -> Document:
    """Return a document with only its entities of these types; for None, with all."""
    if types is None:
        return document
    return replace(document, entities=[e for e in document.entities if e.label in types])
