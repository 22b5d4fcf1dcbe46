"""The other mentions of names that were found: in any letter case, and a person's name in parts."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import regex  # type: ignore[import-untyped]

from chaintag.document import Entity
from chaintag.rules import word_lists

Words = tuple[str, ...]

# These scripts have no spaces, or join particles to a name, so each letter counts as a word.
_BY_LETTER = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    r"\p{Hangul}\p{Arabic}\p{Hebrew}"
)
_WORD = regex.compile(
    rf"[\p{{L}}--[{_BY_LETTER}]][\p{{L}}\p{{M}}\u00ad--[{_BY_LETTER}]]*|\p{{N}}+|\p{{L}}\p{{M}}*",
    regex.V1,
)
_ASCII_WORD = re.compile("[A-Za-z]+|[0-9]+")  # the same in ASCII, and much faster
_PERSON = regex.compile(r"(?i)(?:^|[\W_])(?:per|pers|person|people|ps|patient|doctor|name)(?:$|\W)")
_BETWEEN_PARTS = regex.compile(r"[\s,·・]+")
_DASH = regex.compile(r"\p{Pd}")
_LONGEST_NAME = 12  # words
_WIDEST_GAP = 12  # characters between two words of a name, such as a line break and an indent
_AFTER_DETERMINER = regex.compile(r"(?i)(?<=\b(?:a|an|the|my|our|your|his|their|this)\s+)")
_BEFORE_PRONOUN = regex.compile(r" (?:I|you|he|she|it|we|they)\b")
_IN_IDENTIFIER = regex.compile(r"(?<=[_@/\d]|\w\.)|\w+?(?:[_@/\d]|\.\w)")


class _Name(NamedTuple):
    label: str
    # Whether the same word in lower case may be an ordinary word: "US" and "us", "Price", "price".
    may_be_ordinary: bool


@lru_cache
def is_person(label: str) -> bool:
    """Return whether a type's name says that its entities are people."""
    return bool(_PERSON.search(label))


@lru_cache(maxsize=1 << 16)
def _folded(word: str) -> str:
    """Return a word without letter case and accents, as it may be typed."""
    letters = unicodedata.normalize("NFKD", word.casefold().replace("ı", "i"))
    return re.sub("[\u00ad\u0300-\u036f]", "", letters)


def words_of(name: str) -> Words:
    """Return what all spellings of a name share."""
    if name.isascii():
        return tuple(_ASCII_WORD.findall(name.lower()))
    return tuple(map(_folded, _WORD.findall(name)))


class Mentions:
    """Finds where else some names stand. It takes one pass, however many names there are."""

    def __init__(self, entities: Iterable[Entity]) -> None:
        self._names: dict[Words, _Name] = {}
        for entity in sorted(entities, key=lambda entity: not is_person(entity.label)):
            for words, name in _findable_forms(entity.text, entity.label):
                self._names.setdefault(words, name)
        self._prefixes = {words[:n] for words in self._names for n in range(1, len(words) + 1)}

    def within(self, text: str) -> Iterator[Entity]:
        """Yield each mention in a text, overlapping ones too."""
        if not self._names or self._prefixes.isdisjoint(zip(words := words_of(text))):
            return
        spans = [word.span() for word in (_ASCII_WORD if text.isascii() else _WORD).finditer(text)]
        for first in [n for n, word in enumerate(zip(words)) if word in self._prefixes]:
            stop, start = first + 1, spans[first][0]
            while stop <= len(words) and words[first:stop] in self._prefixes:
                if stop > first + 1 and spans[stop - 1][0] - spans[stop - 2][1] > _WIDEST_GAP:
                    break
                name, end = self._names.get(words[first:stop]), spans[stop - 1][1]
                if name and _stands_as_name(text, start, end, name):
                    yield Entity(start, end, name.label, text[start:end])
                stop += 1


@lru_cache(maxsize=1 << 14)  # a table's rows name the same people again and again
def _findable_forms(text: str, label: str) -> tuple[tuple[Words, _Name], ...]:
    return tuple(form for form in _forms(text, label) if 0 < len(form[0]) <= _LONGEST_NAME)


def _forms(text: str, label: str) -> Iterator[tuple[Words, _Name]]:
    """Yield the ways in which a name may stand elsewhere."""
    words = words_of(text)
    is_one_word = len(words) == 1 and not text.islower()
    is_ordinary = is_one_word and (is_person(label) or words[0] in word_lists.FUNCTION_WORDS)
    yield words, _Name(label, is_ordinary)
    if len(words) > 1 and min(map(len, words)) > 1:
        yield ("".join(words),), _Name(label, True)  # as in a user name
    parts = _BETWEEN_PARTS.split(text) if is_person(label) else []
    for part in parts + [half for whole in parts for half in _DASH.split(whole)]:
        words = words_of(part.removesuffix("'s").removesuffix("’s"))
        if sum(map(str.isalpha, part)) > 1 and words and words[0] not in word_lists.NOT_NAME_PARTS:
            is_initials = part.isupper() and "." in part
            yield () if is_initials else words, _Name(label, len(words) == 1)


def _stands_as_name(text: str, start: int, end: int, name: _Name) -> bool:
    word = text[start:end]
    if word[0].isdigit() or word[-1].isdigit():  # 79 is no part of A79 or of 1.79
        before, after = text[max(start - 2, 0) : start], text[end : end + 2]
        return not (regex.search(r"[A-Za-z]$|\d[.,]$", before) or regex.match(r"[.,]\d", after))
    if name.may_be_ordinary and word.istitle() and word.lower() in word_lists.FUNCTION_WORDS:
        return is_person(name.label) and not _BEFORE_PRONOUN.match(text, end)  # "Will you come?"
    if not (name.may_be_ordinary and word.islower()) or word == text.strip():
        return True
    if word in word_lists.FUNCTION_WORDS:
        return False
    if _IN_IDENTIFIER.match(text, start, end + 2):
        return True
    return not (word in word_lists.ORDINARY_WORDS or _AFTER_DETERMINER.match(text, start))
