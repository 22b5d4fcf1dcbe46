"""The kernel of online learning: gradient steps, a batch of sentences at a time."""

from typing import NamedTuple

import numpy as np

from chaintag.chain.sequences import Features, Sequences, add_rows, clear, feature_at
from chaintag.chain.transitions import Transitions, refresh
from chaintag.core.arrays import Doubles, Floats, Ids, Matrix
from chaintag.jit import int64, kernel, routine
from chaintag.jit.memory import aligned_zeros, prefetch
from chaintag.jit.simd import LANES, lane_max, load, maximum, splat, sqrt, store
from chaintag.learning.losses import Loss, sentence_loss

SCALE, STEPS = 0, 1  # the slots of State.clock

_SMALLEST_SCALE = 1e-6


class StepRule(NamedTuple):
    """w ← (1 - step l2) w - step g, with g averaged over a batch."""

    step: float
    l2: float
    batch_size: int
    decays: bool  # whether the step shrinks as 1 / (1 + step l2 t)
    adagrad_start: float  # AdaGrad divides g by sqrt(this + Σ g²); 0 for plain SGD
    tolerance: float  # a token or a source label whose gradient is no larger is skipped


class State(NamedTuple):
    """What the steps change. The true weights are `weights * clock[SCALE]`: L2 is lazy."""

    weights: Matrix[Floats]  # [rows, width]
    squares: Matrix[Floats]  # [rows, width]: Σ g², for AdaGrad
    trainable: Matrix[Floats]  # [rows, width] of 0 and 1; empty if all are
    ties: Matrix[Ids]  # [ties, 2]: a label, and a column past the labels whose score it shares
    clock: Doubles


class Pending(NamedTuple):
    """A batch's gradient, summed for each row of weights that it touches."""

    gradient: Matrix[Floats]  # [slots, width]
    rows: Ids  # [slots]: the row of weights in each slot
    slots: Ids  # [rows]: each row's slot plus one, or 0
    tokens: Ids  # [longest sentence]: those whose gradient counts
    emissions: Matrix[Floats]  # [longest sentence, width]
    token_gradient: Matrix[Floats]


def make_pending(rows: int, width: int, longest_sentence: int) -> Pending:
    return Pending(
        aligned_zeros(rows, width),
        np.zeros(rows, np.int32),
        np.zeros(rows, np.int32),
        np.empty(longest_sentence, np.int32),
        aligned_zeros(longest_sentence, width),
        aligned_zeros(longest_sentence, width),
    )


@kernel
def export(
    weights: Matrix[Floats], scale: float, ties: Matrix[Ids], labels: int, result: Matrix[Floats]
) -> None:
    """Copy the weights, times a scale, with each shared column added to its labels'."""
    for row in range(len(weights)):
        for label in range(labels):
            result[row, label] = weights[row, label] * scale
        for tie in range(len(ties)):
            result[row, ties[tie, 0]] += weights[row, ties[tie, 1]] * scale


@kernel
def accumulate(weights: Matrix[Floats], scale: float, total: Matrix[Floats]) -> None:
    """total += scale weights, for which NumPy would make a copy."""
    for row in range(len(weights)):
        for lane in range(0, weights.shape[1], LANES):
            store(
                total, row, lane, load(total, row, lane) + load(weights, row, lane) * splat(scale)
            )


@kernel
def take_steps(
    sequences: Sequences,
    loss: Loss,
    transitions: Transitions,
    rule: StepRule,
    state: State,
    pending: Pending,
) -> float:
    """Learn from the sentences in their order, and return the sum of their losses."""
    offsets, features, total = sequences.sentence_offsets, sequences.features, 0.0
    emission_rows = features.sparse_rows + features.dense.shape[1]
    for batch in range(0, len(offsets) - 1, rule.batch_size):
        batch_stop, used = min(batch + rule.batch_size, len(offsets) - 1), int64(0)
        for sentence in range(batch, batch_stop):
            first, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
            if length:
                emissions, gradient = pending.emissions[:length], pending.token_gradient[:length]
                clear(emissions)
                add_rows(features, first, state.weights, state.clock[SCALE], emissions)
                _add_shared(state.ties, emissions)
                total += sentence_loss(loss, transitions, sequences, sentence, emissions, gradient)
                _pass_to_shared(state.ties, gradient)
                used = _collect(features, first, gradient, rule, state, pending, used)
        used = _collect_transitions(loss, rule, emission_rows, pending, used)
        _apply(rule, state, pending, used, batch_stop - batch)
        for row in range(len(loss.touched) if loss.learns_transitions else 0):
            if loss.touched[row] or rule.l2 > 0:
                refresh(
                    transitions, state.weights[emission_rows:], state.clock[SCALE], row, row + 1
                )
                loss.touched[row] = False
    return total


