"""Learning from silver labels beside real ones, without letting poor ones spoil the model.

A good teacher's labels are best mixed with the real ones. A poor teacher's are best learned first
and then corrected by the real ones, and a harmful one's left out. Held-out labelled documents tell
which kind this one is.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from chaintag.core.arrays import Floats, Offsets, gather_ranges
from chaintag.document import Document
from chaintag.errors import warn
from chaintag.evaluation import score_documents
from chaintag.learning.problem import Epoch
from chaintag.training.data.examples import Examples
from chaintag.training.data.folds import sentences_without, split_documents
from chaintag.training.fitting import final_weights, fit
from chaintag.training.presets import Recipe
from chaintag.util.progress import Progress

Use = Literal["mixed in", "corrected", "left out"]

_GOLD_REPEATS = 3  # in an epoch of mixed labels
_TRUST = 0.5  # the share of the silver weights that correction starts from
_SELF_TRAINING_ROUNDS = 2
_FOLDS, _ENOUGH_ENTITIES = 4, 400  # folds are scored until they have held this many
_SELF_TRAINING_GAIN = 1  # points of F1 that it adds to correction, at the least

_log = logging.getLogger("chaintag")


@dataclass
class Student:
    """Learns from the sentences of the examples that `gold` and `silver` number."""

    examples: Examples
    recipe: Recipe
    gold: Offsets
    silver: Offsets
    is_trusted: bool  # whether the silver labels are known to be good
    threads: int

    def learn(self, progress: Progress) -> tuple[Iterator[Epoch], int]:
        """Return the epochs of the last stage of training, and its number of sentences."""
        start, sentences = self.examples.start_from, np.append(self.gold, self.silver)
        self._complete_silver()
        if len(self.gold) and len(self.silver):
            use = "mixed in" if self.is_trusted else self._best_use()
            sentences = self._mixed(self.gold) if use == "mixed in" else self.gold
            if use == "corrected":
                start = self._self_trained()
        examples = replace(self.examples, start_from=start)
        epochs = fit(examples, self.recipe, sentences, threads=self.threads, progress=progress)
        return epochs, len(sentences)

    def _mixed(self, gold: Offsets) -> Offsets:
        return np.append(np.tile(gold, _GOLD_REPEATS), self.silver)

    def _weights(
        self, sentences: Offsets, start: Floats | None = None, learner: str = ""
    ) -> Floats:
        examples = self.examples if start is None else replace(self.examples, start_from=start)
        recipe = replace(self.recipe, learner=learner or self.recipe.learner)
        return final_weights(examples, recipe, sentences, self.threads)

    def _complete_silver(self) -> None:
        """Settle what the silver labels leave open, such as the types that a teacher lacks."""
        sequences = self.examples.sequences
        tokens, _ = gather_ranges(sequences.sentence_offsets, self.silver)
        if sequences.labels[tokens].max(initial=0) >= len(self.examples.labels):
            _log.info("Learning from the labelled data what the silver labels leave open")
            draft = self._weights(self.silver, learner="crf")  # which can sum over what is open
            if len(self.gold):
                draft = self._weights(self.gold, draft, learner="crf")
            self._relabel_silver(draft, keeps_known=True)

    def _best_use(self) -> Use:
        """Compare the uses of silver labels, on labelled documents that no model has seen."""
        f1 = self._held_out_f1()
        if not f1:
            _log.info("One labelled document cannot test the silver labels, so it corrects them")
            return "corrected"
        best = max(f1, key=lambda use: f1[use] + _SELF_TRAINING_GAIN * (use == "corrected"))
        scores = ", ".join(f"{f1[use]:.1f} if {use}" for use in f1)
        _log.info(f"Held-out F1 with the silver labels is {scores}, so they are {best}")
        if best == "left out":
            remedy = "Check that their types mean what yours do"
            if self.examples.start_from is not None:
                remedy = "An init model that has seen your labels flatters this: train without it"
            warn(f"the silver labels make the model worse, so they are left out. {remedy}")
        return best

    def _held_out_f1(self) -> dict[Use, float]:
        documents, start = self.examples.documents, _TRUST * self._weights(self.silver)
        is_gold = np.isin(self.examples.document_offsets[:-1], self.gold)
        truth, found = list[Document](), defaultdict[Use, list[Document]](list)
        for fold in split_documents(documents, _FOLDS, self.recipe.seed):
            fold = [number for number in fold if is_gold[number]]
            gold = np.intersect1d(self.gold, sentences_without(self.examples, fold))
            if fold and len(gold):
                held_out = [documents[number] for number in fold]
                predict = partial(self.examples.predictions, documents=held_out)
                truth += held_out
                found["corrected"] += predict(self._weights(gold, start))
                found["mixed in"] += predict(self._weights(self._mixed(gold)))
                found["left out"] += predict(self._weights(gold))
            if sum(len(document.entities) for document in truth) >= _ENOUGH_ENTITIES:
                break
        return {use: 100 * score_documents(truth, predicted).f1 for use, predicted in found.items()}

    def _self_trained(self) -> Floats:
        """Return weights to correct once more, after the corrected model relabels the text."""
        start = _TRUST * self._weights(self.silver)
        for _ in range(_SELF_TRAINING_ROUNDS):
            self._relabel_silver(self._weights(self.gold, start), keeps_known=False)
            start = self._weights(np.append(self.gold, self.silver))
        return start

    def _relabel_silver(self, weights: Floats, *, keeps_known: bool) -> None:
        path = self.examples.best_path(weights, self.silver, keeps_known=keeps_known)
        self.examples = self.examples.relabelled(self.silver, path)
