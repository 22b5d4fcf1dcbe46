"""Detectors of payment cards, IBANs and national numbers. `python-stdnum` checks them."""

import keyword
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from itertools import accumulate, islice

from chaintag.errors import UsageError
from chaintag.rules.builtin.ascii_text import GAP, Detector, Span, digit_groups, follows

# The first digits and lengths that issuers use. Others are more often times and serial numbers.
_ISSUED = re.compile(
    rb"[3-6]\d{12,18}|(?:5[06-8]|6\d|06)\d{10}|(?:1\d{3}|2131)\d{11}|(?:2[2-7]|8[12])\d{14}"
)
_LIKELIEST_LENGTHS = (19, 16, 15, 14, 13, 18, 17, 12)
_MOST_CARD_GROUPS = 6

_SSN_CUE = rb"(?i:\bssn|\bss ?#|social[ _]?security)[^\d\0]{0,25}"
_MOST_ID_GROUPS, _ID_LENGTHS = 8, range(6, 31)


def card() -> Detector:
    """Return the detector of card numbers that pass the Luhn check."""
    return Detector(rf"\d{{4}}(?:{GAP}\d){{8,}}", _cards)


def _cards(text: bytes, start: int, end: int) -> Iterator[Span]:
    from stdnum import luhn

    groups, done = digit_groups(text, start, end), start
    for first, (opening, _) in enumerate(groups):
        digits, ends = b"", dict[int, int]()
        for left, right in groups[first : first + _MOST_CARD_GROUPS]:
            is_expiry = len(digits) == 16 and right - left == 2 and text[right : right + 1] == b"/"
            digits += text[left:right]
            if not is_expiry:
                ends[len(digits)] = right
            # Only the last group may be short, and 3456789-1234567 is how orders are numbered.
            if right - left < 4 or (right - left == 7 and text.startswith(b"-", right)):
                break
        for length in filter(ends.__contains__, _LIKELIEST_LENGTHS):
            number, closing = digits[:length], ends[length]
            is_new = closing > done and not _is_decimal(text, opening, closing)
            if is_new and _ISSUED.fullmatch(number) and luhn.is_valid(number.decode()):
                yield opening, closing
                done = closing
                break


def _is_decimal(text: bytes, start: int, end: int) -> bool:
    """A full stop before the digits may also end the number of an item in a list."""
    if not text[start:end].isdigit():
        return bool(re.fullmatch(rb"\d+\.\d+", text[start:end]))
    could_be_item = end - start >= 16 or text.startswith((b"34", b"37"), start)
    is_whole_text = follows(rb"(?:^|\0)\d+\.", text, start) and text[end : end + 1] in b"\0"
    sure_fraction = rb"\b0\.|\d{3}\.|-\d+\." if could_be_item else rb"\d\."
    return is_whole_text or follows(sure_fraction, text, start)


def iban() -> Detector:
    """Return the detector of IBANs whose country, layout and check digits are right."""
    return Detector(rf"(?i)[a-z]{{2}}\d\d(?:{GAP}[a-z\d]){{11,}}", _ibans)


def _ibans(text: bytes, start: int, end: int) -> Iterator[Span]:
    from stdnum import iban

    for opening in re.compile(rb"([A-Za-z]{2})\d\d").finditer(text, start, end):
        length = _iban_length(opening[1].decode().upper())
        rest = re.compile(rb"[A-Za-z\d]").finditer(text, opening.start(), end)
        if found := list(islice(rest, length)):
            number = b"".join(character[0] for character in found).decode()
            if iban.is_valid(number, check_country=False):
                yield opening.start(), found[-1].end()


@cache
def _iban_length(country: str) -> int:
    """Return the length of a country's IBANs, or 0 if it has none."""
    from stdnum import numdb

    layout = numdb.get("iban").info(country)[0][1].get("bban")  # such as 8!n10!n
    return 4 + sum(map(int, re.findall(r"\d+", layout))) if layout else 0


def ssn() -> Detector:
    """Return the detector of US social security numbers, which have no check digit."""
    return Detector(rf"\d{{3,}}{GAP}\d\d{GAP}\d{{4,}}", _ssns)


def _ssns(text: bytes, start: int, end: int) -> Iterator[Span]:
    groups = digit_groups(text, start, end)
    lengths = [right - left for left, right in groups]
    is_part = follows(rb"\d-", text, start) or re.match(rb"-\d", text[end : end + 2])
    is_named = sum(lengths) == 9 and follows(_SSN_CUE, text, start)
    if is_named or (lengths == [3, 2, 4] and not is_part and not _is_price(text, start, end)):
        yield start, end
    elif lengths[-1] == 9 and follows(_SSN_CUE, text, groups[-1][0]):
        yield groups[-1]


def _is_price(text: bytes, start: int, end: int) -> bool:
    """As in a table's row: 219.09 9999."""
    return text.count(b".", start, end) == 1


def national_id(name: str) -> Detector:
    """Return the detector of one of python-stdnum's kinds of number, such as "nl.bsn"."""
    # The library spells India's and Iceland's packages in_ and is_.
    path = ".".join(part + "_" * keyword.iskeyword(part) for part in name.lower().split("."))
    with suppress(ImportError, AttributeError):
        if re.fullmatch(r"(?:[a-z]{2}_?\.)?[a-z]\w*", path):
            is_valid = import_module(f"stdnum.{path}").is_valid
            group = r"(?:[A-Za-z]*\d[A-Za-z\d]*|[A-Z]+\b)"
            return Detector(rf"{group}(?:(?:{GAP}|/){group})*", partial(_ids, is_valid))
    raise UsageError(
        f"python-stdnum has no number {name!r}. Give its module's name, as in builtin:id:nl.bsn"
    )


def _ids(is_valid: Callable[[str], bool], text: bytes, start: int, end: int) -> Iterator[Span]:
    groups, done = list(re.compile(rb"[A-Za-z\d]+").finditer(text, start, end)), start
    for first, opening in enumerate(groups):
        following = groups[first : first + _MOST_ID_GROUPS]
        compacted = accumulate(group[0].decode() for group in following)
        for closing, compact in reversed(list(zip(following, compacted, strict=True))):
            if closing.end() <= done or len(compact) not in _ID_LENGTHS or compact.isalpha():
                continue
            written = text[opening.start() : closing.end()].decode()
            untouched = compact.lstrip("abcdefghijklmnopqrstuvwxyz")  # as in "bsn111222333"
            if any(map(is_valid, {written, compact})):
                yield opening.start(), (done := closing.end())
            elif len(untouched) in _ID_LENGTHS and untouched != compact and is_valid(untouched):
                yield opening.start() + len(compact) - len(untouched), (done := closing.end())
