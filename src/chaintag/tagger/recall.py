"""Which tokens a recall bias takes O away from.

Lowering O's score alike everywhere covers less of the entities for as much of the other text: a
doubtful name's probability is spread over many labels, and the best path sees only one of them.
"""

import math

import numpy as np

from chaintag.arrays import Doubles, Flags, offsets_of
from chaintag.characters import LOWER, PUNCTUATION, UPPER, characters
from chaintag.token_batch import TokenBatch

_SCALE = 0.7  # so that a bias of 1 is a small step


def doubtful_tokens(
    batch: TokenBatch, is_found: Flags, probabilities: Doubles, recall_bias: float
) -> Flags:
    """Those whose probability of being in an entity, p, is worth the cost of being wrong:

    p / (1 - p) * exp(hints) / sqrt(length) * scale * (exp(bias / 2) - 1) > 1
    """
    worth = np.exp(_hints(batch, is_found)) / np.sqrt(batch.ends - batch.starts)
    return probabilities * worth * _SCALE * math.expm1(recall_bias / 2) > 1 - probabilities


def _hints(batch: TokenBatch, is_found: Flags) -> Doubles:
    """A word gets one for each neighbour in an entity, and one if its case allows a name."""
    kinds, offsets = characters().kinds[batch.characters[batch.starts]], batch.sentence_offsets
    capitals = np.repeat(np.diff(offsets_of(kinds == UPPER)[offsets]), np.diff(offsets))
    hints = ((kinds != LOWER) | (capitals == 0)).astype(np.float64)
    continues = np.ones(len(is_found) + 1, np.bool_)
    continues[offsets] = False
    hints[1:] += is_found[:-1] & continues[1:-1]
    hints[:-1] += is_found[1:] & continues[1:-1]
    hints[kinds >= PUNCTUATION] = 0
    return hints
