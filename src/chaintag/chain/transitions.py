"""Which label may follow which, and at what score."""

from typing import NamedTuple

import numpy as np

from chaintag.arrays import Flags, Floats, Ids, Offsets, offsets_of
from chaintag.jit import kernel
from chaintag.jit.simd import (
    BAND,
    LANES,
    exp,
    lane_max,
    load,
    maximum,
    padded,
    splat,
    store,
    where_greater,
    widened,
)

MAX_LABELS = 1000
START, END = 0, 1  # their rows, counted from the end of the labels' rows

# Past this size, scores are beyond the range of float32 probabilities.
_MODERATE = 30.0


class Transitions(NamedTuple):
    """Transition scores in the forms that kernels read. Illegal ones are -inf, or 0 as factors."""

    labels: int
    padding: Floats  # [1, width]: 0 for a label, -inf past the last
    barred: Floats  # [labels + 2, width]: 0 or -inf
    scores: Floats  # [labels + 2, width]
    factors: Floats  # [labels + 2, width]: exp(scores)
    factors_into: Floats  # [labels, width]: the same, by target and then source
    extreme: Flags  # [labels + 2]: whether the row's factors are unusable
    # For each vector of labels, the labels that may come before any of them, and after.
    source_offsets: Offsets
    sources: Ids
    target_offsets: Offsets
    targets: Ids
    band_offsets: Offsets  # and the sources for each band
    band_sources: Ids


def all_legal(labels: int) -> Flags:
    """The table of a chain without constraints."""
    return np.ones((labels + 2, labels), np.bool_)


def make_transitions(legal: Flags, weights: Floats | None = None, scale: float = 1) -> Transitions:
    """From `legal` [labels + 2, labels] and the last rows of a weight matrix, times `scale`."""
    labels = legal.shape[1]
    width = padded(labels) if weights is None else weights.shape[1]
    barred = widened(barred_rows(legal), width, -np.inf)
    transitions = Transitions(
        labels,
        widened(np.zeros((1, labels), np.float32), width, -np.inf),
        barred,
        np.empty_like(barred),
        np.empty_like(barred),
        np.zeros_like(barred[:labels]),
        np.empty(labels + 2, np.bool_),
        *_linked_rows(legal[:labels], width, LANES),
        *_linked_rows(legal[:labels].T, width, LANES),
        *_linked_rows(legal[:labels], width, BAND),
    )
    weights = np.zeros_like(barred) if weights is None else weights
    refresh(transitions, weights, float(scale), 0, labels + 2)
    return transitions


def barred_rows(allowed: Flags) -> Floats:
    """Rows to add to scores: 0 where a label is allowed, -inf elsewhere and in the padding."""
    rows = np.full((len(allowed), padded(allowed.shape[1])), -np.inf, np.float32)
    rows[:, : allowed.shape[1]][allowed] = 0
    return rows


def _linked_rows(legal: Flags, width: int, step: int) -> tuple[Offsets, Ids]:
    lanes = range(0, width, step)
    rows = [np.flatnonzero(legal[:, lane : lane + step].any(axis=1)) for lane in lanes]
    return offsets_of(list(map(len, rows))), np.concatenate(rows).astype(np.int32)


@kernel
def refresh(transitions: Transitions, weights: Floats, scale: float, first: int, stop: int) -> None:
    """Derive the scores and factors of some rows from the weights."""
    labels, zero = transitions.labels, splat(0)
    for row in range(first, stop):
        largest = zero
        for lane in range(0, weights.shape[1], LANES):
            barred = load(transitions.barred, row, lane)
            score = load(weights, len(weights) - labels - 2 + row, lane) * splat(scale)
            size = where_greater(zero, barred, zero, maximum(score, zero - score))
            largest = maximum(largest, size)
            store(transitions.scores, row, lane, score + barred)
            store(transitions.factors, row, lane, where_greater(zero, barred, zero, exp(score)))
        transitions.extreme[row] = lane_max(largest) > _MODERATE
        if row < labels:
            for target in range(labels):
                transitions.factors_into[target, row] = transitions.factors[row, target]
