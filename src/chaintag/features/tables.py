"""Hash tables that give consecutive ids to 64-bit keys, and to strings through their hashes."""

from typing import Any, NamedTuple

import numpy as np

from chaintag.core.arrays import (
    CodePoints,
    Ids,
    Keys,
    Offsets,
    code_points,
    gather_ranges,
    offsets_of,
    string_offsets,
    text_of,
)
from chaintag.jit import direct, int64, kernel, routine
from chaintag.jit.memory import aligned_zeros, prefetch

ABSENT = -1  # as a key, nothing to look up; as an id, not in the table
EMPTY_HASH = np.uint64(0x243F6A8885A308D3)

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_AT_ONCE = 256  # keys


class HashTable(NamedTuple):
    """A hash table of fixed size that numbers keys in the order of their arrival."""

    slots: Ids  # an id plus one, or 0; at most a quarter are taken, so that probes are short
    keys: Keys  # by id
    size: Offsets  # [1]


def make_table(room: int) -> HashTable:
    room = max(room, 1)
    # Four slots and the two halves of a key for each entry, in one block of pages.
    slots, keys = np.split(aligned_zeros(6 * room, dtype=np.int32), [4 * room])
    return HashTable(slots, keys.view(np.int64), np.zeros(1, np.int64))


class KeyTable:
    """A HashTable that grows."""

    def __init__(self, keys: Keys | None = None, room: int = 0) -> None:
        keys = np.empty(0, np.int64) if keys is None else keys
        self.table = make_table(max(room, 2 * len(keys)))
        self.look_up(keys, grow=True)

    def __len__(self) -> int:
        return int(self.table.size[0])

    @property
    def keys(self) -> Keys:
        return self.table.keys[: len(self)]

    def look_up(self, keys: Keys, *, grow: bool = False) -> Ids:
        """Return the keys' ids. With `grow` new keys are added; without, threads may share it."""
        keys, ids, done = np.ascontiguousarray(keys, np.int64), np.empty(len(keys), np.int32), 0
        while (done := done + _look_up(self.table, keys[done:], grow, ids[done:])) < len(keys):
            self.table = KeyTable(self.keys, room=1024).table
        return ids


@routine
def _home(table: HashTable, key: int) -> int:
    """Return the slot at which probing for a key starts.

    It comes from the top bits of the product, since only those depend on all of the key.
    """
    top = (np.uint64(key) * _GOLDEN_RATIO) >> np.uint64(32)
    return int64((top * np.uint64(len(table.slots))) >> np.uint64(32))


@routine
def _slot(table: HashTable, key: int) -> int:
    """Return the slot that holds a key's id, or the empty one where it belongs."""
    slot = _home(table, key)
    while table.slots[slot] and table.keys[table.slots[slot] - 1] != key:
        slot = slot - 1 if slot else len(table.slots) - 1
    return slot


@routine
def find(table: HashTable, key: int) -> int:
    """Return a key's id, or ABSENT."""
    return int64(table.slots[_slot(table, key)]) - 1


@kernel
def look_up(table: HashTable, keys: Keys, grow: bool, ids: Ids) -> int:
    """Write the keys' ids, and return how many: it stops early if the table fills up."""
    # Loops without branches come first, in which the processor waits for many reads at once.
    for start in range(0, len(keys), _AT_ONCE):
        stop = min(start + _AT_ONCE, len(keys))
        for position in range(start, stop):
            ids[position] = slot = _home(table, keys[position])
            prefetch(table.slots, slot)
        for position in range(start, stop):
            ids[position] = first = table.slots[ids[position]] - 1
            prefetch(table.keys, first)
        for position in range(start, stop):
            # Whether a key is there is hard to foresee, so the only branch is for the rare rest.
            key, first = keys[position], ids[position]
            holds_another = (table.keys[max(first, 0)] ^ key) & ~((first | key) >> 63)
            ids[position] = first | key >> 63  # ABSENT, if the key is
            if holds_another | (grow & (first == ABSENT)) != 0:
                slot = _slot(table, key)
                if grow and not table.slots[slot] and key != ABSENT:
                    if table.size[0] == len(table.keys):
                        return position
                    table.keys[table.size[0]] = key
                    table.size[0] += 1
                    table.slots[slot] = table.size[0]
                ids[position] = table.slots[slot] - 1
    return len(keys)


