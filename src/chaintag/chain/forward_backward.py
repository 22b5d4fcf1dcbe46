"""Forward-backward: the partition function Z and the marginals of one sentence.

With phi = exp(emissions) and psi = exp(transitions):

    alpha[t, j] = phi[t, j] Σ_i alpha[t - 1, i] psi[i, j]
    beta[t, i]  = Σ_j psi[i, j] phi[t + 1, j] beta[t + 1, j]
    P(label t is j) = alpha[t, j] beta[t, j] / Z

The fast pass multiplies scaled float32 probabilities. Under hard constraints a state that
underflows can turn out to matter, so that pass raises tiny values to a floor, and notices when a
value at the floor carries weight. The sentence is then redone in float64 log space.
"""

import math
from typing import NamedTuple

import numpy as np

from chaintag.chain.transitions import Transitions
from chaintag.core.arrays import Doubles, Floats, Ids, Matrix, Offsets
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

    marginals: Matrix[Floats]  # [tokens, width]
    alpha: Matrix[Floats]  # [tokens, width]: each row divided by its scale, so that it sums to 1
    phi_beta: Matrix[Floats]  # [tokens, width]: phi, and after the backward pass phi * beta / scale
    inverse_scales: Floats  # [tokens]
    log_alpha: Matrix[Doubles]  # [tokens, width]: only in log space
    log_beta: Matrix[Doubles]


def make_lattice(tokens: int, width: int) -> Lattice:
    """Room for a sentence of up to `tokens` tokens."""
    single, double = np.empty((3, tokens, width), np.float32), np.empty((2, tokens, width))
    return Lattice(single[0], single[1], single[2], np.empty(tokens, np.float32), *double)


@routine
def forward_backward(
    emissions: Floats, transitions: Transitions, lattice: Lattice
) -> tuple[float, bool]:
    """Fill the lattice. Return log Z, and whether it took log space."""
    moderate = True
    for row in range(len(transitions.extreme)):
        moderate &= not transitions.extreme[row]
    if moderate:
        log_z = _forward(emissions, transitions, lattice)
        if log_z > -np.inf and _backward(len(emissions), transitions, lattice):
            return log_z, False
    return _in_log_space(emissions, transitions, lattice), True


@routine
def pair_marginal(
    emissions: Floats,
    transitions: Transitions,
    lattice: Lattice,
    in_logs: bool,
    t: int,
    source: int,
    target: int,
) -> float:
    """P(label t - 1 is i, label t is j) = alpha[t - 1, i] psi[i, j] phi[t, j] beta[t, j] / Z."""
    if not in_logs:
        psi = np.float64(transitions.psi[source, target])
        return float(lattice.alpha[t - 1, source] * psi * lattice.phi_beta[t, target])
    if lattice.marginals[t, target] == 0:
        return 0.0
    through = lattice.log_alpha[t - 1, source] + transitions.scores[source, target]
    share = math.exp(through + emissions[t, target] - lattice.log_alpha[t, target])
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
def _exponentiate(emissions: Floats, padding: Floats, phi: Floats) -> float:
    """phi[t] = exp(emissions[t] - their peak). Return the sum of the peaks."""
    lowest, peaks = splat(-np.inf), 0.0
    for t in range(len(emissions)):
        highest = lowest
        for lane in range(0, emissions.shape[1], LANES):
            highest = maximum(load(emissions, t, lane) + load(padding, 0, lane), highest)
        peak = lane_max(highest)
        peaks += peak
        for lane in range(0, emissions.shape[1], LANES):
            store(phi, t, lane, load(emissions, t, lane) + load(padding, 0, lane) - splat(peak))
    # A loop of its own, in which the processor can work on many exponentials at once.
    for t in range(len(emissions)):
        for lane in range(0, emissions.shape[1], LANES):
            score = load(phi, t, lane)
            potential = exp(maximum(score, splat(_LOG_FLOOR)))
            store(phi, t, lane, where_greater(score, lowest, potential, splat(0)))
    return peaks


