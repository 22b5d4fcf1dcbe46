"""Sentences as integer features: the one input of every learner."""

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from chaintag.core.arrays import Flags, Floats, Ids, Matrix, Offsets, gather_ranges
from chaintag.jit import int64, kernel, python_kernel, routine
from chaintag.jit.memory import copy_items, prefetch
from chaintag.jit.simd import (
    BAND,
    LANES,
    Band,
    Lanes,
    Vector,
    band_lanes,
    band_of,
    load_band,
    plus,
    splat,
    store,
    store_band,
    times,
)

NO_VALUES: Floats = np.empty(0, np.float32)
NO_DENSE: Floats = np.empty((0, 0), np.float32)

_PREFETCH_DISTANCE = 48
_DENSE_TOKENS = 1024  # whose rows of a dense block are in memory at once


class DenseBlock(Protocol):
    """A matrix [tokens, dimensions] that need not be in memory until its rows are asked for."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    def __getitem__(self, tokens: Offsets, /) -> NDArray[Any]: ...


@dataclass(frozen=True)
class _ChosenRows:
    """Some rows of a dense block, which stay where they are."""

    block: DenseBlock
    tokens: Offsets

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.tokens), self.block.shape[1]

    def __getitem__(self, tokens: Offsets) -> NDArray[Any]:
        return self.block[self.tokens[tokens]]


class Features(NamedTuple):
    """Each token's rows of a weight matrix, and how much it takes of them."""

    offsets: Offsets  # [tokens + 1] into ids
    ids: Ids
    sparse_rows: int  # that ids may name; the dense block's rows follow them
    values: Floats = NO_VALUES  # beside ids; empty if all are 1
    dense: Annotated[Any, Matrix[Floats]] = NO_DENSE  # a DenseBlock; kernels need an array

    @property
    def rows(self) -> int:
        """How many rows of weights these features reach."""
        return int(self.sparse_rows + self.dense.shape[1])


class Dropout(NamedTuple):
    """Features that the learner must sometimes do without, for a whole sentence."""

    features: Flags  # [features]
    rate: float


class Sequences(NamedTuple):
    """Labelled sentences."""

    features: Features
    sentence_offsets: Offsets  # [sentences + 1] into tokens
    labels: Ids  # [tokens]: a row of label_sets
    # [sets, width]: 0 for the labels that a token may have, else -inf. Row i < labels is label i
    # alone; the rest describe tokens that are only partly known.
    label_sets: Matrix[Floats]
    sentence_weights: Floats  # [sentences]

    @property
    def sentences(self) -> int:
        return len(self.sentence_weights)

    def subset(self, sentences: Offsets) -> "Sequences":
        """Some sentences in a new order, without a copy of their dense features."""
        if np.array_equal(sentences, np.arange(self.sentences)):
            return self
        dense = self.features.dense
        taken = self._replace(features=self.features._replace(dense=NO_DENSE)).take(sentences)
        if dense.shape[1]:
            dense = _ChosenRows(dense, gather_ranges(self.sentence_offsets, sentences)[0])
        return taken._replace(features=taken.features._replace(dense=dense))

    def take(
        self,
        sentences: Offsets,
        dropout: Dropout | None = None,
        random: np.random.Generator | None = None,
    ) -> "Sequences":
        """Some sentences in a new order, ready for kernels, less the features that drop out."""
        source = self.features
        tokens, sentence_offsets = gather_ranges(self.sentence_offsets, sentences)
        firsts, stops = self.sentence_offsets[sentences], self.sentence_offsets[sentences + 1]
        drops, droppable = np.zeros(len(sentences), np.bool_), np.empty(0, np.bool_)
        if dropout and random:
            drops, droppable = random.random(len(sentences)) < dropout.rate, dropout.features
        room = int((source.offsets[stops] - source.offsets[firsts]).sum())
        taken = Features(
            np.zeros(len(tokens) + 1, np.int64),
            np.empty(room, np.int32),
            source.sparse_rows,
            np.empty(room if len(source.values) else 0, np.float32),
            np.asarray(source.dense[tokens], np.float32) if source.dense.shape[1] else NO_DENSE,
        )
        _copy_features(source._replace(dense=NO_DENSE), firsts, stops, drops, droppable, taken)
        weights = self.sentence_weights[sentences]
        return Sequences(taken, sentence_offsets, self.labels[tokens], self.label_sets, weights)


