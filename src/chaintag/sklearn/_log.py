"""The record of a fit, in the shape of python-crfsuite's."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from chaintag.chain.inference import LinearChain
from chaintag.core.arrays import Flags, Floats
from chaintag.learning.problem import Epoch
from chaintag.sklearn._algorithms import squared_norm
from chaintag.sklearn._examples import LabelledSentences

_LINE = {
    "num": "Iter {:<3}",
    "time": "time={:<5.2f}",
    "loss": "loss={:<8.2f}",
    "active_features": "active={:<5}",
    "avg_precision": "precision={:.3f}",
    "avg_recall": "recall={:.3f}",
    "avg_f1": "F1={:.3f}",
    "item_accuracy_float": "Acc(item/seq)={:.3f}",
    "instance_accuracy_float": "{:.3f}",
    "feature_norm": "feature_norm={:.2f}",
}


class LabelScore(NamedTuple):
    """The scores of one label over tokens, with the counts of right, predicted and true ones."""

    match: int
    model: int
    ref: int
    precision: float
    recall: float
    f1: float


@dataclass
class TrainingLog:
    featgen_num_features: int  # the weights that could move
    iterations: list[dict[str, Any]] = field(default_factory=list)

    @property
    def last_iteration(self) -> dict[str, Any]:
        return self.iterations[-1]

    def follow(
        self, epochs: Iterator[Epoch], legal: Flags, dev: LabelledSentences | None, verbose: bool
    ) -> Floats:
        """Run the epochs, noting each, and return the last one's weights."""
        started = time.perf_counter()
        for epoch in epochs:
            seconds = time.perf_counter() - started
            entry = {"num": epoch.number, "loss": epoch.loss, "time": seconds, "scores": {}}
            self.iterations.append(entry)
            if dev or verbose:  # a copy of the weights takes time
                weights = epoch.weights()
                entry |= _sizes(weights) | (_dev_scores(dev, weights, legal) if dev else {})
            if verbose:
                parts = (text.format(entry[key]) for key, text in _LINE.items() if key in entry)
                print(*parts, flush=True)
            started = time.perf_counter()
        weights = epoch.weights()
        entry |= _sizes(weights)
        return weights


def _sizes(weights: Floats) -> dict[str, Any]:
    return {
        "active_features": int(np.count_nonzero(weights)),
        "feature_norm": math.sqrt(squared_norm(weights)),
    }


def _dev_scores(dev: LabelledSentences, weights: Floats, legal: Flags) -> dict[str, Any]:
    """Score the dev tokens whose label is known. The averages are over labels."""
    offsets = dev.sentence_offsets
    path = LinearChain(legal, weights).decode(dev.features, offsets)
    wrong_so_far = np.append(0, np.cumsum(dev.is_known & (path != dev.gold)))
    gold, path = dev.gold[dev.is_known], path[dev.is_known]
    match, model, ref = (
        np.bincount(labels, minlength=len(dev.labels))
        for labels in (gold[gold == path], path[path >= 0], gold)
    )
    shares = [match, match, 2 * match] / np.maximum([model, ref, model + ref], 1)
    columns = (column.tolist() for column in (match, model, ref, *shares))
    means = shares.mean(axis=1).tolist()
    return {
        "scores": dict(zip(dev.labels, map(LabelScore, *columns), strict=True)),
        **dict(zip(["avg_precision", "avg_recall", "avg_f1"], means, strict=True)),
        "item_accuracy_float": float(np.mean(gold == path)),
        "instance_accuracy_float": float(np.mean(np.diff(wrong_so_far[offsets]) == 0)),
    }
