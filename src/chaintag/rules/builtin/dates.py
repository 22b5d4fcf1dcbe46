"""The detector of dates, in digits or with the English name of a month."""

import datetime
import re
from collections.abc import Iterator
from contextlib import suppress

from chaintag.rules.builtin.ascii_text import Detector, Span, follows

_MONTHS = (
    "Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    "|Sep(?:t(?:ember)?)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?"
)
_DAY = r"\b(?:[12]\d|3[01]|0?[1-9])(?i:st|nd|rd|th)?"
_YEAR = r"[12]\d{3}\b"
_IN_WORDS = (
    rf"(?i:{_DAY}\.?[\s/-]*(?:of\s+)?(?:{_MONTHS})\.?,?[\s/-]*{_YEAR}"
    rf"|{_DAY}-(?:{_MONTHS})-\d\d\b"
    rf"|\b(?:{_MONTHS})\.?\s+(?:{_DAY},?\s+)?{_YEAR})"
    # Without a year, only a capital tells the month from "may" and "march".
    rf"|{_DAY}\s+(?:of\s+)?(?:{_MONTHS})\b|\b(?:{_MONTHS})\.?\s+{_DAY}\b"
)
_IN_DIGITS = re.compile(rb"(\d{4}|\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d?)(?!\d|\2\d)")


def date() -> Detector:
    """Return the detector of dates."""
    return Detector(rf"{_IN_WORDS}|\d+[./-]\d+[./-]\d+", _dates)


def _dates(text: bytes, start: int, end: int) -> Iterator[Span]:
    has_month = re.search(rb"[A-Za-z]", text[start:end])
    if has_month or end_of_date(text, start) == end:
        yield start, end


def end_of_date(text: bytes, start: int) -> int | None:
    """Return the end of the date in digits that starts here, if there is one."""
    found = _IN_DIGITS.match(text, start)
    if not found or follows(rb"\d" + re.escape(found[2]), text, start):
        return None
    first, second, last = found.group(1, 3, 4)
    orders = [(first, second, last)]  # as year, month and day
    if len(first) < 4:
        # A short year needs a full day and month, or 2.10.14 would be a date and not a version.
        has_year = len(last) == 4 or (
            len(last) == 2 and (found[2] == b"/" or len(first) == len(second) == 2)
        )
        orders = [(last, second, first), (last, first, second)] * has_year
    for year, month, day in orders:
        with suppress(ValueError):
            if datetime.date(int(year) + 2000 * (len(year) == 2), int(month), int(day)).year < 2200:
                return found.end()
    return None
