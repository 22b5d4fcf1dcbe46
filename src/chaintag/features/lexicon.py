"""Lexicons (gazetteers): lists of names, matched as phrases in any case and any tokenisation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import Bytes, CodePoints, Ids, Keys, Matrix, Offsets, code_points
from chaintag.core.characters import DIGIT, LOWER, MARK, SPACE, UPPER, Characters, characters
from chaintag.core.token_batch import TokenBatch
from chaintag.features.spelling import lower_case, normalise
from chaintag.features.tables import (
    ABSENT,
    EMPTY_HASH,
    HashTable,
    KeyTable,
    extend_hash,
    find,
    key_of,
)
from chaintag.jit import direct_kernel, int64, kernel, routine

POSITIONS = ["first", "inner", "last", "whole"]
_FIRST, _INNER, _LAST, _WHOLE = range(4)
_LINE_BREAK, _GAP = ord("\n"), ord(" ")

# What a list says of a phrase. An acronym is a short name in capitals.
_NO_NAME, _ACRONYM, _NAME = range(3)
_LONGEST_ACRONYM = 5  # characters


class Matches(NamedTuple):
    """Names found in a batch, ordered by their first token and then by their length."""

    firsts: Offsets
    stops: Offsets
    lists: Offsets  # which one holds the name
    names: Offsets  # the name's number in the table, as `Lexicons.numbers` gives it


class Lexicons:
    """Some lists, each a text with a name a line, which are all searched in one pass.

    The table holds the hash of each name, and of each start of it where a token could end, so
    that a search stops at the first token that leads nowhere.
    """

    def __init__(
        self, texts: Sequence[str], *, keeps_acronyms: bool = False, joins_characters: bool = False
    ) -> None:
        """Index the lists. With `keeps_acronyms`, "US" does not match "us".

        With `joins_characters`, tokens that touch spell one word, as where each is a character.
        """
        self._joins_characters = joins_characters
        hashed = [_hashed(text, joins_characters) for text in texts]
        self._table = KeyTable(room=sum(len(keys) for keys, _ in hashed) // 2)
        entries = [self._table.look_up(keys, grow=True) for keys, _ in hashed]
        self._kinds = np.zeros((len(self._table), len(texts)), np.uint8)
        for number, (ids, (_, kinds)) in enumerate(zip(entries, hashed, strict=True)):
            self._kinds[ids[kinds == _ACRONYM], number] = _ACRONYM if keeps_acronyms else _NAME
            self._kinds[ids[kinds == _NAME], number] = _NAME

    def numbers(self, text: str) -> Ids:
        """Return the table's number for each name in one of the lists. Blank lines have none."""
        keys, kinds = _hashed(text, self._joins_characters)
        return self._table.look_up(keys[kinds != _NO_NAME])

    def matches(self, batch: TokenBatch) -> Matches:
        """Return every name that lies on whole tokens of one sentence, overlapping ones too."""
        found, scratch = np.empty((4, 0), np.int64), np.empty(len(batch.characters), np.uint32)
        count = 1 + len(batch.starts) // 2
        while count > found.shape[1]:
            found = np.empty((4, count), np.int64)
            count = _match(
                batch,
                characters(),
                self._table.table,
                self._kinds,
                self._joins_characters,
                scratch,
                found,
            )
        return Matches(*found[:, :count])

    def positions(self, batch: TokenBatch) -> Ids:
        """Return each token's position in the leftmost longest match of each list.

        The result is [lists, tokens], and holds an index into POSITIONS, or ABSENT.
        """
        places = np.full((self._kinds.shape[1], len(batch.starts)), ABSENT, np.int32)
        _mark_positions(self.matches(batch), np.full((len(places), 2), -1), places)
        return places


def _hashed(text: str, joins_characters: bool) -> tuple[Keys, Bytes]:
    points = code_points(text + "\n")
    keys, kinds = np.empty(len(points), np.int64), np.empty(len(points), np.uint8)
    count = _hash_names(points, characters(), joins_characters, np.empty_like(points), keys, kinds)
    return keys[:count], kinds[:count]


@routine
def _absorb(
    state: np.uint64, previous: int, point: int, after_gap: bool, tables: Characters
) -> np.uint64:
    """Hash one more character. A gap counts only inside words, where tokenisers agree on it."""
    if after_gap and _in_word(previous, tables) and _in_word(point, tables):
        state = extend_hash(state, int64(_GAP))
    return extend_hash(state, lower_case(point, tables))


