"""The distinct words met so far, so that each is spelled out only once."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chaintag.arrays import CodePoints, Ids, Keys, Offsets
from chaintag.chain.sequences import Features
from chaintag.features import keys as kernels
from chaintag.features.keys import EDGE, MENTIONS_EACH_SIDE, PLACES, Tokens, Words
from chaintag.features.lexicon import POSITIONS
from chaintag.features.space import FeatureSpace
from chaintag.features.spelling import OTHER, spell
from chaintag.features.tables import ABSENT, KeyTable, first_positions, hash_slices
from chaintag.features.templates import ELSEWHERE, SENTENCE_CASE
from chaintag.token_batch import TokenBatch

Columns = Mapping[str, list[str]]

_TABLE_BYTES_PER_WORD = 64


class Reading(NamedTuple):
    """A batch's features, in parts."""

    new_bundles: Features  # for each word not met before, and each window: its features
    windows: Features  # for each token: its bundles, numbered word * windows + window
    own: Features  # for each token: the features that are in no bundle
    tokens: Tokens


class Vocabulary:
    """Turns batches of tokens into features. With `grow`, new features join the space."""

    def __init__(self, space: FeatureSpace, *, grow: bool = False) -> None:
        self._space, self._layout, self._grow = space, space.layout, grow
        edge = np.array([-2], np.int64)  # no word's hash is negative
        self._table, self._identities = KeyTable(edge), KeyTable(edge)
        attributes = np.full((1, self._layout.identity + len(self._layout.cuts)), EDGE, np.int32)
        self.words = Words(attributes, np.array([OTHER], np.int32), np.zeros(1, np.int32))
        self._latest = np.zeros(1, np.int32)
        clusters = space.vectors.clusters.max(initial=0) + 1 if space.vectors else 0
        self._cluster_symbols = self._symbols(list(map(str, range(clusters))))
        self._position_symbols = self._symbols(POSITIONS if space.lexicons else [])
        self.vectors = np.zeros(
            (1, space.vectors.table.shape[1] if space.vectors else 0), np.float32
        )
        self.bundled = 0  # words whose bundles have been handed out

    @property
    def bytes_per_word(self) -> int:
        return int(self.words.attributes[0].nbytes + self.vectors[0].nbytes) + _TABLE_BYTES_PER_WORD

    def read(self, batch: TokenBatch, columns: Columns) -> Reading:
        known = len(self._table)
        hashes = hash_slices(batch.characters, batch.starts, batch.ends)
        words = np.maximum(self._table.look_up(hashes, grow=True), EDGE)
        if len(self._table) > known:
            new = first_positions(words, known)
            self._add_words(known, batch.characters, batch.starts[new], batch.ends[new])
        tokens = self._locate(batch, columns, words)
        return Reading(self._new_bundles(), self._windows(tokens), self._own(tokens), tokens)

    def _symbols(self, names: list[str]) -> Ids:
        """A table from small numbers to their names' symbols, in which ABSENT stays so."""
        symbols = self._space.symbols.look_up_strings(names, grow=self._grow)
        return np.append(symbols, np.int32(ABSENT))

    def _add_words(self, known: int, text: CodePoints, starts: Offsets, ends: Offsets) -> None:
        layout, count = self._layout, len(self._table)
        if count > len(self._latest):
            self.words = Words(*(with_room(array, count) for array in self.words))
            self._latest = with_room(self._latest, count)
            self.vectors = with_room(self.vectors, count)
        if self._space.vectors:
            self.vectors[known:count], clusters = self._space.vectors.look_up(text, starts, ends)
            self.words.attributes[known:count, : layout.identity] = self._cluster_symbols[clusters]
        forms, starts, ends, cases = spell(text, starts, ends, layout.cuts)
        symbols = self._space.symbols.look_up(forms, starts.ravel(), ends.ravel(), grow=self._grow)
        lower = hash_slices(forms, starts[:, 0].copy(), ends[:, 0].copy())
        self.words.attributes[known:count, layout.identity :] = symbols.reshape(starts.shape)
        self.words.cases[known:count] = cases
        self.words.identities[known:count] = np.maximum(
            self._identities.look_up(lower, grow=True), EDGE
        )

    def _locate(self, batch: TokenBatch, columns: Columns, words: Ids) -> Tokens:
        names, case_column = self._layout.columns, -1
        tokens = Tokens(
            words,
            np.empty((len(names), len(words)), np.int32),
            np.empty((len(words), PLACES), np.int32),
            np.empty(len(words), np.int32),
            batch.sentence_offsets,
            batch.document_offsets,
        )
        for index, attribute in enumerate(names):
            kind, _, name = attribute.partition(":")
            if kind == SENTENCE_CASE:
                case_column = index
            elif kind == "lexicon":
                positions = self._space.lexicons[name].positions(batch)
                tokens.columns[index] = self._position_symbols[positions]
            else:
                values = columns[name]
                tokens.columns[index] = self._space.symbols.look_up_strings(values, grow=self._grow)
        kernels.find_places(tokens, self.words, self._latest, case_column)
        return tokens

    def _new_bundles(self) -> Features:
        templates, windows = self._layout.window_templates, len(self._layout.windows)
        attributes = self.words.attributes[self.bundled : len(self._table)]
        self.bundled = len(self._table)
        keys = np.empty(len(attributes) * len(templates), np.int64)
        offsets = np.zeros(len(attributes) * windows + 1, np.int64)
        kernels.word_keys(attributes, templates, windows, keys, offsets[1:])
        return self._features(keys, offsets)

    def _windows(self, tokens: Tokens) -> Features:
        bundles = np.empty(len(tokens.words) * self._layout.window_reach, np.int32)
        offsets = np.zeros(len(tokens.words) + 1, np.int64)
        kernels.window_bundles(tokens, self._layout.windows, bundles, offsets[1:])
        return Features(offsets, bundles[: offsets[-1]], 0)

    def _own(self, tokens: Tokens) -> Features:
        templates, scopes = self._layout.token_templates, self._layout.scope_offsets
        local = int(scopes[ELSEWHERE])
        most = local + (len(templates) - local) * 2 * MENTIONS_EACH_SIDE
        keys = np.empty(len(tokens.words) * most, np.int64)
        offsets = np.zeros(len(tokens.words) + 1, np.int64)
        kernels.token_keys(tokens, self.words, templates, scopes, keys, offsets[1:])
        return self._features(keys, offsets)

    def _features(self, keys: Keys, offsets: Offsets) -> Features:
        ids = self._space.table.look_up(keys[: offsets[-1]], grow=self._grow)
        kernels.drop_absent(offsets, ids)
        return Features(offsets, ids[: offsets[-1]], len(self._space.table))


def with_room(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """A copy with room for twice this many rows, so that growing costs little on average."""
    larger = np.zeros((2 * rows, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
