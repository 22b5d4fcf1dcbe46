"""The steps of `reading`, strung together in one kernel for tagging.

A short document would spend most of its time going back and forth between Python and the steps.
"""

from typing import NamedTuple

import numpy as np

from chaintag.arrays import Floats, Ids, Keys, Offsets
from chaintag.chain.sequences import Features, add_rows, clear
from chaintag.characters import Characters
from chaintag.features.context import token_features, token_keys
from chaintag.features.keys import EDGE, Tokens, Words, drop_absent, window_bundles, word_keys
from chaintag.features.places import Places, find_places
from chaintag.features.spelling import Spelling, spell
from chaintag.features.tables import Table, look_up, write_hashes
from chaintag.jit import boolean, direct_kernel, int64, routine
from chaintag.token_batch import TokenBatch


class Knowns(NamedTuple):
    """What never changes: a model's tables, and those of its Layout."""

    characters: Characters
    symbols: Table
    features: Table
    weights: Floats
    cuts: Offsets
    windows: Offsets
    window_templates: Offsets
    token_templates: Offsets
    scope_offsets: Offsets
    strips: Offsets
    case_column: int


class Cache(NamedTuple):
    """The words met so far."""

    numbers: Table  # from their hashes
    identities: Table  # from the hashes of their lower case
    words: Words
    folded: Offsets  # [1]: how many of them have their rows
    rows: Floats  # [words * windows, width]: the sum of each bundle's weights


class Scratch(NamedTuple):
    words: Ids  # of the tokens
    new_starts: Offsets  # where the batch first has each word that is new
    new_ends: Offsets
    spelling: Spelling
    places: Places
    keys: Keys
    found: Ids  # beside the keys
    features: Features


@direct_kernel
def meet_words(batch: TokenBatch, cache: Cache, scratch: Scratch) -> int:
    """The first step of `score_tokens`, for a caller with something to add to the new words."""
    return _meet_words(batch, cache, scratch)


@routine
def _meet_words(batch: TokenBatch, cache: Cache, scratch: Scratch) -> int:
    """Number the tokens' words, and list those that have no rows yet. Return the first of them."""
    words, keys = scratch.words[: len(batch.starts)], scratch.keys[: len(batch.starts)]
    write_hashes(batch.characters, batch.starts, batch.ends, keys)
    look_up(cache.numbers, keys, boolean(True), words)
    known, new = max(int64(cache.folded[0]), EDGE + 1), 0
    for t in range(len(words)):
        words[t] = max(words[t], EDGE)
        scratch.new_starts[new], scratch.new_ends[new] = batch.starts[t], batch.ends[t]
        new += words[t] == known + new
    return known


@direct_kernel
def score_tokens(
    batch: TokenBatch,
    columns: Ids,
    knowns: Knowns,
    cache: Cache,
    scratch: Scratch,
    names: Ids,
    scores: Floats,
) -> int:
    """Write the tokens' names and scores. Return how many words have now been met."""
    known = _meet_words(batch, cache, scratch)
    met, windows = int64(cache.numbers.size[0]), len(knowns.windows)
    _spell_new_words(batch, knowns, cache, scratch, known, met)
    first, cache.folded[0] = cache.folded[0], met
    ends = scratch.features.offsets[1:]
    word_keys(
        cache.words.attributes[first:met], knowns.window_templates, windows, scratch.keys, ends
    )
    _add_weights(knowns, scratch, cache.rows[first * windows : met * windows])

    words = scratch.words[: len(names)]
    tokens = Tokens(words, columns, names, batch.sentence_offsets, batch.document_offsets)
    clear(scores)
    find_places(tokens, cache.words, knowns.strips, knowns.case_column, scratch.places)
    window_bundles(tokens, knowns.windows, scratch.features.ids, ends)
    add_rows(scratch.features, int64(0), cache.rows, np.float64(1), scores)
    count = token_keys(scratch.places, knowns.token_templates, scratch.keys)
    look_up(knowns.features, scratch.keys[:count], boolean(False), scratch.found)
    token_features(scratch.places, knowns.scope_offsets, scratch.found, scratch.features.ids, ends)
    add_rows(scratch.features, int64(0), knowns.weights, np.float64(1), scores)
    return met


@routine
def _spell_new_words(
    batch: TokenBatch, knowns: Knowns, cache: Cache, scratch: Scratch, known: int, met: int
) -> None:
    words, spelling, ids = cache.words, scratch.spelling, scratch.features.ids
    new, cuts = met - known, len(knowns.cuts)
    starts, ends, cases = scratch.new_starts[:new], scratch.new_ends[:new], words.cases[known:]
    spell(batch.characters, starts, ends, knowns.cuts, knowns.characters, spelling, cases)
    keys = scratch.keys[: new * cuts]
    write_hashes(spelling.characters, spelling.starts[: len(keys)], spelling.ends, keys)
    look_up(knowns.symbols, keys, boolean(False), ids)
    for word in range(new):
        attributes = words.attributes[known + word, -cuts:]
        for cut in range(cuts):
            attributes[cut] = ids[cut * new + word]
    look_up(cache.identities, keys[:new], boolean(True), ids)  # the first cut is the lower case
    for word in range(new):
        words.identities[known + word] = max(ids[word], EDGE)


@routine
def _add_weights(knowns: Knowns, scratch: Scratch, totals: Floats) -> None:
    """To each row of `totals`, add the weights of its keys in the scratch."""
    offsets = scratch.features.offsets[: len(totals) + 1]
    look_up(knowns.features, scratch.keys[: offsets[-1]], boolean(False), scratch.features.ids)
    drop_absent(offsets, scratch.features.ids)
    add_rows(scratch.features, int64(0), knowns.weights, np.float64(1), totals)
