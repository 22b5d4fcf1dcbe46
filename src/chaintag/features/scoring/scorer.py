"""Emission scores for tagging: the words' shares from a cache, and the rest token by token."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from chaintag.chain.sequences import Features, add_rows, dense_scores
from chaintag.core.arrays import Floats, Ids, Keys, Matrix, Offsets
from chaintag.core.token_batch import TokenBatch
from chaintag.features.context import add_match_weights, token_features, token_keys
from chaintag.features.keys import EDGE, NumberedTokens, Words
from chaintag.features.places import Places, find_places, make_places, part_of
from chaintag.features.reading import EDGE_KEY, Columns, column_symbols, make_words
from chaintag.features.scoring.precomputing import WORDS_AT_ONCE, PrecomputedWords, WordScratch
from chaintag.features.scoring.word_cache import USUAL_TOKENS, WordCache
from chaintag.features.space import FeatureSpace
from chaintag.features.spelling import make_spelling
from chaintag.features.tables import HashTable, KeyTable, look_up
from chaintag.features.templates import scope_offsets
from chaintag.jit import boolean, direct_kernel, int64, kernel
from chaintag.jit.memory import aligned_zeros, prefetch
from chaintag.jit.simd import BAND, band_lanes, band_of, load_band, plus, splat, store_band

# Scratch space is kept in two sizes, of tokens and of characters.
_SMALL, _USUAL = (2_000, 16_000), (USUAL_TOKENS, 400_000)
_PART = 30_000  # tokens of a longer batch, which with their neighbours must fit the usual size
_WORDS_AHEAD = 16  # whose rows are fetched early


class _TokenModel(NamedTuple):
    """The tables of a model and its Layout that scoring tokens reads. They never change."""

    features: HashTable
    weights: Matrix[Floats]
    windows: int
    # For each position in each window: its offset, the window, and whether it is the only one.
    neighbours: Matrix[Offsets]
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


_Scratch = tuple[WordScratch, _TokenScratch]


class Scorer:
    """Computes emission scores. Threads may share it, since each call borrows scratch space."""

    def __init__(self, space: FeatureSpace, weights: Floats) -> None:
        self._space, self._weights, layout = space, weights, space.layout
        self._cache = WordCache(space, weights)
        rows = layout.token_templates
        needs_match = np.array([layout.templates[n].needs_match for n in rows[:, 1]], np.bool_)
        # Every token looks these features up, so they get a small and sparse table of their own.
        in_context = np.flatnonzero(np.isin(space.template_numbers(), rows[:, 1]))
        context_weights = aligned_zeros(len(in_context), weights.shape[1])
        neighbours = [
            (offset, window, first == last)
            for window, (first, last) in enumerate(layout.windows.tolist())
            for offset in range(first, last + 1)
        ]
        self._model = _TokenModel(
            KeyTable(space.table.keys[in_context], room=4 * len(in_context)).table,
            weights.take(in_context, axis=0, out=context_weights, mode="clip"),
            len(layout.windows),
            np.array(neighbours, np.int64).reshape(-1, 3),
            rows[~needs_match],
            scope_offsets(rows[~needs_match]),
            rows[needs_match],
            self._cache.strips,
            layout.case_column,
        )
        self._idle: dict[tuple[int, int], list[_Scratch]] = {_SMALL: [], _USUAL: []}

    def scores(self, batch: TokenBatch, columns: Columns, *, cached: bool) -> tuple[Floats, Ids]:
        """Return the emission scores of the batch's tokens, and each token's name id for voting."""
        count = len(batch.starts)
        symbols = column_symbols(self._space, batch, columns, grow=False)
        names = np.empty(count, np.int32)
        scores = np.empty((count, self._weights.shape[1]), np.float32)
        if count > USUAL_TOKENS:
            self._score_in_parts(batch, symbols, names, scores)
        else:
            idle, (for_words, for_tokens) = self._borrow(count, len(batch.characters))
            cache, offsets = self._cache.precompute(batch, for_words), batch.sentence_offsets
            tokens = NumberedTokens(
                for_words.numbers[:count], symbols, names, offsets, batch.document_offsets
            )
            _score_tokens(tokens, cache.words, cache.rows, self._model, for_tokens, scores)
            idle.append((for_words, for_tokens))
        if self._space.encoding:
            block = self._space.encoding.block(batch, cached=cached)
            scores += dense_scores(block, self._weights, self._space.encoder_row)
        return scores, names

    def _score_in_parts(self, batch: TokenBatch, symbols: Ids, names: Ids, scores: Floats) -> None:
        """Do the work of `_score_tokens` for a long batch, in scratch space of the usual size.

        The cache may start afresh between two parts, so each token becomes a word of its own.
        """
        count, layout, model = len(scores), self._space.layout, self._model
        parts = list(pairwise([*range(0, count, _PART), count]))
        numbers = np.arange(1, count + 1, dtype=np.int32)
        offsets = batch.sentence_offsets, batch.document_offsets
        tokens = NumberedTokens(numbers, symbols, names, *offsets)
        words = make_words(1 + count, int((model.strips >= 0).sum()))
        identities = KeyTable(EDGE_KEY)
        for start, stop in parts:
            cache, scored = self._score_windows(batch, tokens, start, scores[start:stop])
            keys, rows = cache.identities.keys[cache.words.identities[scored]], numbers[start:stop]
            words.identities[rows] = identities.look_up(keys, grow=True)
            words.attributes[rows] = cache.words.attributes[scored]
            words.cases[rows] = cache.words.cases[scored]
        places = make_places(layout, count, len(identities))
        find_places(tokens, words, model.strips, model.case_column, places)
        idle, (for_words, for_tokens) = self._borrow(*_USUAL)
        for start, stop in parts:
            scratch = for_tokens._replace(places=part_of(places, start, stop))
            _add_context(model, scratch, scores[start:stop])
        idle.append((for_words, for_tokens))

    def _score_windows(
        self, batch: TokenBatch, tokens: NumberedTokens, start: int, scores: Floats
    ) -> tuple[PrecomputedWords, Ids]:
        """Write the words' shares of the scores from token `start` on. Return those words."""
        windows, offsets = self._space.layout.windows, batch.sentence_offsets
        reach = int(np.abs(windows).max(initial=0))
        first, stop = max(start - reach, 0), min(start + len(scores) + reach, len(batch.starts))
        part = batch._replace(starts=batch.starts[first:stop], ends=batch.ends[first:stop])
        idle, scratch = self._borrow(stop - first, int((part.ends - part.starts).sum()))
        cache, numbers = (
            self._cache.precompute(part, scratch[0]),
            scratch[0].numbers[: stop - first],
        )
        inner = offsets[slice(*offsets.searchsorted([first, stop]))]
        bounds = np.concatenate([[first], inner, [stop]]) - first
        tokens = tokens._replace(words=numbers, sentence_offsets=bounds)
        with_neighbours = np.empty((stop - first, scores.shape[1]), np.float32)
        _sum_windows(tokens, self._model, cache.rows, with_neighbours)
        scores[:] = with_neighbours[start - first :][: len(scores)]
        scored = numbers[start - first :][: len(scores)].copy()
        idle.append(scratch)
        return cache, scored

    def _borrow(self, tokens: int, characters: int) -> tuple[list[_Scratch], _Scratch]:
        """Return the list to give scratch space back to, and space of at least this size."""
        room = _room_for(tokens, characters)
        idle = self._idle.get(room, [])
        try:
            return idle, idle.pop()
        except IndexError:
            return idle, self._new_scratch(*room)

    def _new_scratch(self, tokens: int, size: int) -> _Scratch:
        layout = self._space.layout
        most_keys = max(len(layout.cuts), len(layout.window_templates), layout.most_token_keys)
        keys = np.empty((tokens + 1) * most_keys, np.int64)
        ids = np.empty((tokens + 1) * most_keys, np.int32)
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
        places = make_places(layout, tokens, self._cache.room)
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
    """Write the emissions, from precomputed words and context features, and the tokens' names."""
    _sum_windows(tokens, model, rows, scores)
    find_places(tokens, words, model.strips, model.case_column, scratch.places)
    _add_context(model, scratch, scores)


