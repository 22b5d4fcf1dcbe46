"""Kernels that copy Strings, and routines with which a kernel writes them as UTF-8."""

from collections.abc import Sequence

import numpy as np

from chaintag.core.arrays import Bytes, CodePoints, Offsets, offsets_of
from chaintag.core.strings import Strings
from chaintag.jit import direct_kernel, int64, routine
from chaintag.jit.memory import copy_items

MOST_BYTES = 6  # that one character takes, as in \ud800

_HEXADECIMAL = b"0123456789abcdef"
_BACKSLASH, _U = map(ord, "\\u")


def packed(parts: Sequence[Strings]) -> tuple[CodePoints, Offsets]:
    """Return the strings of all parts end to end, and their offsets."""
    offsets = offsets_of(np.concatenate([part.lengths for part in parts]))
    characters, done = np.empty(offsets[-1], np.uint32), 0
    for part in parts:
        done = _copy_strings(part, characters, done)
    return characters, offsets


@direct_kernel
def _copy_strings(strings: Strings, out: CodePoints, at: int) -> int:
    for n in range(len(strings.starts)):
        at = _copy(strings.characters, strings.starts[n], strings.ends[n], out, at)
    return at


@routine
def _copy(source: CodePoints, start: int, end: int, out: CodePoints, at: int) -> int:
    copy_items(source[start:end], out[at:])
    return at + end - start


def holding(strings: Strings, signs: str) -> list[int]:
    """Return the numbers of the strings that hold any of one to three characters."""
    numbers = np.empty(strings.size, np.int64)
    one, two, three = map(ord, (signs * 3)[:3])
    count = _find_holders(strings, one, two, three, numbers)
    return list(numbers[:count].tolist())


@direct_kernel
def _find_holders(strings: Strings, one: int, two: int, three: int, numbers: Offsets) -> int:
    count = 0
    for n in range(len(strings.starts)):
        text = strings.characters[strings.starts[n] : strings.ends[n]]
        for k in range(len(text)):
            if (text[k] == one) | (text[k] == two) | (text[k] == three):
                numbers[count], count = n, count + 1
                break
    return count


def spliced(texts: Strings, starts: Offsets, ends: Offsets, replacements: Strings) -> Strings:
    """Return the texts with replacements for some stretches. Both must be in order, and apart."""
    room = texts.lengths.sum() + replacements.lengths.sum()
    characters, offsets = np.empty(room, np.uint32), np.zeros(texts.size + 1, np.int64)
    _splice(texts, starts, ends, replacements, characters, offsets)
    return Strings.between(characters, offsets)


@direct_kernel
def _splice(
    texts: Strings, starts: Offsets, ends: Offsets, new: Strings, out: CodePoints, offsets: Offsets
) -> None:
    at = k = 0
    for n in range(len(texts.starts)):
        done = texts.starts[n]
        while k < len(starts) and starts[k] < texts.ends[n]:
            at = _copy(texts.characters, done, starts[k], out, at)
            at = _copy(new.characters, new.starts[k], new.ends[k], out, at)
            done, k = ends[k], k + 1
        at = offsets[n + 1] = _copy(texts.characters, done, texts.ends[n], out, at)


@routine
def put_bytes(constant: bytes, out: Bytes, at: int) -> int:
    """Write at a position, and return the position that follows. So do the others."""
    for k in range(len(constant)):
        out[at + k] = constant[k]
    return at + len(constant)


@routine
def put_text(text: CodePoints, out: Bytes, at: int) -> int:
    for k in range(len(text)):
        at = put_character(int64(text[k]), out, at)
    return at


@routine
def put_string(strings: Strings, n: int, out: Bytes, at: int) -> int:
    return put_text(strings.characters[strings.starts[n] : strings.ends[n]], out, at)


@routine
def put_character(code: int, out: Bytes, at: int) -> int:
    """Write UTF-8. A lone surrogate has none, so it is escaped."""
    if code < 0x80:
        out[at] = code
        return at + 1
    if 0xD800 <= code < 0xE000:
        return put_escape(code, out, at)
    size = 2 + (code >= 0x800) + (code >= 0x10000)
    for k in range(size - 1, 0, -1):
        out[at + k], code = 0x80 | code & 0x3F, code >> 6
    out[at] = 0xF00 >> size | code
    return at + size


@routine
def put_escape(code: int, out: Bytes, at: int) -> int:
    out[at], out[at + 1] = _BACKSLASH, _U
    for k in range(4):
        out[at + 2 + k] = _HEXADECIMAL[code >> 12 - 4 * k & 0xF]
    return at + MOST_BYTES