@routine
def _in_word(point: int, tables: Characters) -> bool:
    return bool(tables.kinds[point] <= DIGIT or tables.kinds[point] == MARK)


@kernel
def _hash_names(
    text: CodePoints,
    tables: Characters,
    joins_characters: bool,
    plain: CodePoints,
    keys: Keys,
    kinds: Bytes,
) -> int:
    count, state, previous, after_gap = 0, EMPTY_HASH, int64(_GAP), False
    length = cases = 0
    for position in range(normalise(text, int64(0), len(text), tables, plain, int64(0))):
        point = int64(plain[position])
        if point != _LINE_BREAK and tables.kinds[point] == SPACE:
            after_gap = True
            continue
        continues = _in_word(previous, tables) and _in_word(point, tables) and not after_gap
        if previous != _GAP and (joins_characters or not continues):
            keys[count], kinds[count] = key_of(state), _NO_NAME
            if point == _LINE_BREAK:
                in_capitals = cases & (1 << UPPER | 1 << LOWER) == 1 << UPPER
                kinds[count] = _ACRONYM if in_capitals and length <= _LONGEST_ACRONYM else _NAME
            count += 1
        if point == _LINE_BREAK:
            state, previous, length, cases = EMPTY_HASH, int64(_GAP), 0, 0
        else:
            state, previous = _absorb(state, previous, point, after_gap, tables), point
            length, cases = length + 1, cases | 1 << tables.kinds[point]
        after_gap = False
    return count


@direct_kernel
def _match(
    batch: TokenBatch,
    tables: Characters,
    names: HashTable,
    kinds: Matrix[Bytes],
    joins_characters: bool,
    plain: CodePoints,
    found: Matrix[Offsets],
) -> int:
    """Write the rows of Matches as far as there is room, and return how many there are."""
    count = 0
    for sentence in range(len(batch.sentence_offsets) - 1):
        stop = batch.sentence_offsets[sentence + 1]
        for first in range(batch.sentence_offsets[sentence], stop):
            state, previous, has_small = EMPTY_HASH, int64(_GAP), False
            for t in range(first, stop):
                start, end = batch.starts[t], batch.ends[t]
                after_gap = t == first or start > batch.ends[t - 1] or not joins_characters
                for position in range(
                    normalise(batch.characters, start, end, tables, plain, int64(0))
                ):
                    point = int64(plain[position])
                    is_space = tables.kinds[point] == SPACE
                    if not is_space:
                        state, previous = _absorb(state, previous, point, after_gap, tables), point
                    after_gap, has_small = is_space, has_small | (tables.kinds[point] == LOWER)
                entry = find(names, key_of(state))
                if entry == ABSENT:
                    break
                for number in range(kinds.shape[1]):
                    if kinds[entry, number] > (_ACRONYM if has_small else _NO_NAME):
                        if count < found.shape[1]:
                            found[0, count], found[1, count], found[2, count] = first, t + 1, number
                            found[3, count] = entry
                        count += 1
    return count


@direct_kernel
def _mark_positions(matches: Matches, latest: Matrix[Offsets], places: Matrix[Ids]) -> None:
    """Write each token's position in the leftmost longest match of each list.

    `latest` [lists, 2] is scratch for the first token and the stop of each list's last name.
    """
    for match in range(len(matches.firsts)):
        first, stop, number = matches.firsts[match], matches.stops[match], matches.lists[match]
        if first == latest[number, 0] or first >= latest[number, 1]:  # longer, or clear of it
            latest[number, 0], latest[number, 1] = first, stop
            for t in range(first, stop):
                places[number, t] = _INNER
            places[number, first] = _FIRST
            places[number, stop - 1] = _LAST if stop - first > 1 else _WHOLE


def positions_in(firsts: Offsets, stops: Offsets, tokens: int) -> Ids:
    """Return what `Lexicons.positions` would, given the ordered token spans of one list."""
    places = np.full((1, tokens), ABSENT, np.int32)
    zeros = np.zeros_like(firsts)
    _mark_positions(Matches(firsts, stops, zeros, zeros), np.full((1, 2), -1), places)
    return places.ravel()
