"""The detector of phone numbers. The matcher of `phonenumbers` decides what is one.

That matcher is slow, stops at a line's end, and gives up on a number that other digits follow. So
it is shown only short stretches: from each group of digits that could open a number, to each group
that could close it.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from chaintag.errors import UsageError
from chaintag.rules.builtin.ascii_text import GAP, Detector, Span, digit_groups, follows
from chaintag.rules.builtin.dates import end_of_date

_GAP = rf"(?:\)?{GAP}(?:/[ \t]*)?\(?)"
_NORTH_AMERICAN = rf"(?:1{_GAP})?\(?\d{{3}}{_GAP}\d{{3}}{_GAP}\d{{4}}"
_INTERNATIONAL = r"\+ ?\(?\d"
_WITH_TRUNK_ZERO = rf"\(?0\d(?:{_GAP}\d){{8}}"  # ten digits, or each year would be a candidate
_OPENING = re.compile(rb"(?:\(?\+ ?)?\(?\Z")
_EXTENSION = re.compile(rb"(?i),? ?(?:x|ext\.?|extension|;ext=) ?\d{1,6}(?!\d)")
_CUE = rb"(?i:tel|phone|fax|mob|mobile|cell|call)"
_DIGITS = range(6, 19)

_MOST_GROUPS, _LONGEST_NUMBER = 8, 15
_NORTH_AMERICAN_LAYOUT = re.compile(r"\D*(?:1\D*)?[2-9]\d\d\D*\d{3}\D*\d{4}")

# Redaction cannot know the writer's country. These plans cover most numbers that start with 0.
_TRUNK_ZERO_REGIONS = ("GB", "FR", "AU", "IN", "JP", "DE")
_USUAL_LAYOUTS = re.compile(
    r"(?:1[ .-])?(?:\(\d{3}\)[ .-]?\d{3}[ .-]|\d{3}([.-])\d{3}\1)\d{4}"  # 555-123-4567
    r"|0[1-9]([ .-])\d\d(?:\2\d\d){3}"  # 01 23 45 67 89
    r"|(?:\(0[1-9]\d{0,3}\) ?|0[1-9]\d{0,3}[ -])(?:\d{6,8}|\d{3,5}(?:[ -]\d{2,5}){1,2})"
    r"|0[1-9]\d{1,2}(?:[ -]\d\d){3,4}"
)


def phone(region: str = "US") -> Detector:
    """Return the detector of valid numbers, written with + or as they are in this region."""
    import phonenumbers

    if (region := region.upper()) not in phonenumbers.SUPPORTED_REGIONS:
        raise UsageError(
            f"{region!r} is not a region. Use a country's two letters: builtin:phone:GB"
        )
    if phonenumbers.country_code_for_region(region) != 1:
        return _detector(rf"{_INTERNATIONAL}|\d", partial(_is_valid, region))
    opening = f"{_INTERNATIONAL}|{_NORTH_AMERICAN}|011"
    return _detector(opening, partial(_is_valid_in_north_america, region))


def likely_phone() -> Detector:
    """Return the detector for redaction, which also takes foreign and mistyped numbers."""
    opening = f"{_INTERNATIONAL}|{_NORTH_AMERICAN}|{_WITH_TRUNK_ZERO}"
    return _detector(opening, _is_valid_somewhere, _looks_like_one)


def announced_phone() -> Detector:
    """Return the detector of any long number that follows a word such as "Tel", for redaction."""

    def number(text: bytes, start: int, end: int) -> Iterator[Span]:
        [(first, _), *_] = groups = digit_groups(text, start, end)
        digits = sum(right - left for left, right in groups)
        if digits <= _LONGEST_NUMBER and not any(end_of_date(text, left) for left, _ in groups):
            yield _bracketed(text, first - (text[first - 1] in b"+("), end)

    words = r"(?i:\b(?:tel|telephone|phone|fax|mobile)(?: (?:number|no)\b)?(?: is)?)"
    return Detector(rf"{words}[ \t.:#]*[+(]?\d(?:\)?[ .-]?\d){{6,}}", number)


def _detector(opening: str, *tests: Callable[[str], bool]) -> Detector:
    opens = re.compile(rf"\(?(?:{opening})".encode())
    return Detector(rf"\(?(?:{opening})(?:{_GAP}\d)*", partial(_numbers, opens, tests))


def _numbers(
    opens: re.Pattern[bytes],
    tests: tuple[Callable[[str], bool], ...],
    text: bytes,
    start: int,
    end: int,
) -> Iterator[Span]:
    """From the right, so that a number does not take the first digits of the next."""
    groups, found = digit_groups(text, start, end), list[Span]()
    dates = [(left, right) for left, _ in groups if (right := end_of_date(text, left))]
    in_dates = {position for left, right in dates for position in range(left, right)}
    for first in reversed(range(len(groups))):
        digit = groups[first][0]
        signs = _OPENING.search(text, max(digit - 4, start), digit)
        opening = signs.start() if signs else digit
        if not opens.match(text, opening) or _continues_a_number(text, opening):
            continue
        closings, digits = [], 0
        for left, right in groups[first : first + _MOST_GROUPS]:
            if left in in_dates:
                break
            digits += right - left
            closings += [right] * (digits in _DIGITS)
        limit = found[-1][0] if found else end
        closings.sort(key=lambda closing: (closing > limit, -closing))
        spans = [_bracketed(text, opening, closing) for closing in closings]
        spelt = [(span, _spelling(text, *span)) for span in spans if not _is_in_word(text, *span)]
        if span := next((s for test in tests for s, number in spelt if test(number)), None):
            while found and found[-1][1] <= span[1]:  # it was only the end of this one
                found.pop()
            found.append(span)
    for opening, closing in reversed(found):
        extension = _EXTENSION.match(text, closing)
        yield opening, extension.end() if extension else closing


def _continues_a_number(text: bytes, start: int) -> bool:
    """As the minutes of a time do, or the digits after a decimal point."""
    is_fraction = text[start : start + 1] == b"0" and follows(rb"\d[.:]", text, start)
    return is_fraction or (text[start : start + 1].isdigit() and follows(rb"[\d$]", text, start))


def _bracketed(text: bytes, start: int, end: int) -> Span:
    """Leave out a bracket that opens before the number, unless it closes inside it."""
    return start + (text[start] == ord("(") and b")" not in text[start:end]), end


def _is_in_word(text: bytes, start: int, end: int) -> bool:
    """Bare digits that touch letters are a code or a fraction, as in INV2025550143."""
    if not text[start:end].isdigit() or follows(_CUE, text, start):
        return False
    is_followed = text[end : end + 1].isalpha() and not _EXTENSION.match(text, end)
    return is_followed or follows(rb"[A-Za-z]|\b0\.", text, start)


def _spelling(text: bytes, start: int, end: int) -> str:
    """Return a candidate on one line, with the separators that the matcher knows."""
    return re.sub(r" ?[/-] ?", "-", re.sub(r"\s[\s>]*", " ", text[start:end].decode()))


@lru_cache(maxsize=4096)
def _matches(number: str, region: str, leniency: str) -> bool:
    from phonenumbers import Leniency, PhoneNumberMatcher

    found = PhoneNumberMatcher(number, region, getattr(Leniency, leniency), max_tries=1)
    return any(match.raw_string == number for match in found)


def _is_valid(region: str, number: str) -> bool:
    """Without + or a leading 0, only the usual grouping tells a number from scores and sums."""
    is_marked = number.lstrip("(")[0] in "+0"
    if not is_marked and re.fullmatch(r"\d+\.\d+", number):
        return False
    return _matches(number, region, "VALID" if is_marked else "STRICT_GROUPING")


def _is_valid_in_north_america(region: str, number: str) -> bool:
    """The layout is checked first, since it is a hundred times as quick as the matcher."""
    is_abroad = number.lstrip("(").startswith(("+", "011"))
    return bool(is_abroad or _NORTH_AMERICAN_LAYOUT.fullmatch(number)) and _is_valid(region, number)


def _is_valid_somewhere(number: str) -> bool:
    if number.startswith("00"):  # most countries' way to dial abroad
        return _count_digits(number) >= 11 and _is_valid("US", f"+{number[2:]}")
    if number.isdigit() and number[0] == "0" and len(number) in (10, 11):
        return any(_is_valid(region, number) for region in _TRUNK_ZERO_REGIONS)
    return _is_valid_in_north_america("US", number)


def _looks_like_one(number: str) -> bool:
    """Return whether it has a phone number's length and layout, whether or not it exists."""
    if "+" in number:
        is_long = _count_digits(number) >= 10 and not re.fullmatch(r"\+\d+\.\d+", number)
        return is_long and _matches(number, "US", "POSSIBLE")
    return _count_digits(number) in (10, 11, 12) and bool(_USUAL_LAYOUTS.fullmatch(number))


def _count_digits(number: str) -> int:
    return len(re.sub(r"\D", "", number))
