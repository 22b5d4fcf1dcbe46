"""The other mentions of names that were found: in any letter case, and a person's name in parts."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import regex  # type: ignore[import-untyped]

from chaintag.core.arrays import CodePoints, Flags, Offsets, text_of
from chaintag.core.spans import Spans, Stretch
from chaintag.rules import word_lists
from chaintag.rules.candidates import LONGEST_NAME, candidates
from chaintag.rules.words import BatchWords, Words, words_of

_PERSON = regex.compile(r"(?i)(?:^|[\W_])(?:per|pers|person|people|ps|patient|doctor|name)(?:$|\W)")
_BETWEEN_PARTS = regex.compile(r"[\s,·・]+")
_DASH = regex.compile(r"\p{Pd}")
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


def are_people(spans: Spans) -> Flags:
    return spans.has_type(set(filter(is_person, spans.names)))


def other_mentions(
    characters: CodePoints, text_offsets: Offsets, words: BatchWords, records: Offsets, names: Spans
) -> Spans:
    """Return where else the names stand in their own records. The mentions may overlap.

    `records` says where each record starts among the texts. Of two names that fit a mention, a
    person's gives its label, and else the earlier.
    """
    bounds = text_offsets[records]
    places = candidates(characters, words, bounds, names.starts, names.ends, are_people(names))
    texts = text_offsets.searchsorted(places[:, 1], "right")
    rows = np.column_stack([places, text_offsets[texts - 1], text_offsets[texts]]).tolist()
    order = names.documents.argsort(kind="stable")
    firsts = names.documents[order].searchsorted(records)
    everything, found = text_of(characters) if rows else "", list[Stretch]()
    named = np.column_stack([names.starts, names.ends, names.types])[order]
    for record, its_rows in groupby(rows, itemgetter(0)):
        own = named[firsts[record] : firsts[record + 1]].tolist()
        forms = _forms_of_all([(everything[a:b], names.names[kind]) for a, b, kind in own])
        for (origin, limit), in_text in groupby(its_rows, itemgetter(3, 4)):
            text = everything[origin:limit]
            for _, start, end, _, _ in in_text:
                name = end <= limit and forms.get(words_of(everything[start:end]))
                if name and _stands_as_name(text, start - origin, end - origin, name):
                    found.append((start, end, name.label, None))
    return Spans.of(found, text_offsets)


def _forms_of_all(names: Sequence[tuple[str, str]]) -> dict[Words, _Name]:
    """Return the forms of some names, given with their labels. An earlier name's form stays."""
    people = [name for name in names if is_person(name[1])]
    forms: dict[Words, _Name] = {}
    for text, label in dict.fromkeys([*people, *_spelt_by_addresses(names, people), *names]):
        for words, name in _findable_forms(text, label):
            forms.setdefault(words, name)
    return forms


def _spelt_by_addresses(
    names: Sequence[tuple[str, str]], people: Sequence[tuple[str, str]]
) -> Iterator[tuple[str, str]]:
    """Yield "Anna Lindqvist" for anna.lindqvist@example.org, if "Anna" was found as a person."""
    addresses = [text for text, _ in names if "@" in text]
    labels = {word: label for text, label in people if addresses for word in words_of(text)}
    for address in addresses:
        words = words_of(address.partition("@")[0])
        if len(words) == 2 and (label := labels.get(words[0]) or labels.get(words[1])):
            yield " ".join(words).title(), label


@lru_cache(maxsize=1 << 14)  # a table's rows name the same people again and again
def _findable_forms(text: str, label: str) -> tuple[tuple[Words, _Name], ...]:
    return tuple(form for form in _forms(text, label) if 0 < len(form[0]) <= LONGEST_NAME)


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
