"""Where a record's names may be mentioned again. The search takes one pass, however many they are.

It errs on the side of finding too much, and leaves the decision to `mentions`.
"""

from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import CodePoints, Flags, Keys, Matrix, Offsets
from chaintag.features.tables import ABSENT, HashTable, KeyTable, find
from chaintag.jit import direct_kernel, int64, routine
from chaintag.rules.words import BatchWords

LONGEST_NAME = 12  # words

_WIDEST_GAP = 12  # characters between two words of a name, such as a line break and an indent
_AT, _RECORD_FACTOR, _KEY_MASK = ord("@"), 0x2545F4914F6CDD1D, (1 << 62) - 1
_START, _WHOLE = 0, 1  # a key is that of a name's first words, or of all of them


class _Names(NamedTuple):
    """Names in the order of their starts."""

    starts: Offsets
    ends: Offsets
    records: Offsets
    first_words: Offsets  # of those that it overlaps
    word_stops: Offsets
    are_people: Flags


def candidates(
    characters: CodePoints,
    words: BatchWords,
    record_offsets: Offsets,
    starts: Offsets,
    ends: Offsets,
    are_people: Flags,
) -> Offsets:
    """Return [candidates, 3]: the record, start and end of each that lies inside no name.

    Args:
        characters: The texts of some records, end to end.
        words: Their words.
        record_offsets: Where each record starts among the characters, and then their number.
        starts: Where each name starts.
        ends: Where each name ends.
        are_people: Whether each name may also be mentioned by a part of it.
    """
    order = starts.argsort(kind="stable")
    starts, ends = starts[order], ends[order]
    records = record_offsets.searchsorted(starts, "right") - 1
    firsts, stops = words.ends.searchsorted(starts, "right"), words.starts.searchsorted(ends)
    names = _Names(starts, ends, records, firsts, stops, are_people[order])
    keys = np.empty(2 * LONGEST_NAME * (stops - firsts + 1).sum(), np.int64)
    keys = keys[: _list_keys(characters, words, names, keys)]
    table, found = KeyTable(keys, room=4 * len(keys)).table, np.empty((len(starts), 3), np.int64)
    while (count := _search(words, record_offsets, names, table, found)) > len(found):
        found = np.empty((count, 3), np.int64)
    return found[:count]


@routine
def _key(words: BatchWords, record: int, start: int, end: int, kind: int) -> int:
    total = words.sums[end] - words.sums[start] + record * _RECORD_FACTOR
    return int64(total & _KEY_MASK) << 1 | kind


@direct_kernel
def _list_keys(characters: CodePoints, words: BatchWords, names: _Names, keys: Keys) -> int:
    """Write the keys of the forms that each name may take, and return their number."""
    count = 0
    for n in range(len(names.starts)):
        start, end, record = names.starts[n], names.ends[n], names.records[n]
        has_parts, stop = names.are_people[n], names.word_stops[n]
        for at in range(start, end):
            has_parts |= characters[at] == _AT  # an address may spell a person's name
        keys[count] = _key(words, record, start, end, int64(_START))
        keys[count + 1], count = keys[count] | _WHOLE, count + 2
        for first in range(names.first_words[n], stop):
            for last in range(first, min(first + LONGEST_NAME, stop)):
                left, right = max(words.starts[first], start), min(words.ends[last], end)
                keys[count] = _key(words, record, left, right, int64(_START))
                keys[count + 1], count = keys[count] | _WHOLE, count + 1 + has_parts
            if not has_parts:
                break
    return count


@direct_kernel
def _search(
    words: BatchWords,
    record_offsets: Offsets,
    names: _Names,
    table: HashTable,
    found: Matrix[Offsets],
) -> int:
    """Write the candidates that fit into `found`, and return the number of all."""
    count = record = passed = reach = 0  # `reach`: the furthest end of the names passed
    for first in range(len(words.starts)):
        start = words.starts[first]
        while record_offsets[record + 1] <= start:
            record += 1
        if find(table, _key(words, record, start, words.ends[first], int64(_START))) == ABSENT:
            continue
        while passed < len(names.starts) and names.starts[passed] <= start:
            passed, reach = passed + 1, max(reach, names.ends[passed])
        for last in range(first, min(first + LONGEST_NAME, len(words.starts))):
            end, gap = words.ends[last], words.starts[last] - words.ends[max(last - 1, first)]
            key = _key(words, record, start, end, int64(_START))
            if gap > _WIDEST_GAP or find(table, key) == ABSENT:
                break
            if end > reach and find(table, key | _WHOLE) != ABSENT:
                if count < len(found):
                    found[count, 0], found[count, 1], found[count, 2] = record, start, end
                count += 1
    return count
