"""X and y as a training problem: which labels there are, and which weights may move."""

import math
from dataclasses import replace
from numbers import Real
from reprlib import repr as brief
from typing import Any

import numpy as np

from chaintag.chain.inference import LinearChain
from chaintag.chain.sequences import NO_VALUES, Sequences
from chaintag.chain.transitions import MAX_LABELS, barred_rows
from chaintag.chain.weights import blocks, zero_weights
from chaintag.core.arrays import Floats, Ids
from chaintag.errors import DataError
from chaintag.learning.objective import pair_counts
from chaintag.learning.problem import SOFTMAX_MARGIN, Problem
from chaintag.sklearn._attributes import LARGEST_VALUE, as_text
from chaintag.sklearn._encoding import Batch, Vocabulary
from chaintag.sklearn._inputs import label_list, side_by_side
from chaintag.sklearn._model import EstimatorModel, Label, legal_table, no_legal_path

_UNKNOWN = -1


class LabelledSentences:
    """Labelled sentences. Labels are numbered as they come, after any that are given."""

    def __init__(self, vocabulary: Vocabulary, labels: list[Label], **series: Any) -> None:
        """Read `series`: X, y and any sample weights, under the names that errors use."""
        self.vocabulary, self.labels = vocabulary, list(labels)
        self._numbers: dict[Any, int] = {None: _UNKNOWN}
        self._numbers |= {label: number for number, label in enumerate(labels)}
        batch, gold, weights = Batch(vocabulary), [], []
        for number, (sentence, tags, *weight) in enumerate(side_by_side(**series), 1):
            weights.append(_checked_weight(weight[0], number) if weight else 1.0)
            if not weights[-1]:  # it must not even add a label or an attribute
                sentence, tags = [], []
            gold += self._numbered(label_list(tags, number, batch.add(sentence)), number)
        self.features, self.sentence_offsets = batch.arrays()
        self.gold: Ids = np.array(gold, np.int32)
        self.is_known = self.gold != _UNKNOWN
        self._weights = np.array(weights, np.float32)
        if not self.is_known.any():
            raise DataError(
                f"there are no labelled sentences in {' and '.join(series)}",
                "Give at least one token with a label. A generator can be read once",
            )

    def problem(self, constrained: bool) -> Problem:
        """Return the CRF's training problem, in which an unknown label stands for any label."""
        labels = len(self.labels)
        label_sets = barred_rows(np.vstack([np.eye(labels, dtype=bool), np.ones(labels, bool)]))
        gold = np.where(self.is_known, self.gold, np.int32(labels))
        legal = legal_table(self.labels, constrained)
        if constrained:
            chain = LinearChain(legal, zero_weights(0, labels))
            path = chain.best_paths(label_sets[gold], self.sentence_offsets)
            if path.min() < 0:
                raise no_legal_path(path, self.sentence_offsets, "Convert the tags to IOB2")
        sequences = Sequences(self.features, self.sentence_offsets, gold, label_sets, self._weights)
        return Problem(sequences, legal, SOFTMAX_MARGIN, np.zeros_like(label_sets))

    def _numbered(self, tags: list[Any], sentence: int) -> list[int]:
        try:
            return list(map(self._numbers.__getitem__, tags))
        except (KeyError, TypeError):
            return [self._number(tag, sentence, token) for token, tag in enumerate(tags, 1)]

    def _number(self, tag: Any, sentence: int, token: int) -> int:
        label = tag.item() if isinstance(tag, np.generic) else tag
        if not isinstance(label, str | bytes | int | None):
            remedy = "Give a string or an integer, or None where it is unknown"
            place = f"sentence {sentence}, token {token}"
            raise DataError(f"the label is {brief(label)}", remedy, place)
        label = as_text(label) if isinstance(label, bytes) else label
        if label is not None and label not in self._numbers:
            if len(self.labels) == MAX_LABELS:
                remedy = "Check that y holds labels, not words; or merge the rare ones"
                raise DataError(f"there are more than {MAX_LABELS:,} labels", remedy)
            self._numbers[label] = len(self.labels)
            self.labels.append(label)
        return self._numbers[label]


def _checked_weight(weight: Any, sentence: int) -> float:
    number = float(weight) if isinstance(weight, Real | np.bool_) else math.nan
    if not 0 <= number < LARGEST_VALUE:
        cause = f"the sample_weight of sentence {sentence} is {brief(weight)}"
        raise DataError(cause, "Give one number from 0 up for each sentence")
    return number


def with_chosen_weights(
    problem: Problem, min_freq: float, all_states: bool, all_transitions: bool
) -> Problem:
    """Make only those weights trainable that CRFsuite would have. It has no start or end.

    As there, a value of 0 or False is enough to give a pair a weight, but adds to no count.
    """
    problem.check_memory(copies=4)
    lean = replace(problem, sequences=_without_zeros(problem.sequences))
    if min_freq > 0:
        chosen = pair_counts(lean) >= min_freq
    else:
        chosen = pair_counts(problem) > 0
        chosen[: problem.sequences.features.sparse_rows] |= all_states
        blocks(chosen, problem.labels).between[:] |= all_transitions
    block = blocks(chosen, problem.labels)
    block.start[:] = block.end[:] = chosen[:, problem.labels :] = False
    return replace(lean, trainable=chosen.astype(np.float32))


def _without_zeros(sequences: Sequences) -> Sequences:
    features = sequences.features
    kept = features.values != 0
    offsets = features.offsets - np.flatnonzero(~kept).searchsorted(features.offsets)
    values = features.values[kept]
    values = NO_VALUES if (values == 1).all() else values
    lean = features._replace(offsets=offsets, ids=features.ids[kept], values=values)
    return sequences._replace(features=lean)


def continued(problem: Problem, earlier: EstimatorModel) -> tuple[Problem, Floats]:
    """Start from an earlier model, whose names come first in the problem's.

    Also returns the rows of weights that the data never uses, with zeros elsewhere. They are to be
    added back after training, as the penalty would otherwise wear them away.
    """
    features, known = problem.sequences.features, earlier.vocabulary
    attributes, labels = len(known.attributes), len(earlier.labels)
    rows = np.r_[
        :attributes,
        features.sparse_rows : features.sparse_rows + known.rows - attributes,
        features.rows : features.rows + labels,
    ]
    start = problem.initial_weights()
    start[rows, :labels] = earlier.weights[: len(rows), :labels]  # but its start and end

    used = np.zeros((len(start), 1), np.bool_)
    used[features.ids] = True
    used[features.sparse_rows : features.rows, 0] = features.dense.any(axis=0)
    used[features.rows + problem.sequences.labels] = True
    assert problem.trainable is not None
    trainable = np.where(start != 0, np.float32(1), problem.trainable) * used
    return replace(problem, start_from=start * used, trainable=trainable), start * ~used
