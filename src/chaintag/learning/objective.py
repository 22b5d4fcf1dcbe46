"""The loss and its gradient over all the data, the same on any number of threads."""

from itertools import pairwise

import numpy as np

from chaintag.arrays import Doubles, Floats, Ids, Offsets, offsets_of
from chaintag.chain.sequences import Features, Sequences, sum_rows
from chaintag.chain.transitions import Transitions, make_transitions
from chaintag.jit import kernel
from chaintag.jit.vectors import LANES, aligned_zeros, load, splat, store
from chaintag.learning.losses import Loss, make_loss, sentence_loss
from chaintag.learning.problem import Problem
from chaintag.parallel import ordered_map

# The data is cut the same way whatever the threads, and sums are taken in that order.
_PART_NUMBERS = 200_000


class Objective:
    """A function of the trainable weights, as one flat vector.

    A first pass over sentences finds each token's gradient. A second, over features, sums for
    each the gradients of its tokens; so no two threads ever add to the same number.
    """

    def __init__(self, problem: Problem, threads: int, seed: int = 0) -> None:
        self._problem, self._threads = problem, threads
        rows, width = problem.shape
        sequences = problem.sequences
        features, bounds = sequences.features, sequences.sentence_offsets
        cuts = _even_cuts(features.offsets[bounds] + bounds * features.dense.shape[1], width)
        random = np.random.default_rng(seed)
        self._parts = [
            sequences.take(np.arange(start, stop), problem.dropout, random)
            for start, stop in pairwise(cuts)
        ]
        self._part_tokens = bounds[cuts]
        self._by_feature = _transposed([part.features for part in self._parts])
        self._feature_cuts = _even_cuts(self._by_feature.offsets, width)
        self._token_gradient = aligned_zeros(len(sequences.labels), width)
        self._gradient = aligned_zeros(rows, width)
        self._weights = problem.initial_weights()

        trainable = np.zeros(problem.shape, np.bool_)
        trainable[: rows if problem.learns_transitions else features.rows] = True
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

    def __call__(self, point: Doubles) -> tuple[float, Doubles]:
        self._weights.ravel()[self._positions] = point
        transitions = make_transitions(self._problem.legal, self._weights)
        shared = self._gradient[self._problem.sequences.features.count :]
        total, shared[:] = 0.0, 0
        parts = range(len(self._parts))
        for loss, gradient in ordered_map(
            lambda part: self._run_part(part, transitions), parts, self._threads
        ):
            total += loss
            shared += gradient
        list(ordered_map(self._gather, pairwise(self._feature_cuts), self._threads))
        return total, self._gradient.ravel()[self._positions].astype(np.float64)

    def _run_part(self, number: int, transitions: Transitions) -> tuple[float, Floats]:
        """A part's loss, and its gradient for the dense and the transition rows."""
        part = self._parts[number]
        gradient = self._token_gradient[self._part_tokens[number] : self._part_tokens[number + 1]]
        loss = make_loss(self._problem, part)
        scores = aligned_zeros(len(loss.path), gradient.shape[1])
        total = _sum_losses(part, loss, transitions, self._weights, scores, gradient)
        dense_gradient = aligned_zeros(part.features.dense.shape[1], gradient.shape[1])
        _add_products(part.features.dense, gradient, dense_gradient)
        return total, np.concatenate([dense_gradient, loss.transition_gradient])

    def _gather(self, features: tuple[int, int]) -> None:
        first, stop = features
        sum_rows(self._by_feature, first, self._token_gradient, 1.0, self._gradient[first:stop])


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
    by_feature = _transposed([features._replace(values=features.values[:0])])
    counts = aligned_zeros(*problem.shape)
    sum_rows(by_feature._replace(ids=gold[by_feature.ids]), 0, sets, 1.0, counts[: features.count])
    counts[features.count : features.rows] = np.inf

    bounds = np.unique(sequences.sentence_offsets)
    follows = np.delete(np.arange(len(gold)), bounds[:-1])
    links = np.zeros((len(sets), len(sets)), np.float32)
    np.add.at(links, (gold[follows - 1], gold[follows]), np.float32(1))
    counts[features.rows : -2] = sets[:, :labels].T @ links @ sets
    counts[-2:] = [sets[gold[edge]].sum(axis=0) for edge in (bounds[:-1], bounds[1:] - 1)]
    return counts


def _even_cuts(offsets: Offsets, width: int) -> list[int]:
    """Bounds between items that give each part about the same work."""
    work = (offsets + np.arange(len(offsets))) * (width // LANES)
    inner = work.searchsorted(np.arange(0, work[-1], _PART_NUMBERS))
    return sorted({0, *inner.tolist(), len(offsets) - 1})


def _transposed(parts: list[Features]) -> Features:
    """For each feature, the tokens that have it."""
    counts = sum(np.bincount(p.ids[: p.offsets[-1]], minlength=p.count) for p in parts)
    offsets = offsets_of(np.asarray(counts))
    has_values = any(len(part.values) for part in parts)
    tokens = np.empty(offsets[-1], np.int32)
    values = np.empty(offsets[-1] if has_values else 0, np.float32)
    filled, first = offsets[:-1].copy(), 0
    for part in parts:
        _file_by_feature(part.offsets, part.ids, part.values, first, filled, tokens, values)
        first += len(part.offsets) - 1
    return Features(offsets, tokens, first, values)


@kernel
def _file_by_feature(
    offsets: Offsets,
    ids: Ids,
    values: Floats,
    first: int,
    filled: Offsets,
    tokens: Ids,
    token_values: Floats,
) -> None:
    for t in range(len(offsets) - 1):
        for k in range(offsets[t], offsets[t + 1]):
            place = filled[ids[k]]
            filled[ids[k]], tokens[place] = place + 1, first + t
            if len(values):
                token_values[place] = values[k]


@kernel
def _add_products(dense: Floats, gradient: Floats, total: Floats) -> None:
    """total += dense.T @ gradient, without BLAS and its threads."""
    for t in range(len(dense)):
        for lane in range(0, gradient.shape[1], LANES):
            own = load(gradient, t, lane)
            for k in range(dense.shape[1]):
                store(total, k, lane, load(total, k, lane) + own * splat(dense[t, k]))


@kernel
def _sum_losses(
    sequences: Sequences,
    loss: Loss,
    transitions: Transitions,
    weights: Floats,
    scores: Floats,
    gradient: Floats,
) -> float:
    offsets, total = sequences.sentence_offsets, 0.0
    for sentence in range(len(offsets) - 1):
        start, stop = offsets[sentence], offsets[sentence + 1]
        if start < stop:
            own = scores[: stop - start]
            sum_rows(sequences.features, start, weights, np.float64(1), own)
            total += sentence_loss(
                loss, transitions, sequences, sentence, own, gradient[start:stop]
            )
    return total