@routine
def _add_shared(ties: Ids, emissions: Floats) -> None:
    for t in range(len(emissions)):
        for tie in range(len(ties)):
            emissions[t, ties[tie, 0]] += emissions[t, ties[tie, 1]]


@routine
def _pass_to_shared(ties: Ids, gradient: Floats) -> None:
    for t in range(len(gradient)):
        for tie in range(len(ties)):
            gradient[t, ties[tie, 1]] += gradient[t, ties[tie, 0]]


@routine
def _collect(
    features: Features,
    first: int,
    gradient: Floats,
    rule: StepRule,
    state: State,
    pending: Pending,
    used: int,
) -> int:
    """Pass each token's gradient on to its features. Return the number of slots in use."""
    width, count = gradient.shape[1], 0
    for t in range(len(gradient)):
        pending.tokens[count] = t
        count += not _size(gradient, t) <= rule.tolerance  # NaN counts, so that it is noticed
    for t in pending.tokens[:count]:
        for position in range(features.offsets[first + t], features.offsets[first + t + 1]):
            prefetch(pending.slots, features.ids[position])
    upcoming = state.squares if len(state.squares) else state.weights
    for t in pending.tokens[:count]:
        start, stop = features.offsets[first + t], features.offsets[first + t + 1]
        for position in range(start, stop + features.dense.shape[1]):
            row, value = feature_at(features, first + t, position, stop)
            prefetch(upcoming, row)
            is_new = pending.slots[row] == 0  # too hard to foresee for a branch
            pending.rows[used] = row
            used += is_new
            pending.slots[row] += used * is_new
            slot = pending.slots[row] - 1
            for lane in range(0, width, LANES):
                part = load(gradient, t, lane) * value
                store(pending.gradient, slot, lane, load(pending.gradient, slot, lane) + part)
    return used


@routine
def _collect_transitions(
    loss: Loss, rule: StepRule, first: int, pending: Pending, used: int
) -> int:
    """The same for the block of transitions, which starts at the row `first`."""
    gradient = loss.transition_gradient
    for row in range(len(gradient)):
        if loss.touched[row]:
            loss.touched[row] = _size(gradient, row) > rule.tolerance
            for lane in range(0, gradient.shape[1], LANES):
                if loss.touched[row]:
                    store(pending.gradient, used, lane, load(gradient, row, lane))
                store(gradient, row, lane, splat(0))
            pending.rows[used] = first + row
            used += loss.touched[row]
    return used


@routine
def _size(matrix: Floats, row: int) -> float:
    """The largest absolute value in a row."""
    largest = zero = splat(0)
    for lane in range(0, matrix.shape[1], LANES):
        part = load(matrix, row, lane)
        largest = maximum(largest, maximum(part, zero - part))
    return lane_max(largest)


@routine
def _apply(rule: StepRule, state: State, pending: Pending, used: int, sentences: int) -> None:
    """Take one step, and clear the pending gradient."""
    weights, clock, width = state.weights, state.clock, state.weights.shape[1]
    step = rule.step / (1 + rule.step * rule.l2 * clock[STEPS]) if rule.decays else rule.step
    clock[STEPS] += 1
    clock[SCALE] *= 1 - step * rule.l2
    if clock[SCALE] < _SMALLEST_SCALE:
        for row in range(len(weights)):
            for lane in range(0, width, LANES):
                store(weights, row, lane, load(weights, row, lane) * splat(clock[SCALE]))
        clock[SCALE] = 1
    rate, share = splat(step / clock[SCALE]), splat(1 / sentences)
    for slot in range(used):
        row = pending.rows[slot]
        pending.slots[row] = 0
        for lane in range(0, width, LANES):
            gradient = load(pending.gradient, slot, lane) * share
            store(pending.gradient, slot, lane, splat(0))
            if len(state.trainable):
                gradient = gradient * load(state.trainable, row, lane)
            if rule.adagrad_start > 0:
                squares = load(state.squares, row, lane) + gradient * gradient
                store(state.squares, row, lane, squares)
                gradient = gradient / sqrt(squares + splat(rule.adagrad_start))
            store(weights, row, lane, load(weights, row, lane) - rate * gradient)
