"""Entities inside entities, as levels: the outer ones, those directly inside them, and so on."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

from chaintag.document import Document, Entity, without_overlaps


class Piece(NamedTuple):
    """Some text, and the entity that opens or closes after it."""

    text: str
    opens: Entity | None = None
    closes: Entity | None = None


def levels_of(entities: Iterable[Entity]) -> list[list[Entity]]:
    """Return each level in order, without repeats. Of two that cross, the longer stays.

    Of two types on one span, the first is the outer.
    """
    distinct = {(e.start, e.end, e.label): e for e in entities}.values()
    longest_first = sorted(distinct, key=lambda entity: (entity.start - entity.end, entity.start))
    # The innermost entity so far at each character, by its number; 0 is the text itself.
    owners = array("i", [0]) * max((entity.end for entity in longest_first), default=0)
    depths, levels = [0], list[list[Entity]]()
    for entity in longest_first:
        if (owner := owners[entity.start]) == owners[entity.end - 1]:
            if depths[owner] == len(levels):
                levels.append([])
            levels[depths[owner]].append(entity)
            owners[entity.start : entity.end] = array("i", [len(depths)]) * (
                entity.end - entity.start
            )
            depths.append(depths[owner] + 1)
    return [sorted(level, key=lambda entity: entity.start) for level in levels]


def outer_level(documents: Iterable[Document]) -> list[Document]:
    """Return the documents without their inner entities."""
    return [replace(d, entities=without_overlaps(d.entities)) for d in documents]


def in_order(entities: Iterable[Entity]) -> list[Entity]:
    """Sort entities by start, the longer first. Of repeats, the first stays."""
    distinct: dict[tuple[int, int, str], Entity] = {}
    for entity in entities:
        distinct.setdefault((entity.start, -entity.end, entity.label), entity)
    return sorted(distinct.values(), key=lambda entity: (entity.start, -entity.end))


def without_crossings(entities: Iterable[Entity]) -> list[Entity]:
    """Return in order the entities that cross no longer one."""
    return in_order(chain.from_iterable(levels_of(entities)))


def overlap(entities: Iterable[Entity]) -> bool:
    """Return whether any two entities share a character."""
    edges = sorted((entity.start, entity.end) for entity in entities)
    return any(start < end for (_, end), (start, _) in pairwise(edges))


def pieces(text: str, entities: Iterable[Entity], start: int, end: int) -> Iterator[Piece]:
    """Cut `text[start:end]` at the edges of its entities. Of two that cross, the first stays."""
    around: list[Entity] = []
    shown = [entity for entity in in_order(entities) if start <= entity.start < end]
    for entity in [*shown, None]:
        while around and (entity is None or around[-1].end <= entity.start):
            done, start = start, min(around[-1].end, end)
            yield Piece(text[done:start], closes=around.pop())
        if entity and (not around or entity.end <= around[-1].end):
            yield Piece(text[start : entity.start], opens=entity)
            start = entity.start
            around.append(entity)
    yield Piece(text[start:end])
