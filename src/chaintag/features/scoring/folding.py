"""Folding a word: summing the weights of the features that depend on that word alone.

It is one kernel, or a short document would spend most of its time between Python and the steps.
"""

from typing import NamedTuple

import numpy as np

from chaintag.chain.sequences import Features, add_rows, clear
from chaintag.core.arrays import CodePoints, Floats, Ids, Keys, Matrix, Offsets
from chaintag.core.characters import Characters
from chaintag.core.token_batch import TokenBatch
from chaintag.features.keys import EDGE, Words, drop_absent, word_keys
from chaintag.features.spelling import Spelling, spell
from chaintag.features.tables import HashTable, look_up, write_hashes
from chaintag.jit import boolean, direct_kernel, int64, routine

WORDS_AT_ONCE = 256  # so that their scratch space stays in the processor's cache


class WordModel(NamedTuple):
    """What never changes: a model's tables, and those of its Layout."""

    characters: Characters
    symbols: HashTable
    features: HashTable
    weights: Matrix[Floats]
    cuts: Matrix[Offsets]
    templates: Matrix[Offsets]
    windows: int
    strips: Offsets  # the attributes that tokens read, which alone are kept


class Folded(NamedTuple):
    """The words met so far. Once a word is folded, nothing about it changes."""

    numbers: HashTable  # from their hashes
    identities: HashTable  # from the hashes of their lower case
    words: Words
    done: Offsets  # [1]: how many of them are folded
    rows: Matrix[Floats]  # [words * windows, width]: the sum of each bundle's weights


class WordScratch(NamedTuple):
    numbers: Ids  # of the tokens' words
    new_starts: Offsets  # where the batch first has each word that is new
    new_ends: Offsets
    attributes: Matrix[Ids]  # of EDGE, and then of the new words
    spelling: Spelling
    keys: Keys
    features: Features


@direct_kernel
def meet_words(batch: TokenBatch, windows: int, folded: Folded, scratch: WordScratch) -> int:
    """The first step of `fold_words`, for a caller with something to add to the new words."""
    return _meet_words(batch, windows, folded, scratch)


@direct_kernel
def fold_words(batch: TokenBatch, model: WordModel, folded: Folded, scratch: WordScratch) -> None:
    """Number the tokens' words, and fold the new ones."""
    known = _meet_words(batch, model.windows, folded, scratch)
    met = int64(folded.numbers.size[0])
    for first in range(folded.done[0], met, WORDS_AT_ONCE):
        stop = min(first + WORDS_AT_ONCE, met)
        _spell(batch.characters, model, folded, scratch, known, max(first, known), stop)
        attributes = scratch.attributes[1 + first - known : 1 + stop - known]
        _add_weights(attributes, model, scratch, folded.rows[first * model.windows :])
        for word in range(len(attributes)):
            for strip in range(len(model.strips)):
                folded.words.attributes[first + word, strip] = attributes[word, model.strips[strip]]
    folded.done[0] = met


@routine
def _meet_words(batch: TokenBatch, windows: int, folded: Folded, scratch: WordScratch) -> int:
    """Number the tokens' words, and list those that are not folded. Return the first of them."""
    words, keys = scratch.numbers[: len(batch.starts)], scratch.keys[: len(batch.starts)]
    write_hashes(batch.characters, batch.starts, batch.ends, keys)
    before = folded.numbers.size[0]
    look_up(folded.numbers, keys, boolean(True), words)
    clear(folded.rows[before * windows : folded.numbers.size[0] * windows])
    known, new = max(int64(folded.done[0]), EDGE + 1), 0
    for t in range(len(words)):
        words[t] = max(words[t], EDGE)
        scratch.new_starts[new], scratch.new_ends[new] = batch.starts[t], batch.ends[t]
        new += words[t] == known + new
    return known


@routine
def _spell(
    text: CodePoints,
    model: WordModel,
    folded: Folded,
    scratch: WordScratch,
    known: int,
    first: int,
    stop: int,
) -> None:
    """Find the attributes, cases and identities of the words from `first` to `stop`."""
    words, spelling, ids = folded.words, scratch.spelling, scratch.features.ids
    count, cuts, skipped = stop - first, len(model.cuts), first - known
    starts, ends = scratch.new_starts[skipped : skipped + count], scratch.new_ends[skipped:]
    spell(text, starts, ends, model.cuts, model.characters, spelling, words.cases[first:])
    keys = scratch.keys[: count * cuts]
    write_hashes(spelling.characters, spelling.starts[: len(keys)], spelling.ends, keys)
    look_up(model.symbols, keys, boolean(False), ids)
    for word in range(count):
        attributes = scratch.attributes[1 + skipped + word, -cuts:]
        for cut in range(cuts):
            attributes[cut] = ids[cut * count + word]
    look_up(folded.identities, keys[:count], boolean(True), ids)  # the first cut is the lower case
    for word in range(count):
        words.identities[first + word] = max(ids[word], EDGE)


@routine
def _add_weights(attributes: Ids, model: WordModel, scratch: WordScratch, rows: Floats) -> None:
    """To each of some words' rows, add the weights of the features in its bundle."""
    count, features = len(attributes) * model.windows, scratch.features
    word_keys(attributes, model.templates, model.windows, scratch.keys, features.offsets[1:])
    look_up(model.features, scratch.keys[: features.offsets[count]], boolean(False), features.ids)
    drop_absent(features.offsets[: count + 1], features.ids)
    add_rows(features, int64(0), model.weights, np.float64(1), rows[:count])
