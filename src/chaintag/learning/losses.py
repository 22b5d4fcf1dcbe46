"""The losses. Each turns a sentence's emissions into a gradient on them."""

from typing import NamedTuple

import numpy as np

from chaintag.chain.forward_backward import Lattice, forward_backward, make_lattice, pair_marginal
from chaintag.chain.sequences import Sequences, clear, longest
from chaintag.chain.transitions import Transitions
from chaintag.chain.viterbi import path_score, viterbi
from chaintag.core.arrays import Flags, Floats, Ids, Matrix
from chaintag.jit import routine
from chaintag.jit.simd import LANES, load, splat, store, widened
from chaintag.learning.problem import HINGE, Problem

# A label this unlikely adds nothing to the transitions' gradient that float32 would keep.
_NEGLIGIBLE = 1e-7


class Loss(NamedTuple):
    """Which loss to take, its scratch space, and the transitions' gradient so far."""

    kind: int
    costs: Matrix[Floats]  # [label sets, width]: added to each label's score, given the gold set
    learns_transitions: bool
    negligible: float  # the transitions from a label that is less likely get no gradient
    lattice: Lattice
    path: Ids
    transition_gradient: Matrix[Floats]  # like the block of transitions
    touched: Flags  # its rows that are not nil


def make_loss(problem: Problem, sequences: Sequences, negligible: float = 0) -> Loss:
    """The problem's loss, with room for the longest of these sentences."""
    tokens, width = longest(sequences.sentence_offsets), problem.shape[1]
    return Loss(
        problem.loss,
        widened(problem.costs, width, 0),
        problem.learns_transitions,
        max(negligible, _NEGLIGIBLE),
        make_lattice(tokens, width),
        np.empty(tokens, np.int32),
        np.zeros((len(problem.legal), width), np.float32),
        np.zeros(len(problem.legal), np.bool_),
    )


def hamming_costs(label_sets: Floats, cost: float) -> Floats:
    """The same cost for every wrong label."""
    return np.where(label_sets < 0, np.float32(cost), np.float32(0))


@routine
def sentence_loss(
    loss: Loss,
    transitions: Transitions,
    sequences: Sequences,
    sentence: int,
    emissions: Floats,
    gradient: Floats,
) -> float:
    """Return a sentence's weighted loss and write its gradient. Overwrites the emissions.

    CRF, softmax-margin:     log Σ_y exp(score(y) + cost(y)) - score(gold)
    SSVM, structured hinge:      max_y  (score(y) + cost(y)) - score(gold)

    Without costs, these are the negative log-likelihood and the perceptron's loss.
    """
    first, weight = sequences.sentence_offsets[sentence], sequences.sentence_weights[sentence]
    gold, fully_known = sequences.labels[first : first + len(emissions)], True
    for t in range(len(emissions)):
        fully_known &= gold[t] < transitions.labels
    clear(gradient)
    _add_rows(loss.costs, gold, emissions)

    if loss.kind == HINGE:
        violator = loss.path[: len(emissions)]
        viterbi(emissions, transitions, loss.lattice.phi_beta, loss.lattice.alpha, violator)
        if violator[0] < 0:  # the scores are no longer finite
            return np.nan
        rival = _add_path(loss, transitions, emissions, violator, weight, gradient)
    else:
        rival = _add_expectation(loss, transitions, emissions, weight, gradient)

    if fully_known:
        own = _add_path(loss, transitions, emissions, gold, -weight, gradient)
    else:  # the gold side sums over every path that agrees with what is known
        _add_rows(sequences.label_sets, gold, emissions)
        own = _add_expectation(loss, transitions, emissions, -weight, gradient)
    return float(weight * (rival - own))


@routine
def _add_rows(table: Floats, rows: Ids, emissions: Floats) -> None:
    for t in range(len(emissions)):
        for lane in range(0, emissions.shape[1], LANES):
            store(emissions, t, lane, load(emissions, t, lane) + load(table, rows[t], lane))


@routine
def _add_path(
    loss: Loss,
    transitions: Transitions,
    emissions: Floats,
    path: Ids,
    weight: float,
    gradient: Floats,
) -> float:
    """Add the gradient of one path's score, which is its counts, and return that score."""
    for t in range(len(path)):
        gradient[t, path[t]] += weight
    if loss.learns_transitions:
        source, end = transitions.start, transitions.end
        for t in range(len(path)):
            loss.transition_gradient[source, path[t]] += weight
            loss.touched[source] = True
            source = path[t]
        loss.transition_gradient[end, source] += weight
        loss.touched[end] = True
    return path_score(emissions, transitions, path)


@routine
def _add_expectation(
    loss: Loss, transitions: Transitions, emissions: Floats, weight: float, gradient: Floats
) -> float:
    """Add the gradient of log Z, which is the expected counts, and return log Z."""
    lattice, counts, labels = loss.lattice, loss.transition_gradient, transitions.labels
    log_z, in_logs = forward_backward(emissions, transitions, lattice)
    width, last = emissions.shape[1], len(emissions) - 1
    for t in range(last + 1):
        _add_scaled(lattice.marginals, t, weight, gradient, t)
    if not loss.learns_transitions:
        return log_z

    _add_scaled(lattice.marginals, 0, weight, counts, transitions.start)
    _add_scaled(lattice.marginals, last, weight, counts, transitions.end)
    loss.touched[transitions.start] = loss.touched[transitions.end] = True
    for source in range(labels):
        first, stop = 0, last
        while first < stop and lattice.marginals[first, source] < loss.negligible:
            first += 1
        while first < stop and lattice.marginals[stop - 1, source] < loss.negligible:
            stop -= 1
        loss.touched[source] |= first < stop
        if in_logs:
            for t in range(first, stop):
                for target in range(labels):
                    counts[source, target] += weight * pair_marginal(
                        emissions, transitions, lattice, in_logs, t + 1, source, target
                    )
        elif first < stop:  # pair_marginal, for a vector of targets at a time
            for lane in range(0, width, LANES):
                pairs = splat(0)
                for t in range(first, stop):
                    alpha = splat(lattice.alpha[t, source])
                    pairs += alpha * load(lattice.phi_beta, t + 1, lane)
                pairs = pairs * load(transitions.psi, source, lane) * splat(weight)
                store(counts, source, lane, load(counts, source, lane) + pairs)
    return log_z


@routine
def _add_scaled(source: Floats, row: int, factor: float, target: Floats, target_row: int) -> None:
    for lane in range(0, source.shape[1], LANES):
        scaled = load(source, row, lane) * splat(factor)
        store(target, target_row, lane, load(target, target_row, lane) + scaled)
