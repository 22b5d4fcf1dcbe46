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
    """Precision, recall and F1 of a set of entities, and the counts behind them.

    Attributes:
        precision: `correct / predicted`, or 0 if nothing was predicted.
        recall: `correct / gold`, or 0 if there are no gold entities.
        f1: Their harmonic mean, from 0 to 1.
        gold: The number of gold entities.
        predicted: The number of predicted entities.
        correct: The number of predictions whose span and type equal a gold entity's.
    """

    precision: float
    recall: float
    f1: float
    gold: int
    predicted: int
    correct: int


@dataclass(frozen=True)
class Scores(TypeScores):
    """The scores of predicted entities against gold ones, micro-averaged over the types.

    Attributes:
        precision, recall, f1: Fractions from 0 to 1. Each is 0 where it would divide by 0.
        gold, predicted, correct: The counts of entities behind them.
        types: The same six figures for each entity type.
        repairs: The number of predicted entities whose tags were ill-formed.
        coverage: What redaction would remove, or None if only tags were scored.
        against: The difference from an old model, or None if none was compared.
        outer, inner: The six figures for each level, or None if no entities nest.
    """

    types: Mapping[str, TypeScores] = field(repr=False, hash=False)
    repairs: int
    coverage: Coverage | None = field(default=None, kw_only=True, repr=False, compare=False)
    against: Difference | None = field(default=None, kw_only=True, repr=False, compare=False)
    outer: TypeScores | None = field(default=None, kw_only=True, repr=False, compare=False)
    inner: TypeScores | None = field(default=None, kw_only=True, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Return the scores as the object that `--json` prints."""
        given = asdict(self, dict_factory=_without_absent)
        return {name: value for name, value in given.items() if name != "repairs"}


def _without_absent(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in fields if value is not None or name == "interval"}


def score(
    gold_tags: Tags | Documents, predicted_tags: Tags | Documents, *, strict: bool = False
) -> Scores:
    """Score any tagger's predictions against the gold, as conlleval does.

    An entity is correct if its span and its type equal those of a gold entity. Tags may be in any
    scheme, and a stray I- starts an entity.

    Args:
        gold_tags: A list of tags for each sentence, with None where a tag is unknown; or a
            Document, or several.
        predicted_tags: The predictions for the same text, in the same form.
        strict: Whether to give no credit to a predicted entity whose tags are ill-formed.

    Returns:
        Precision, recall and F1, overall and for each type.

    Raises:
        ChaintagError: If the two sides are of different forms, or do not line up.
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
    """Return the scores with the figures that are too slow for every epoch, such as coverage.

    `old` has the pairs of an old model to compare with.
    """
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
    """Return a dict with `f1`, and also `outer_f1` and `inner_f1` if any entities nest."""
    pairs = pair_up(gold, predicted)
    levels = by_level(pairs) if are_nested(pairs) else {}
    apart = {f"{name}_f1": score_pairs(level).f1 for name, level in levels.items()}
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
