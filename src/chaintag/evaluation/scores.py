"""Entity precision, recall and F1, overall and by type, as conlleval counts them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import zip_longest
from typing import Any

from chaintag.document import Document, sentence_lengths
from chaintag.errors import DataError, UsageError
from chaintag.evaluation.matching import Pair, pair_up

Tags = Sequence[Sequence[str | None]]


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

    `repairs` counts the predicted entities whose tags were ill-formed.
    """

    types: Mapping[str, TypeScores] = field(repr=False, hash=False)
    repairs: int

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return {name: value for name, value in asdict(self).items() if name != "repairs"}


def score(gold_tags: Tags, predicted_tags: Tags, *, strict: bool = False) -> Scores:
    """Score predicted tags against gold ones, each a list of tags for each sentence.

    Tags may be in any scheme, and a gold tag may be None for unknown. A stray I- starts an entity,
    as in conlleval. With `strict`, a predicted entity that is ill-formed is never correct.
    """
    tokens = [["_"] * length for length in _shared_lengths(gold_tags, predicted_tags)]
    gold = Document.from_tokens(tokens, gold_tags, source="the gold")
    predicted = Document.from_tokens(tokens, predicted_tags, source="the prediction")
    return score_documents([gold], [predicted], strict=strict)


def score_documents(
    gold: Iterable[Document], predicted: Iterable[Document], *, strict: bool = False
) -> Scores:
    """Score the entities of documents that hold the same text, by their character spans."""
    return score_pairs(pair_up(gold, predicted, strict=strict))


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
