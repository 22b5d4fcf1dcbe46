"""What became of each entity: found, or one of four kinds of error."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import accumulate
from typing import NamedTuple

from chaintag.document import Entity
from chaintag.evaluation.matching import Pair, key


class Kind(StrEnum):
    WRONG_TYPE = "wrong type"
    WRONG_BOUNDARY = "wrong boundary"
    MISSED = "missed"
    SPURIOUS = "spurious"
    CORRECT = "correct"


ERRORS = [kind for kind in Kind if kind is not Kind.CORRECT]


class Outcome(NamedTuple):
    """A gold entity and the prediction that is paired with it, or one of them alone."""

    kind: Kind
    gold: Entity | None
    predicted: Entity | None

    @property
    def entities(self) -> list[Entity]:
        return [entity for entity in (self.gold, self.predicted) if entity]

    @property
    def start(self) -> int:
        return min(entity.start for entity in self.entities)

    @property
    def end(self) -> int:
        return max(entity.end for entity in self.entities)


@dataclass
class Confusion:
    """Outcomes by type. Those without a partner on the same span are kept by (type, kind)."""

    kinds: Counter[Kind] = field(default_factory=Counter)
    same_span: Counter[tuple[str, str]] = field(default_factory=Counter)  # (gold, predicted)
    gold_only: Counter[tuple[str, Kind]] = field(default_factory=Counter)
    predicted_only: Counter[tuple[str, Kind]] = field(default_factory=Counter)

    @property
    def largest_error(self) -> int:
        """The highest count off the diagonal."""
        mistyped = (count for (gold, other), count in self.same_span.items() if gold != other)
        return max([0, *mistyped, *self.gold_only.values(), *self.predicted_only.values()])


def outcomes(pair: Pair) -> list[Outcome]:
    """Return a document's outcomes in the text's order. Each entity is in exactly one."""
    gold, predicted = dict(enumerate(pair.gold)), dict(enumerate(pair.predicted))
    found = []
    for i, j in sorted(_overlaps(pair), key=lambda at: _unlikeness(gold[at[0]], predicted[at[1]])):
        if i in gold and j in predicted:
            truth, guess = gold.pop(i), predicted.pop(j)
            found.append(Outcome(_kind(truth, guess, pair), truth, guess))
    found += [Outcome(Kind.MISSED, entity, None) for entity in gold.values()]
    found += [Outcome(Kind.SPURIOUS, None, entity) for entity in predicted.values()]
    return sorted(found, key=lambda outcome: outcome.start)


def confusion(all_outcomes: Iterable[Outcome]) -> Confusion:
    """Count outcomes, so that a type's row adds up to its gold and its column to its predicted."""
    counts = Confusion()
    for kind, gold, predicted in all_outcomes:
        counts.kinds[kind] += 1
        if gold and predicted and kind is not Kind.WRONG_BOUNDARY:
            counts.same_span[gold.label, predicted.label] += 1
            continue
        if gold:
            counts.gold_only[gold.label, kind] += 1
        if predicted:
            counts.predicted_only[predicted.label, kind] += 1
    return counts


def _overlaps(pair: Pair) -> Iterator[tuple[int, int]]:
    """Yield the indices of each gold and predicted entity that share a character."""
    starts = [entity.start for entity in pair.predicted]
    furthest_ends = list(accumulate((entity.end for entity in pair.predicted), max))
    for i, gold in enumerate(pair.gold):
        for j in range(bisect_right(furthest_ends, gold.start), bisect_left(starts, gold.end)):
            if pair.predicted[j].end > gold.start:
                yield i, j


def _unlikeness(gold: Entity, predicted: Entity) -> tuple[bool, bool, int]:
    """Return a sort key that prefers the same span, then the same type, then more overlap."""
    overlap = min(gold.end, predicted.end) - max(gold.start, predicted.start)
    return not _same_span(gold, predicted), gold.label != predicted.label, -overlap


def _kind(gold: Entity, predicted: Entity, pair: Pair) -> Kind:
    if key(predicted) in pair.correct:
        return Kind.CORRECT
    # Strict scoring can refuse the right span and type, for how its boundary is marked.
    is_mistyped = _same_span(gold, predicted) and gold.label != predicted.label
    return Kind.WRONG_TYPE if is_mistyped else Kind.WRONG_BOUNDARY


def _same_span(gold: Entity, predicted: Entity) -> bool:
    return (gold.start, gold.end) == (predicted.start, predicted.end)
