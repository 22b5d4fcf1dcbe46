"""Constraints: spans whose labels are settled before decoding, by the caller or by a rule."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import Flags, Floats, Ids, Offsets
from chaintag.core.labels import Labels
from chaintag.core.spans import Spans, merged
from chaintag.core.token_batch import TokenBatch
from chaintag.document import Document, Entity, LinkedEntity
from chaintag.errors import UsageError
from chaintag.features.patterns import touched_tokens
from chaintag.jit import python_kernel
from chaintag.rules import Rules
from chaintag.rules.terms import NO_ID
from chaintag.schemes import OUTSIDE, Span
from chaintag.text import TokenizerSettings
from chaintag.text.alignment import fit_to_spans, trimmed


class Constraint(NamedTuple):
    """A span of a batch's tokens that must have a label."""

    start: int
    end: int
    label: str
    rule: str | None  # its name; None for a span that the caller fixed
    id: str | None  # of the term that matched


class Match(NamedTuple):
    """A span of a batch's characters that a rule matched or the caller fixed."""

    start: int
    end: int
    label: str
    rule: str | None = None
    id: str | None = None


def fixed_spans(
    documents: Sequence[Document], settings: TokenizerSettings, may_nest: bool
) -> list[list[Entity]]:
    """Return the entities of each document, after checking that they can be kept fixed."""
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


def find_constraints(
    batch: TokenBatch,
    is_raw: Flags,
    rules: Rules,
    fixed: Sequence[Sequence[Entity]],
    with_markup: TokenBatch | None = None,
) -> tuple[TokenBatch, list[Constraint], list[Match]]:
    """Choose the fixed spans, then the rules' matches that are clear of them, the longest first.

    The tokens of raw documents are cut to fit them. Given tokens stay, and a match is widened.
    `with_markup` has the same texts with their markup as tokens too, since rules see all the text.
    Return the new batch, the constraints, and all matches, including those that lost.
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
    firsts, stops = batch.starts.searchsorted(edges).tolist()
    return batch, list(map(Constraint, firsts, stops, *details)), matches


def _usable(matches: Offsets, batch: TokenBatch, is_raw: Flags) -> Offsets:
    """Return the matches trimmed of white space and on whole given tokens, the longest first."""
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


def constrained_tokens(constraints: Sequence[Constraint]) -> Offsets:
    """Return the numbers of all tokens that lie in a constraint."""
    return np.array([token for c in constraints for token in range(c.start, c.end)], np.int64)


def constrained_tags(constraints: Sequence[Constraint]) -> dict[int, str]:
    """Return the IOB2 tag of each token in a constraint that is an entity."""
    return {
        token: f"{'B' if token == start else 'I'}-{label}"
        for start, end, label, *_ in constraints
        for token in range(start, end if label != OUTSIDE else start)
    }


def enclose(
    emissions: Floats, constraints: Sequence[Constraint], labels: Labels, path: Ids
) -> tuple[list[Constraint], list[Constraint]]:
    """Split a nested model's constraints into outer ones, and those in another or in an entity.

    A rule for towns must not break up "University of Oslo" on `path`. Such a constraint only has
    to stay in one entity, which the emissions are made to ensure.
    """
    continues = np.append(labels.continues[path], False)
    outer, inner, reach = list[Constraint](), list[Constraint](), 0
    for constraint in constraints:
        start, end, label = constraint[:3]
        if start < reach:
            inner.append(constraint)
            continue
        reach, is_part = end, continues[start] or continues[end]
        if label != OUTSIDE and is_part and path[start] > 0 and continues[start + 1 : end].all():
            emissions[start, 0] = -np.inf
            emissions[start + 1 : end, np.flatnonzero(~labels.continues)] = -np.inf
            inner.append(constraint)
        else:
            outer.append(constraint)
    return outer, inner


def constrain(emissions: Floats, constraints: Sequence[Constraint], labels: Labels) -> None:
    """Leave one label for each constrained token. A type that the model lacks counts as O."""
    known = set(labels.types)
    path = labels.path(len(emissions), [Span(*c[:3]) for c in constraints if c.label in known])
    following = np.array([c.end for c in constraints if c.end < len(emissions)], np.int64)
    emissions[following[:, None], np.flatnonzero(labels.continues)] = -np.inf
    tokens = constrained_tokens(constraints)
    emissions[tokens] = -np.inf
    emissions[tokens, path[tokens]] = 0


def with_constraints(found: Spans, constraints: Sequence[Constraint], batch: TokenBatch) -> Spans:
    """Add the constraints to the spans that were found, in place of those that contradict them."""
    if not constraints:
        return found
    firsts, stops, names, _, ids = zip(
        *sorted(constraints, key=lambda c: (c.start, -c.end)), strict=True
    )
    first, last = np.array(firsts), np.array(stops) - 1
    starts, ends, count = batch.starts[first], batch.ends[last], len(first)
    documents = batch.text_offsets.searchsorted(starts, "right") - 1
    given = Spans(
        documents, first, last, starts, ends, np.arange(count), np.ones(count), list(names), ids
    )
    is_outside, is_clear = given.has_type([OUTSIDE]), np.ones(len(found.starts), np.bool_)
    near = np.empty(count, np.int64)
    if _find_conflicts(found.starts, found.ends, starts, ends, is_outside, near, is_clear):
        found = found.take(is_clear)
    return merged([given.take(~is_outside) if OUTSIDE in names else given, found])


@python_kernel
def _find_conflicts(
    starts: Offsets,
    ends: Offsets,
    given_starts: Offsets,
    given_ends: Offsets,
    is_outside: Flags,
    near: Offsets,
    is_clear: Flags,
) -> bool:
    """Mark the spans that cross a constraint, have its edges, or touch one that is O.

    Both are in order of their starts. Return whether there is any such span.
    """
    has_conflict, still_open, reached = False, 0, 0
    for span in range(len(starts)):
        start, end, count = starts[span], ends[span], 0
        while reached < len(given_starts) and given_starts[reached] < start:
            near[still_open] = reached
            still_open, reached = still_open + 1, reached + 1
        for k in range(still_open):
            if given_ends[near[k]] > start:
                near[count] = near[k]
                count += 1
        still_open, following = count, reached
        while following < len(given_starts) and given_starts[following] < end:
            near[count] = following
            count, following = count + 1, following + 1
        for k in range(count):
            low, high = given_starts[near[k]], given_ends[near[k]]
            is_inside, is_around = low <= start and end <= high, start <= low and high <= end
            if is_outside[near[k]] or is_inside == is_around:
                is_clear[span], has_conflict = False, True
    return has_conflict


def constrained_entities(
    constraints: Sequence[Constraint], documents: Sequence[Document], batch: TokenBatch
) -> list[tuple[int, Entity]]:
    """Return the constraints as entities, including those of O, each with its document's number."""
    entities = []
    for first, stop, label, _, term in constraints:
        number = int(batch.text_offsets.searchsorted(batch.starts[first], "right")) - 1
        origin = batch.text_offsets[number]
        start, end = int(batch.starts[first] - origin), int(batch.ends[stop - 1] - origin)
        fields = start, end, label, documents[number].text[start:end], 1.0
        entity = Entity(*fields) if term is None else LinkedEntity(*fields, id=term)
        entities.append((number, entity))
    return entities
