"""Cross-validation by document, for data without a dev set."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from chaintag.core.arrays import Offsets
from chaintag.document import Document
from chaintag.errors import DataError
from chaintag.evaluation import f1_by_level, f1_interval, unit_counts
from chaintag.tagger.decoder import Decoder
from chaintag.tagger.model import Model
from chaintag.training.data.checks import sentences
from chaintag.training.data.examples import Examples
from chaintag.training.results import in_percent
from chaintag.util.parallel import ordered_map


def split_documents(documents: Sequence[Document], folds: int, seed: int) -> list[list[int]]:
    """Deal shuffled documents, which have tokens, into folds of about equal size.

    Duplicates stay together: documents that have half of their words in the same sentences.
    """
    leaders = list(range(len(documents)))

    def leader(number: int) -> int:
        while leaders[number] != number:
            leaders[number] = leaders[leaders[number]]
            number = leaders[number]
        return number

    first_with: dict[tuple[str, ...], int] = {}
    sizes = [len(document.given_tokens().words) for document in documents]
    for number, document in enumerate(documents):
        shared: dict[int, int] = {}
        for sentence in sentences([document]):
            other = first_with.setdefault(sentence, number)
            shared[other] = shared.get(other, 0) + len(sentence)
        for other, words in shared.items():
            if 2 * words >= max(sizes[number], sizes[other]):
                leaders[leader(number)] = leader(other)

    groups: dict[int, list[int]] = {}
    for number in np.random.default_rng(seed).permutation(len(documents)).tolist():
        groups.setdefault(leader(number), []).append(number)
    dealt: list[list[int]] = [[] for _ in range(folds)]
    loads = [0] * folds
    for group in groups.values():
        lightest = loads.index(min(loads))
        dealt[lightest] += group
        loads[lightest] += sum(sizes[number] for number in group)
    return [sorted(fold) for fold in dealt]


def sentences_without(examples: Examples, held_out: Sequence[int]) -> Offsets:
    """Return the training side of a split: each sentence that no held-out document has."""
    hidden = set(sentences(examples.documents[number] for number in held_out))
    return np.flatnonzero([sentence not in hidden for sentence in sentences(examples.documents)])


def cross_validate(
    given: Sequence[Document],
    examples: Examples,
    learn_without: Callable[[list[int]], Model],
    folds: int,
    seed: int,
    threads: int,
) -> dict[str, Any]:
    """Return the pooled F1 and its 95% interval. `given` holds the documents as they were read."""
    parts = split_documents(examples.documents, folds, seed)
    if not all(parts):
        raise DataError(
            f"{folds} folds need as many distinct documents, and the data has "
            f"{sum(map(bool, parts))} (a file without document marks has one for 12 sentences)",
            "Use fewer folds, or more data",
        )

    def predict(part: list[int]) -> list[Document]:
        if not len(sentences_without(examples, part)):
            raise DataError("a fold holds every distinct sentence", "Use more varied data")
        documents = [given[number] for number in part]
        return Decoder(learn_without(part)).tag_batch(documents, cached=True)

    log, gold, predicted = logging.getLogger("chaintag"), [], []
    for number, found in enumerate(ordered_map(predict, parts, threads)):
        truth = [given[document] for document in parts[number]]
        log.info(f"Fold {number + 1}/{folds}: F1 {in_percent(f1_by_level(truth, found))}")
        gold += truth
        predicted += found
    interval = f1_interval(unit_counts(gold, predicted))
    return {"folds": folds, **f1_by_level(gold, predicted), "interval": list(interval)}
