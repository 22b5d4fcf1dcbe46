"""The loss and its gradient over all the data, the same on any number of threads."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from chaintag.chain.sequences import Features, Sequences, add_rows, clear, feature_at
from chaintag.chain.transitions import Transitions, make_transitions
from chaintag.chain.weights import blocks
from chaintag.core.arrays import Doubles, Floats, Ids, Matrix
from chaintag.jit import kernel
from chaintag.jit.memory import aligned_zeros, prefetch
from chaintag.jit.simd import LANES, load, store
from chaintag.learning.losses import Loss, make_loss, sentence_loss
from chaintag.learning.problem import Problem
from chaintag.util.parallel import ordered_map

# The data is cut the same way whatever the threads, and sums are taken in that order. A shard of
# this size has a gradient that fits the processor's cache, and ends soon after Ctrl-C.
_SHARD_NUMBERS = 200_000
_ROWS_AHEAD = 8


class _Shard(NamedTuple):
    """Some sentences, whose gradient has only the rows that they use."""

    sequences: Sequences
    compact: Features  # their features again, numbered as those rows
    rows: Ids  # where the rows belong: features, dense dimensions, then transitions


class Objective:
    """A function of the trainable weights, as one flat vector."""

    def __init__(self, problem: Problem, threads: int, seed: int = 0) -> None:
        self._problem, self._threads = problem, threads
        self._shards = _shards(problem, np.random.default_rng(seed))
        self._gradient = aligned_zeros(*problem.shape)
        self._weights = problem.initial_weights()

        trainable = np.zeros(problem.shape, np.bool_)
        trainable[: None if problem.learns_transitions else problem.sequences.features.rows] = True
        trainable[:, problem.labels :] = False
        if problem.trainable is not None:
            trainable &= problem.trainable > 0
        self._positions = np.flatnonzero(trainable)
        self.start: Doubles = self._weights.ravel()[self._positions].astype(np.float64)

    def weights(self, point: Doubles) -> Floats:
        """A new weight matrix with these trainable weights."""
        weights = self._problem.initial_weights()
        weights.ravel()[self._positions] = point
        return weights

    def value_sizes(self) -> Doubles:
        """For each trainable weight, the largest size of a value that it multiplies, from 1 up."""
        sizes = np.ones(len(self._weights), np.float32)
        for shard in self._shards:
            features = shard.sequences.features
            large = np.flatnonzero(np.abs(features.values[: features.offsets[-1]]) > 1)
            np.maximum.at(sizes, features.ids[large], np.abs(features.values[large]))
            dense = sizes[features.sparse_rows : features.rows]
            np.maximum(dense, np.abs(features.dense).max(axis=0, initial=0), out=dense)
        return np.asarray(sizes[self._positions // self._weights.shape[1]], np.float64)

    def __call__(self, point: Doubles) -> tuple[float, Doubles]:
        self._weights.ravel()[self._positions] = point
        run = partial(self._run_shard, make_transitions(self._problem.legal, self._weights))
        total, self._gradient[:] = 0.0, 0
        for loss, gradient, rows in ordered_map(run, self._shards, self._threads):
            total += loss
            _add_at(self._gradient, rows, gradient)
        return total, self._gradient.ravel()[self._positions].astype(np.float64)

    def _run_shard(self, transitions: Transitions, shard: _Shard) -> tuple[float, Floats, Ids]:
        loss, width = make_loss(self._problem, shard.sequences), self._weights.shape[1]
        scratch = aligned_zeros(2 * len(loss.path), width)
        gradient = aligned_zeros(len(shard.rows), width)
        total = _sum_losses(shard, loss, transitions, self._weights, scratch, gradient)
        gradient[shard.compact.rows :] = loss.transition_gradient
        return total, gradient, shard.rows


def _shards(problem: Problem, random: np.random.Generator) -> list[_Shard]:
    """Runs of sentences that each take about the same work."""
    features, bounds = problem.sequences.features, problem.sequences.sentence_offsets
    work = features.offsets[bounds] + bounds * (features.dense.shape[1] + problem.labels)
    inner = work.searchsorted(np.arange(0, work[-1], _SHARD_NUMBERS))
    shards, numbers = [], np.empty(problem.shape[0], np.int32)
    for start, stop in pairwise(sorted({0, *inner.tolist(), len(bounds) - 1})):
        sequences = problem.sequences.take(np.arange(start, stop), problem.dropout, random)
        ids = sequences.features.ids[: sequences.features.offsets[-1]]
        is_used = np.zeros(problem.shape[0], np.bool_)
        is_used[ids] = is_used[features.sparse_rows :] = True
        rows = np.flatnonzero(is_used).astype(np.int32)
        numbers[rows] = np.arange(len(rows))
        compact = sequences.features._replace(
            ids=numbers[ids], sparse_rows=int(numbers[features.sparse_rows])
        )
        shards.append(_Shard(sequences, compact, rows))
    return shards


def seen_pairs(problem: Problem) -> Floats:
    """A mask of the weights whose feature or transition occurs with its label; dense ones too."""
    counts = pair_counts(problem)
    return np.minimum(counts, 1, out=counts)


def pair_counts(problem: Problem) -> Floats:
    """How often each weight's feature or transition occurs with its label; inf for dense ones.

    A partly known token counts for every label that it may have, an unknown one for none.
    """
    sequences, labels = problem.sequences, problem.labels
    features, gold = sequences.features, sequences.labels
    sets = (sequences.label_sets == 0).astype(np.float32)
    sets[labels:][sets[labels:, :labels].all(axis=1)] = 0
    counts = aligned_zeros(*problem.shape)
    _spread(Features(features.offsets, features.ids, features.sparse_rows), 0, sets[gold], counts)
    counts[features.sparse_rows : features.rows] = np.inf

    bounds = np.unique(sequences.sentence_offsets)
    follows = np.delete(np.arange(len(gold)), bounds[:-1])
    pairs, block = np.zeros((len(sets), len(sets)), np.float32), blocks(counts, labels)
    np.add.at(pairs, (gold[follows - 1], gold[follows]), np.float32(1))
    block.between[:] = sets[:, :labels].T @ pairs @ sets
    block.start[:] = sets[gold[bounds[:-1]]].sum(axis=0)
    block.end[:] = sets[gold[bounds[1:] - 1]].sum(axis=0)
    return counts


@kernel
def _sum_losses(
    shard: _Shard,
    loss: Loss,
    transitions: Transitions,
    weights: Matrix[Floats],
    scratch: Matrix[Floats],
    gradient: Matrix[Floats],
) -> float:
    sequences, total = shard.sequences, 0.0
    for sentence in range(len(sequences.sentence_weights)):
        first = sequences.sentence_offsets[sentence]
        length = sequences.sentence_offsets[sentence + 1] - first
        if length:
            emissions, by_token = scratch[:length], scratch[length : 2 * length]
            clear(emissions)
            add_rows(sequences.features, first, weights, np.float64(1), emissions)
            total += sentence_loss(loss, transitions, sequences, sentence, emissions, by_token)
            _spread(shard.compact, first, by_token, gradient)
    return total


@kernel
def _spread(
    features: Features, first: int, by_token: Matrix[Floats], total: Matrix[Floats]
) -> None:
    """total[feature] += value by_token[t], over the features of token `first + t`."""
    for t in range(len(by_token)):
        start, stop = features.offsets[first + t], features.offsets[first + t + 1]
        for lane in range(0, by_token.shape[1], LANES):
            own = load(by_token, t, lane)
            for k in range(start, stop + features.dense.shape[1]):
                row, value = feature_at(features, first + t, k, stop)
                store(total, row, lane, load(total, row, lane) + own * value)


@kernel
def _add_at(total: Matrix[Floats], rows: Ids, addends: Matrix[Floats]) -> None:
    """total[rows] += addends."""
    for k in range(len(rows)):
        prefetch(total, rows[min(k + _ROWS_AHEAD, len(rows) - 1)])
        for lane in range(0, total.shape[1], LANES):
            store(total, rows[k], lane, load(total, rows[k], lane) + load(addends, k, lane))
