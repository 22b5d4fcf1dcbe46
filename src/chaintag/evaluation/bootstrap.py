"""95% intervals for F1, from resampling documents or sentences.

Counts have the shape [units, 3], or [runs, units, 3] for the mean F1 of several runs. Their last
axis is gold, predicted, correct. NumPy is imported late, as plain scores do without it.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from chaintag.document import Document
from chaintag.errors import UsageError
from chaintag.evaluation.matching import Pair, key, pair_up, sentence_starts

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from chaintag.core.arrays import Doubles

RESAMPLES = 2000
_DRAWS_IN_MEMORY = 1 << 20

Interval = tuple[float, float]


class Units:
    """The units that are resampled.

    They are documents, or sentences if the documents are artificial or there is only one.
    """

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self.count = 0
        self._cells: dict[str, list[int]] = defaultdict(list)  # by type, flat in [units, 3]
        for pair in pairs:
            is_cut = pair.document.artificial or len(pairs) == 1
            starts = sentence_starts(pair.document) if is_cut else [0]
            columns = map(key, pair.gold), map(key, pair.predicted), pair.correct
            for column, entities in enumerate(columns):
                for start, _, label in entities:
                    unit = self.count + bisect_right(starts, start) - 1
                    self._cells[label].append(3 * unit + column)
            self.count += len(starts)

    def counts(self, label: str | None = None) -> NDArray[np.int64]:
        """Return the counts of one entity type, or of all types, as [units, 3]."""
        import numpy as np

        cells = chain(*self._cells.values()) if label is None else self._cells[label]
        return np.bincount(np.fromiter(cells, np.int64), minlength=3 * self.count).reshape(-1, 3)


def unit_counts(gold: Iterable[Document], predicted: Iterable[Document]) -> NDArray[np.int64]:
    """Return each unit's counts. The units depend only on the gold, so systems share them."""
    return Units(pair_up(gold, predicted)).counts()


def f1_interval(counts: ArrayLike, *, resamples: int = RESAMPLES, seed: int = 0) -> Interval:
    """Return the 95% bootstrap interval of F1."""
    return _middle(f1.mean(axis=1) for f1 in _resampled_f1(_runs(counts), resamples, seed))


def paired_gap_interval(
    counts_a: ArrayLike, counts_b: ArrayLike, *, resamples: int = RESAMPLES, seed: int = 0
) -> Interval:
    """Return the 95% interval of A's F1 minus B's, both measured on the same resamples."""
    import numpy as np

    a, b = _runs(counts_a), _runs(counts_b)
    if a.shape[1] != b.shape[1]:
        raise UsageError(f"paired counts need the same units, not {a.shape[1]} and {b.shape[1]}")
    return _middle(
        f1[:, : len(a)].mean(axis=1) - f1[:, len(a) :].mean(axis=1)
        for f1 in _resampled_f1(np.concatenate([a, b]), resamples, seed)
    )


def _runs(counts: ArrayLike) -> Doubles:
    import numpy as np

    runs = np.array(counts, np.float64, ndmin=3)
    if runs.ndim != 3 or runs.shape[2] != 3 or not runs.size:
        raise UsageError(f"counts are [units, 3] or [runs, units, 3], not {np.shape(counts)}")
    return runs


def _resampled_f1(runs: Doubles, resamples: int, seed: int) -> Iterator[Doubles]:
    """Yield the F1 of each resample and run, in batches of [resamples, runs]."""
    import numpy as np

    units = runs.shape[1]
    # Units with equal counts are interchangeable, so draw only how many of each kind are taken.
    kinds, sizes = np.unique(runs.swapaxes(0, 1).reshape(units, -1), axis=0, return_counts=True)
    generator = np.random.default_rng(seed)
    batch = max(1, _DRAWS_IN_MEMORY // len(kinds))
    for done in range(0, resamples, batch):
        taken = generator.multinomial(units, sizes / units, size=min(batch, resamples - done))
        gold, predicted, correct = np.moveaxis((taken @ kinds).reshape(len(taken), -1, 3), 2, 0)
        yield 2 * correct / np.maximum(gold + predicted, 1)


def _middle(batches: Iterable[Doubles]) -> Interval:
    import numpy as np

    low, high = np.percentile(np.concatenate(list(batches)), [2.5, 97.5])
    return float(low), float(high)
