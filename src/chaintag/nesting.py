"""Entities inside entities, as levels: the outer ones, those directly inside them, and so on."""

from array import array
from collections.abc import Iterable
from itertools import chain

from chaintag.document import Entity


def levels_of(entities: Iterable[Entity]) -> list[list[Entity]]:
    """Each level in the text's order, without repeats. Of two that cross, the longer stays.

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


def in_order(entities: Iterable[Entity]) -> list[Entity]:
    """By start, the longer first. Of repeats, the first stays."""
    distinct: dict[tuple[int, int, str], Entity] = {}
    for entity in entities:
        distinct.setdefault((entity.start, -entity.end, entity.label), entity)
    return sorted(distinct.values(), key=lambda entity: (entity.start, -entity.end))


def without_crossings(entities: Iterable[Entity]) -> list[Entity]:
    """In order, those that cross no longer one."""
    return in_order(chain.from_iterable(levels_of(entities)))
