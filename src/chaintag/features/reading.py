"""Feature extraction for a corpus. Each word's features are worked out once, as a *bundle*."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from chaintag.chain.sequences import Features
from chaintag.core.arrays import CodePoints, Flags, Floats, Ids, Offsets
from chaintag.core.characters import characters
from chaintag.core.token_batch import TokenBatch
from chaintag.features.context import token_features, token_keys
from chaintag.features.keys import (
    EDGE,
    NumberedTokens,
    Words,
    drop_absent,
    window_bundles,
    word_keys,
)
from chaintag.features.lexicon import POSITIONS, positions_in
from chaintag.features.patterns import touched_tokens
from chaintag.features.places import find_places, make_places
from chaintag.features.space import FeatureSpace
from chaintag.features.spelling import OTHER, make_spelling, spell
from chaintag.features.tables import ABSENT, KeyTable, first_positions, hash_slices
from chaintag.features.templates import SPACING


class Coded(NamedTuple):
    """A column with few distinct values, stored as indices into their names."""

    names: Sequence[str]
    numbers: Offsets


Columns = Mapping[str, list[str] | Coded]

# What numbers EDGE in a table of words. No word's hash is negative.
EDGE_KEY = np.array([-2], np.int64)


class Masked(NamedTuple):
    """The tokens of a batch whose spelling must not be stored."""

    characters: CodePoints  # the batch's, with stand-ins that keep only the shape of those tokens
    tokens: Flags


class Reading(NamedTuple):
    """A batch's features, split into those of single words and those of context."""

    bundles: Features  # for each distinct word and each window: its features
    windows: Features  # for each token: its bundles, numbered word * windows + window
    context: Features  # for each token: the features that are in no bundle
    tokens: NumberedTokens
    vectors: Floats  # [words, dimensions]


def read(
    space: FeatureSpace,
    batch: TokenBatch,
    columns: Columns,
    *,
    grow: bool,
    masked: Masked | None = None,
) -> Reading:
    """Find a batch's features. New ones join the space with `grow`, and are otherwise left out."""
    layout, count = space.layout, len(batch.starts)
    hashes = hash_slices(batch.characters, batch.starts, batch.ends)
    numbers = np.maximum(KeyTable(EDGE_KEY).look_up(hashes, grow=True), EDGE)
    firsts = first_positions(numbers, EDGE + 1)
    words, vectors = _words(space, batch.characters, batch.starts[firsts], batch.ends[firsts], grow)
    symbols, names = column_symbols(space, batch, columns, grow), np.empty(count, np.int32)
    if masked:
        _hide_words(space, batch, masked, numbers, words)
        for row in (at for at, name in enumerate(layout.columns) if name.startswith("column:")):
            symbols[row, ~np.isin(symbols[row], symbols[row, ~masked.tokens])] = ABSENT
    tokens = NumberedTokens(numbers, symbols, names, batch.sentence_offsets, batch.document_offsets)

    ids, offsets = np.empty(count * layout.window_reach, np.int32), np.zeros(count + 1, np.int64)
    window_bundles(tokens, layout.windows, ids, offsets[1:])
    bundles, context = _bundles(space, words, grow), _context_features(space, tokens, words, grow)
    windows = Features(offsets, ids[: offsets[-1]], len(bundles.offsets) - 1)
    return Reading(bundles, windows, context, tokens, vectors)


def _hide_words(
    space: FeatureSpace, batch: TokenBatch, masked: Masked, numbers: Ids, words: Words
) -> None:
    """Remove the attributes that would spell out a word which only masked tokens have.

    An attribute stays if the word's stand-in, or any unmasked word, has it too.
    """
    is_public = np.zeros(len(words.cases), np.bool_)
    is_public[EDGE] = is_public[numbers[~masked.tokens]] = True
    hidden = np.flatnonzero(~is_public[numbers])
    if not len(hidden):
        return
    private, firsts = np.unique(numbers[hidden], return_index=True)
    starts, ends = batch.starts[hidden[firsts]], batch.ends[hidden[firsts]]
    stand_ins = _words(space, masked.characters, starts, ends, grow=True)[0].attributes[1:]
    for attribute in range(space.layout.identity, stand_ins.shape[1]):
        symbols = words.attributes[:, attribute]
        is_kept = np.isin(symbols[private], symbols[is_public])
        is_kept |= symbols[private] == stand_ins[:, attribute]
        symbols[private[~is_kept]] = ABSENT


