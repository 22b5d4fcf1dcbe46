"""The learning curve on the sentences that were drawn at random and held out."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Literal

from pydantic import BaseModel

from chaintag.document import Document
from chaintag.evaluation import Units, f1_interval, pair_up, paired_gap_interval, score_pairs
from chaintag.server.retraining.learning_curve import CurvePoint
from chaintag.tagger import Tagger
from chaintag.tagger.batches import of_types

_SHARES = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)  # of the training sentences, the earliest first
_FEWEST_SENTENCES = 5  # that are held out, for any score
_FEWEST_ENTITIES = 30  # that are held out, for a word on whether more labels help
_SMALL_GAIN = 0.02  # of F1, from doubling the labels

Outlook = Literal["too early", "helps", "levelled off", "unclear"]


class TypeScore(BaseModel):
    entities: int  # that are held out
    f1: float
    interval: tuple[float, float]


class Gain(BaseModel):
    """What the later half of the labels has added to F1, and what that says of labelling more."""

    f1: float
    interval: tuple[float, float]
    outlook: Outlook


class HeldOutPoint(CurvePoint):
    types: dict[str, TypeScore]
    gain: Gain | None = None


def held_out_curve(
    training: Sequence[Document],
    held_out: Sequence[Document],
    types: Collection[str],
    learn: Callable[[list[Document]], Tagger],
) -> Iterator[HeldOutPoint]:
    """Score models of more and more sentences on the same held-out ones, so that they compare."""
    entities = sum(len(document.entities) for document in held_out)
    if len(held_out) < _FEWEST_SENTENCES or not entities or not training:
        return
    earlier = None
    for size in sorted({max(round(share * len(training)), 1) for share in _SHARES}):
        part = list(training[:size])
        found = [of_types(types, document) for document in learn(part).tag_many(held_out)]
        pairs = pair_up(held_out, found)
        scores, units = score_pairs(pairs), Units(pairs)
        by_type = {
            name: TypeScore(entities=row.gold, f1=row.f1, interval=f1_interval(units.counts(name)))
            for name, row in scores.types.items()
        }
        counts, gain = units.counts(), None
        if size == len(training) and earlier:
            low, high = paired_gap_interval(counts, earlier[1])
            outlook = _outlook(low, high, entities)
            gain = Gain(f1=scores.f1 - earlier[0], interval=(low, high), outlook=outlook)
        elif size == round(len(training) / 2):
            earlier = scores.f1, counts
        yield HeldOutPoint(
            documents=size,
            entities=sum(len(document.entities) for document in part),
            f1=scores.f1,
            interval=f1_interval(counts),
            types=by_type,
            gain=gain,
        )


def _outlook(low: float, high: float, entities: int) -> Outlook:
    if entities < _FEWEST_ENTITIES:
        return "too early"
    return "helps" if low > 0 else "levelled off" if high < _SMALL_GAIN else "unclear"
