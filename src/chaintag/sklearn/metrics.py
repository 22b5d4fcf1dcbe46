"""Scores of label sequences.

Each function takes the true labels `y_true` and the predicted labels `y_pred`, as a list for each
sentence. A token whose true label is None does not count. The `flat_` functions run scikit-learn's
on the tokens of all sentences, and take their keywords.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from sklearn import metrics

from chaintag.evaluation import score
from chaintag.sklearn._inputs import label_list, side_by_side

__all__ = [
    "entity_f1_score",
    "flat_accuracy_score",
    "flat_classification_report",
    "flat_f1_score",
    "flat_fbeta_score",
    "flat_precision_score",
    "flat_recall_score",
    "sequence_accuracy_score",
]

_Labels = Iterable[Iterable[Any]]


def flat_accuracy_score(y_true: _Labels, y_pred: _Labels) -> float:
    """Return the share of tokens that are right."""
    return float(metrics.accuracy_score(*_flat(y_true, y_pred)))


def flat_precision_score(y_true: _Labels, y_pred: _Labels, **kwargs: Any) -> Any:
    """Return the precision over tokens."""
    return metrics.precision_score(*_flat(y_true, y_pred), **kwargs)


def flat_recall_score(y_true: _Labels, y_pred: _Labels, **kwargs: Any) -> Any:
    """Return the recall over tokens."""
    return metrics.recall_score(*_flat(y_true, y_pred), **kwargs)


def flat_f1_score(y_true: _Labels, y_pred: _Labels, **kwargs: Any) -> Any:
    """Return the F1 over tokens."""
    return metrics.f1_score(*_flat(y_true, y_pred), **kwargs)


def flat_fbeta_score(y_true: _Labels, y_pred: _Labels, beta: float, **kwargs: Any) -> Any:
    """Return the F-beta over tokens, in which recall counts `beta` times as much as precision."""
    return metrics.fbeta_score(*_flat(y_true, y_pred), beta=beta, **kwargs)


def flat_classification_report(
    y_true: _Labels, y_pred: _Labels, labels: Any = None, **kwargs: Any
) -> Any:
    """Return a table of precision, recall and F1 over tokens, for `labels` or else for all."""
    return metrics.classification_report(*_flat(y_true, y_pred), labels=labels, **kwargs)


def sequence_accuracy_score(y_true: _Labels, y_pred: _Labels) -> float:
    """Return the share of sentences in which every token is right."""
    right = [
        all(true in (None, predicted) for true, predicted in zip(*sentence, strict=True))
        for sentence in _sentences(y_true, y_pred)
    ]
    return sum(right) / max(len(right), 1)


def entity_f1_score(y_true: _Labels, y_pred: _Labels, *, strict: bool = False) -> float:
    """Return the micro-averaged F1 over whole entities. `strict` is as for `chaintag.score`."""
    pairs = list(_sentences(y_true, y_pred))
    return score([true for true, _ in pairs], [found for _, found in pairs], strict=strict).f1


def _sentences(y_true: _Labels, y_pred: _Labels) -> Iterator[tuple[list[Any], list[Any]]]:
    for number, (true, predicted) in enumerate(side_by_side(y_true=y_true, y_pred=y_pred), 1):
        true = label_list(true, number)
        yield true, label_list(predicted, number, len(true))


def _flat(y_true: _Labels, y_pred: _Labels) -> tuple[list[Any], list[Any]]:
    pairs = [
        pair
        for sentence in _sentences(y_true, y_pred)
        for pair in zip(*sentence, strict=True)
        if pair[0] is not None
    ]
    return [true for true, _ in pairs], [predicted for _, predicted in pairs]
