"""Each word's share of the label scores, worked out once for all threads."""

import os
import weakref
from collections import deque
from threading import RLock, active_count

import numpy as np

from chaintag.chain.sequences import dense_scores
from chaintag.core.arrays import Floats
from chaintag.core.characters import characters
from chaintag.core.token_batch import TokenBatch
from chaintag.features.dense.vectors import VECTOR_OFFSETS, WordVectors
from chaintag.features.reading import EDGE_KEY, cluster_symbols, make_words
from chaintag.features.scoring.precomputing import (
    PrecomputedWords,
    WordModel,
    WordScratch,
    hash_words,
    number_words,
    precompute_words,
)
from chaintag.features.space import FeatureSpace
from chaintag.features.tables import KeyTable
from chaintag.jit.memory import aligned_zeros

CACHE_BYTES = 48 << 20
USUAL_TOKENS = 60_000  # the most that are precomputed in one call

_SPARE_WORDS = 16_000  # added whenever the tables grow
_BYTES_PER_WORD = 200  # besides its scores


class WordCache:
    """Keeps a row of scores for each word and window, and starts afresh past a bound.

    A row is computed the same way whenever it is needed, so the cache never shows in a result.
    """

    def __init__(self, space: FeatureSpace, weights: Floats) -> None:
        self._space, self._width, layout = space, weights.shape[1], space.layout
        # Of a word's attributes, only those of the layout's strips are kept, and so renumbered.
        is_kept = layout.strips >= 0  # the others are columns
        self.strips = np.where(is_kept, is_kept.cumsum() - 1, layout.strips)
        self._model = WordModel(
            characters(),
            space.symbols.table,
            space.table.table,
            weights,
            layout.cuts,
            layout.window_templates,
            len(layout.windows),
            layout.strips[is_kept],
        )
        self._cluster_symbols = cluster_symbols(space, grow=False)
        blocks = np.split(weights[len(space.table) : space.encoder_row], len(VECTOR_OFFSETS))
        self._vector_weights = aligned_zeros(len(blocks[0]), len(blocks) * self._width)
        np.concatenate(blocks, axis=1, out=self._vector_weights)
        word_bytes = len(layout.windows) * weights[0].nbytes + _BYTES_PER_WORD
        self._most_words: int = CACHE_BYTES // word_bytes
        self.room = 1 + self._most_words + USUAL_TOKENS  # the most words after any batch
        self._kept: PrecomputedWords | None = None
        self._spare_rows = deque[Floats](maxlen=1)
        # By process: a fork would copy a lock that is held, but not the thread that holds it.
        self._locks: dict[int, RLock] = {}

    def precompute(self, batch: TokenBatch, scratch: WordScratch) -> PrecomputedWords:
        """Precompute the batch's new words, and write each token's word number to the scratch.

        The rows of those words may then be read without a lock.
        """
        hash_words(batch, scratch.keys)
        with self._locks.get(process := os.getpid()) or self._locks.setdefault(process, RLock()):
            # Taken out meanwhile, so that an interrupt or a fork leaves nothing half made.
            kept, self._kept = self._kept, None
            cache = self._extended(kept or self._empty(), batch, scratch)
            if cache.done[0] <= self._most_words:
                self._kept = cache
        return cache

    def _extended(
        self, cache: PrecomputedWords, batch: TokenBatch, scratch: WordScratch
    ) -> PrecomputedWords:
        if cache.done[0] + len(batch.starts) >= len(cache.numbers.keys):
            cache = _with_larger_tables(cache, len(batch.starts))
        if self._space.vectors:
            self._add_vectors(self._space.vectors, batch, cache, scratch)
        precompute_words(batch, self._model, cache, scratch)
        return cache

    def _empty(self) -> PrecomputedWords:
        """Return an empty cache. Its rows take memory only as they are written."""
        room, windows = self.room, self._model.windows
        if self._spare_rows:  # new pages cost more than filling them does
            memory = self._spare_rows.pop()
        elif active_count() == 1:
            memory = aligned_zeros(room * windows, self._width)
        else:  # a huge page can take milliseconds to come, while the others wait for the lock
            memory = np.empty((room * windows, self._width), np.float32)
        rows = memory.view()  # which is dropped when the last thread has finished reading it
        weakref.finalize(rows, self._spare_rows.append, memory)
        rows[:windows] = 0  # those of EDGE
        numbers, identities = KeyTable(EDGE_KEY).table, KeyTable(EDGE_KEY).table
        words = make_words(room, len(self._model.strips))
        return PrecomputedWords(numbers, identities, words, np.zeros(1, np.int64), rows)

    def _add_vectors(
        self, source: WordVectors, batch: TokenBatch, cache: PrecomputedWords, scratch: WordScratch
    ) -> None:
        """Start the new words' rows with their vectors' scores, and note their clusters."""
        layout, windows = self._space.layout, self._model.windows
        known = number_words(batch, windows, cache, scratch)
        new = int(cache.numbers.size[0]) - known
        starts, ends = scratch.new_starts[:new], scratch.new_ends[:new]
        vectors, clusters = source.look_up(batch.characters, starts, ends)
        scratch.attributes[1 : 1 + new, : layout.identity] = self._cluster_symbols[clusters]
        rows = cache.rows[known * windows : (known + new) * windows]
        scores = dense_scores(vectors, self._vector_weights, 0)
        for number, offset in enumerate(VECTOR_OFFSETS):
            block = scores[:, number * self._width : (number + 1) * self._width]
            rows[layout.window_numbers[offset, offset] :: windows] = block


def _with_larger_tables(cache: PrecomputedWords, tokens: int) -> PrecomputedWords:
    """Return the cache with hash tables that have room for this many more tokens.

    Even a few words are spread over all of a table's memory, so the tables start small.
    """
    room = 2 * int(cache.numbers.size[0]) + tokens + _SPARE_WORDS
    numbers, identities = (
        KeyTable(table.keys[: table.size[0]], room).table
        for table in (cache.numbers, cache.identities)
    )
    return cache._replace(numbers=numbers, identities=identities)