_look_up = direct(look_up)


@routine
def extend_hash(state: np.uint64, point: Any) -> np.uint64:
    """Return the hash of a string after one more character is added."""
    state = (state + np.uint64(point) + np.uint64(1)) * _GOLDEN_RATIO
    return state ^ (state >> np.uint64(29))


@routine
def key_of(state: np.uint64) -> int:
    """Turn a hash into a key, which is never negative."""
    return int(np.int64(state >> np.uint64(1)))


@kernel
def write_hashes(characters: CodePoints, starts: Offsets, ends: Offsets, keys: Keys) -> None:
    for item in range(len(starts)):
        state = EMPTY_HASH
        for position in range(starts[item], ends[item]):
            state = extend_hash(state, characters[position])
        keys[item] = key_of(state) if starts[item] < ends[item] else ABSENT


_write_hashes = direct(write_hashes)


def hash_slices(characters: CodePoints, starts: Offsets, ends: Offsets) -> Keys:
    """Return a 63-bit key for each slice of the characters, or ABSENT for an empty slice."""
    keys = np.empty(len(starts), np.int64)
    starts, ends = (np.ascontiguousarray(edges, np.int64) for edges in (starts, ends))
    _write_hashes(characters, starts, ends, keys)
    return keys


def first_positions(ids: Ids, known: int) -> Offsets:
    """Return where each id from `known` up first occurs. The ids were handed out in order."""
    highest = np.maximum.accumulate(ids)
    return highest.searchsorted(
        np.arange(known, highest[-1] + 1 if len(ids) else 0, dtype=np.int32)
    )


class Symbols:
    """A table of strings, such as words, affixes and shapes."""

    def __init__(self, text: str = "", offsets: Offsets | None = None) -> None:
        self.text = text  # all the strings, end to end
        self.offsets = offsets_of([]) if offsets is None else offsets
        self._table = KeyTable(hash_slices(code_points(text), self.offsets[:-1], self.offsets[1:]))

    def __len__(self) -> int:
        return len(self._table)

    def __getitem__(self, symbol: int) -> str:
        return self.text[self.offsets[symbol] : self.offsets[symbol + 1]]

    def look_up(
        self, characters: CodePoints, starts: Offsets, ends: Offsets, *, grow: bool = False
    ) -> Ids:
        """Return the id of each stretch of characters."""
        known = len(self._table)
        ids = self._table.look_up(hash_slices(characters, starts, ends), grow=grow)
        if len(self._table) > known:
            new = first_positions(ids, known)
            bounds = np.stack([starts[new], ends[new]], axis=1).ravel()
            positions, offsets = gather_ranges(bounds, 2 * np.arange(len(new)))
            self.text += text_of(characters[positions])
            self.offsets = np.concatenate([self.offsets, self.offsets[-1] + offsets[1:]])
        return ids

    @property
    def table(self) -> HashTable:
        """The underlying hash table, for kernels that hash a string themselves."""
        return self._table.table

    def look_up_strings(self, strings: list[str], *, grow: bool = False) -> Ids:
        offsets = string_offsets(strings)
        return self.look_up(code_points("".join(strings)), offsets[:-1], offsets[1:], grow=grow)

    def subset(self, kept: Offsets) -> "Symbols":
        """Return a table of these symbols alone, numbered in this order."""
        positions, offsets = gather_ranges(self.offsets, kept)
        text = text_of(code_points(self.text)[positions])
        return Symbols(text, offsets)