@kernel
def _copy_features(
    source: Features,
    firsts: Offsets,
    stops: Offsets,
    drops: Flags,
    droppable: Flags,
    taken: Features,
) -> None:
    tokens = size = 0
    for sentence in range(len(firsts)):
        first, stop = firsts[sentence], stops[sentence]
        ends = taken.offsets[tokens + 1 :]
        if drops[sentence]:
            for t in range(first, stop):
                for k in range(source.offsets[t], source.offsets[t + 1]):
                    feature = taken.ids[size] = source.ids[k]
                    if len(source.values):
                        taken.values[size] = source.values[k]
                    size += not droppable[feature]
                ends[t - first] = size
        else:
            start, end = source.offsets[first], source.offsets[stop]
            copy_items(source.ids[start:end], taken.ids[size:])
            copy_items(source.values[start:end], taken.values[size:])
            for t in range(first, stop):
                ends[t - first] = source.offsets[t + 1] - start + size
            size += end - start
        tokens += stop - first


@python_kernel
def longest(offsets: Offsets) -> int:
    """The length of the longest item. NumPy would let go of the GIL, and then wait for it."""
    most = 0
    for item in range(len(offsets) - 1):
        most = max(most, offsets[item + 1] - offsets[item])
    return most


def emission_scores(features: Features, weights: Floats) -> Floats:
    """emissions[t, j] = Σ value weights[feature, j], over the features of token t."""
    emissions = np.zeros((len(features.offsets) - 1, weights.shape[1]), np.float32)
    if isinstance(features.dense, np.ndarray):
        add_rows(features, 0, weights, 1.0, emissions)
        return emissions
    for start in range(0, len(emissions), _DENSE_TOKENS):
        stop = min(start + _DENSE_TOKENS, len(emissions))
        dense = np.asarray(features.dense[np.arange(start, stop)], np.float32)
        part = features._replace(offsets=features.offsets[start : stop + 1], dense=dense)
        add_rows(part, 0, weights, 1.0, emissions[start:stop])
    return emissions


def dense_scores(block: DenseBlock, weights: Floats, first_row: int) -> Floats:
    """The same for a dense block alone, whose weights start at `first_row`."""
    offsets, ids = np.zeros(block.shape[0] + 1, np.int64), np.empty(0, np.int32)
    return emission_scores(Features(offsets, ids, first_row, dense=block), weights)


@kernel
def add_rows(
    features: Features, first: int, weights: Matrix[Floats], scale: float, emissions: Matrix[Floats]
) -> None:
    """emissions[t] += scale Σ value weights[feature], over the features of token `first + t`."""
    ids, values, dense = features.ids, features.values, features.dense
    for first_lane in range(0, weights.shape[1], BAND):
        lanes = band_lanes(weights, first_lane)
        for t in range(len(emissions)):
            start, stop = features.offsets[first + t], features.offsets[first + t + 1]
            total = band_of(splat(0))
            if len(values):
                for k in range(start, stop):
                    total = plus(total, times(_row_at(weights, ids, k, lanes), splat(values[k])))
            else:
                for k in range(start, stop):
                    total = plus(total, _row_at(weights, ids, k, lanes))
            for k in range(dense.shape[1]):
                row = load_band(weights, features.sparse_rows + k, lanes)
                total = plus(total, times(row, splat(dense[first + t, k])))
            total = plus(load_band(emissions, t, lanes), times(total, splat(scale)))
            store_band(emissions, t, lanes, total)


@routine
def _row_at(weights: Floats, ids: Ids, k: int, lanes: Lanes) -> Band:
    prefetch(weights, ids[min(k + _PREFETCH_DISTANCE, len(ids) - 1)])
    return load_band(weights, int64(ids[k]), lanes)


@routine
def feature_at(features: Features, token: int, k: int, stop: int) -> tuple[int, Vector]:
    """The row and the value at position k of `ids`; from the token's `stop` on, its dense ones."""
    if k >= stop:
        return features.sparse_rows + k - stop, splat(features.dense[token, k - stop])
    value = features.values[k] if len(features.values) else np.float32(1)
    return int64(features.ids[k]), splat(value)


@routine
def clear(matrix: Floats) -> None:
    """matrix[:] = 0, which Numba would do a number at a time."""
    for t in range(len(matrix)):
        for lane in range(0, matrix.shape[1], LANES):
            store(matrix, t, lane, splat(0))
