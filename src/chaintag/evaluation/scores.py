"""Entity precision, recall and F1, overall and by type, as conlleval counts them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import zip_longest
from typing import Any

from chaintag.document import Document, sentence_lengths
from chaintag.errors import DataError, UsageError
from chaintag.evaluation.coverage import Coverage, coverage
from chaintag.evaluation.difference import Difference, difference
from chaintag.evaluation.levels import are_nested, by_level
from chaintag.evaluation.matching import Pair, pair_up
from chaintag.util.containers import is_series

Tags = Sequence[Sequence[str | None]]
Documents = Document | Iterable[Document]


@dataclass(frozen=True)
class TypeScores:
    """Three fractions, each 0 where it would divide by 0, and the counts behind them."""

    precision: float
    recall: float
    f1: float
    gold: int
    predicted: int
    correct: int


@dataclass(frozen=True)
class Scores(TypeScores):
    """Micro-averaged scores, with the same six figures for each entity type in `types`.

    `repairs` counts the predicted entities whose tags were ill-formed. `coverage` is there if text
    was scored, `against` if an old model was, and `outer` and `inner` if any entities nest.
    """

    types: Mapping[str, TypeScores] = field(repr=False, hash=False)
    repairs: int
    coverage: Coverage | None = field(default=None, kw_only=True, repr=False, compare=False)
    against: Difference | None = field(default=None, kw_only=True, repr=False, compare=False)
    outer: TypeScores | None = field(default=None, kw_only=True, repr=False, compare=False)
    inner: TypeScores | None = field(default=None, kw_only=True, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        given = asdict(self, dict_factory=_without_absent)
        return {name: value for name, value in given.items() if name != "repairs"}


def _without_absent(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in fields if value is not None or name == "interval"}


def score(
    gold_tags: Tags | Documents, predicted_tags: Tags | Documents, *, strict: bool = False
) -> Scores:
    """Score predictions against the gold: both Documents, or both a list of tags for each sentence.

    Tags may be in any scheme, and a gold tag may be None for unknown. A stray I- starts an entity,
    as in conlleval. With `strict`, a predicted entity that is ill-formed is never correct.
    """
    sides = [_listed(side) for side in (gold_tags, predicted_tags)]
    kinds = {isinstance(item, Document) for side in sides if is_series(side) for item in side}
    if True in kinds:
        if False in kinds or not all(map(is_series, sides)):
            raise UsageError("score takes Documents on both sides, or lists of tags on both")
        return all_scores(pair_up(*sides, strict=strict))
    tokens = [["_"] * length for length in _shared_lengths(*sides)]
    gold = Document.from_tokens(tokens, sides[0], source="the gold")
    predicted = Document.from_tokens(tokens, sides[1], source="the prediction")
    return score_documents([gold], [predicted], strict=strict)


def _listed(side: Any) -> Any:
    return (
        [side] if isinstance(side, Document) else list(side) if isinstance(side, Iterator) else side
    )


def score_documents(
    gold: Iterable[Document], predicted: Iterable[Document], *, strict: bool = False
) -> Scores:
    """Score the entities of documents that hold the same text, by their character spans."""
    return score_pairs(pair_up(gold, predicted, strict=strict))


def all_scores(pairs: Sequence[Pair], old: Sequence[Pair] | None = None) -> Scores:
    """With the figures that take too long for every epoch. `old` has an old model's pairs."""
    against = None if old is None else difference(pairs, old)
    scores = replace(score_pairs(pairs), coverage=coverage(pairs), against=against)
    if not (are_nested(pairs) or are_nested(old or ())):
        return scores
    outer, inner = map(score_pairs, by_level(pairs).values())
    return replace(
        scores,
        outer=_from_counts(outer.gold, outer.predicted, outer.correct),
        inner=_from_counts(inner.gold, inner.predicted, inner.correct),
    )


def f1_by_level(gold: Iterable[Document], predicted: Iterable[Document]) -> dict[str, float]:
    """`f1`, and if any entities nest, `outer_f1` and `inner_f1`."""
    pairs = pair_up(gold, predicted)
    levels = by_level(pairs) if are_nested(pairs) else {}
    apart = {f"{name}_f1": score_pairs(own).f1 for name, own in levels.items()}
    return {"f1": score_pairs(pairs).f1, **apart}


def score_pairs(pairs: Sequence[Pair]) -> Scores:
    """Count the entities of paired documents."""
    gold = Counter(entity.label for pair in pairs for entity in pair.gold)
    predicted = Counter(entity.label for pair in pairs for entity in pair.predicted)
    correct = Counter(label for pair in pairs for _, _, label in pair.correct)
    types = {
        label: _from_counts(gold[label], predicted[label], correct[label])
        for label in sorted(gold | predicted)
    }
    overall = _from_counts(gold.total(), predicted.total(), correct.total())
    return Scores(**asdict(overall), types=types, repairs=sum(pair.repairs for pair in pairs))


def _from_counts(gold: int, predicted: int, correct: int) -> TypeScores:
    f1 = 2 * correct / max(gold + predicted, 1)
    return TypeScores(
        correct / max(predicted, 1), correct / max(gold, 1), f1, gold, predicted, correct
    )


def _shared_lengths(gold_tags: Tags, predicted_tags: Tags) -> list[int]:
    try:
        gold, predicted = (sentence_lengths(tags, "score") for tags in (gold_tags, predicted_tags))
    except UsageError:
        raise UsageError(
            'score takes a list of tags for each sentence: score([["B-PER", "O"]], [["O", "O"]])'
        ) from None
    for number, lengths in enumerate(zip_longest(gold, predicted, fillvalue="no"), 1):
        if lengths[0] != lengths[1]:
            raise DataError(
                f"sentence {number} has {lengths[0]} gold tags but {lengths[1]} predicted tags",
                "Give the same sentences on both sides, with one tag for each token",
            )
    return gold
