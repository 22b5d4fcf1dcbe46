"""The figures of each part of a study, from its runs. Scores are fractions."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import fmean, median, stdev, variance
from typing import Any, TypeVar

import numpy as np

from chaintag.evaluation import paired_gap_interval
from chaintag.study.run_result import RunResult, select
from chaintag.training.presets import Recipe

FEWEST_UNITS = 10  # with fewer, a bootstrap interval is far too narrow

_DRAWS = 200_000  # quantiles of t and F are simulated, which spares a dependency

Row = dict[str, Any]
Key = TypeVar("Key", bound=Hashable)


def spread(scores: Sequence[float]) -> Row:
    """Return the mean and the sample standard deviation, which is None for a single run."""
    return {"f1_mean": fmean(scores), "f1_std": stdev(scores) if len(scores) > 1 else None}


def final_scores(finished: Sequence[RunResult], learner: str) -> Row:
    runs, timed = select(finished, learner, "main"), select(finished, learner, "timing")
    return spread(_f1s(runs)) | {
        "f1_runs": _f1s(runs),
        "epochs": runs[0].epochs,
        "train_seconds": median(run.seconds for run in timed),
        "timed_seconds": [run.seconds for run in timed],
    }


def by_epoch(runs: Sequence[RunResult]) -> list[Row]:
    epochs = zip(*(run.f1_by_epoch for run in runs), strict=True)
    return [{"epoch": number} | spread(scores) for number, scores in enumerate(epochs, 1)]


def by_size(runs: Sequence[RunResult]) -> list[Row]:
    groups = _grouped(runs, lambda run: run.sentences)
    return [{"sentences": size} | spread(_f1s(groups[size])) for size in sorted(groups)]


def last_doubling(runs: Sequence[RunResult]) -> Row | None:
    """Compare training on all the sentences with training on half of them."""
    groups = _grouped(runs, lambda run: run.sentences)
    return difference(groups[max(groups)], groups[max(groups) // 2]) if len(groups) > 1 else None


def difference(first: Sequence[RunResult], second: Sequence[RunResult]) -> Row:
    """Return the first mean F1 minus the second, and how far two kinds of chance could move it.

    `interval` resamples the dev set. `seed_margin` is half of Welch's 95% interval over the runs.
    """
    base = fmean(_f1s(second))
    absolute, units = fmean(_f1s(first)) - base, len(first[0].counts)
    counts = [[run.counts for run in side] for side in (first, second)]
    return {
        "absolute": absolute,
        "relative": absolute / base if base else None,
        "units": units,
        "interval": list(paired_gap_interval(*counts)) if units >= FEWEST_UNITS else None,
        "seed_margin": _seed_margin(_f1s(first), _f1s(second)) if len(first) > 1 else None,
    }


def variants(runs: Sequence[RunResult]) -> list[Row]:
    """Return a row for the plain SSVM and each remedy. `calmer` is a one-sided F test at 5%."""
    groups = _grouped(runs, lambda run: (run.settings["average"], run.settings["batch_size"]))
    if len(groups) < 2:
        return []
    plain = _f1s(groups[False, 1])
    ratios = np.random.default_rng(0).f(len(plain) - 1, len(plain) - 1, _DRAWS)
    limit = variance(plain) / float(np.quantile(ratios, 0.95))
    return [
        {"batch_size": batch_size, "average": average, "is_preset": group[0].part == "main"}
        | spread(_f1s(group))
        | {"f1_runs": _f1s(group), "calmer": variance(_f1s(group)) < limit}
        for (average, batch_size), group in sorted(groups.items())
    ]


def grid(runs: Sequence[RunResult], preset: Recipe) -> Row:
    """Return the mean F1 of each step and L2, and the best. The preset's values win a tie."""
    groups = _grouped(runs, lambda run: (run.settings["step"], run.settings["l2"]))
    cells = [
        {"step": step, "l2": l2, "f1_mean": fmean(_f1s(group))}
        for (step, l2), group in sorted(groups.items())
    ]
    default = min(
        cells, key=lambda cell: (abs(cell["step"] - preset.step), cell["l2"] != preset.l2)
    )
    best = max([default, *cells], key=lambda cell: cell["f1_mean"])
    return {"cells": cells, "preset": default, "best": best}


def _seed_margin(first: list[float], second: list[float]) -> float:
    errors = [variance(scores) / len(scores) for scores in (first, second)]
    if not any(errors):
        return 0.0
    freedom = (len(first) - 1) * sum(errors) ** 2 / sum(error**2 for error in errors)
    t = np.quantile(np.abs(np.random.default_rng(0).standard_t(freedom, _DRAWS)), 0.95)
    return float(t) * math.sqrt(sum(errors))


def _f1s(runs: Iterable[RunResult]) -> list[float]:
    return [run.f1 for run in runs]


def _grouped(
    runs: Iterable[RunResult], key: Callable[[RunResult], Key]
) -> dict[Key, list[RunResult]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return groups
