"""Label scores for tagging, with each word's share worked out only once."""

import numpy as np

from chaintag.arrays import Floats, Ids
from chaintag.chain.sequences import DenseBlock, Features, sum_rows, token_scores
from chaintag.features.space import FeatureSpace
from chaintag.features.vectors import VECTOR_OFFSETS
from chaintag.features.vocabulary import Columns, Vocabulary, with_room
from chaintag.jit.vectors import aligned_zeros
from chaintag.token_batch import TokenBatch

CACHE_BYTES = 48 << 20


class Scorer:
    """Folds each bundle of features into one row of scores. For one thread at a time.

    A row is computed the same way whenever it is needed, so the cache never shows in a result.
    """

    def __init__(self, space: FeatureSpace, weights: Floats) -> None:
        self._space, self._weights = space, weights
        self._vocabulary = Vocabulary(space)
        self._windows = len(space.layout.windows)
        self._rows = aligned_zeros(0, weights.shape[1])

    @property
    def is_full(self) -> bool:
        """Whether to replace this scorer with an empty one."""
        word_bytes = self._windows * int(self._weights[0].nbytes) + self._vocabulary.bytes_per_word
        return self._vocabulary.bundled * word_bytes > CACHE_BYTES

    def scores(self, batch: TokenBatch, columns: Columns, *, cached: bool) -> tuple[Floats, Ids]:
        """What `extract` gives, but with each token's features already summed into scores."""
        known = self._vocabulary.bundled
        reading = self._vocabulary.read(batch, columns)
        if self._vocabulary.bundled > known:
            self._fold(reading.new_bundles, known, self._vocabulary.bundled)
        scores = token_scores(reading.windows, self._rows)
        scores += token_scores(reading.own, self._weights)
        if self._space.encoding:
            block = self._space.encoding.block(batch, cached=cached)
            scores += self._dense_scores(block, self._space.encoder_row)
        return scores, reading.tokens.names

    def _fold(self, bundles: Features, first: int, stop: int) -> None:
        if stop * self._windows > len(self._rows):
            self._rows = with_room(self._rows, stop * self._windows)
        rows = self._rows[first * self._windows : stop * self._windows]
        sum_rows(bundles, 0, self._weights, 1.0, rows)
        if self._space.vectors:
            vectors = self._vocabulary.vectors[first:stop]
            for number, offset in enumerate(VECTOR_OFFSETS):
                window = self._space.layout.window_numbers[offset, offset]
                first_row = len(self._space.table) + number * vectors.shape[1]
                rows[window :: self._windows] += self._dense_scores(vectors, first_row)

    def _dense_scores(self, vectors: DenseBlock, first_row: int) -> Floats:
        offsets, ids = np.zeros(vectors.shape[0] + 1, np.int64), np.empty(0, np.int32)
        return token_scores(Features(offsets, ids, first_row, dense=vectors), self._weights)
