"""The online trainer: shuffled epochs of SGD or AdaGrad, on either loss."""

import math
from collections.abc import Iterator

import numpy as np

from chaintag.chain.transitions import make_transitions
from chaintag.core.arrays import Floats, Ids
from chaintag.jit.memory import aligned_zeros
from chaintag.jit.simd import padded, widened
from chaintag.learning.losses import make_loss
from chaintag.learning.problem import Epoch, Problem, diverged
from chaintag.learning.steps import (
    SCALE,
    State,
    StepRule,
    accumulate,
    export,
    make_pending,
    take_steps,
)
from chaintag.util.parallel import read_ahead
from chaintag.util.progress import Progress

# Kernels get about this many numbers at a time, so that progress shows and Ctrl-C is heard.
_CHUNK_NUMBERS = 1_000_000
_FEWEST_AVERAGED_CHUNKS = 32


def train_online(
    problem: Problem,
    rule: StepRule,
    *,
    epochs: int,
    average: bool,
    seed: int,
    throughout: bool = False,
    threads: int = 1,
    progress: Progress = lambda fraction: None,
) -> Iterator[Epoch]:
    """Yield each epoch as it ends. Averaging takes the mean of all epochs' ends but the first.

    With `throughout`, it takes the ends of many chunks in every epoch, as a perceptron needs.
    """
    problem.check_memory(copies=2 + bool(rule.adagrad_start) + average)
    (rows, width), ties = problem.shape, _ties(problem)
    sequences = problem.sequences._replace(
        label_sets=widened(problem.sequences.label_sets, width, -np.inf)
    )
    state = State(
        problem.initial_weights(),
        aligned_zeros(rows if rule.adagrad_start else 0, width),
        aligned_zeros(0, width) if problem.trainable is None else problem.trainable,
        ties,
        np.array([1.0, 0.0]),
    )
    transitions = make_transitions(problem.legal, state.weights)
    loss = make_loss(problem, sequences, negligible=rule.tolerance / 10)
    pending = make_pending(rows, width, len(loss.path))
    sum_of_ends, ends = aligned_zeros(rows, width), 0

    def weights() -> Floats:
        source, factor = (sum_of_ends, 1 / ends) if ends else (state.weights, state.clock[SCALE])
        result = aligned_zeros(rows, padded(problem.labels))
        export(source, factor, ties, problem.labels, result)
        return result

    random = np.random.default_rng(seed)
    chunk = _chunk_size(problem, rule.batch_size, _FEWEST_AVERAGED_CHUNKS if throughout else 0)
    for number in range(1, epochs + 1):
        order, total = random.permutation(sequences.sentences), 0.0
        starts = range(0, len(order), chunk)
        parts = (sequences.take(order[at : at + chunk], problem.dropout, random) for at in starts)
        for start, part in zip(
            starts, read_ahead(parts, threads if starts[1:] else 1), strict=True
        ):
            total += take_steps(part, loss, transitions, rule, state, pending)
            if not math.isfinite(total):
                raise diverged()
            progress((number - 1 + (start + part.sentences) / len(order)) / epochs)
            if average and (throughout or (number > 1 and start + chunk >= len(order))):
                accumulate(state.weights, state.clock[SCALE], sum_of_ends)
                ends += 1
        if number == epochs:  # free their memory before the caller asks for the weights
            state = state._replace(squares=state.squares[:0].copy())
        yield Epoch(number, total, weights)


def _ties(problem: Problem) -> Ids:
    """Pairs of a label and its group's column, which comes after the labels' own."""
    groups = np.empty(0, np.int32) if problem.shared is None else problem.shared
    members = np.flatnonzero(groups >= 0)
    return np.stack([members, problem.labels + groups[members]], axis=1).astype(np.int32)


def _chunk_size(problem: Problem, batch_size: int, fewest_chunks: int) -> int:
    """Sentences for one call of the kernel: a whole number of batches."""
    features = problem.sequences.features
    tokens = len(features.offsets) - 1
    numbers = len(features.ids) + tokens * (features.dense.shape[1] + problem.shape[1])
    sentences = _CHUNK_NUMBERS * problem.sequences.sentences // max(numbers, 1)
    if fewest_chunks:
        sentences = min(sentences, problem.sequences.sentences // fewest_chunks)
    return batch_size * max(1, int(sentences) // batch_size)
