"""Lexicons (gazetteers): lists of names, matched as phrases in any case and any tokenisation."""

import numpy as np

from chaintag.arrays import CodePoints, Flags, Ids, Keys, Offsets, code_points
from chaintag.characters import DIGIT, MARK, SPACE, Characters, characters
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
from chaintag.jit import int64, kernel, routine
from chaintag.token_batch import TokenBatch

POSITIONS = ["first", "inner", "last", "whole"]
_FIRST, _INNER, _LAST, _WHOLE = range(4)
_LINE_BREAK, _GAP = ord("\n"), ord(" ")


class Lexicon:
    """Names, one a line of `text`.

    The table holds the hash of each name, and of each start of it where a token could end, so
    that a search stops at the first token that leads nowhere.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        points = code_points(text + "\n")
        keys, is_name = np.empty(len(points), np.int64), np.empty(len(points), np.bool_)
        count = _hash_names(points, characters(), np.empty_like(points), keys, is_name)
        self._table = KeyTable(room=count // 2)
        ids = self._table.look_up(keys[:count], grow=True)
        self._is_name = np.zeros(len(self._table), np.bool_)
        self._is_name[ids[is_name[:count]]] = True

    def positions(self, batch: TokenBatch) -> Ids:
        """Each token's place in the longest name from the left, in POSITIONS; or ABSENT."""
        found = np.full(len(batch.starts), ABSENT, np.int32)
        scratch = np.empty(len(batch.characters), np.uint32)
        _match(batch, characters(), self._table.table, self._is_name, scratch, found)
        return found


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
    text: CodePoints, tables: Characters, plain: CodePoints, keys: Keys, is_name: Flags
) -> int:
    count, state, previous, after_gap = 0, EMPTY_HASH, int64(_GAP), False
    for position in range(normalise(text, int64(0), len(text), tables, plain, int64(0))):
        point = int64(plain[position])
        if point != _LINE_BREAK and tables.kinds[point] == SPACE:
            after_gap = True
            continue
        continues = _in_word(previous, tables) and _in_word(point, tables) and not after_gap
        if previous != _GAP and not continues:
            keys[count], is_name[count] = key_of(state), point == _LINE_BREAK
            count += 1
        if point == _LINE_BREAK:
            state, previous = EMPTY_HASH, int64(_GAP)
        else:
            state, previous = _absorb(state, previous, point, after_gap, tables), point
        after_gap = False
    return count


@kernel
def _match(
    batch: TokenBatch,
    tables: Characters,
    names: HashTable,
    is_name: Flags,
    plain: CodePoints,
    found: Ids,
) -> None:
    sentences: Offsets = batch.sentence_offsets
    for sentence in range(len(sentences) - 1):
        first, stop = sentences[sentence], sentences[sentence + 1]
        while first < stop:
            state, previous, last = EMPTY_HASH, int64(_GAP), first - 1
            for t in range(first, stop):
                start, end, after_gap = batch.starts[t], batch.ends[t], True
                for position in range(
                    normalise(batch.characters, start, end, tables, plain, int64(0))
                ):
                    point = int64(plain[position])
                    is_space = tables.kinds[point] == SPACE
                    if not is_space:
                        state, previous = _absorb(state, previous, point, after_gap, tables), point
                    after_gap = is_space
                entry = find(names, key_of(state))
                if entry == ABSENT:
                    break
                if is_name[entry]:
                    last = t
            for t in range(first, last + 1):
                found[t] = _INNER
            if last >= first:
                found[first] = _FIRST
                found[last] = _LAST if last > first else _WHOLE
            first = max(first, last) + 1
