"""Whether a new model is better than an old one on the same gold data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from chaintag.document import Document, Entity
from chaintag.evaluation.bootstrap import Interval, Units, paired_gap_interval
from chaintag.evaluation.levels import are_nested, by_level
from chaintag.evaluation.matching import Pair
from chaintag.evaluation.outcomes import Kind, outcomes


@dataclass(frozen=True)
class TypeDifference:
    """The old model's F1, and the new one's minus that, with its 95% interval.

    `fixed` counts the gold entities that only the new model gets right, and `broken` only the old.
    """

    f1: float
    difference: float
    interval: Interval | None  # None with one sentence, whose resamples would claim certainty
    fixed: int
    broken: int

    @property
    def verdict(self) -> str:
        """Whether the new model is "better", "worse" or "neither", judged by the interval."""
        low, high = self.interval or (0, 0)
        return "better" if low > 0 else "worse" if high < 0 else "neither"


@dataclass(frozen=True)
class Difference(TypeDifference):
    """The difference over all entities, and the same for each type and each level of nesting."""

    types: Mapping[str, TypeDifference] = field(repr=False, hash=False)
    outer: TypeDifference | None = field(default=None, kw_only=True, repr=False)
    inner: TypeDifference | None = field(default=None, kw_only=True, repr=False)


class Change(NamedTuple):
    """A gold entity that one model alone gets right, and what the other has in its place."""

    document: Document
    gold: Entity
    is_fixed: bool
    instead: Entity | None


def changes(new: Sequence[Pair], old: Sequence[Pair]) -> Iterator[Change]:
    """Yield each gold entity that only one of the models gets right, in the order of the gold."""
    for after, before in zip(new, old, strict=True):
        if after.correct == before.correct:
            continue
        earlier = {outcome.gold: outcome for outcome in outcomes(before)}
        for now in outcomes(after):
            if now.gold and (now.kind is Kind.CORRECT) != (earlier[now.gold].kind is Kind.CORRECT):
                wrong = earlier[now.gold] if now.kind is Kind.CORRECT else now
                yield Change(after.document, now.gold, wrong is not now, wrong.predicted)


def difference(new: Sequence[Pair], old: Sequence[Pair]) -> Difference:
    """Compare two models. Both are scored on each resample, so shared errors add no variance."""
    labels = {e.label for pair in (*new, *old) for e in (*pair.gold, *pair.predicted)}
    overall, *of_types = _differences(new, old, [None, *sorted(labels)])
    outer = inner = None
    if are_nested(new) or are_nested(old):
        levels = zip(by_level(new).values(), by_level(old).values(), strict=True)
        [outer], [inner] = (_differences(*sides, [None]) for sides in levels)
    types = dict(zip(sorted(labels), of_types, strict=True))
    return Difference(**asdict(overall), types=types, outer=outer, inner=inner)


def _differences(
    new: Sequence[Pair], old: Sequence[Pair], labels: Sequence[str | None]
) -> list[TypeDifference]:
    """Return the difference for each of these types, where None stands for all types."""
    units, changed = (Units(new), Units(old)), list(changes(new, old))

    def of_type(label: str | None) -> TypeDifference:
        after, before = (each.counts(label) for each in units)
        f1, old_f1 = (float(2 * c[:, 2].sum() / max(c[:, :2].sum(), 1)) for c in (after, before))
        interval = paired_gap_interval(after, before) if len(after) > 1 else None
        fixed = [change.is_fixed for change in changed if label in (None, change.gold.label)]
        return TypeDifference(old_f1, f1 - old_f1, interval, fixed.count(True), fixed.count(False))

    return list(map(of_type, labels))
