"""Each word's share of the label scores, worked out once for all threads."""

import os
from threading import RLock, active_count

import numpy as np

from chaintag.chain.sequences import dense_scores
from chaintag.core.arrays import Floats
from chaintag.core.characters import characters
from chaintag.core.token_batch import TokenBatch
from chaintag.features.dense.vectors import VECTOR_OFFSETS, WordVectors
from chaintag.features.reading import EDGE_KEY, cluster_symbols, make_words
from chaintag.features.scoring.folding import Folded, WordModel, WordScratch, fold_words, meet_words
from chaintag.features.space import FeatureSpace
from chaintag.features.tables import KeyTable
from chaintag.jit.memory import aligned_zeros

CACHE_BYTES = 48 << 20
USUAL_TOKENS = 60_000  # the most that are folded in one call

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
        self._kept: Folded | None = None
        # By process: a fork would copy a lock that is held, but not the thread that holds it.
        self._locks: dict[int, RLock] = {}

    def fold(self, batch: TokenBatch, scratch: WordScratch) -> Folded:
        """Number the batch's words in the scratch. Their rows may then be read without a lock."""
        with self._locks.setdefault(os.getpid(), RLock()):
            # Taken out meanwhile, so that an interrupt or a fork leaves nothing half made.
            kept, self._kept = self._kept, None
            folded = self._extended(kept or self._empty(), batch, scratch)
            if folded.done[0] <= self._most_words:
                self._kept = folded
        return folded

    def _extended(self, folded: Folded, batch: TokenBatch, scratch: WordScratch) -> Folded:
        if folded.done[0] + len(batch.starts) >= len(folded.numbers.keys):
            folded = _with_larger_tables(folded, len(batch.starts))
        if self._space.vectors:
            self._add_vectors(self._space.vectors, batch, folded, scratch)
        fold_words(batch, self._model, folded, scratch)
        return folded

    def _empty(self) -> Folded:
        """Only what is written takes memory."""
        room, windows = self.room, self._model.windows
        if active_count() == 1:
            rows = aligned_zeros(room * windows, self._width)
        else:  # a huge page can take milliseconds to come, while the others wait for the lock
            rows = np.empty((room * windows, self._width), np.float32)
        rows[:windows] = 0  # those of EDGE
        numbers, identities = KeyTable(EDGE_KEY).table, KeyTable(EDGE_KEY).table
        words = make_words(room, len(self._model.strips))
        return Folded(numbers, identities, words, np.zeros(1, np.int64), rows)

    def _add_vectors(
        self, source: WordVectors, batch: TokenBatch, folded: Folded, scratch: WordScratch
    ) -> None:
        """Start the new words' rows with their vectors' scores, and note their clusters."""
        layout, windows = self._space.layout, self._model.windows
        known = meet_words(batch, windows, folded, scratch)
        new = int(folded.numbers.size[0]) - known
        starts, ends = scratch.new_starts[:new], scratch.new_ends[:new]
        vectors, clusters = source.look_up(batch.characters, starts, ends)
        scratch.attributes[1 : 1 + new, : layout.identity] = self._cluster_symbols[clusters]
        rows = folded.rows[known * windows : (known + new) * windows]
        scores = dense_scores(vectors, self._vector_weights, 0)
        for number, offset in enumerate(VECTOR_OFFSETS):
            own = scores[:, number * self._width : (number + 1) * self._width]
            rows[layout.window_numbers[offset, offset] :: windows] = own


def _with_larger_tables(folded: Folded, tokens: int) -> Folded:
    """Even a few words are spread over all of a table, so it starts small."""
    room = 2 * int(folded.numbers.size[0]) + tokens + _SPARE_WORDS
    numbers, identities = (
        KeyTable(table.keys[: table.size[0]], room).table
        for table in (folded.numbers, folded.identities)
    )
    return folded._replace(numbers=numbers, identities=identities)
