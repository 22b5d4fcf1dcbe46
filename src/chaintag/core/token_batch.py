"""Tokens as kernels see them, whether a file gave them or the tokeniser found them."""

from itertools import pairwise
from typing import NamedTuple

from chaintag.core.arrays import CodePoints, Offsets, text_of


class TokenBatch(NamedTuple):
    """The tokens of several documents, as stretches of one array of code points."""

    characters: CodePoints  # the documents' texts, end to end
    text_offsets: Offsets  # [documents + 1] into characters
    starts: Offsets  # [tokens] into characters
    ends: Offsets  # [tokens], exclusive
    sentence_offsets: Offsets  # [sentences + 1] into tokens
    document_offsets: Offsets  # [documents + 1] into sentences


def words_by_document(batch: TokenBatch) -> list[list[str]]:
    """Return the tokens of each document as strings."""
    text = text_of(batch.characters)
    words = [text[a:b] for a, b in zip(batch.starts.tolist(), batch.ends.tolist(), strict=True)]
    return [words[a:b] for a, b in pairwise(batch.sentence_offsets[batch.document_offsets])]
