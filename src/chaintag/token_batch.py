"""Tokens as kernels see them, whether a file gave them or the tokeniser found them."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from chaintag.arrays import CodePoints, Offsets, code_points, offsets_of, text_of
from chaintag.document import Document


class TokenBatch(NamedTuple):
    """The tokens of several documents, as stretches of one array of code points."""

    characters: CodePoints  # the documents' texts, end to end
    text_offsets: Offsets  # [documents + 1] into characters
    starts: Offsets  # [tokens] into characters
    ends: Offsets  # [tokens], exclusive
    sentence_offsets: Offsets  # [sentences + 1] into tokens
    document_offsets: Offsets  # [documents + 1] into sentences


def batch_of_documents(documents: Sequence[Document]) -> TokenBatch:
    """The tokens of documents that have them."""
    tokens = [document.given_tokens() for document in documents]
    text_offsets = offsets_of([len(document.text) for document in documents])
    counts = [len(given.words) for given in tokens]
    starts = _integers(given.starts for given in tokens) + np.repeat(text_offsets[:-1], counts)
    lengths = _integers(map(len, given.words) for given in tokens)
    sentences = [len(given.sentence_offsets) - 1 for given in tokens]
    sentence_ends = _integers(given.sentence_offsets[1:] for given in tokens)
    return TokenBatch(
        code_points("".join([document.text for document in documents])),
        text_offsets,
        starts,
        starts + lengths,
        np.append(0, sentence_ends + np.repeat(offsets_of(counts)[:-1], sentences)),
        offsets_of(sentences),
    )


def words_by_document(batch: TokenBatch) -> list[list[str]]:
    """The tokens as strings."""
    text = text_of(batch.characters)
    words = [text[a:b] for a, b in zip(batch.starts.tolist(), batch.ends.tolist(), strict=True)]
    return [words[a:b] for a, b in pairwise(batch.sentence_offsets[batch.document_offsets])]


def _integers(parts: Iterable[Iterable[int]]) -> Offsets:
    return np.fromiter(chain.from_iterable(parts), np.int64)
