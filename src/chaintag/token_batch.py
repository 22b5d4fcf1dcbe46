"""Tokens as kernels see them, whether a file gave them or the tokeniser found them."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from chaintag.arrays import CodePoints, Offsets, code_points, offsets_of, string_offsets, text_of
from chaintag.document import Document, Tokens


class TokenBatch(NamedTuple):
    """The tokens of several documents, as stretches of one array of code points."""

    characters: CodePoints  # the documents' texts, end to end
    text_offsets: Offsets  # [documents + 1] into characters
    starts: Offsets  # [tokens] into characters
    ends: Offsets  # [tokens], exclusive
    sentence_offsets: Offsets  # [sentences + 1] into tokens
    document_offsets: Offsets  # [documents + 1] into sentences


def batch_of_documents(documents: Sequence[Document]) -> TokenBatch:
    """The tokens of documents that have them.

    Kernels trust a batch, and a document's lists can be changed, so this checks them.
    """
    if batch := _sound_batch(documents):
        return batch
    broken = next(document for document in documents if not _sound_batch([document]))
    raise broken.error(
        f"the tokens of the document {broken.text[:40]!r} no longer fit its text",
        "Do not edit them: make a new one with Document.from_tokens(sentences, tags)",
    )


def _sound_batch(documents: Sequence[Document]) -> TokenBatch | None:
    """None unless each document's sentences cover its words, which stand in order in its text."""
    tokens = [document.given_tokens() for document in documents]
    try:
        if not all(map(_has_even_lists, tokens)):
            return None
        words = list(chain.from_iterable(given.words for given in tokens))
        spelled = code_points("".join(words))
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        starts = _integers(given.starts for given in tokens)
        sentence_ends = _integers(given.sentence_offsets[1:] for given in tokens)
    except (LookupError, OverflowError, TypeError, ValueError):
        return None
    texts, counts = [d.text for d in documents], [len(given.words) for given in tokens]
    characters, text_offsets = code_points("".join(texts)), string_offsets(texts)
    word_offsets = offsets_of(lengths)
    is_even = len(starts) == len(words) == sum(counts) and word_offsets[-1] == len(spelled)
    if not is_even or (starts < 0).any() or (lengths > len(spelled)).any():
        return None
    starts += np.repeat(text_offsets[:-1], counts)
    ends = starts + lengths
    sentences = [len(given.sentence_offsets) - 1 for given in tokens]
    sentence_offsets = np.append(0, sentence_ends + np.repeat(offsets_of(counts)[:-1], sentences))
    in_order = (ends[:-1] <= starts[1:]).all() and (np.diff(sentence_offsets) >= 0).all()
    in_text = ((starts >= 0) & (ends >= 0) & (ends <= np.repeat(text_offsets[1:], counts))).all()
    if not (in_order and in_text):
        return None
    positions = np.repeat(starts - word_offsets[:-1], lengths) + np.arange(len(spelled))
    if not np.array_equal(characters[positions], spelled):
        return None
    return TokenBatch(
        characters, text_offsets, starts, ends, sentence_offsets, offsets_of(sentences)
    )


def _has_even_lists(tokens: Tokens) -> bool:
    count, bounds = len(tokens.words), tokens.sentence_offsets
    beside = [tokens.starts, tokens.source_tags or tokens.words, *tokens.columns.values()]
    return (bounds[0], bounds[-1]) == (0, count) and all(len(each) == count for each in beside)


def words_by_document(batch: TokenBatch) -> list[list[str]]:
    """The tokens as strings."""
    text = text_of(batch.characters)
    words = [text[a:b] for a, b in zip(batch.starts.tolist(), batch.ends.tolist(), strict=True)]
    return [words[a:b] for a, b in pairwise(batch.sentence_offsets[batch.document_offsets])]


def _integers(parts: Iterable[Iterable[int]]) -> Offsets:
    return np.fromiter(chain.from_iterable(parts), np.int64)
