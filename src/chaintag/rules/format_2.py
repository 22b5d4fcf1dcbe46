"""The built-in rules as models of format 2 have them.

A saved model predicts the same in every release, so this file is frozen. New models and redaction
use `rules.builtin`.
"""

import ipaddress
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from chaintag.core.arrays import Bytes, Offsets
from chaintag.core.characters import LOWER, MARK, SPACE, UPPER, characters
from chaintag.core.token_batch import TokenBatch
from chaintag.features.patterns import compile_regex

_HEX = r"[\da-f]{1,4}"
_HOST = r"(?:[a-z0-9](?:[a-z0-9-]*[a-z0-9])?\.)+[a-z]{2,24}\b"
_CANDIDATES = {
    "email": rf"(?i)\b\w[\w.%+'-]{{0,63}}@{_HOST}",
    "url": rf"(?i)\b(?:(?:https?|ftp)://[\w\[]|www\.{_HOST})[\w!#$%&'()*+,./:;=?@\[\]~-]*",
    "ip": (
        r"(?i)\b\d{1,3}(?:\.\d{1,3}){3}"
        rf"|(?:\b{_HEX})?(?:(?::{_HEX}){{0,6}}::(?:{_HEX}:?){{0,7}}|(?::{_HEX}){{6,7}})"
        r"(?:\.\d{1,3}){0,3}"
    ),
    "phone": (
        r"(?:\+\d(?:[ ().-]{0,2}\d){6,16}"
        r"|(?:\b1[ .-]?)?(?:\(\d{3}\) ?|\b\d{3}[ .-])\d{3}[ .-]\d{4}"  # North America's own way
        r")(?:x\d{1,6})?"
    ),
    "card": r"\b[1-6]\d{3}(?:\d{8,15}|[ -]\d{4,6}[ -]\d{4,5}(?:[ -]\d{1,4}){0,2})",
    "iban": r"(?i)\b[a-z]{2}\d\d(?: ?[a-z\d]{4}){2,7}(?: ?[a-z\d]{1,4})?",
}
_NATIONAL_PHONE = r"|(?:\(|\b)\d(?:[ ()./-]{0,2}\d){6,14}"
_GROUP_END = re.compile(r"(?<=\w)(?!\w)")
_GOES_ON = re.compile(rb"\w|\.\d")  # after a number, which is then only part of something


class Format2Detectors:
    """The counterpart of `rules.builtin.Detectors`."""

    def __init__(self, sources: Sequence[str]) -> None:
        self._rules = list(map(_Builtin, sources))
        either = "|".join(f"(?:{rule.candidates})" for rule in self._rules)
        self._any = compile_regex(either.encode())

    def matches(self, batch: TokenBatch) -> Offsets:
        text, separators = _ascii_text(batch)
        first = self._any.search(text)
        rows = [
            (*span, number)
            for number, rule in enumerate(self._rules if first else ())
            for span in rule.spans(text, first.start())
        ]
        found = np.array(rows, np.int64).reshape(-1, 3)
        found[:, :2] -= separators.searchsorted(found[:, :1])
        return found


class _Builtin:
    """`source` is a name, or for a region's national phone numbers such as "phone:GB"."""

    def __init__(self, source: str) -> None:
        self._name, _, region = source.partition(":")
        self.candidates = _CANDIDATES[self._name] + _NATIONAL_PHONE * bool(region)
        self._regex = compile_regex(self.candidates.encode())
        self._is_valid = _validator(self._name, region.upper() or "US")

    def spans(self, text: bytes, position: int) -> Iterator[tuple[int, int]]:
        """The matches in `_ascii_text`, from a position on."""
        while match := self._regex.search(text, position):
            start, end = match.span()
            length = self._valid_length(text, start, end)
            if length:
                yield start, start + length
            position = start + (length or 1)

    def _valid_length(self, text: bytes, start: int, end: int) -> int:
        """That of the longest start of a candidate which is right; 0 if none is."""
        candidate = text[start:end].decode()
        if self._is_valid is None:
            return len(_without_closing_marks(candidate))
        before = text[max(start - 2, 0) : start]
        if before[-1:].isalnum() or (before[:1].isdigit() and before[1:] == b"."):
            return 0
        ends = {len(candidate), *(group.start() for group in _GROUP_END.finditer(candidate))}
        for length in sorted(ends, reverse=True):
            if not _GOES_ON.match(text, start + length) and self._is_valid(candidate[:length]):
                return length
        return 0


def _ascii_text(batch: TokenBatch) -> tuple[bytes, Offsets]:
    """The texts with a byte for each character and NULs between them, and where each ends."""
    joined, bounds = _ascii_table().take(batch.characters).tobytes(), batch.text_offsets.tolist()
    text = b"\0".join([joined[start:end] for start, end in pairwise(bounds)])
    return text, batch.text_offsets[1:] + np.arange(len(bounds) - 1)


@cache
def _ascii_table() -> Bytes:
    """Letters with case stay letters, so that an address may have them, and spaces stay spaces."""
    stand_ins = np.full(256, 0x7F, np.uint8)
    stand_ins[[UPPER, LOWER, MARK, SPACE]] = list(b"Xxx ")
    table = stand_ins[characters().kinds]
    table[:128] = np.arange(128)
    table[0x2010:0x2014] = ord("-")
    return table


def _without_closing_marks(address: str) -> str:
    """Punctuation after an address is not part of it, but a bracket that it opened is."""
    depth = end = 0
    for position, character in enumerate(address, 1):
        depth += (character in "([") - (character in ")]")
        if depth < 0:
            break
        if character.isalnum() or character in "/)]=_":
            end = position
    return address[:end]


def _validator(name: str, region: str) -> Callable[[str], Any] | None:
    if name in ("email", "url"):
        return None
    if name == "ip":
        return _is_ip_address
    import phonenumbers
    from stdnum import iban, luhn

    if name == "iban":
        return partial(iban.is_valid, check_country=False)
    if name == "card":
        return lambda text: 12 <= len(_digits(text)) <= 19 and luhn.is_valid(_digits(text))

    def is_phone_number(text: str) -> bool:
        try:
            number = len(text) > 6 and phonenumbers.parse(text, region)
        except phonenumbers.NumberParseException:
            return False
        if not number or not phonenumbers.is_valid_number(number):
            return False
        if text.startswith("+"):
            return True
        # Written as at home, trunk prefix and all, or many other numbers would pass.
        national = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL)
        return _digits(text).endswith(_digits(national))

    return is_phone_number


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def _is_ip_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return any(map(str.isdigit, text))  # unlike :: and bad::cafe in prose and code
