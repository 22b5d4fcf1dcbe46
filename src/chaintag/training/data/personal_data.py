"""Keeping contact details and long numbers out of a model's features."""

import numpy as np

from chaintag.core.arrays import CodePoints, code_points
from chaintag.core.characters import DIGIT, UNSPACED, characters
from chaintag.core.token_batch import TokenBatch
from chaintag.features.reading import Masked
from chaintag.rules.builtin import personal_data

_LONG_NUMBER = 6  # digits in a row
_STAND_INS: CodePoints = code_points("Xxא0一")  # for each kind of letter, and for a digit


def masked(batch: TokenBatch) -> Masked | None:
    """Return the batch's personal data with a stand-in for each letter and digit, if it has any."""
    kinds = characters().kinds.take(batch.characters)
    edges = np.flatnonzero(np.diff(kinds == DIGIT, prepend=False, append=False)).reshape(-1, 2)
    long_numbers = edges[edges[:, 1] - edges[:, 0] >= _LONG_NUMBER]
    spans = np.concatenate([long_numbers, personal_data().matches(batch)[:, :2]])
    if not len(spans):
        return None
    text, tokens = batch.characters.copy(), np.zeros(len(batch.starts), np.bool_)
    firsts, stops = (
        batch.ends.searchsorted(spans[:, 0], "right"),
        batch.starts.searchsorted(spans[:, 1]),
    )
    for (start, end), first, stop in zip(spans.tolist(), firsts, stops, strict=True):
        letters = start + np.flatnonzero(kinds[start:end] <= UNSPACED)
        text[letters], tokens[first:stop] = _STAND_INS[kinds[letters]], True
    return Masked(text, tokens)
