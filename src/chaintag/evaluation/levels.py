"""The outer and the inner entities of nested data, to be scored apart."""

from collections.abc import Sequence

from chaintag.core.nesting import overlap
from chaintag.document import Entity, without_overlaps
from chaintag.evaluation.matching import Pair, key

LEVELS = ("outer", "inner")


def are_nested(pairs: Sequence[Pair]) -> bool:
    """Return whether any gold or predicted entities overlap."""
    return any(overlap(pair.gold) or overlap(pair.predicted) for pair in pairs)


def by_level(pairs: Sequence[Pair]) -> dict[str, list[Pair]]:
    """Split the pairs into their outer and their inner entities.

    Each side is split by its own nesting, and an entity is correct only at the gold's level.
    """
    levels: dict[str, list[Pair]] = {name: [] for name in LEVELS}
    for pair in pairs:
        sides = zip(LEVELS, _split(pair.gold), _split(pair.predicted), strict=True)
        for name, gold, predicted in sides:
            correct = pair.correct.intersection(map(key, gold), map(key, predicted))
            levels[name].append(Pair(pair.document, gold, predicted, correct, 0))
    return levels


def _split(entities: list[Entity]) -> tuple[list[Entity], list[Entity]]:
    outer = without_overlaps(entities)
    taken = set(outer)
    return outer, [entity for entity in entities if entity not in taken]