def _bundles(space: FeatureSpace, words: Words, grow: bool) -> Features:
    templates, windows = space.layout.window_templates, len(space.layout.windows)
    count = len(words.cases)
    keys, offsets = (
        np.empty(count * len(templates), np.int64),
        np.zeros(count * windows + 1, np.int64),
    )
    word_keys(words.attributes, templates, windows, keys, offsets[1:])
    ids = space.table.look_up(keys[: offsets[-1]], grow=grow)
    drop_absent(offsets, ids)
    return Features(offsets, ids[: offsets[-1]], len(space.table))


def _context_features(
    space: FeatureSpace, tokens: NumberedTokens, words: Words, grow: bool
) -> Features:
    layout, count = space.layout, len(tokens.words)
    places = make_places(layout, count, len(words.cases))
    find_places(tokens, words, layout.strips, layout.case_column, places)
    keys = np.empty(places.sizes @ np.diff(layout.scope_offsets), np.int64)
    token_keys(places, layout.token_templates, keys)
    found = space.table.look_up(keys, grow=grow)
    ids, offsets = np.empty(count * layout.most_token_keys, np.int32), np.zeros(count + 1, np.int64)
    token_features(places, layout.scope_offsets, found, ids, offsets[1:])
    return Features(offsets, ids[: offsets[-1]], len(space.table))


def make_words(count: int, attributes: int) -> Words:
    """Allocate Words for `count` words, of which the first is EDGE."""
    table = np.empty((count, attributes), np.int32)
    words = Words(table, *np.empty((2, count), np.int32))
    words.attributes[EDGE], words.cases[EDGE], words.identities[EDGE] = EDGE, OTHER, EDGE
    return words


def column_symbols(space: FeatureSpace, batch: TokenBatch, columns: Columns, grow: bool) -> Ids:
    """Return the symbols as [columns, tokens]. `find_places` fills in the sentences' cases."""
    symbols = np.empty((len(space.layout.columns), len(batch.starts)), np.int32)
    if len(symbols) == (space.layout.case_column >= 0):  # as with the default preset
        return symbols
    if space.lexicons or space.patterns:
        position_symbols = space.numbered(POSITIONS, grow)
    if space.lexicons:
        found = position_symbols.take(space.matcher.positions(batch))
        in_lexicons = dict(zip(space.lexicons, found, strict=True))
    for number, attribute in enumerate(space.layout.columns):  # an array is slow to iterate over
        row, (kind, _, name) = symbols[number], attribute.partition(":")
        if kind == "lexicon":
            row[:] = in_lexicons[name]
        elif kind == "pattern":
            firsts, stops = touched_tokens(batch, *space.patterns[name].spans(batch).T)
            places = positions_in(firsts[firsts < stops], stops[firsts < stops], len(row))
            row[:] = position_symbols[places]
        elif kind == SPACING:
            is_joined = batch.starts == np.append(-1, batch.ends[:-1])
            is_joined[batch.sentence_offsets[:-1][batch.sentence_offsets[:-1] < len(row)]] = False
            row[:] = space.numbered(["spaced", "joined"], grow)[is_joined.view(np.uint8)]
        elif kind == "column":
            values = columns[name]
            if isinstance(values, Coded):
                row[:] = space.numbered(values.names, grow)[values.numbers]
            else:
                row[:] = space.symbols.look_up_strings(values, grow=grow)
    return symbols


def cluster_symbols(space: FeatureSpace, grow: bool) -> Ids:
    clusters = space.vectors.clusters.max(initial=0) + 1 if space.vectors else 0
    return space.numbered(list(map(str, range(clusters))), grow)


def _words(
    space: FeatureSpace, text: CodePoints, starts: Offsets, ends: Offsets, grow: bool
) -> tuple[Words, Floats]:
    layout, cuts = space.layout, len(space.layout.cuts)
    words = make_words(1 + len(starts), layout.identity + cuts)
    spelling = make_spelling(len(starts), int((ends - starts).sum()), cuts)
    spell(text, starts, ends, layout.cuts, characters(), spelling, words.cases[1:])
    symbols = space.symbols.look_up(*spelling[:3], grow=grow)
    words.attributes[1:, layout.identity :] = symbols.reshape(cuts, -1).T
    lower = hash_slices(spelling.characters, spelling.starts[: len(starts)], spelling.ends)
    words.identities[1:] = np.maximum(KeyTable(EDGE_KEY).look_up(lower, grow=True), EDGE)
    if not space.vectors:
        return words, np.empty((0, 0), np.float32)
    vectors, clusters = space.vectors.look_up(text, starts, ends)
    words.attributes[1:, : layout.identity] = cluster_symbols(space, grow)[clusters]
    return words, np.pad(vectors, [(1, 0), (0, 0)])
