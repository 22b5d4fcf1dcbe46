"""Text with one ASCII byte for each character, so that a pattern need know only one spelling."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import Bytes, CodePoints, Offsets, code_points
from chaintag.core.characters import (
    CASELESS,
    DIGIT,
    INVISIBLE,
    LOWER,
    MARK,
    SPACE,
    UNSPACED,
    UPPER,
    characters,
)
from chaintag.core.token_batch import TokenBatch
from chaintag.jit import direct_kernel

# In patterns: any letter outside ASCII, of a script with spaces and of one without.
LETTER, UNSPACED_LETTER = r"\x01", r"\x02"
# What may stand between two groups of digits, with two line breaks and a quotation's marks.
GAP = r"[ \t]*(?:[.-][ \t]*)?(?:(?:\r\n?|\n)[ \t>]*){0,2}"

_INVISIBLE, _OTHER = 3, 0x7F
_LOOKALIKES = {"-": "‐‑‒–−﹣", "'": "’ʼ´", "\n": "\x85\u2028"}
_WIDE_SHIFT = ord("Ａ") - ord("A")
_WIDE_PUNCTUATION = "，；！？"  # these end an address, where their ASCII forms would not

Span = tuple[int, int]


class Detector(NamedTuple):
    """A pattern for `AsciiText`, and the function that finds the real matches in a candidate.

    The function is given the whole text, and the candidate's start and end.
    """

    candidates: str
    confirm: Callable[[bytes, int, int], Iterable[Span]] = lambda text, start, end: [(start, end)]


class AsciiText:
    """The texts of a batch without their invisible characters, and with a NUL between two texts."""

    def __init__(self, batch: TokenBatch) -> None:
        self._bounds = bounds = batch.text_offsets
        whole = np.empty(len(batch.characters) + len(bounds), np.uint8)
        self._whole = whole[: _transcribe(batch.characters, bounds, _table(), whole)].tobytes()
        self.text = self._whole.replace(bytes([_INVISIBLE]), b"")

    def in_batch(self, starts: Offsets, ends: Offsets) -> tuple[Offsets, Offsets]:
        """Return where spans of `text` lie among the batch's characters."""
        if len(self.text) < len(self._whole):
            visible = np.flatnonzero(np.frombuffer(self._whole, np.uint8) != _INVISIBLE)
            starts, ends = visible[starts], visible[ends - 1] + 1
        separators = self._bounds[1:] + np.arange(len(self._bounds) - 1)
        passed = separators.searchsorted(starts)
        return starts - passed, ends - passed


@direct_kernel
def _transcribe(characters: CodePoints, offsets: Offsets, table: Bytes, out: Bytes) -> int:
    for text in range(len(offsets) - 1):
        for at in range(offsets[text], offsets[text + 1]):
            out[at + text] = table[characters[at]]
        out[offsets[text + 1] + text] = 0
    return max(len(out) - 2, 0)


def digit_groups(text: bytes, start: int, end: int) -> list[Span]:
    """Return the runs of digits in a stretch of text."""
    return [group.span() for group in re.compile(rb"\d+").finditer(text, start, end)]


def follows(pattern: bytes, text: bytes, position: int) -> bool:
    """Return whether a short pattern ends at this position."""
    return bool(re.search(rb"(?:%b)\Z" % pattern, text[max(position - 40, 0) : position]))


@cache
def _table() -> Bytes:
    kinds, stand_ins = characters().kinds, np.full(256, _OTHER, np.uint8)
    stand_ins[[UPPER, LOWER, CASELESS, MARK]] = 1
    stand_ins[[UNSPACED, INVISIBLE, SPACE]] = 2, _INVISIBLE, ord(" ")
    table = stand_ins[kinds]
    for code in np.flatnonzero(kinds == DIGIT).tolist():
        if (value := unicodedata.decimal(chr(code), None)) is not None:
            table[code] = ord("0") + value
    printable = np.arange(ord("!"), _OTHER)
    table[printable] = table[printable + _WIDE_SHIFT] = printable
    table[code_points(_WIDE_PUNCTUATION)] = _OTHER
    table[code_points("\t\r\n")] = list(b"\t\r\n")
    for plain, others in _LOOKALIKES.items():
        table[code_points(others)] = ord(plain)
    return table
