"""The steps of `reading`, strung together in two kernels for tagging.

A short document would spend most of its time going back and forth between Python and the steps.
"""

from typing import NamedTuple

import numpy as np

from chaintag.arrays import Floats, Ids, Keys, Offsets
from chaintag.chain.sequences import Features, add_rows
from chaintag.characters import Characters
from chaintag.features.keys import (
    EDGE,
    Tokens,
    Words,
    drop_absent,
    find_places,
    token_keys,
    window_bundles,
    word_keys,
)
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
    case_column: int


class Cache(NamedTuple):
    """The words met so far."""

    numbers: Table  # from their hashes
    identities: Table  # from the hashes of their lower case
    words: Words
    folded: Offsets  # [1]: how many of them have their rows
    latest: Ids  # scratch for `find_places`
    rows: Floats  # [words * windows, width]: the sum of each bundle's weights


class Scratch(NamedTuple):
    new_starts: Offsets  # where the batch first has each word that is new
    new_ends: Offsets
    spelling: Spelling
    keys: Keys
    features: Features


@direct_kernel
def meet_words(batch: TokenBatch, cache: Cache, scratch: Scratch, words: Ids) -> int:
    """Number the tokens' words and list the new ones. Return how many there were before."""
    known, new, keys = cache.numbers.size[0], 0, scratch.keys[: len(words)]
    write_hashes(batch.characters, batch.starts, batch.ends, keys)
    look_up(cache.numbers, keys, boolean(True), words)
    for t in range(len(words)):
        words[t] = max(words[t], EDGE)
        if words[t] == known + new:
            scratch.new_starts[new], scratch.new_ends[new] = batch.starts[t], batch.ends[t]
            new += 1
    return int64(known)


@direct_kernel
def score_tokens(
    batch: TokenBatch,
    tokens: Tokens,
    knowns: Knowns,
    cache: Cache,
    scratch: Scratch,
    known: int,
    scores: Floats,
) -> int:
    """Add the tokens' scores to `scores`. Return how many words have now been met."""
    met, windows = int64(cache.numbers.size[0]), len(knowns.windows)
    _spell_new_words(batch, knowns, cache, scratch, known, met)
    first, cache.folded[0] = cache.folded[0], met
    ends = scratch.features.offsets[1:]
    word_keys(
        cache.words.attributes[first:met], knowns.window_templates, windows, scratch.keys, ends
    )
    _add_weights(knowns, scratch, cache.rows[first * windows : met * windows])

    find_places(tokens, cache.words, cache.latest, knowns.case_column)
    window_bundles(tokens, knowns.windows, scratch.features.ids, ends)
    add_rows(scratch.features, int64(0), cache.rows, np.float64(1), scores)
    token_keys(
        tokens, cache.words, knowns.token_templates, knowns.scope_offsets, scratch.keys, ends
    )
    _add_weights(knowns, scratch, scores)
    return met


@routine
def _spell_new_words(
    batch: TokenBatch, knowns: Knowns, cache: Cache, scratch: Scratch, known: int, met: int
) -> None:
    words, spelling, ids = cache.words, scratch.spelling, scratch.features.ids
    new, cuts = met - known, len(knowns.cuts)
    starts, ends, keys = (
        scratch.new_starts[:new],
        scratch.new_ends[:new],
        scratch.keys[: new * cuts],
    )
    spell(
        batch.characters,
        starts,
        ends,
        knowns.cuts,
        knowns.characters,
        spelling,
        words.cases[known:],
    )
    write_hashes(spelling.characters, spelling.starts[: len(keys)], spelling.ends, keys)
    look_up(knowns.symbols, keys, boolean(False), ids)
    for word in range(new):
        keys[word] = keys[word * cuts]  # the first cut is the lower case
        for cut in range(cuts):
            words.attributes[known + word, cut - cuts] = ids[word * cuts + cut]
    look_up(cache.identities, keys[:new], boolean(True), ids)
    for word in range(new):
        words.identities[known + word] = max(ids[word], EDGE)


@routine
def _add_weights(knowns: Knowns, scratch: Scratch, totals: Floats) -> None:
    """To each row of `totals`, add the weights of its keys in the scratch."""
    offsets = scratch.features.offsets[: len(totals) + 1]
    look_up(knowns.features, scratch.keys[: offsets[-1]], boolean(False), scratch.features.ids)
    drop_absent(offsets, scratch.features.ids)
    add_rows(scratch.features, int64(0), knowns.weights, np.float64(1), totals)