@kernel
def _sum_windows(
    tokens: NumberedTokens, model: _TokenModel, rows: Matrix[Floats], scores: Matrix[Floats]
) -> None:
    """scores[t] = Σ rows[bundle], over the bundles that `window_bundles` would list for token t."""
    words, count, neighbours = tokens.words, model.windows, model.neighbours
    for first_lane in range(0, rows.shape[1], BAND):
        lanes = band_lanes(rows, first_lane)
        for sentence in range(len(tokens.sentence_offsets) - 1):
            start, stop = tokens.sentence_offsets[sentence], tokens.sentence_offsets[sentence + 1]
            for t in range(start, stop):
                total, coming = band_of(splat(0)), words[min(t + _WORDS_AHEAD, len(words) - 1)]
                for bundle in range(coming * count, (coming + 1) * count):
                    prefetch(rows, bundle)
                for k in range(len(neighbours)):
                    other, window = t + neighbours[k, 0], neighbours[k, 1]
                    if np.uint64(other - start) < np.uint64(stop - start):
                        total = plus(total, load_band(rows, words[other] * count + window, lanes))
                    elif neighbours[k, 2]:
                        total = plus(total, load_band(rows, EDGE * count + window, lanes))
                store_band(scores, t, lanes, total)


@kernel
def _add_context(model: _TokenModel, scratch: _TokenScratch, scores: Matrix[Floats]) -> None:
    """Add the weights of the features that belong to no window, at the scratch's places."""
    places, features = scratch.places, scratch.features
    count = token_keys(places, model.templates, scratch.keys)
    look_up(model.features, scratch.keys[:count], boolean(False), scratch.found)
    token_features(places, model.scope_offsets, scratch.found, features.ids, features.offsets[1:])
    add_rows(features, int64(0), model.weights, np.float64(1), scores)
    add_match_weights(places, model.match_templates, model.features, model.weights, scores)
