"""The forms of a word: its spelling, lower case, shapes and parts.

What a form means is part of the model format. To change one, add another under a new name.
"""

from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import CodePoints, Ids, Matrix, Offsets
from chaintag.core.characters import (
    CASELESS,
    CODE_POINT_BITS,
    DIGIT,
    INVISIBLE,
    LOWER,
    MARK,
    UNSPACED,
    UPPER,
    Characters,
)
from chaintag.jit import int64, kernel, routine

FORMS = (
    "word",  # composed, with plain quotes and without invisible characters
    "lower",  # and with 0 for every digit
    "shape",  # X, x, d, and L or Z for letters without case, in scripts with or without spaces
    "short_shape",  # without repeats
    "casing",  # X capitals, Xx capitalised, xX mixed, x, d, L, Z, or . for the rest
    "capital",  # X if the first letter is one; else empty
    "name",  # the lower case, if the word has a capital or its script has none; else empty
)
WORD, LOWER_CASE, SHAPE, SHORT_SHAPE, CASING, CAPITAL, NAME = range(len(FORMS))

# What `spell` finds a word to be.
OTHER, SMALL, CAPITALISED, CAPITALS, UNCASED = range(5)

# Not in the kernels, where `ord` would load Numba's module for strings at every start.
_QUOTE, _DOUBLE_QUOTE, _ZERO, _DOT = map(ord, "'\"0.")
_BIG_X, _SMALL_X, _L, _D, _Z = map(ord, "XxLdZ")
_SHAPE_LETTERS = np.array([_BIG_X, _SMALL_X, _L, _D, _Z], np.uint32)  # by kind
_ROOM_PER_CHARACTER, _ROOM_PER_WORD = 4, 2


class Spelling(NamedTuple):
    """The attributes of some words, as stretches of characters."""

    characters: CodePoints
    starts: Offsets  # [cuts * words]
    ends: Offsets
    forms: Matrix[Offsets]  # scratch: the start and the end of each form of one word


def make_spelling(words: int, characters: int, cuts: int) -> Spelling:
    """Allocate a Spelling for words with this many characters in all."""
    room = _ROOM_PER_CHARACTER * characters + _ROOM_PER_WORD * words
    starts, ends = np.empty(words * cuts, np.int64), np.empty(words * cuts, np.int64)
    return Spelling(np.empty(room, np.uint32), starts, ends, np.empty((len(FORMS), 2), np.int64))


@kernel
def spell(
    text: CodePoints,
    starts: Offsets,
    ends: Offsets,
    cuts: Matrix[Offsets],
    tables: Characters,
    spelling: Spelling,
    cases: Ids,
) -> None:
    """Cut attributes from the forms of words, and find each word's case.

    A row of `cuts` is (form, position, length): a negative position counts from the end, and a
    length of 0 takes the whole form.
    """
    out, forms, used = spelling.characters, spelling.forms, int64(0)
    for word in range(len(starts)):
        end = normalise(text, starts[word], ends[word], tables, out, used)
        used, cases[word] = _derive_forms(out, used, end, tables, forms)
        for cut in range(len(cuts)):
            form, position, length = cuts[cut, 0], cuts[cut, 1], cuts[cut, 2]
            start, end = forms[form, 0], forms[form, 1]
            if length:
                first = start + position if position >= 0 else end + position
                fits = start <= first and first + length <= end
                start, end = first, first + length if fits else first
            spelling.starts[cut * len(starts) + word] = start
            spelling.ends[cut * len(starts) + word] = end


@routine
def normalise(
    text: CodePoints, start: int, stop: int, tables: Characters, out: CodePoints, first: int
) -> int:
    """Copy a word to out[first:] as the form "word", and return where it ends."""
    end = first
    for position in range(start, stop):
        point = int64(text[position])
        kind = tables.kinds[point]
        if kind == INVISIBLE:
            continue
        if kind == MARK and end > first:
            composed = _composed(tables, int64(out[end - 1]) << CODE_POINT_BITS | point)
            if composed:
                out[end - 1] = composed
                continue
        if 0x2018 <= point <= 0x201F:
            point = int64(_QUOTE if point <= 0x201B else _DOUBLE_QUOTE)
        out[end] = point
        end += 1
    return end


@routine
def lower_case(point: int, tables: Characters) -> int:
    return int(point + tables.lower_shift[point] if point < len(tables.lower_shift) else point)


@routine
def _composed(tables: Characters, pair: int) -> int:
    low, high = 0, len(tables.composable) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if tables.composable[middle] < pair else (low, middle)
    return int(tables.composed[low]) if tables.composable[low] == pair else 0


@routine
def _derive_forms(
    out: CodePoints, word: int, lower: int, tables: Characters, forms: Offsets
) -> tuple[int, int]:
    """Write the other forms after out[word:lower]. Return where they end, and the word's case."""
    length = lower - word
    shape, short = lower + length, lower + 2 * length
    casing, kinds = short, 0
    for i in range(length):
        point = int64(out[word + i])
        kind = tables.kinds[point]
        kinds |= 1 << kind
        out[lower + i] = _ZERO if kind == DIGIT else lower_case(point, tables)
        out[shape + i] = _SHAPE_LETTERS[kind] if kind <= UNSPACED else point
        if kind == MARK and i > 0:
            out[shape + i] = out[shape + i - 1]
        if i == 0 or out[shape + i] != out[shape + i - 1]:
            out[casing] = out[shape + i]
            casing += 1

    has_upper, has_lower = kinds >> UPPER & 1, kinds >> LOWER & 1
    initial = length > 0 and out[shape] == _BIG_X
    case, out[casing] = OTHER, _DOT
    if has_upper and has_lower:
        case, out[casing] = CAPITALISED, _BIG_X if initial else _SMALL_X
        out[casing + 1] = _SMALL_X if initial else _BIG_X
    elif has_upper or has_lower:
        case, out[casing] = (CAPITALS, _BIG_X) if has_upper else (SMALL, _SMALL_X)
    elif kinds >> CASELESS & 1 or kinds >> UNSPACED & 1:
        case, out[casing] = UNCASED, _L if kinds >> CASELESS & 1 else _Z
    elif kinds >> DIGIT & 1:
        out[casing] = _D

    forms[WORD, 0], forms[WORD, 1] = word, lower
    forms[LOWER_CASE, 0], forms[LOWER_CASE, 1] = lower, shape
    forms[SHAPE, 0], forms[SHAPE, 1] = shape, short
    forms[SHORT_SHAPE, 0], forms[SHORT_SHAPE, 1] = short, casing
    forms[CASING, 0], forms[CASING, 1] = casing, casing + 1 + (case == CAPITALISED)
    forms[CAPITAL, 0], forms[CAPITAL, 1] = shape, shape + initial
    forms[NAME, 0], forms[NAME, 1] = lower, shape if case >= CAPITALISED else lower
    return casing + 2, case
