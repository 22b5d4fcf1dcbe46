"""Columns of tags that are levels of nested entities."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from chaintag.document import Document
from chaintag.formats.source import Source
from chaintag.formats.spans import nested_entities
from chaintag.schemes import OUTSIDE, Span, spans_from_tags, split_tag

Tags = Sequence[str | None]


def are_levels(earlier: Sequence[str], later: Sequence[str]) -> bool:
    """Return whether the later column's spans lie inside the earlier one's, or around them.

    So do predictions and finer types, but those repeat the spans; and chunks, but those have other
    types.
    """
    spans, known = spans_from_tags(later), set(spans_from_tags(earlier))
    starts = {span.start: span.end for span in known}
    nested = sum(
        OUTSIDE not in earlier[start:end]
        or any(starts.get(at, end + 1) <= end for at in range(start, end))
        for start, end, _ in set(spans) - known
    )
    shares_types = {span.label for span in spans} & {span.label for span in known}
    only_retypes = bool(spans) and all(starts.get(start) == end for start, end, _ in spans)
    # In a small file the levels may share no type by chance.
    return (
        nested >= 0.8 * len(spans) and not only_retypes and (bool(shares_types) or len(spans) < 5)
    )


def longest_spans(levels: Sequence[Tags], source: Source, lines: Sequence[int]) -> Tags:
    """Return one column with the spans that lie inside no other.

    Of equals, the first level's stays.
    """
    if len(levels) == 1:
        return levels[0]
    dropped = {old for old, new in source.options.new_types().items() if new == OUTSIDE}

    def rank(found: tuple[Span, Tags]) -> tuple[bool, int]:
        return found[0].label in dropped, found[0].start - found[0].end

    merged: list[str | None] = [None if tag is None else OUTSIDE for tag in levels[0]]
    inner = []
    spans = [(span, level) for level in levels for span in spans_from_tags(level)]
    for (start, end, label), tags in sorted(spans, key=rank):
        if {*merged[start:end]} <= {OUTSIDE, None}:
            # With a sure start, so that it cannot go on from another level's span.
            opening = "S" if split_tag(tags[start])[0] in "ES" else "B"
            merged[start:end] = [f"{opening}-{label}", *tags[start + 1 : end]]
        else:
            inner.append(start)
    if inner and not source.options.nested:
        kind = "spans left out for lying inside one of another level (--nested keeps them)"
        source.count(kind, lines[min(inner)], len(inner))
    return merged


def with_all_levels(document: Document, levels: Sequence[Tags], source: Source) -> Document:
    """Return a document with the entities of every level.

    These hold the tags of its tokens alone.
    """
    tokens = document.given_tokens()
    entities = [
        tokens.entity(Span(first + start, first + end, label), document.text)
        for tags in levels
        for first, stop in pairwise(tokens.sentence_offsets)
        for start, end, label in spans_from_tags(tags[first:stop])
    ]
    return replace(document, entities=nested_entities(entities, source, document.line))
