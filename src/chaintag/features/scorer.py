"""Label scores for tagging, with each word's share worked out only once."""

import numpy as np

from chaintag.arrays import Floats, Ids
from chaintag.chain.sequences import DenseBlock, Features, token_scores
from chaintag.characters import characters
from chaintag.features.folding import Cache, Knowns, Scratch, meet_words, score_tokens
from chaintag.features.places import make_places
from chaintag.features.reading import EDGE_KEY, Columns, cluster_symbols, column_symbols, make_words
from chaintag.features.space import FeatureSpace
from chaintag.features.spelling import make_spelling
from chaintag.features.tables import KeyTable
from chaintag.features.vectors import VECTOR_OFFSETS, WordVectors
from chaintag.jit.memory import aligned_zeros, reserve
from chaintag.token_batch import TokenBatch

CACHE_BYTES = 48 << 20

# A larger batch than this gets arrays of its own, which are then let go.
_TOKENS, _CHARACTERS = 60_000, 400_000
_FIRST_ROOM = 2_000, 16_000  # tokens and characters, until a batch needs more
_SPARE_WORDS = 16_000  # added whenever the cache's tables grow
_BYTES_PER_WORD = 200  # besides its scores
_NO_IDS = np.empty(0, np.int32)


class Scorer:
    """Keeps a row of scores for each word and window, up to a bound. For one thread at a time.

    A row is computed the same way whenever it is needed, so the cache never shows in a result.
    """

    def __init__(self, space: FeatureSpace, weights: Floats) -> None:
        self._space, self._weights, layout = space, weights, space.layout
        self._knowns = Knowns(
            characters(),
            space.symbols.table,
            space.table.table,
            weights,
            layout.cuts,
            layout.windows,
            layout.window_templates,
            layout.token_templates,
            layout.scope_offsets,
            layout.strips,
            layout.case_column,
        )
        self._width = weights.shape[1]
        self._cluster_symbols = cluster_symbols(space, grow=False)
        blocks = np.split(weights[len(space.table) : space.encoder_row], len(VECTOR_OFFSETS))
        self._vector_weights = aligned_zeros(len(blocks[0]), len(blocks) * self._width)
        np.concatenate(blocks, axis=1, out=self._vector_weights)
        word_bytes = len(layout.windows) * weights[0].nbytes + _BYTES_PER_WORD
        self._most_words = CACHE_BYTES // word_bytes
        self._cache = self._new_cache(_TOKENS)
        self._scratch, self._room = self._new_scratch(*_FIRST_ROOM), _FIRST_ROOM

    def scores(self, batch: TokenBatch, columns: Columns, *, cached: bool) -> tuple[Floats, Ids]:
        """What `extract` gives, but with each token's features already summed into scores."""
        count = len(batch.starts)
        scratch = self._scratch_for(count, len(batch.characters))
        if count > _TOKENS:
            self._cache = self._new_cache(count)
        if self._cache.numbers.size[0] + count > len(self._cache.numbers.keys):
            self._cache = _with_larger_tables(self._cache, count)
        symbols = column_symbols(self._space, batch, columns, grow=False)
        names, scores = np.empty(count, np.int32), np.empty((count, self._width), np.float32)
        if self._space.vectors:
            self._add_vectors(self._space.vectors, batch, scratch)
        met = score_tokens(batch, symbols, self._knowns, self._cache, scratch, names, scores)
        if met > self._most_words or count > _TOKENS:
            self._cache = self._new_cache(_TOKENS)
        if self._space.encoding:
            block = self._space.encoding.block(batch, cached=cached)
            scores += _dense_scores(block, self._weights, self._space.encoder_row)
        return scores, names

    def _new_cache(self, tokens: int) -> Cache:
        """With room for a batch of new words past the bound. Only what is written takes memory."""
        layout = self._space.layout
        room, windows = self._most_words + tokens + 1, len(layout.windows)
        return Cache(
            KeyTable(EDGE_KEY).table,
            KeyTable(EDGE_KEY).table,
            make_words(layout, room),
            np.zeros(1, np.int64),
            aligned_zeros(room * windows, self._width),
        )

    def _scratch_for(self, tokens: int, size: int) -> Scratch:
        if tokens > _TOKENS or size > _CHARACTERS:
            return self._new_scratch(tokens, size)
        if tokens > self._room[0] or size > self._room[1]:
            self._room = _TOKENS, _CHARACTERS
            self._scratch = self._new_scratch(*self._room)
        return self._scratch

    def _new_scratch(self, tokens: int, size: int) -> Scratch:
        layout = self._space.layout
        keys = max(len(layout.cuts), len(layout.window_templates), layout.most_token_keys)
        ids = reserve((tokens + 1) * max(keys, layout.window_reach), np.int32)
        offsets = np.empty((tokens + 1) * max(len(layout.windows), 1) + 1, np.int64)
        offsets[0] = 0
        return Scratch(
            np.empty(tokens, np.int32),
            np.empty(tokens, np.int64),
            np.empty(tokens, np.int64),
            make_spelling(tokens, size, len(layout.cuts)),
            make_places(layout, tokens),
            reserve((tokens + 1) * keys, np.int64),
            reserve((tokens + 1) * keys, np.int32),
            Features(offsets, ids, 0),
        )

    def _add_vectors(self, source: WordVectors, batch: TokenBatch, scratch: Scratch) -> None:
        """Start the new words' rows with their vectors' scores, and note their clusters."""
        known = meet_words(batch, self._cache, scratch)
        layout, new = self._space.layout, int(self._cache.numbers.size[0]) - known
        starts, ends = scratch.new_starts[:new], scratch.new_ends[:new]
        vectors, clusters = source.look_up(batch.characters, starts, ends)
        attributes, windows = self._cache.words.attributes, len(layout.windows)
        attributes[known : known + new, : layout.identity] = self._cluster_symbols[clusters]
        rows = self._cache.rows[known * windows : (known + new) * windows]
        scores = _dense_scores(vectors, self._vector_weights, 0)
        for number, offset in enumerate(VECTOR_OFFSETS):
            own = scores[:, number * self._width : (number + 1) * self._width]
            rows[layout.window_numbers[offset, offset] :: windows] = own


def _dense_scores(vectors: DenseBlock, weights: Floats, first_row: int) -> Floats:
    offsets = np.zeros(vectors.shape[0] + 1, np.int64)
    return token_scores(Features(offsets, _NO_IDS, first_row, dense=vectors), weights)


def _with_larger_tables(cache: Cache, tokens: int) -> Cache:
    """Even a few words are spread over all of a table, so it starts small."""
    room = 2 * int(cache.numbers.size[0]) + tokens + _SPARE_WORDS
    numbers, identities = (
        KeyTable(table.keys[: table.size[0]], room).table
        for table in (cache.numbers, cache.identities)
    )
    return cache._replace(numbers=numbers, identities=identities)
