"""Texts with placeholders where their names and contact details were."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

from chaintag.document import Document, Entity
from chaintag.errors import UsageError
from chaintag.rules.identities import full_names
from chaintag.rules.mentions import Mentions, is_person, words_of
from chaintag.rules.placeholders import Placeholders, read_key
from chaintag.util.files import StrPath


class Hits(NamedTuple):
    """All that was found in one text. Unlike the document's entities, the matches may overlap."""

    document: Document  # tagged
    matches: list[Entity]  # of the rules, then of the detectors of personal data
    allowed: list[Entity]  # what an allow list or the caller has labelled O, in order
    fringes: list[Entity]  # entities of the model's with a word beside them that may belong to them


@dataclass(frozen=True)
class Redaction:
    """Which types are replaced (None: all), and whether names get numbers or pseudonyms."""

    types: tuple[str, ...] | None = None
    numbered: bool = False
    key: bytes | None = None

    @classmethod
    def of(
        cls, types: tuple[str, ...] | None, numbered: bool, pseudonyms: StrPath | None
    ) -> "Redaction":
        """Make one from the user's options, where `pseudonyms` is the path of a key file."""
        if numbered and pseudonyms is not None:
            raise UsageError("choose either --numbered or --pseudonyms")
        return cls(types, numbered, None if pseudonyms is None else read_key(pseudonyms))

    def names(self, hits: Hits) -> list[Entity]:
        """Return the hits of the chosen types. A model's hit on mere punctuation is a mistake."""
        guessed = (e for e in hits.document.entities if e.confidence == 1 or words_of(e.text))
        found = chain(hits.matches, guessed)
        return [entity for entity in found if self.types is None or entity.label in self.types]

    def spans(self, record: Sequence[Hits]) -> list[list[Entity]]:
        """Return what goes from each text of a record. A name found in one goes from all."""
        names = [_outside(hits.allowed, self.names(hits)) for hits in record]
        if not any(names):
            return names
        everything = list(chain.from_iterable(names))
        mentions = Mentions([*everything, *_spelt_by_addresses(everything)])
        texts = (hits.document.text for hits in record)
        return [
            _widened(merged(text, [*found, *_outside(hits.allowed, mentions.within(text))]), hits)
            for hits, text, found in zip(record, texts, names, strict=True)
        ]


class Redactor:
    """Redacts the records of one output, and counts what it replaces."""

    def __init__(self, redaction: Redaction) -> None:
        self.redaction = redaction
        self.counts: Counter[tuple[str, str]] = Counter()  # by field and type
        self._placeholders = Placeholders(numbered=redaction.numbered, key=redaction.key)

    def replace_all(
        self, texts: Sequence[str], spans: Sequence[Sequence[Entity]], fields: Sequence[str]
    ) -> list[str]:
        """Return the texts of a record with placeholders. A person's mentions share one."""
        tells_apart = self.redaction.numbered or self.redaction.key
        people = full_names(chain.from_iterable(spans)) if tells_apart else {}
        redacted = []
        for text, entities, field in zip(texts, spans, fields, strict=True):
            pieces, done = [], 0
            for entity in entities:
                named = people.get(words_of(entity.text), entity) if people else entity
                pieces += [text[done : entity.start], self._placeholders.of(named)]
                self.counts[field, named.label] += 1
                done = entity.end
            redacted.append("".join([*pieces, text[done:]]))
        return redacted


def _spelt_by_addresses(entities: Sequence[Entity]) -> Iterator[Entity]:
    """Yield "Anna Lindqvist" for anna.lindqvist@example.org, if "Anna" was found as a person."""
    addresses = [entity for entity in entities if "@" in entity.text]
    people = (entity for entity in entities if addresses and is_person(entity.label))
    labels = {word: person.label for person in people for word in words_of(person.text)}
    for address in addresses:
        words = words_of(address.text.partition("@")[0])
        if len(words) == 2 and (label := labels.get(words[0]) or labels.get(words[1])):
            yield Entity(address.start, address.end, label, " ".join(words).title())


def _widened(spans: list[Entity], hits: Hits) -> list[Entity]:
    """Return the spans with their fringes. Each keeps its `text`, which decides its placeholder."""
    starts = [span.start for span in spans] if hits.fringes else []
    for fringe in hits.fringes:
        at = bisect_left(starts, fringe.end) - 1
        is_alone = at <= 0 or spans[at - 1].end <= fringe.start
        if at >= 0 and fringe.start < spans[at].end and is_alone:
            start, end = min(fringe.start, spans[at].start), max(fringe.end, spans[at].end)
            spans[at] = replace(spans[at], start=start, end=end)
    return spans


def _outside(allowed: Sequence[Entity], entities: Iterable[Entity]) -> list[Entity]:
    """Return the entities that do not lie wholly inside an allowed span."""
    if not allowed:
        return list(entities)
    starts = [span.start for span in allowed]
    return [
        entity
        for entity in entities
        if not (after := bisect_right(starts, entity.start)) or allowed[after - 1].end < entity.end
    ]


def merged(text: str, entities: Iterable[Entity]) -> list[Entity]:
    """Join overlapping entities, so that no part of any is left. The longest gives the label."""
    joined: list[Entity] = []
    longest = 0
    for entity in sorted(entities, key=lambda entity: (entity.start, -entity.end)):
        length = entity.end - entity.start
        if not joined or joined[-1].end <= entity.start:
            joined.append(entity)
            longest = length
        elif joined[-1].end < entity.end:
            named = entity if length > longest else joined[-1]
            joined[-1] = replace(named, start=joined[-1].start, end=entity.end, text="")
            longest = max(longest, length)
    return [e if e.text else replace(e, text=text[e.start : e.end]) for e in joined]
