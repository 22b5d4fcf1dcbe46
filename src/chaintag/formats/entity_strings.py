"""Entities that are given as strings without offsets, as language models write them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from chaintag.document import Entity, Tokens
from chaintag.formats.names import plain, spelled_like
from chaintag.formats.scripts import is_unspaced, may_have_particle, splits_word
from chaintag.formats.source import Source

_TEXTS = ("text", "mention", "entitytext", "span", "word", "value", "name", "entity")
_LABELS = ("label", "type", "entitytype", "entitygroup", "category", "tag", "entity")
_OFFSET = re.compile("^(char)?(start|begin|end)|^(offsets|points)$")
_IN_NUMBER = re.compile(r"(?<=\d)(?=[.,:]\d)|(?<=\d[.,:])(?=\d)")
_QUOTES = {mark: f"[{kin}]" for kin in ("'’‘", '"“”') for mark in kin}


class EntityString(NamedTuple):
    """An entity's words and type."""

    text: str
    label: str


def entity_string(item: Any) -> EntityString | None:
    """Read `{"text": ..., "label": ...}` or `[text, label]`. Return None for anything else."""
    if isinstance(item, Mapping):
        label = next(iter(spelled_like(_LABELS, item)), None)
        text = next((key for key in spelled_like(_TEXTS, item) if key != label), None)
        item = [item.get(text), item.get(label)]
    if isinstance(item, list) and len(item) == 2 and all(isinstance(part, str) for part in item):
        return EntityString(item[0].strip(), item[1].strip()) if item[1].strip() else None
    return None


def with_offsets(items: list[Any], text: str, source: Source, line: int | None) -> list[Any]:
    """Return a record's spans. If they are all strings without offsets, find them in its text."""
    strings = [None if _has_offsets(item) else entity_string(item) for item in items]
    if not all(strings):
        return items
    entities, missing = find_strings(text, filter(None, strings))
    source.count("strings left out as not in their text", line, missing)
    return [{"start": e.start, "end": e.end, "label": e.label, "text": e.text} for e in entities]


def _has_offsets(item: Any) -> bool:
    """Return whether a span has any offset, however wrong: that is an error, and not a string."""
    if isinstance(item, Mapping):
        return any(value is not None and _OFFSET.search(plain(key)) for key, value in item.items())
    return isinstance(item, list) and any(str(part).isdecimal() for part in item[1:])


def find_strings(
    text: str, strings: Iterable[EntityString], tokens: Tokens | None = None
) -> tuple[list[Entity], int]:
    """Return the entities that the strings name, and how many strings are not in the text.

    A string marks each place where it stands as whole tokens, or without tokens as whole words.
    Longer strings go first. One that is listed with several types gives them to its places in turn.
    """
    types = defaultdict[str, list[str]](list)
    for string in strings:
        types[string.text].append(string.label)
    entities, missing, taken = list[Entity](), 0, bytearray(len(text))
    for wanted in sorted(types, key=len, reverse=True):
        places, labels = _places(text, wanted, tokens), types[wanted]
        missing += 0 if places else len(labels)
        for start, end in places:
            if taken.find(1, start, end) < 0:
                taken[start:end] = b"\1" * (end - start)
                label = labels.pop(0) if len(labels) > 1 else labels[0]
                entities.append(Entity(start, end, label, text[start:end]))
    return sorted(entities, key=lambda entity: entity.start), missing


def _places(text: str, wanted: str, tokens: Tokens | None) -> list[tuple[int, int]]:
    """Return where a string stands: exactly, or else with other case, spaces or quotation marks."""
    loose = r"\s*".join(_QUOTES.get(c, re.escape(c)) for c in wanted if not c.isspace())
    for pattern in (re.escape(wanted), f"(?i:{loose})") if 0 < len(wanted) <= 2 * len(text) else ():
        found = (match.span(1) for match in re.finditer(f"(?=({pattern}))", text))
        if places := [place for place in found if _is_whole(text, *place, tokens)]:
            return places
    return []


def _is_whole(text: str, start: int, end: int, tokens: Tokens | None) -> bool:
    if may_have_particle(text, start, end) or is_unspaced(text[start]):
        return True
    if tokens is None:
        return not any(splits_word(text, at) or _IN_NUMBER.match(text, at) for at in (start, end))
    span = tokens.span(Entity(start, end, ""))
    covered = tokens.entity(span, text) if span.start < span.end else None
    return covered is not None and (covered.start, covered.end) == (start, end)
