"""The evidence that lines are a token each. Without it they are text, and no word is lost."""

import re
from collections import Counter
from collections.abc import Sequence

from chaintag.errors import DataError
from chaintag.formats.scripts import is_unspaced
from chaintag.formats.source import Source
from chaintag.formats.tags import OTHER_OUTSIDES, are_integers, are_prefixed, is_sure_tag, is_tag
from chaintag.schemes import OUTSIDE

Sample = Sequence[list[str]]

CODE = re.compile(r"[A-Z][A-Z0-9$+_|-]*|[^\w\s]+")  # as parts of speech are written
_NOUN_OR_VERB = re.compile(r"NNP?S?|VB[DGNPZ]?|NOUN|PROPN|VERB")  # Penn's and UD's
_PUNCTUATION = set(".,;:!?。，")


def usual_width(rows: Sample) -> int:
    """Return the commonest number of cells; of two, the greater."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width), default=1)


def even_columns(rows: Sample, share: float) -> list[tuple[str, ...]]:
    """Return the columns of the rows that have the usual width, if at least this share has it."""
    width = usual_width(rows)
    even = [row for row in rows if len(row) == width]
    return list(zip(*even, strict=True)) if len(even) >= share * len(rows) else []


def has_tags(rows: Sample, source: Source) -> bool:
    """Return whether half the rows have a tag in one column, or at their end."""
    last, columns = [row[-1] for row in rows if len(row) > 1], even_columns(rows, 0.5)
    # A few lines of prose may end in O, or even in a word like a tag.
    could_be_prose = len(rows) < 5 and usual_width(rows) > 3 and "\t" not in source.head
    if could_be_prose and len(rows) == 1 and len(rows[0]) > 4 and not rows[0][0].isdecimal():
        return False
    # Many a sentence starts with O or I, so a first column must show more.
    is_tag_first = 1 < len(columns) < 4 and any(value.startswith("B-") for value in columns[0])
    for counts in map(Counter, [last, *columns[not is_tag_first :]]):
        outsides = OTHER_OUTSIDES if are_prefixed(counts) else ()
        tags = Counter({tag: counts[tag] for tag in counts if is_tag(tag) or tag in outsides})
        least = len(rows) if could_be_prose else len(rows) / 2
        if tags.total() >= least and any(is_sure_tag(tag) or tag in outsides for tag in tags):
            return True
    if len(rows) < 2 or len(columns) < 2 or len(columns[0]) < 0.8 * len(rows) or could_be_prose:
        return False
    if are_integers(Counter(last)):
        has_words = any(map(_reads_as_sentences, columns[:-1]))
        return bool(source.tag_names) or (last.count("0") * 2 > len(rows) and has_words)
    # Bare types and lone prefixes are also words, grades and initials.
    is_lone = "B" in last and len(set(last)) > 1 and are_prefixed(Counter(last))
    is_bare = any(OUTSIDE in column for column in columns[1:])
    return (is_bare or is_lone) and len(columns) < 4 and _reads_as_sentences(columns[0])


def is_blind_table(rows: Sample) -> bool:
    """Return whether rows without tags are surely a token each: alone, or with parts of speech."""
    words, *others = _token_columns(rows)
    return any(map(are_parts_of_speech, others)) if others else _reads_as_sentences(words)


def may_be_table(rows: Sample, separator: str) -> bool:
    """Return whether a first column has small words or punctuation, as tokens would."""
    words, *others = _token_columns(rows)
    if separator == "\t":
        return _reads_as_sentences(words)
    stops = sum(word in _PUNCTUATION for word in words)
    return len(others) < 5 and 0.02 * len(words) < stops < 0.5 * len(words)


def unproven_table(source: Source) -> DataError:
    """Return the error for a file that only may be a table."""
    return source.error(
        "its lines may be a token each, but no header, tags or known parts of speech show it",
        "Name the columns, as in --columns word,pos or word,tag, or use --format text",
    )


def _token_columns(rows: Sample) -> list[tuple[str, ...]]:
    """Return the columns after any index, or an empty one if they are ragged or hold prose."""
    columns = even_columns(rows, 0.9) if len(rows) > 1 else []
    is_counted = len(columns) > 1 and columns[0][:2] in (("0", "1"), ("1", "2"))
    has_prose = any(sum(map(is_running_text, column)) > 0.1 * len(column) for column in columns)
    return [()] if has_prose or not columns else columns[is_counted:]


def are_codes(values: Sequence[str]) -> bool:
    """Return whether most values are capitals or signs, as parts of speech are."""
    return sum(bool(CODE.fullmatch(value)) for value in values) > 0.7 * len(values)


def are_parts_of_speech(values: Sequence[str]) -> bool:
    """Return whether values are the Penn Treebank's or Universal Dependencies' parts of speech."""
    return are_codes(values) and any(map(_NOUN_OR_VERB.fullmatch, values))


def _reads_as_sentences(words: Sequence[str]) -> bool:
    """Return whether a column of words reads as sentences.

    A list of names has no small words and no punctuation on lines of their own.
    """
    return any(
        word in _PUNCTUATION or (word.isalnum() and word[0].isalpha() and not word[0].isupper())
        for word in words
    )


def is_running_text(value: str) -> bool:
    """Return whether a cell is more than a token.

    Chinese has no spaces, but its sentences are long.
    """
    unspaced = sum(map(is_unspaced, value[:20]))
    is_sentence = unspaced > 5 or (unspaced > 1 and value[-1] in "。！？")
    return is_sentence or value.count(" ") > 1 or len(value) >= 200
