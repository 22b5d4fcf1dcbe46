"""Which label may follow which, and at what score."""

from typing import NamedTuple

import numpy as np

from chaintag.chain.weights import blocks, transition_rows
from chaintag.core.arrays import Flags, Floats, Ids, Matrix, Offsets, offsets_of
from chaintag.jit import direct, kernel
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

# Past this size, scores are beyond the range of float32 probabilities.
_MODERATE = 30.0


class Transitions(NamedTuple):
    """The block of transitions in the forms that kernels read. An illegal one scores -inf."""

    labels: int
    start: int  # the row of the transitions from the start of a sentence
    end: int  # and of those to its end
    padding: Matrix[Floats]  # [1, width]: 0 for a label, -inf past the last
    barred: Matrix[Floats]  # [rows, width]: 0 or -inf
    scores: Matrix[Floats]  # [rows, width]
    psi: Matrix[Floats]  # [rows, width]: exp(scores)
    psi_transposed: Matrix[Floats]  # [labels, width]: psi[j, i]
    extreme: Flags  # [rows]: whether the row of psi is out of range
    # For each vector of labels, the labels that may come before any of them, and after.
    source_offsets: Offsets
    sources: Ids
    target_offsets: Offsets
    targets: Ids
    band_offsets: Offsets  # and the sources for each band
    band_sources: Ids


def all_legal(labels: int) -> Flags:
    """The table of a chain without constraints."""
    return np.ones((transition_rows(labels), labels), np.bool_)


def make_transitions(legal: Flags, weights: Floats | None = None, scale: float = 1) -> Transitions:
    """From the table of legal transitions, and from a weight matrix times `scale`."""
    rows, labels = legal.shape
    between = blocks(legal, labels).between
    width = padded(labels) if weights is None else weights.shape[1]
    barred = widened(barred_rows(legal), width, -np.inf)
    transitions = Transitions(
        labels,
        rows - 2,
        rows - 1,
        widened(np.zeros((1, labels), np.float32), width, -np.inf),
        barred,
        np.empty_like(barred),
        np.empty_like(barred),
        np.zeros_like(barred[:labels]),
        np.empty(rows, np.bool_),
        *_linked_rows(between, width, LANES),
        *_linked_rows(between.T, width, LANES),
        *_linked_rows(between, width, BAND),
    )
    block = np.zeros_like(barred) if weights is None else blocks(weights, labels).transitions
    _refresh(transitions, np.ascontiguousarray(block, np.float32), float(scale), 0, rows)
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
def refresh(
    transitions: Transitions, block: Matrix[Floats], scale: float, first: int, stop: int
) -> None:
    """Derive some rows of the scores and of psi from the weights' block of transitions."""
    labels, zero = transitions.labels, splat(0)
    for row in range(first, stop):
        largest = zero
        for lane in range(0, block.shape[1], LANES):
            barred = load(transitions.barred, row, lane)
            score = load(block, row, lane) * splat(scale)
            size = where_greater(zero, barred, zero, maximum(score, zero - score))
            largest = maximum(largest, size)
            store(transitions.scores, row, lane, score + barred)
            store(transitions.psi, row, lane, where_greater(zero, barred, zero, exp(score)))
        transitions.extreme[row] = lane_max(largest) > _MODERATE
        if row < labels:
            for target in range(labels):
                transitions.psi_transposed[target, row] = transitions.psi[row, target]


_refresh = direct(refresh)
