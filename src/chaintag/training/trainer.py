"""One call of `train`, once its options are checked and its files are read."""

import logging
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain

import numpy as np

from chaintag.core.arrays import Offsets
from chaintag.core.nesting import levels_of, outer_level
from chaintag.document import Document
from chaintag.errors import warn
from chaintag.evaluation import score_documents
from chaintag.evaluation.scores import f1_by_level
from chaintag.learning.problem import Progress
from chaintag.rules import Rules
from chaintag.tagger.decoder import Decoder, warn_of_unknown_types
from chaintag.tagger.model import MAX_LEVELS, Model
from chaintag.text import TokenizerSettings, align
from chaintag.training.calibration import calibrated
from chaintag.training.data import checks
from chaintag.training.data.digest import data_digest
from chaintag.training.data.examples import HeldOut, Silver, prepare
from chaintag.training.data.folds import cross_validate, sentences_without
from chaintag.training.fitting import final_weights, fit
from chaintag.training.inner_chain import with_inner_chain
from chaintag.training.knowledge import Knowledge
from chaintag.training.presets import Recipe, for_trusted_teacher, recipe_for
from chaintag.training.results import kept_epoch, model_of, summary_of, with_dev_f1
from chaintag.training.teachers.agreement import agreement
from chaintag.training.teachers.student import Student
from chaintag.training.teachers.teaching import Teaching
from chaintag.util.parallel import meanwhile


