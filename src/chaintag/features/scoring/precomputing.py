"""Precomputing each word's scores: the sum of the weights of the features of that word alone.

It is one kernel, or a short document would spend most of its time between Python and the steps.
"""

from hashlib import sha512
from typing import NamedTuple

import numpy as np

from chaintag.chain.sequences import Features, add_rows, clear
from chaintag.core.arrays import CodePoints, Floats, Ids, Keys, Matrix, Offsets
from chaintag.core.characters import Characters
from chaintag.core.token_batch import TokenBatch
from chaintag.features.keys import EDGE, Words, drop_absent, word_keys
from chaintag.features.spelling import Spelling, spell
from chaintag.features.tables import (
    ABSENT,
    EMPTY_HASH,
    HashTable,
    extend_hash,
    key_of,
    look_up,
    write_hashes,
)
from chaintag.jit import boolean, direct_kernel, int64, routine

WORDS_AT_ONCE = 256  # so that their scratch space stays in the processor's cache

# Row n has a factor for each of a block's first n characters, and then zeros.
_BLOCK = 8
_FACTORS = np.tri(_BLOCK + 1, _BLOCK, -1, np.uint64) * np.frombuffer(sha512().digest(), np.uint64)


class WordModel(NamedTuple):
    """The tables of a model and its Layout that precomputing reads. They never change."""

    characters: Characters
    symbols: HashTable
    features: HashTable
    weights: Matrix[Floats]
    cuts: Matrix[Offsets]
    templates: Matrix[Offsets]
    windows: int
    strips: Offsets  # the attributes that context templates read; no others are kept


class PrecomputedWords(NamedTuple):
    """The words met so far, with their scores. Once a word is precomputed, it never changes."""

    numbers: HashTable  # from their hashes
    identities: HashTable  # from the hashes of their lower case
    words: Words
    done: Offsets  # [1]: how many of them are precomputed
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
def hash_words(batch: TokenBatch, keys: Keys) -> None:
    """Write the key under which the cache knows each token's word.

    Where a word ends is hard to foresee, so it is read in blocks that most words fit into.
    """
    characters = batch.characters
    for t in range(len(batch.starts)):
        state, start, end = EMPTY_HASH, batch.starts[t], batch.ends[t]
        for block in range(start, end, _BLOCK):
            factors, total = _FACTORS[min(end - block, _BLOCK)], np.uint64(end - block)
            for k in range(min(_BLOCK, len(characters) - block)):
                total += factors[k] * np.uint64(characters[block + k])
            state = extend_hash(state, total)
        keys[t] = key_of(state) if start < end else ABSENT


@direct_kernel
def number_words(
    batch: TokenBatch, windows: int, cache: PrecomputedWords, scratch: WordScratch
) -> int:
    """Run the first step of `precompute_words`, so that a caller can add to the new rows."""
    return _number_words(batch, windows, cache, scratch)


@direct_kernel
def precompute_words(
    batch: TokenBatch, model: WordModel, cache: PrecomputedWords, scratch: WordScratch
) -> None:
    """Number the tokens' words, and precompute the scores of the new ones."""
    known = _number_words(batch, model.windows, cache, scratch)
    met = int64(cache.numbers.size[0])
    for first in range(cache.done[0], met, WORDS_AT_ONCE):
        stop = min(first + WORDS_AT_ONCE, met)
        _spell(batch.characters, model, cache, scratch, known, max(first, known), stop)
        attributes = scratch.attributes[1 + first - known : 1 + stop - known]
        _add_weights(attributes, model, scratch, cache.rows[first * model.windows :])
        for word in range(len(attributes)):
            for strip in range(len(model.strips)):
                cache.words.attributes[first + word, strip] = attributes[word, model.strips[strip]]
    cache.done[0] = met


@routine
def _number_words(
    batch: TokenBatch, windows: int, cache: PrecomputedWords, scratch: WordScratch
) -> int:
    """Number the words from their keys, and list the new ones. Return the first new number."""
    words, keys = scratch.numbers[: len(batch.starts)], scratch.keys[: len(batch.starts)]
    before = cache.numbers.size[0]
    look_up(cache.numbers, keys, boolean(True), words)
    clear(cache.rows[before * windows : cache.numbers.size[0] * windows])
    known, new = max(int64(cache.done[0]), EDGE + 1), 0
    for t in range(len(words)):
        words[t] = max(words[t], EDGE)
        scratch.new_starts[new], scratch.new_ends[new] = batch.starts[t], batch.ends[t]
        new += words[t] == known + new
    return known


@routine
def _spell(
    text: CodePoints,
    model: WordModel,
    cache: PrecomputedWords,
    scratch: WordScratch,
    known: int,
    first: int,
    stop: int,
) -> None:
    """Find the attributes, cases and identities of the words from `first` to `stop`."""
    words, spelling, ids = cache.words, scratch.spelling, scratch.features.ids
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
    look_up(cache.identities, keys[:count], boolean(True), ids)  # the first cut is the lower case
    for word in range(count):
        words.identities[first + word] = max(ids[word], EDGE)


@routine
def _add_weights(attributes: Ids, model: WordModel, scratch: WordScratch, rows: Floats) -> None:
    """Add the weights of each bundle of these words to its row."""
    count, features = len(attributes) * model.windows, scratch.features
    word_keys(attributes, model.templates, model.windows, scratch.keys, features.offsets[1:])
    look_up(model.features, scratch.keys[: features.offsets[count]], boolean(False), features.ids)
    drop_absent(features.offsets[: count + 1], features.ids)
    add_rows(features, int64(0), model.weights, np.float64(1), rows[:count])
