"""Tokens as kernels see them, whether a file gave them or the tokeniser found them."""

from typing import NamedTuple

from chaintag.arrays import CodePoints, Offsets


class TokenBatch(NamedTuple):
    """The tokens of several documents, as stretches of one array of code points."""

    characters: CodePoints  # the documents' texts, end to end
    text_offsets: Offsets  # [documents + 1] into characters
    starts: Offsets  # [tokens] into characters
    ends: Offsets  # [tokens], exclusive
    sentence_offsets: Offsets  # [sentences + 1] into tokens
    document_offsets: Offsets  # [documents + 1] into sentences
