"""Word vectors, reduced and clustered, and found for any word through its subwords."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from chaintag.core.arrays import CodePoints, Floats, Ids, Matrix, Offsets
from chaintag.core.characters import CODE_POINT_BITS, LOWER, UPPER, Characters, characters
from chaintag.features.spelling import lower_case, normalise
from chaintag.features.tables import (
    ABSENT,
    EMPTY_HASH,
    HashTable,
    Symbols,
    extend_hash,
    find,
    key_of,
)
from chaintag.jit import direct_kernel, int64, routine
from chaintag.jit.memory import prefetch
from chaintag.jit.simd import LANES, load, splat, store

CONTINUATION = "\x01"  # starts a subword that cannot start a word
ENDING = "\x02"  # follows a subword that can only end a word
VECTOR_OFFSETS = (-1, 0, 1)  # a token gets the vectors of these neighbours

_CONTINUATION, _ENDING = ord(CONTINUATION), ord(ENDING)
_LONGEST_SUBWORD = 64
_ACCENTS = slice(0x300, 0x370)
_AS_WRITTEN, _CAPITALISED, _LOWER_CASE = range(3)


@dataclass(frozen=True)
class WordVectors:
    """A vocabulary of words or subwords, each with a vector and a cluster at several levels."""

    vocabulary: Symbols
    table: Floats  # [vocabulary, dimensions]: whole numbers within ±127, times `unit`
    unit: float
    clusters: Ids  # [vocabulary, levels]
    has_subwords: bool
    strips_accents: bool = False

    def look_up(self, text: CodePoints, starts: Offsets, ends: Offsets) -> tuple[Floats, Ids]:
        """Return each word's mean vector and its first subword's clusters.

        An unknown word gets 0 and ABSENT.
        """
        if self.strips_accents:
            text = _unaccented().take(text)
        count, size = len(starts), int((ends - starts).sum())
        offsets, ids = np.zeros(count + 1, np.int64), np.empty(size + 1, np.int32)
        plain, tables = np.empty(size, np.uint32), (characters(), self.vocabulary.table)
        _find_words(text, starts, ends, self.has_subwords, *tables, plain, ids, offsets[1:])
        vectors = np.empty((count, self.table.shape[1]), np.float32)
        clusters = np.empty((count, self.clusters.shape[1]), np.int32)
        _average(offsets, ids, self.table, self.unit, self.clusters, vectors, clusters)
        return vectors, clusters


@cache
def _unaccented() -> CodePoints:
    """Map each character to its form without accents, and a lone accent to one that is skipped."""
    tables = characters()
    plain = np.arange(len(tables.kinds), dtype=np.uint32)
    plain[tables.composed] = tables.composable >> CODE_POINT_BITS
    plain = plain[plain[plain]]  # a letter has up to three
    plain[_ACCENTS] = ord("\N{SOFT HYPHEN}")
    return plain


@direct_kernel
def _average(
    offsets: Offsets,
    ids: Ids,
    table: Matrix[Floats],
    unit: float,
    known: Matrix[Ids],
    vectors: Matrix[Floats],
    clusters: Matrix[Ids],
) -> None:
    """Write the mean of each word's subwords, and the clusters of its first."""
    for word in range(len(vectors)):
        first, stop = offsets[word], offsets[word + 1]
        for k in range(stop, offsets[min(word + 2, len(vectors))]):
            for lane in range(0, table.shape[1], 2 * LANES):
                prefetch(table[ids[k]], lane)
        factor = splat(unit / max(stop - first, 1))
        for lane in range(0, table.shape[1], LANES):
            total = splat(0)
            for k in range(first, stop):
                total += load(table, ids[k], lane)
            store(vectors, word, lane, total * factor)
        for level in range(clusters.shape[1]):
            clusters[word, level] = known[ids[first], level] if first < stop else ABSENT


@direct_kernel
def _find_words(
    text: CodePoints,
    starts: Offsets,
    stops: Offsets,
    has_subwords: bool,
    tables: Characters,
    vocabulary: HashTable,
    plain: CodePoints,
    ids: Ids,
    ends: Offsets,
) -> None:
    """Try a word as written, capitalised if it is all capitals, then in lower case."""
    size = int64(0)
    for word in range(len(starts)):
        letters = plain[: normalise(text, starts[word], stops[word], tables, plain, int64(0))]
        in_capitals = len(letters) > 3 and tables.kinds[letters[0]] == UPPER
        for position in range(len(letters)):
            in_capitals &= tables.kinds[letters[position]] != LOWER
        for casing in range(3):
            for position in range(len(letters)):
                if casing == _LOWER_CASE or (casing == _CAPITALISED and in_capitals and position):
                    letters[position] = lower_case(int64(letters[position]), tables)
            whole_only = not has_subwords or (casing == _AS_WRITTEN and in_capitals)
            found = _split(letters, whole_only, vocabulary, ids[size:])
            if found:
                size += found
                break
        ends[word] = size


@routine
def _split(letters: CodePoints, whole_only: bool, vocabulary: HashTable, ids: Ids) -> int:
    """Cover a word with the longest subwords from the left. Return their number, 0 on failure."""
    count, done = 0, 0
    while done < len(letters):
        state = extend_hash(EMPTY_HASH, np.uint32(_CONTINUATION)) if done else EMPTY_HASH
        reached = done
        for position in range(done, min(len(letters), done + _LONGEST_SUBWORD)):
            state = extend_hash(state, letters[position])
            if not whole_only or position == len(letters) - 1:
                entry = ABSENT
                if position == len(letters) - 1:
                    entry = find(vocabulary, key_of(extend_hash(state, np.uint32(_ENDING))))
                if entry == ABSENT:
                    entry = find(vocabulary, key_of(state))
                if entry != ABSENT:
                    ids[count], reached = entry, position + 1
        if reached == done:
            return 0
        count, done = count + 1, reached
    return count
