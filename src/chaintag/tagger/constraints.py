"""Pins: spans whose labels are settled before decoding, by the caller or by a rule."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import Flags, Floats, Ids, Offsets
from chaintag.core.labels import Labels
from chaintag.core.nesting import in_order
from chaintag.core.schemes import OUTSIDE, Span
from chaintag.core.token_batch import TokenBatch
from chaintag.document import Document, Entity, LinkedEntity
from chaintag.errors import UsageError
from chaintag.features.patterns import touched_tokens
from chaintag.rules import Rules
from chaintag.rules.terms import NO_ID
from chaintag.text import TokenizerSettings
from chaintag.text.alignment import fit_to_spans, trimmed


class Pin(NamedTuple):
    """In the tokens of a batch."""

    start: int
    end: int
    label: str
    rule: str | None  # its name; None for a span that the caller fixed
    id: str | None  # of the term that matched


class Match(NamedTuple):
    """The same as a Pin, but in the characters of a batch."""

    start: int
    end: int
    label: str
    rule: str | None = None
    id: str | None = None


def fixed_spans(
    documents: Sequence[Document], settings: TokenizerSettings, may_nest: bool
) -> list[list[Entity]]:
    """Each document's own entities, checked as spans to keep."""
    kept = [sorted(trimmed(d, settings), key=lambda e: (e.start, -e.end)) for d in documents]
    for document, entities in zip(documents, kept, strict=True):
        _check_overlaps(entities, may_nest)
        for entity in entities if document.tokens else ():
            if not document.given_tokens().holds(entity):
                raise UsageError(
                    f"the fixed span {entity.text!r} must cover whole tokens of one sentence, "
                    "because given tokens are always kept"
                )
    return kept


def _check_overlaps(entities: list[Entity], may_nest: bool) -> None:
    around: list[Entity] = []
    for entity in entities:
        while around and around[-1].end <= entity.start:
            around.pop()
        for outer in around[-1:]:
            nests = entity.end <= outer.end and outer.label != OUTSIDE
            if not (nests and may_nest):
                raise UsageError(
                    f"the fixed spans {outer.text!r} and {entity.text!r} overlap"
                    + ", which needs a model trained with --nested" * nests
                )
        around.append(entity)


def pin(
    batch: TokenBatch,
    is_raw: Flags,
    rules: Rules,
    fixed: Sequence[Sequence[Entity]],
    with_markup: TokenBatch | None = None,
) -> tuple[TokenBatch, list[Pin], list[Match]]:
    """Pin the fixed spans, then the rules' matches that are clear of them, the longest first.

    The tokens of raw documents are fitted to the pins. Given ones stay, and a match is widened.
    `with_markup` has the same texts with their markup as tokens too, since rules see all the text.
    Return the new batch, the pins, and all matches, those that lost too.
    """
    origins, matches = batch.text_offsets.tolist(), list[Match]()
    spans = [
        Match(origin + entity.start, origin + entity.end, entity.label, None, entity.id)
        for origin, entities in zip(origins, fixed, strict=False)
        for entity in entities
    ]
    views = [batch] if with_markup is None else [batch, with_markup]
    if rules and len(found := np.concatenate([rules.matches(view, is_raw) for view in views])):
        taken = bytearray(len(batch.characters))
        for span in spans:
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
        for start, end, number, term in _usable(found, views[-1], is_raw).tolist():
            rule, identifier = rules.rules[number], None if term == NO_ID else rules.ids[term]
            matches.append(Match(start, end, rule.label, rule.name, identifier))
            if taken.find(1, start, end) < 0:
                taken[start:end] = b"\1" * (end - start)
                spans.append(matches[-1])
    if not spans:
        return batch, [], matches
    starts, ends, *details = zip(*sorted(spans, key=lambda s: (s.start, -s.end)), strict=True)
    edges = np.array([starts, ends])
    batch = fit_to_spans(batch, *edges).batch
    return batch, list(map(Pin, *batch.starts.searchsorted(edges).tolist(), *details)), matches


def _usable(matches: Offsets, batch: TokenBatch, is_raw: Flags) -> Offsets:
    """The matches without white space at their edges, on whole given tokens, the longest first."""
    firsts, stops = touched_tokens(batch, matches[:, 0], matches[:, 1])
    matches, firsts, stops = (array[firsts < stops] for array in (matches, firsts, stops))
    starts, ends, numbers, ids = matches.T
    may_cut = is_raw[batch.text_offsets.searchsorted(starts, "right") - 1]
    starts = np.maximum(batch.starts[firsts], starts * may_cut)
    ends = np.where(may_cut, np.minimum(batch.ends[stops - 1], ends), batch.ends[stops - 1])
    sentences = batch.sentence_offsets.searchsorted([firsts, stops - 1], "right")
    order = np.lexsort((numbers, starts, starts - ends))
    order = order[(may_cut | (sentences[0] == sentences[1]))[order]]
    return np.stack([column[order] for column in (starts, ends, numbers, ids)], axis=1)