@routine
def _forward(emissions: Floats, transitions: Transitions, lattice: Lattice) -> float:
    """Write alpha. Return log Z, or -inf if it is out of range."""
    alpha, psi, width = lattice.alpha, transitions.psi, emissions.shape[1]
    sources, offsets = transitions.sources, transitions.source_offsets
    log_z, scales = _exponentiate(emissions, transitions.padding, lattice.phi_beta), 1.0
    for t in range(len(emissions)):
        total = splat(0)
        for block in range(len(offsets) - 1):
            lane = block * LANES
            phi = load(lattice.phi_beta, t, lane)
            if t == len(emissions) - 1:
                phi = phi * load(psi, transitions.end, lane)

            # alpha[t, j] = phi[t, j] Σ_i alpha[t - 1, i] psi[i, j]
            if t == 0:
                alpha_t = phi * load(psi, transitions.start, lane)
            else:
                alpha_t = phi * _weighted_sum(alpha[t - 1], psi, sources, offsets, block)
            store(alpha, t, lane, alpha_t)
            total += alpha_t
        scale = lane_sum(total)
        if not scale > _SMALLEST_SCALE:
            return -np.inf
        lattice.inverse_scales[t] = inverse = np.float32(1) / scale
        for lane in range(0, width, LANES):
            store(alpha, t, lane, _floored(load(alpha, t, lane) * splat(inverse)))

        # log Z = Σ_t (log scale + peak), with one logarithm for many tokens
        scales *= scale
        if not 1e-200 < scales < 1e200:
            log_z, scales = log_z + math.log(scales), 1.0
    return log_z + math.log(scales)


@routine
def _backward(length: int, transitions: Transitions, lattice: Lattice) -> bool:
    """Write the marginals, and return whether they can be trusted."""
    phi_beta, psi_transposed = lattice.phi_beta, transitions.psi_transposed
    targets, offsets = transitions.targets, transitions.target_offsets
    zero, one, floor = splat(0), splat(1), splat(_FLOOR)
    for t in range(length - 1, -1, -1):
        total, from_floor = zero, zero
        for block in range(len(offsets) - 1):
            lane = block * LANES
            alpha, phi = load(lattice.alpha, t, lane), load(phi_beta, t, lane)

            # beta[t, i] = Σ_j psi[i, j] phi[t + 1, j] beta[t + 1, j]
            if t == length - 1:  # whose alpha already holds the transitions to the end
                beta, ending = one, load(transitions.psi, transitions.end, lane)
            else:
                beta = _weighted_sum(phi_beta[t + 1], psi_transposed, targets, offsets, block)
                ending = one

            # marginals[t, i] = alpha[t, i] beta[t, i]; the scales have divided it by Z
            store(lattice.marginals, t, lane, alpha * beta)
            total += alpha * beta
            from_floor += floor * beta * (one + alpha / (phi + floor))
            scaled = phi * ending * beta * splat(lattice.inverse_scales[t])
            store(phi_beta, t, lane, _floored(scaled))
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
def _in_log_space(emissions: Floats, transitions: Transitions, lattice: Lattice) -> float:
    """The same two recursions, one number at a time."""
    log_alpha, log_beta, log_psi = lattice.log_alpha, lattice.log_beta, transitions.scores
    labels, last = transitions.labels, len(emissions) - 1

    # alpha[t, j] = phi[t, j] Σ_i alpha[t - 1, i] psi[i, j]
    for t in range(last + 1):
        for j in range(labels):
            total = float(log_psi[transitions.start, j]) if t == 0 else -np.inf
            for i in range(labels if t > 0 else 0):
                total = _log_add(total, log_alpha[t - 1, i] + log_psi[i, j])
            log_alpha[t, j] = total + np.float64(emissions[t, j])

    # Z = Σ_i alpha[last, i] psi[i, end]
    log_z = -np.inf
    for i in range(labels):
        log_z = _log_add(log_z, log_alpha[last, i] + log_psi[transitions.end, i])

    # beta[t, i] = Σ_j psi[i, j] phi[t + 1, j] beta[t + 1, j]
    for t in range(last, -1, -1):
        for i in range(labels):
            total = float(log_psi[transitions.end, i]) if t == last else -np.inf
            for j in range(labels if t < last else 0):
                total = _log_add(total, log_beta[t + 1, j] + emissions[t + 1, j] + log_psi[i, j])
            log_beta[t, i] = total
            lattice.marginals[t, i] = math.exp(log_alpha[t, i] + total - log_z)
        for i in range(labels, emissions.shape[1]):
            lattice.marginals[t, i] = 0
    return log_z
