"""Texts with placeholders where their names and contact details were, a batch at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import CodePoints, Flags, Offsets
from chaintag.core.spans import Spans, concatenated
from chaintag.core.strings import Strings
from chaintag.document import Entity, LinkedEntity
from chaintag.errors import UsageError
from chaintag.jit.strings import spliced
from chaintag.rules.identities import full_names
from chaintag.rules.mentions import other_mentions
from chaintag.rules.placeholders import Placeholders, read_key
from chaintag.rules.words import BatchWords, batch_words, words_of
from chaintag.util.files import StrPath


class Hits(NamedTuple):
    """All that was found in some texts."""

    characters: CodePoints  # the texts, end to end
    text_offsets: Offsets
    entities: Spans  # as `tag` gives them
    matches: Spans  # of the rules, then of the detectors of personal data; they may overlap
    allowed: Spans  # what an allow list or the caller has labelled O, in order
    fringes: Spans  # an entity's edge with a word beside it that may belong to it, in order


class Removed(NamedTuple):
    """What goes from some texts. The spans are in order, and do not overlap."""

    spans: Spans
    names: Strings  # each one's text without its fringes, which decides its placeholder

    def take(self, chosen: Flags) -> "Removed":
        return Removed(self.spans.take(chosen), self.names.take(chosen))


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

    def names(self, hits: Hits, words: BatchWords) -> Spans:
        """Return the hits of the chosen types. A model's hit on mere punctuation is a mistake."""
        found = hits.entities
        has_word = words.sums[found.ends] != words.sums[found.starts]
        both = concatenated([hits.matches, found.take(has_word | (found.confidences == 1))])
        return _outside(hits.allowed, both.filtered(0, self.types))

    def removed(self, hits: Hits, records: Offsets | None = None) -> Removed:
        """Return what goes from each text. A name found in a record goes from all of its texts.

        `records` says where each record starts among the texts. By default each text is one.
        """
        characters, offsets = hits.characters, hits.text_offsets
        words = batch_words(characters, offsets)
        if (spans := self.names(hits, words)).size:
            records = np.arange(len(offsets)) if records is None else records
            mentions = other_mentions(characters, offsets, words, records, spans)
            spans = _joined(concatenated([spans, _outside(hits.allowed, mentions)]))
        return Removed(_widened(spans, hits.fringes), Strings(characters, spans.starts, spans.ends))


class Redactor:
    """Redacts the records of one output, and counts what it replaces."""

    def __init__(self, redaction: Redaction) -> None:
        self.redaction = redaction
        self.counts: Counter[tuple[str, str]] = Counter()  # by field and type
        self._placeholders = Placeholders(numbered=redaction.numbered, key=redaction.key)

    def replaced(
        self,
        texts: Strings,
        removed: Removed,
        records: Offsets,
        fields: Offsets,
        field_names: Sequence[str],
    ) -> Strings:
        """Return texts that lie end to end, with placeholders.

        `records` says where each record starts among them, and `fields` gives the field of each.
        """
        spans = removed.spans
        if self.redaction.numbered or self.redaction.key:
            entities, kinds = _with_full_names(removed, records), np.arange(spans.size)
        else:
            entities, kinds = [Entity(0, 0, label) for label in spans.names], spans.types
        pairs = fields[spans.documents] * len(entities) + kinds
        distinct, firsts, counts = np.unique(pairs, return_index=True, return_counts=True)
        for _, pair, count in sorted(
            zip(firsts.tolist(), distinct.tolist(), counts.tolist(), strict=True)
        ):
            field, kind = divmod(pair, len(entities))
            self.counts[field_names[field], entities[kind].label] += count
        placeholders = Strings.of(list(map(self._placeholders.of, entities))).take(kinds)
        return spliced(texts, spans.starts, spans.ends, placeholders)

    def replaced_in(self, text: str, removed: Removed, field: str) -> str:
        """Do the same for one text, which is a record by itself."""
        return self.replaced(Strings.of([text]), removed, np.arange(2), np.arange(1), [field]).at(0)


def _with_full_names(removed: Removed, records: Offsets) -> list[Entity]:
    """Return the entity that each span stands for. A person's mentions in a record share one."""
    spans, ids = removed.spans, removed.spans.type_ids
    entities = [
        Entity(0, 0, spans.names[kind], text)
        if (term := ids[kind]) is None
        else LinkedEntity(0, 0, spans.names[kind], text, id=term)
        for text, kind in zip(removed.names.tolist(), spans.types.tolist(), strict=True)
    ]
    for first, stop in pairwise(spans.documents.searchsorted(records).tolist()):
        if stop - first > 1 and (people := full_names(own := entities[first:stop])):
            entities[first:stop] = [people.get(words_of(entity.text), entity) for entity in own]
    return entities


def _outside(allowed: Spans, spans: Spans) -> Spans:
    """Return the spans that do not lie wholly inside an allowed one."""
    if not allowed.size:
        return spans
    before = allowed.starts.searchsorted(spans.starts, "right") - 1
    return spans.take((before < 0) | (allowed.ends[before] < spans.ends))


def _joined(spans: Spans) -> Spans:
    """Join overlapping spans, so that no part of any is left. The longest gives the label."""
    order = spans.starts.argsort(kind="stable")
    starts, ends = spans.starts[order], spans.ends[order]
    reach = np.maximum.accumulate(ends)
    is_first = np.append(True, starts[1:] >= reach[:-1])
    firsts = np.flatnonzero(is_first)
    longest = order[np.lexsort((starts - ends, is_first.cumsum()))[firsts]]
    return spans.take(longest)._replace(
        starts=starts[firsts], ends=np.maximum.reduceat(ends, firsts)
    )


def _widened(spans: Spans, fringes: Spans) -> Spans:
    """Return the spans with each fringe that overlaps one alone. The first gets a shared word."""
    touched = spans.ends.searchsorted(fringes.starts, "right")
    is_single = spans.starts.searchsorted(fringes.ends) == touched + 1
    touched, lefts, rights = touched[is_single], fringes.starts[is_single], fringes.ends[is_single]
    starts, ends = spans.starts.copy(), spans.ends.copy()
    np.maximum.at(ends, touched, rights)
    is_free = (touched == 0) | (ends[touched - 1] <= lefts)
    np.minimum.at(starts, touched[is_free], lefts[is_free])
    return spans._replace(starts=starts, ends=ends)