def pinned_tokens(pins: Sequence[Pin]) -> Offsets:
    return np.array([token for pin in pins for token in range(pin.start, pin.end)], np.int64)


def enclose(
    emissions: Floats, pins: Sequence[Pin], labels: Labels, path: Ids
) -> tuple[list[Pin], list[Pin]]:
    """For a nested model: the outer pins, and those inside another or inside an entity of `path`.

    A rule for towns must not break up "University of Oslo". Such a pin only has to stay in one
    entity, which the emissions are made to ensure.
    """
    continues = np.append(labels.continues[path], False)
    outer, inner, reach = list[Pin](), list[Pin](), 0
    for pin in pins:
        start, end, label = pin[:3]
        if start < reach:
            inner.append(pin)
            continue
        reach, is_part = end, continues[start] or continues[end]
        if label != OUTSIDE and is_part and path[start] > 0 and continues[start + 1 : end].all():
            emissions[start, 0] = -np.inf
            emissions[start + 1 : end, np.flatnonzero(~labels.continues)] = -np.inf
            inner.append(pin)
        else:
            outer.append(pin)
    return outer, inner


def constrain(emissions: Floats, pins: Sequence[Pin], labels: Labels) -> None:
    """Leave each pin's tokens one label. A type that the model lacks counts as O."""
    known = set(labels.types)
    path = labels.path(len(emissions), [Span(*pin[:3]) for pin in pins if pin.label in known])
    following = np.array([pin.end for pin in pins if pin.end < len(emissions)], np.int64)
    emissions[following[:, None], np.flatnonzero(labels.continues)] = -np.inf
    tokens = pinned_tokens(pins)
    emissions[tokens] = -np.inf
    emissions[tokens, path[tokens]] = 0


def with_pinned(
    found: list[list[Entity]], pins: Sequence[Pin], documents: Sequence[Document], batch: TokenBatch
) -> list[list[Entity]]:
    """Add the pins to each document's entities, in place of those that contradict them."""
    by_document = defaultdict[int, list[Entity]](list)
    for number, entity in pinned_entities(pins, documents, batch) if pins else ():
        by_document[number].append(entity)
    for number, pinned in by_document.items():
        kept = _clear_of(in_order(pinned), found[number])
        found[number] = in_order([*(e for e in pinned if e.label != OUTSIDE), *kept])
    return found


def _clear_of(pinned: list[Entity], entities: list[Entity]) -> Iterator[Entity]:
    """Yield the entities that cross no pin, have no pin's span, and touch none that is O."""
    around, passed = list[Entity](), 0  # the pins that are open where an entity starts
    starts = [pin.start for pin in pinned]
    for e in sorted(entities, key=lambda entity: entity.start):
        reached = bisect_left(starts, e.start)
        around = [p for p in around + pinned[passed:reached] if p.end > e.start]
        passed = reached
        if not any(
            p.label == OUTSIDE
            or (p.start <= e.start and e.end <= p.end) == (e.start <= p.start and p.end <= e.end)
            for p in around + pinned[reached : bisect_left(starts, e.end)]
        ):
            yield e


def pinned_entities(
    pins: Sequence[Pin], documents: Sequence[Document], batch: TokenBatch
) -> list[tuple[int, Entity]]:
    """Return the pins as entities, those of O too, each with its document's number."""
    starts, ends = batch.starts[[p.start for p in pins]], batch.ends[[p.end - 1 for p in pins]]
    rows = zip(starts.tolist(), ends.tolist(), pins, strict=True)
    return entities_at([Match(start, end, *pin[2:]) for start, end, pin in rows], documents, batch)


def entities_at(
    matches: Sequence[Match], documents: Sequence[Document], batch: TokenBatch
) -> list[tuple[int, Entity]]:
    """Return the matches as entities, each with its document's number."""
    numbers = batch.text_offsets.searchsorted([match.start for match in matches], "right") - 1
    origins, entities = batch.text_offsets[numbers].tolist(), list[tuple[int, Entity]]()
    for number, origin, match in zip(numbers.tolist(), origins, matches, strict=True):
        start, end = match.start - origin, match.end - origin
        fields = start, end, match.label, documents[number].text[start:end], 1.0
        entity = Entity(*fields) if match.id is None else LinkedEntity(*fields, id=match.id)
        entities.append((number, entity))
    return entities


def pinned_tags(pins: Sequence[Pin]) -> dict[int, str]:
    """The IOB2 tag of each token in a pin that is an entity."""
    return {
        token: f"{'B' if token == start else 'I'}-{label}"
        for start, end, label, *_ in pins
        for token in range(start, end if label != OUTSIDE else start)
    }
