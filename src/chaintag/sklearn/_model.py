"""What an estimator has learned: names and weights, how they decode, and how they are stored."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from chaintag.chain.inference import LinearChain
from chaintag.chain.sequences import emission_scores
from chaintag.chain.transitions import MAX_LABELS, all_legal
from chaintag.chain.weights import transition_rows, zero_weights
from chaintag.core.arrays import Flags, Floats, Ids, Offsets, offsets_of
from chaintag.core.labels import legal_transitions
from chaintag.core.storage import Record, opened, require
from chaintag.errors import DataError, UsageError
from chaintag.jit.memory import aligned_zeros
from chaintag.schemes import scheme_of
from chaintag.sklearn._encoding import Batch, Vocabulary
from chaintag.sklearn._inputs import as_series, label_list, side_by_side

Label = str | int

KIND = "estimator"


class TagSequence(NamedTuple):
    """One way to label a sentence."""

    tags: list[Label]
    probability: float
    log_probability: float  # finite even where a long sentence's probability rounds to 0


Labelling = TagSequence  # the name that older pickles use


class EstimatorModel:
    """A fitted model. Each attribute, dense dimension and transition has a row of weights."""

    def __init__(
        self, labels: list[Label], vocabulary: Vocabulary, weights: Floats, constrained: bool
    ) -> None:
        self.labels, self.vocabulary, self.weights = labels, vocabulary, weights
        self.constrained = constrained
        self.tagger: Any = None  # kept here, so that no pickle or later fit carries it along
        self._chain = LinearChain(legal_table(labels, constrained), weights)

    @classmethod
    def pruned(
        cls, labels: list[Label], vocabulary: Vocabulary, weights: Floats, constrained: bool
    ) -> "EstimatorModel":
        """Return a model without the attributes whose weights are all zero."""
        kept = np.count_nonzero(weights, axis=1) > 0
        kept[len(vocabulary.attributes) :] = True
        smaller = aligned_zeros(int(kept.sum()), weights.shape[1])
        smaller[:] = weights[kept]
        attributes = compress(vocabulary.attributes, kept.tolist())
        vocabulary = Vocabulary(attributes, vocabulary.vectors, grows=False)
        return cls(labels, vocabulary, smaller, constrained)

    def best(self, sentences: Iterable[Any], fixed: Iterable[Any] | None) -> list[list[Label]]:
        _, sentence_offsets, path = self._decode(sentences, fixed)
        return _by_sentence(self._named(path), sentence_offsets)

    def marginals(
        self, sentences: Iterable[Any], fixed: Iterable[Any] | None
    ) -> list[list[dict[Label, float]]]:
        emissions, sentence_offsets, _ = self._decode(sentences, fixed)
        found = self._chain.posterior(emissions, sentence_offsets).marginals
        rows = found[:, : len(self.labels)].astype(np.float64)
        rows /= rows.sum(axis=1, keepdims=True)
        tokens = [dict(zip(self.labels, row, strict=True)) for row in rows.tolist()]
        return _by_sentence(tokens, sentence_offsets)

    def n_best(self, sentence: Any, fixed: Any, n: int) -> list[TagSequence]:
        emissions, _, _ = self._decode([sentence], [fixed])
        return [
            TagSequence(self._named(path.tolist()), math.exp(log_probability), log_probability)
            for path, log_probability in self._chain.n_best(emissions, n)
        ]

    def probability(self, sentence: Any, tags: Any) -> float:
        """Return the probability of one labelling of a sentence."""
        emissions, sentence_offsets, _ = self._decode([sentence], None)
        path = np.array(list(map(self.number, label_list(tags, 1, len(emissions)))), np.int32)
        [log_probability] = self._chain.log_probabilities(emissions, sentence_offsets, path)
        return math.exp(min(log_probability, 0))

    @cached_property
    def state_weights(self) -> dict[tuple[str, Label], float]:
        return self._named_weights(list(self.vocabulary.attributes), 0)

    @cached_property
    def transition_weights(self) -> dict[tuple[Label, Label], float]:
        return self._named_weights(self.labels, self.vocabulary.rows)

    @cached_property
    def vector_weights(self) -> dict[tuple[str, Label], Floats]:
        dense = self.weights[len(self.vocabulary.attributes) :]
        return {
            (name, label): dense[rows, column].copy()
            for name, rows in self.vocabulary.blocks().items()
            for column, label in enumerate(self.labels)
        }

    def _named_weights(self, names: Sequence[Any], first: int) -> dict[tuple[Any, Label], float]:
        """Return the non-zero weights of the rows from `first` on, which have these names."""
        block = self.weights[first : first + len(names), : len(self.labels)]
        rows, columns = block.nonzero()
        found = zip(rows.tolist(), columns.tolist(), block[rows, columns].tolist(), strict=True)
        return {(names[row], self.labels[column]): weight for row, column, weight in found}

    def _decode(
        self, sentences: Iterable[Any], fixed: Iterable[Any] | None
    ) -> tuple[Floats, Offsets, list[int]]:
        """Return the emissions, the sentence offsets and the best path. Fail if none is legal."""
        batch = Batch(self.vocabulary)
        fixed_labels: list[Any] = []
        if fixed is None:
            for sentence in sentences if type(sentences) is list else as_series("X", sentences):
                batch.add(sentence)
        else:
            for number, (sentence, labels) in enumerate(side_by_side(X=sentences, fixed=fixed), 1):
                tokens = batch.add(sentence)
                fixed_labels += (
                    [None] * tokens if labels is None else label_list(labels, number, tokens)
                )
        features, sentence_offsets = batch.arrays()
        emissions = emission_scores(features, self.weights)
        for token, label in enumerate(fixed_labels):
            if label is not None:
                emissions[token, np.arange(emissions.shape[1]) != self.number(label)] = -np.inf
        path = self._chain.best_paths(emissions, sentence_offsets).tolist()
        if -1 in path:
            raise no_legal_path(np.array(path), sentence_offsets, "Fix other labels")
        return emissions, sentence_offsets, path

    def _named(self, path: list[int]) -> list[Label]:
        return list(map(self.labels.__getitem__, path))

    def number(self, label: Any) -> int:
        if label not in self.labels:
            known = ", ".join(map(repr, self.labels))
            raise UsageError(f"the model lacks the label {label!r}. It has {known}")
        return self.labels.index(label)

    def to_record(self) -> Record:
        names, vectors = self.vocabulary.attributes, list(self.vocabulary.vectors.items())
        settings = {"labels": self.labels, "vectors": vectors, "constrained": self.constrained}
        record = Record(KIND, settings)
        record.put_strings("attributes", "".join(names), offsets_of(list(map(len, names))))
        record.put_weights(self.weights, len(self.labels))
        return record

    @classmethod
    def from_record(cls, record: Record) -> "EstimatorModel":
        labels, vectors = list(record.settings["labels"]), dict(record.settings["vectors"])
        require(0 < len(set(labels)) == len(labels) <= MAX_LABELS, "its labels are wrong")
        require(all(type(size) is int and size >= 0 for size in vectors.values()), "a bad vector")
        text, offsets = record.strings("attributes")
        names = [text[start:stop] for start, stop in pairwise(offsets.tolist())]
        vocabulary = Vocabulary(names, vectors, grows=False)
        require(len(vocabulary.attributes) == len(names), "its attributes repeat")
        rows = vocabulary.rows + transition_rows(len(labels))
        record.array("weights.present", np.uint8, rows, None)  # before that many are allocated
        weights = record.fill_weights(zero_weights(vocabulary.rows, len(labels)))
        return cls(labels, vocabulary, weights, bool(record.settings["constrained"]))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the bytes of the model file, which are few and which later releases read."""
        return _from_bytes, (self.to_record().to_bytes(),)


def _from_bytes(content: bytes) -> EstimatorModel:
    with opened(content, KIND) as record:
        return EstimatorModel.from_record(record)


def _by_sentence(tokens: list[Any], sentence_offsets: Offsets) -> list[list[Any]]:
    if len(sentence_offsets) == 2:
        return [tokens]
    return [tokens[start:stop] for start, stop in pairwise(sentence_offsets.tolist())]


def legal_table(labels: Sequence[Label], constrained: bool) -> Flags:
    """Return which label may follow which: any, or as the labels' BIO or BIOES scheme says."""
    if not constrained:
        return all_legal(len(labels))
    tags = list(map(str, labels))
    return legal_transitions(tags, scheme_of(tags))


def no_legal_path(path: Ids, sentence_offsets: Offsets, remedy: str) -> DataError:
    sentence = np.searchsorted(sentence_offsets, path.argmin(), side="right")
    return DataError(
        f"the labels of sentence {sentence} cannot be well-formed in BIO or BIOES",
        f"{remedy}, or train without constraints=True",
    )