@dataclass(frozen=True)
class Trainer:
    """Without `teaching` there are no silver labels, and the student learns the real ones alone."""

    recipe: Recipe
    knowledge: Knowledge
    init: Model | None
    tokenizer: TokenizerSettings
    threads: int
    labelled: list[Document]
    dev: list[Document] | None
    teaching: Teaching | None
    rules: Rules
    min_documents: int
    inner_recipe: Recipe | None  # for a nested model

    def train(self, folds: int | None, progress: Progress) -> Model:
        outer_dev = self._outer(self.dev or [])
        silver, notes = (
            self.teaching.silver(outer_dev, self._draft, self.threads)
            if self.teaching
            else ([], {})
        )
        if self.teaching and not folds:
            self.teaching.dismiss_teacher()
        if self.min_documents > 1:
            notes["min_documents"] = self.min_documents
        student = self._student(silver)
        examples, held_out = student.examples, None
        if silver:
            lengths = np.diff(examples.sequences.sentence_offsets)
            notes["silver_tokens"] = int(lengths[student.silver].sum())
        if "teacher" in notes:
            theirs = sum(len(d.given_tokens().sentence_offsets) - 1 for d in silver[-1].documents)
            first = examples.sequences.sentences - len(examples.originals) - theirs
            if (f1 := agreement(student, student.silver[student.silver >= first])) is not None:
                notes["teacher_agreement"] = f1
        checks.warn_of_conflicts(examples)
        if self.dev:
            held_out = HeldOut.of(outer_dev, examples)
            checks.warn_of_overlap(examples, held_out)
            known = [
                *examples.labels.types,
                *self._inner_types(),
                *(r.label for r in self.rules.rules),
            ]
            warn_of_unknown_types(self.dev, list(dict.fromkeys(known)))
            if silver and self.labelled:
                notes["dev_f1_without_teacher"] = self._f1_without_silver(outer_dev)
        if folds:
            learn, threads = partial(self._fold, student), 1 if silver else self.threads
            notes["cross_validation"] = cross_validate(
                self.labelled, examples, learn, folds, self.recipe.seed, threads
            )
        epochs, last_stage = student.learn(progress)
        summary = summary_of(examples, self.recipe, last_stage) | notes
        documents = chain(self.labelled, *(part.documents for part in silver))
        with meanwhile(partial(data_digest, documents), self.threads) as digest:
            weights, kept = kept_epoch(epochs, summary["epochs"], self.recipe, held_out)
            summary["data_sha256"] = digest()
        model = model_of(examples, weights, student.recipe.temperature, summary | kept)
        model = self._whole(calibrated(model, self.dev) if self.dev else model, self._aligned)
        if self.inner_recipe:
            model = self._with_nesting_noted(model)
        is_more = self.rules or self.inner_recipe
        return with_dev_f1(model, self.dev) if self.dev and is_more else model

    @cached_property
    def _aligned(self) -> list[Document]:
        """Nested data gets its tokens here, since its inner entities need them too."""
        if not self.inner_recipe:
            return self.labelled
        return list(align(self.labelled, self.tokenizer, nested=True))

    def _outer(self, documents: list[Document]) -> list[Document]:
        return outer_level(documents) if self.inner_recipe else documents

    def _inner_types(self) -> list[str]:
        labelled = self._aligned if self.inner_recipe else []
        earlier = self.init.inner.types if self.init and self.init.inner else []
        return sorted({e.label for document in labelled for e in document.entities}.union(earlier))

    def _whole(self, model: Model, documents: Iterable[Document]) -> Model:
        """With its rules, and with any inner chain, which learns from these documents."""
        if recipe := self.inner_recipe:
            model = with_inner_chain(model, list(documents), recipe, self.init, self.min_documents)
        return replace(model, rules=self.rules)

    def _with_nesting_noted(self, model: Model) -> Model:
        depths = [
            depth
            for document in self._aligned
            for depth, level in enumerate(levels_of(document.entities), 1)
            for _ in level
        ]
        if count := sum(depth > 1 for depth in depths):
            logging.getLogger("chaintag").info(f"The inner chain learned from {count:,} entities")
        else:
            outcome = "the inner chain stays as it was" if model.inner else "the model is flat"
            warn(f"no entity lies inside another, so {outcome}")
        if deeper := sum(depth > MAX_LEVELS for depth in depths):
            warn(
                f"entities deeper than {MAX_LEVELS} levels, which the model cannot find: {deeper:,}"
            )
        counts = {"entities": len(depths), "inner_entities": count, "levels": model.levels}
        return replace(model, training={**model.training, **counts})

    def _labelled_in(self, sentences: Offsets) -> Iterator[Document]:
        """The documents with the entities of these sentences alone."""
        kept, first = set(sentences.tolist()), 0
        for document in self._aligned:
            tokens = document.given_tokens()
            bounds = tokens.sentence_offsets
            entities = [
                entity
                for entity in document.entities
                if first + bisect_right(bounds, tokens.span(entity).start) - 1 in kept
            ]
            yield replace(document, entities=entities)
            first += len(bounds) - 1

    def _f1_without_silver(self, dev: list[Document]) -> float:
        examples = self._student([]).examples
        epochs, held_out = fit(examples, self.recipe), HeldOut.of(dev, examples)
        weights = max(
            (epoch.weights() for epoch in (epochs if self.recipe.keeps_best else deque(epochs, 1))),
            key=lambda own: score_documents(dev, held_out.predictions(own)).f1,
        )
        model = self._whole(model_of(examples, weights, 1.0, {}), self._aligned)
        whole = self.dev or []
        return f1_by_level(whole, Decoder(model).tag_stream(whole, cached=True))["f1"]

    def _draft(self, silver: Sequence[Silver]) -> Model | None:
        """Train a quick student on all the labels so far. Without any entity, return `init`."""
        labelled = self._outer(self._aligned)
        if not any(d.entities for d in chain(labelled, *(part.documents for part in silver))):
            return self.init
        recipe = (
            replace(self.recipe, learner="crf") if self.init else recipe_for(seed=self.recipe.seed)
        )
        knowledge = replace(self.knowledge, encoder=None)  # which would have to read the whole pool
        examples = prepare(
            labelled, recipe, knowledge, self.init, tokenizer=self.tokenizer, silver=silver
        )
        sentences = np.arange(examples.sequences.sentences - len(examples.originals))
        weights = final_weights(examples, recipe, sentences, self.threads)
        return model_of(examples, weights, recipe.temperature, {})

    def _student(self, silver: Sequence[Silver]) -> Student:
        examples = prepare(
            self._outer(self._aligned),
            self.recipe,
            self.knowledge,
            self.init,
            tokenizer=self.tokenizer,
            silver=silver,
            is_raw=not any(document.tokens for document in self.labelled),
            min_documents=self.min_documents,
        )
        usable: Offsets = np.empty(0, np.int64)
        if self.teaching:
            usable = examples.sentences + self.teaching.usable_sentences(silver)
        # An init model may know more than the teacher.
        is_trusted = bool(self.teaching and self.teaching.is_trusted and not self.init)
        gold, recipe = np.arange(examples.sentences), self.recipe
        if is_trusted and len(usable):
            recipe = for_trusted_teacher(recipe, has_real_labels=bool(len(gold)))
        return Student(examples, recipe, gold, usable, is_trusted, self.threads)

    def _fold(self, student: Student, held_out: list[int]) -> Model:
        """Learn without these documents, from a teacher that has not seen them either."""
        if self.teaching and self.teaching.teacher_learns:
            student = self._student(self.teaching.silver(None, self._draft, 1, held_out)[0])
        gold = sentences_without(student.examples, held_out)
        epochs, _ = replace(student, gold=gold, threads=1).learn(lambda fraction: None)
        weights = deque(epochs, maxlen=1)[0].weights()
        return self._whole(model_of(student.examples, weights, 1.0, {}), self._labelled_in(gold))
