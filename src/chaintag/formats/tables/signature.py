"""Telling a table of tokens from prose, by its first rows."""

import re
from collections import Counter
from collections.abc import Sequence

from chaintag.formats.source import Source
from chaintag.formats.spans import is_unspaced
from chaintag.formats.tags import OTHER_OUTSIDES, are_integers, are_prefixed, is_tag
from chaintag.schemes import OUTSIDE

Sample = Sequence[list[str]]

_SURE_TAG = re.compile(r"[BISU]-[A-Z]{2}.*")  # unlike E-mail and B-52
_CODE = re.compile(r"[A-Z][A-Z0-9$+_|-]*|[^\w\s]+")


def usual_width(rows: Sample) -> int:
    """The commonest number of cells; of two, the greater."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width), default=1)


def evenness(rows: Sample) -> float:
    """The share of rows that have the usual width."""
    return len(_even_rows(rows)) / max(len(rows), 1)


def _even_rows(rows: Sample) -> Sample:
    width = usual_width(rows)
    return [row for row in rows if len(row) == width]


def has_tags(rows: Sample, source: Source) -> bool:
    """Whether some column holds tags."""
    last = Counter(row[-1] for row in rows if len(row) > 1)
    if "\t" in source.head and sum(last[value] for value in filter(is_tag, last)) * 2 > len(rows):
        return True
    if len(rows) == 1 and len(rows[0]) > 4 and not rows[0][0].isdecimal():
        return False
    if _are_tags(last, len(rows)):
        return True
    first, *others = [Counter(column) for column in zip(*_even_rows(rows), strict=True)] or [last]
    if not others:
        return False
    if evenness(rows) >= 0.8 and len(rows) > 1:
        is_numbered = are_integers(last) and (source.tag_names or last["0"] * 2 > len(rows))
        if is_numbered or any(OUTSIDE in counts for counts in others):
            return True
    # Many a sentence starts with O or I, so a first column must show more.
    is_tag_first = len(others) < 3 and any(value.startswith("B-") for value in first)
    return any(_are_tags(counts, len(rows)) for counts in [first] * is_tag_first + others)


def _are_tags(counts: Counter[str], rows: int) -> bool:
    if counts.keys() <= set("BIESLUMO") and "B" in counts and len(counts) > 1:
        return counts.total() * 2 >= rows
    tags = [value for value in counts if is_tag(value)]
    outsides = OTHER_OUTSIDES if are_prefixed(counts) else ()
    is_sure = len(tags) > 1 or any(tag == OUTSIDE or _SURE_TAG.fullmatch(tag) for tag in tags)
    is_sure = is_sure or any(value in counts for value in outsides)
    return is_sure and sum(counts[value] for value in (*tags, *outsides)) * 2 >= rows


def is_blind_table(rows: Sample, separator: str) -> bool:
    """Whether rows without tags are still one token each."""
    if len(rows) < 2 or evenness(rows) < 0.9:
        return False
    words, *others = zip(*_even_rows(rows), strict=True)
    if not others:
        return _are_tokens(words)
    if separator == "\t":
        return any(words) and all(map(_are_tokens, (words, others[0])))
    is_counted = all(word.isdecimal() for word in words) and words[:2] in (("0", "1"), ("1", "2"))
    if is_counted and len(others) > 1:
        words, *others = others
    # Parts of speech are capital codes, or at least few beside words of which some are punctuation.
    has_codes = _share(others[0], _CODE) > 0.7 > _share(words, _CODE)
    has_punctuation = 0.02 < sum(word in ".,;:!?。，" for word in words) / len(words) < 0.5
    is_closed_class = len(set(others[0])) < len(set(words)) and len(others) < 5
    return has_codes or (has_punctuation and is_closed_class) or (is_counted and len(rows[0]) == 2)


def _share(values: Sequence[str], pattern: re.Pattern[str]) -> float:
    return sum(bool(pattern.fullmatch(value)) for value in values) / len(values)


def _are_tokens(values: Sequence[str]) -> bool:
    """A line of Chinese or Thai has no spaces either, but is longer than a word."""

    def is_token(value: str) -> bool:
        unspaced = sum(map(is_unspaced, value[:20]))
        is_sentence = unspaced > 5 or (unspaced > 1 and value[-1] in "。！？")
        return not is_sentence and value.count(" ") < 2 and len(value) < 200

    return sum(map(is_token, values)) >= 0.9 * len(values)
