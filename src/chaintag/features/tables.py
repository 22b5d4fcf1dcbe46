"""Numbering things: 64-bit keys, and strings through their hashes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from chaintag.arrays import (
    CodePoints,
    Ids,
    Keys,
    Offsets,
    code_points,
    gather_ranges,
    offsets_of,
    text_of,
)
from chaintag.jit import kernel, routine
from chaintag.jit.vectors import prefetch

ABSENT = -1  # as a key, nothing to look up; as an id, not in the table
EMPTY_HASH = np.uint64(0x243F6A8885A308D3)

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_PREFETCH_DISTANCE = 16


class KeyTable:
    """A hash table that numbers keys in the order of their arrival."""

    _count: int

    def __init__(self, keys: Keys | None = None) -> None:
        self._rebuild(np.empty(0, np.int64) if keys is None else keys, spare=0)

    @classmethod
    def with_room(cls, keys: int) -> "KeyTable":
        """An empty table that need not be rebuilt until it has this many keys."""
        table = cls()
        table._rebuild(table.keys, spare=keys)
        return table

    def __len__(self) -> int:
        return self._count

    @property
    def keys(self) -> Keys:
        return self._keys[: self._count]

    @property
    def arrays(self) -> tuple[Ids, Keys]:
        """For kernels that call `find_slot`."""
        return self._slots, self._keys

    def look_up(self, keys: Keys, *, grow: bool = False) -> Ids:
        """The keys' ids. New keys are added if `grow`; else the table is safe to share."""
        ids, done = np.empty(len(keys), np.int32), 0
        while True:
            done, count = _look_up(keys, done, grow, self._slots, self._keys, self._count, ids)
            if grow:
                self._count = count
            if done == len(keys):
                return ids
            self._rebuild(self.keys, spare=max(2 * count, 1024))

    def _rebuild(self, keys: Keys, spare: int) -> None:
        size = 2 << (len(keys) + spare).bit_length()
        self._slots = np.full(size, ABSENT, np.int32)
        self._keys, self._count = np.empty(size // 2, np.int64), 0
        self.look_up(keys, grow=True)


@routine
def _home(key: int, slots: Ids) -> np.uint64:
    return ((np.uint64(key) * _GOLDEN_RATIO) >> np.uint64(32)) & np.uint64(len(slots) - 1)


@routine
def find_slot(key: int, slots: Ids, known: Keys) -> np.uint64:
    """By linear probing, the slot that holds a key's id, or the empty one where it belongs."""
    slot = _home(key, slots)
    while slots[slot] != ABSENT and known[np.uint32(slots[slot])] != key:
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
    return slot


@kernel
def _look_up(
    keys: Keys, done: int, grow: bool, slots: Ids, known: Keys, count: int, ids: Ids
) -> tuple[int, int]:
    """Stops early when full; returns how far it came and the new count."""
    for position in range(done, len(keys)):
        if position + _PREFETCH_DISTANCE < len(keys):
            prefetch(slots, _home(keys[position + _PREFETCH_DISTANCE], slots))
        key, found = keys[position], np.int32(ABSENT)
        if key != ABSENT:
            slot = find_slot(key, slots, known)
            if slots[slot] == ABSENT and grow:
                if count == len(known):
                    return position, count
                slots[slot], known[count] = count, key
                count += 1
            found = slots[slot]
        ids[position] = found
    return len(keys), count


@routine
def extend_hash(state: np.uint64, point: Any) -> np.uint64:
    """The hash of a string with one more character."""
    state = (state + np.uint64(point) + np.uint64(1)) * _GOLDEN_RATIO
    return state ^ (state >> np.uint64(29))


@routine
def key_of(state: np.uint64) -> int:
    """A hash as a key, which is never negative."""
    return int(np.int64(state >> np.uint64(1)))


@kernel
def _hash_slices(characters: CodePoints, starts: Offsets, ends: Offsets, keys: Keys) -> None:
    for item in range(len(keys)):
        state = EMPTY_HASH
        for position in range(starts[item], ends[item]):
            state = extend_hash(state, characters[np.uint64(position)])
        keys[item] = key_of(state) if starts[item] < ends[item] else ABSENT


def hash_slices(characters: CodePoints, starts: Offsets, ends: Offsets) -> Keys:
    """A 63-bit key for each stretch of characters; ABSENT for an empty one."""
    keys = np.empty(len(starts), np.int64)
    _hash_slices(read_only(characters), starts, ends, keys)
    return keys


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Text comes read-only, and Numba would compile a kernel again for a writable array."""
    if array.flags.writeable:
        array = array.view()
        array.flags.writeable = False
    return array


def first_positions(ids: Ids, known: int) -> Offsets:
    """Where each id from `known` up first occurs, given that they were handed out in order."""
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
        """The id of each stretch of characters."""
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
    def arrays(self) -> tuple[Ids, Keys]:
        """For kernels that hash a string themselves and call `find_slot`."""
        return self._table.arrays

    def look_up_strings(self, strings: list[str], *, grow: bool = False) -> Ids:
        offsets = offsets_of(list(map(len, strings)))
        return self.look_up(code_points("".join(strings)), offsets[:-1], offsets[1:], grow=grow)

    def subset(self, kept: Offsets) -> "Symbols":
        """A table of these symbols alone, numbered in this order."""
        positions, offsets = gather_ranges(self.offsets, kept)
        text = text_of(code_points(self.text)[positions])
        return Symbols(text, offsets)
