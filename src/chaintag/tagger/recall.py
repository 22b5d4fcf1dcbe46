"""Which tokens a recall bias takes O away from.

Lowering O's score alike everywhere covers less of the entities for as much of the other text: an
uncertain name's probability is spread over many labels, and the best path sees only one of them.
"""

import math

import numpy as np

from chaintag.core.arrays import Doubles, Flags, offsets_of
from chaintag.core.characters import LOWER, PUNCTUATION, UPPER, characters
from chaintag.core.token_batch import TokenBatch

_SCALE = 0.7  # so that a bias of 1 is a small step


def uncertain_tokens(batch: TokenBatch, probabilities: Doubles, recall_bias: float) -> Flags:
    """Return which tokens are in an entity with a probability p that is worth the risk:

    p / (1 - p) * exp(could be a name) / sqrt(length) * scale * (exp(bias / 2) - 1) > 1
    """
    lengths = np.maximum(batch.ends - batch.starts, 1)  # a given token may be empty
    worth: Doubles = np.where(_could_be_names(batch), math.e, 1) / np.sqrt(lengths)
    return probabilities * worth * _SCALE * math.expm1(recall_bias / 2) > 1 - probabilities


def _could_be_names(batch: TokenBatch) -> Flags:
    """Return which tokens are words, except those in lower case in a sentence with capitals."""
    is_filled, initials = batch.ends > batch.starts, np.full(len(batch.starts), ord(" "))
    initials[is_filled] = batch.characters[batch.starts[is_filled]]
    kinds, offsets = characters().kinds[initials], batch.sentence_offsets
    capitals = np.repeat(np.diff(offsets_of(kinds == UPPER)[offsets]), np.diff(offsets))
    could_be: Flags = (kinds < PUNCTUATION) & ((kinds != LOWER) | (capitals == 0))
    return could_be
