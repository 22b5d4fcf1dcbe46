"""Whether entities given a confidence of 80% are right 80% of the time."""

from collections.abc import Iterable

from chaintag.document import Document
from chaintag.errors import UsageError
from chaintag.evaluation.matching import key, pair_up

BINS = 10


def calibration_error(gold: Iterable[Document], predicted: Iterable[Document]) -> float:
    """Return the expected calibration error of the predicted entities, or 0 if there are none."""
    overconfidence = [0.0] * BINS
    total = 0
    for pair in pair_up(gold, predicted):
        for entity in pair.predicted:
            if entity.confidence is None:
                raise UsageError(f"calibration needs a confidence, and {entity} has none")
            bin_number = min(int(entity.confidence * BINS), BINS - 1)
            overconfidence[bin_number] += entity.confidence - (key(entity) in pair.correct)
            total += 1
    return sum(map(abs, overconfidence)) / max(total, 1)
