"""The partition function and the marginals of one sentence.

The fast pass multiplies scaled float32 probabilities. Under hard constraints a state that
underflows can turn out to matter, so that pass raises tiny values to a floor, and notices when a
value at the floor carries weight. The sentence is then redone in float64 log space.
"""

import math
from typing import NamedTuple

import numpy as np

from chaintag.arrays import Doubles, Floats, Ids, Offsets
from chaintag.chain.transitions import END, START, Transitions
from chaintag.jit import routine
from chaintag.jit.simd import (
    LANES,
    Vector,
    exp,
    lane_max,
    lane_sum,
    load,
    maximum,
    splat,
    store,
    where_greater,
)

_FLOOR = 1e-15
_LOG_FLOOR = math.log(_FLOOR)
_SMALLEST_SCALE = 1e-25
_MOST_PROBABILITY_FROM_FLOOR = 1e-6
_MOST_DRIFT = 2e-5


class Lattice(NamedTuple):
    """Scratch space for one sentence, which afterwards describes its distribution."""

    marginals: Floats  # [tokens, width]
    forward: Floats  # [tokens, width]: each row sums to 1
    onward: Floats  # [tokens, width]: exp(score) * backward / scale
    inverse_scales: Floats  # [tokens]
    log_forward: Doubles  # [tokens, width]: only in log space
    log_backward: Doubles


def make_lattice(tokens: int, width: int) -> Lattice:
    """Room for a sentence of up to `tokens` tokens."""
    single, double = np.empty((3, tokens, width), np.float32), np.empty((2, tokens, width))
    return Lattice(single[0], single[1], single[2], np.empty(tokens, np.float32), *double)


@routine
def forward_backward(
    scores: Floats, transitions: Transitions, lattice: Lattice
) -> tuple[float, bool]:
    """Fill the lattice. Return log Z, and whether it took log space."""
    moderate = True
    for row in range(len(transitions.extreme)):
        moderate &= not transitions.extreme[row]
    if moderate:
        log_z = _forward(scores, transitions, lattice)
        if log_z > -np.inf and _backward(len(scores), transitions, lattice):
            return log_z, False
    return _in_log_space(scores, transitions, lattice), True


@routine
def pair_marginal(
    scores: Floats,
    transitions: Transitions,
    lattice: Lattice,
    in_logs: bool,
    t: int,
    source: int,
    target: int,
) -> float:
    """P(label t - 1 is source, and label t is target)."""
    if not in_logs:
        factor = np.float64(transitions.factors[source, target])
        return float(lattice.forward[t - 1, source] * factor * lattice.onward[t, target])
    if lattice.marginals[t, target] == 0:
        return 0.0
    through = lattice.log_forward[t - 1, source] + transitions.scores[source, target]
    share = math.exp(through + scores[t, target] - lattice.log_forward[t, target])
    return float(lattice.marginals[t, target] * share)


@routine
def _floored(values: Vector) -> Vector:
    return where_greater(values, splat(0), maximum(values, splat(_FLOOR)), values)


@routine
def _weighted_sum(
    weights: Floats, matrix: Floats, rows: Ids, offsets: Offsets, block: int
) -> Vector:
    """Σ weights[row] matrix[row] over a block's rows, in four sums that can advance at once."""
    a = b = c = d = splat(0)
    k, stop, lane = offsets[block], offsets[block + 1], block * LANES
    while k + 4 <= stop:
        a += _term(weights, matrix, rows, k, lane)
        b += _term(weights, matrix, rows, k + 1, lane)
        c += _term(weights, matrix, rows, k + 2, lane)
        d += _term(weights, matrix, rows, k + 3, lane)
        k += 4
    for rest in range(k, stop):
        a += _term(weights, matrix, rows, rest, lane)
    return (a + b) + (c + d)


@routine
def _term(weights: Floats, matrix: Floats, rows: Ids, k: int, lane: int) -> Vector:
    row = rows[np.uint64(k)]
    return splat(weights[row]) * load(matrix, row, lane)


@routine
def _exponentiate(scores: Floats, padding: Floats, emissions: Floats) -> float:
    """emissions[t] = exp(scores[t] - their peak). Return the sum of the peaks."""
    lowest, peaks = splat(-np.inf), 0.0
    for t in range(len(scores)):
        highest = lowest
        for lane in range(0, scores.shape[1], LANES):
            highest = maximum(load(scores, t, lane) + load(padding, 0, lane), highest)
        peak = lane_max(highest)
        peaks += peak
        for lane in range(0, scores.shape[1], LANES):
            store(emissions, t, lane, load(scores, t, lane) + load(padding, 0, lane) - splat(peak))
    # A loop of its own, in which the processor can work on many exponentials at once.
    for t in range(len(scores)):
        for lane in range(0, scores.shape[1], LANES):
            score = load(emissions, t, lane)
            emission = exp(maximum(score, splat(_LOG_FLOOR)))
            store(emissions, t, lane, where_greater(score, lowest, emission, splat(0)))
    return peaks


