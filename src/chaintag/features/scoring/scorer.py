"""Emission scores for tagging: the words' shares from a cache, and the rest token by token."""

from typing import NamedTuple

import numpy as np

from chaintag.arrays import Floats, Ids, Keys, Matrix, Offsets
from chaintag.chain.sequences import Features, add_rows, clear, dense_scores
from chaintag.features.context import add_match_weights, token_features, token_keys
from chaintag.features.keys import NumberedTokens, Words, window_bundles
from chaintag.features.places import Places, find_places, make_places
from chaintag.features.reading import Columns, column_symbols, make_words
from chaintag.features.scoring.folding import WORDS_AT_ONCE, WordScratch
from chaintag.features.scoring.word_cache import USUAL_TOKENS, WordCache
from chaintag.features.space import FeatureSpace
from chaintag.features.spelling import make_spelling
from chaintag.features.tables import HashTable, look_up
from chaintag.features.templates import scope_offsets
from chaintag.jit import boolean, direct_kernel, int64
from chaintag.token_batch import TokenBatch

# Scratch space is kept in two sizes, of tokens and of characters.
_SMALL, _USUAL = (2_000, 16_000), (USUAL_TOKENS, 400_000)


class _TokenModel(NamedTuple):
    """What never changes: a model's tables, and those of its Layout."""

    features: HashTable
    weights: Matrix[Floats]
    windows: Matrix[Offsets]
    templates: Matrix[Offsets]
    scope_offsets: Offsets
    match_templates: Matrix[Offsets]
    strips: Offsets
    case_column: int


class _TokenScratch(NamedTuple):
    places: Places
    keys: Keys
    found: Ids  # beside the keys
    features: Features


class Scorer:
    """Safe to share between threads: each call borrows scratch space of its own."""

    def __init__(self, space: FeatureSpace, weights: Floats) -> None:
        self._space, self._weights, layout = space, weights, space.layout
        self._cache = WordCache(space, weights)
        rows = layout.token_templates
        needs_match = np.array([layout.templates[n].needs_match for n in rows[:, 1]], np.bool_)
        self._model = _TokenModel(
            space.table.table,
            weights,
            layout.windows,
            rows[~needs_match],
            scope_offsets(rows[~needs_match]),
            rows[needs_match],
            self._cache.strips,
            layout.case_column,
        )
        self._idle: dict[tuple[int, int], list[tuple[WordScratch, _TokenScratch]]]
        self._idle = {_SMALL: [], _USUAL: []}

    def scores(self, batch: TokenBatch, columns: Columns, *, cached: bool) -> tuple[Floats, Ids]:
        """What `extract` gives, but with each token's features already summed into scores."""
        count = len(batch.starts)
        room = _room_for(count, len(batch.characters))
        idle = self._idle.get(room, [])
        try:
            for_words, for_tokens = idle.pop()
        except IndexError:
            for_words, for_tokens = self._new_scratch(*room)
        symbols = column_symbols(self._space, batch, columns, grow=False)
        names = np.empty(count, np.int32)
        scores = np.empty((count, self._weights.shape[1]), np.float32)
        folded, offsets = self._cache.fold(batch, for_words), batch.sentence_offsets
        tokens = NumberedTokens(
            for_words.numbers[:count], symbols, names, offsets, batch.document_offsets
        )
        _score_tokens(tokens, folded.words, folded.rows, self._model, for_tokens, scores)
        idle.append((for_words, for_tokens))
        if self._space.encoding:
            block = self._space.encoding.block(batch, cached=cached)
            scores += dense_scores(block, self._weights, self._space.encoder_row)
        return scores, names

    def _new_scratch(self, tokens: int, size: int) -> tuple[WordScratch, _TokenScratch]:
        layout = self._space.layout
        most_keys = max(len(layout.cuts), len(layout.window_templates), layout.most_token_keys)
        keys = np.empty((tokens + 1) * most_keys, np.int64)
        ids = np.empty((tokens + 1) * max(most_keys, layout.window_reach), np.int32)
        offsets = np.empty((tokens + 1) * max(len(layout.windows), 1) + 1, np.int64)
        offsets[0] = 0
        features = Features(offsets, ids, 0)
        for_words = WordScratch(
            np.empty(tokens, np.int32),
            np.empty(tokens, np.int64),
            np.empty(tokens, np.int64),
            make_words(1 + tokens, layout.identity + len(layout.cuts)).attributes,
            make_spelling(WORDS_AT_ONCE, size, len(layout.cuts)),
            keys,
            features,
        )
        places = make_places(layout, tokens, self._cache.room(tokens))
        return for_words, _TokenScratch(places, keys, np.empty(len(keys), np.int32), features)


def _room_for(tokens: int, characters: int) -> tuple[int, int]:
    for room in _SMALL, _USUAL:
        if tokens <= room[0] and characters <= room[1]:
            return room
    return tokens, characters


@direct_kernel
def _score_tokens(
    tokens: NumberedTokens,
    words: Words,
    rows: Matrix[Floats],
    model: _TokenModel,
    scratch: _TokenScratch,
    scores: Matrix[Floats],
) -> None:
    """Write the emissions, from the folded words and the features of context, and the names."""
    places, features = scratch.places, scratch.features
    clear(scores)
    find_places(tokens, words, model.strips, model.case_column, places)
    window_bundles(tokens, model.windows, features.ids, features.offsets[1:])
    add_rows(features, int64(0), rows, np.float64(1), scores)
    count = token_keys(places, model.templates, scratch.keys)
    look_up(model.features, scratch.keys[:count], boolean(False), scratch.found)
    token_features(places, model.scope_offsets, scratch.found, features.ids, features.offsets[1:])
    add_rows(features, int64(0), model.weights, np.float64(1), scores)
    add_match_weights(places, model.match_templates, model.features, model.weights, scores)