@routine
def _forward(scores: Floats, transitions: Transitions, lattice: Lattice) -> float:
    """Return log Z, or -inf if out of range. Leaves exp(score - peak) in `onward`."""
    forward, factors, width = lattice.forward, transitions.factors, scores.shape[1]
    sources, offsets, labels = transitions.sources, transitions.source_offsets, transitions.labels
    log_z, scales = _exponentiate(scores, transitions.padding, lattice.onward), 1.0
    for t in range(len(scores)):
        # forward[t, j] ∝ exp(scores[t, j]) Σ_i forward[t - 1, i] factors[i, j]
        total = splat(0)
        for block in range(len(offsets) - 1):
            lane = block * LANES
            emission = load(lattice.onward, t, lane)
            arriving = load(factors, labels + START, lane)
            if t > 0:
                arriving = _weighted_sum(forward[t - 1], factors, sources, offsets, block)
            if t == len(scores) - 1:
                emission = emission * load(factors, labels + END, lane)
            store(forward, t, lane, arriving * emission)
            total += arriving * emission
        scale = lane_sum(total)
        if not scale > _SMALLEST_SCALE:
            return -np.inf
        lattice.inverse_scales[t] = inverse = np.float32(1) / scale
        for lane in range(0, width, LANES):
            store(forward, t, lane, _floored(load(forward, t, lane) * splat(inverse)))

        # log Z = Σ_t (log scale + peak), with one logarithm for many tokens
        scales *= scale
        if not 1e-200 < scales < 1e200:
            log_z, scales = log_z + math.log(scales), 1.0
    return log_z + math.log(scales)


@routine
def _backward(length: int, transitions: Transitions, lattice: Lattice) -> bool:
    """Write the marginals, and return whether they can be trusted."""
    onward, factors_into = lattice.onward, transitions.factors_into
    targets, offsets = transitions.targets, transitions.target_offsets
    zero, one, floor = splat(0), splat(1), splat(_FLOOR)
    for t in range(length - 1, -1, -1):
        total, from_floor = zero, zero
        for block in range(len(offsets) - 1):
            lane = block * LANES
            forward, emission = load(lattice.forward, t, lane), load(onward, t, lane)

            # backward[t, i] = Σ_j factors[i, j] onward[t + 1, j]
            if t == length - 1:  # whose forward values already hold the end's factors
                backward, ending = one, load(transitions.factors, transitions.labels + END, lane)
            else:
                backward = _weighted_sum(onward[t + 1], factors_into, targets, offsets, block)
                ending = one

            # marginals[t, i] = forward[t, i] backward[t, i]
            store(lattice.marginals, t, lane, forward * backward)
            total += forward * backward
            from_floor += floor * backward * (one + forward / (emission + floor))
            scaled = emission * ending * backward * splat(lattice.inverse_scales[t])
            store(onward, t, lane, _floored(scaled))
        if not abs(lane_sum(total) - 1) < _MOST_DRIFT:
            return False
        if not lane_sum(from_floor) < _MOST_PROBABILITY_FROM_FLOOR:
            return False
    return True


@routine
def _log_add(a: float, b: float) -> float:
    high, low = (a, b) if a > b else (b, a)
    return high if low == -np.inf else high + math.log1p(math.exp(low - high))


@routine
def _in_log_space(scores: Floats, transitions: Transitions, lattice: Lattice) -> float:
    forward, backward = lattice.log_forward, lattice.log_backward
    labels, links, last = transitions.labels, transitions.scores, len(scores) - 1
    for t in range(last + 1):
        for target in range(labels):
            total = float(links[labels + START, target]) if t == 0 else -np.inf
            for source in range(labels if t > 0 else 0):
                total = _log_add(total, forward[t - 1, source] + links[source, target])
            forward[t, target] = total + np.float64(scores[t, target])
    log_z = -np.inf
    for label in range(labels):
        log_z = _log_add(log_z, forward[last, label] + links[labels + END, label])
    for t in range(last, -1, -1):
        for source in range(labels):
            total = float(links[labels + END, source]) if t == last else -np.inf
            for target in range(labels if t < last else 0):
                onward = backward[t + 1, target] + scores[t + 1, target]
                total = _log_add(total, onward + links[source, target])
            backward[t, source] = total
            lattice.marginals[t, source] = math.exp(forward[t, source] + total - log_z)
        for label in range(labels, scores.shape[1]):
            lattice.marginals[t, label] = 0
    return log_z
