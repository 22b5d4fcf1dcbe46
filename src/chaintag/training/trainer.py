"""One call of `train`, once its options are checked and its files are read."""

import logging
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from chaintag.core.arrays import Offsets
from chaintag.core.nesting import levels_of, outer_level
from chaintag.document import Document
from chaintag.errors import warn
from chaintag.evaluation import f1_by_level
from chaintag.rules import Rules
from chaintag.tagger.decoder import Decoder, warn_of_unknown_types
from chaintag.tagger.model import MAX_LEVELS, Model
from chaintag.text import TokenizerSettings, align
from chaintag.training.calibration import calibrated
from chaintag.training.config import Config
from chaintag.training.data import checks
from chaintag.training.data.digest import data_digest
from chaintag.training.data.examples import Examples, Silver, prepare
from chaintag.training.data.folds import cross_validate, sentences_without
from chaintag.training.fitting import fit
from chaintag.training.inner_chain import with_inner_chain
from chaintag.training.presets import for_trusted_teacher, recipe_for
from chaintag.training.resources import Resources
from chaintag.training.results import kept_epoch, model_of, summary_of, trained_model, with_dev_f1
from chaintag.training.teachers.agreement import agreement
from chaintag.training.teachers.student import Student
from chaintag.training.teachers.teaching import Teaching
from chaintag.util.parallel import meanwhile


@dataclass(frozen=True)
class Trainer:
    """Learns a model from labelled documents and, with `teaching`, from silver labels."""

    config: Config
    resources: Resources
    tokenizer: TokenizerSettings
    rules: Rules
    labelled: list[Document]
    dev: list[Document]
    teaching: Teaching | None

    def train(self) -> Model:
        """Gather the labels, learn from them, and return the finished model."""
        config, outer_dev = self.config, self._outer(self.dev)
        silver, notes = list[Silver](), dict[str, Any]()
        if self.teaching:
            silver, notes = self.teaching.silver(outer_dev, self._draft, config.threads)
            if not config.folds:
                self.teaching.dismiss_teacher()
        if config.min_documents > 1:
            notes["min_documents"] = config.min_documents
        student = self._student(silver)
        examples = student.examples
        if silver:
            notes |= _silver_notes(student, silver[-1] if "teacher" in notes else None)
        checks.warn_of_conflicts(examples)
        if self.dev:
            self._check_dev(examples)
        if self.dev and silver and self.labelled:
            notes["dev_f1_without_teacher"] = self._f1_without_silver(outer_dev)
        if config.folds:
            learn, threads = partial(self._fold, student), 1 if silver else config.threads
            notes["cross_validation"] = cross_validate(
                self.labelled, examples, learn, config.folds, config.recipe.seed, threads
            )
        epochs, last_stage = student.learn(config.progress or (lambda fraction: None))
        summary = summary_of(examples, config.recipe, last_stage) | notes
        documents = chain(self.labelled, *(part.documents for part in silver))
        with meanwhile(partial(data_digest, documents), config.threads) as digest:
            weights, kept = kept_epoch(
                epochs, summary["epochs"], config.recipe, examples, outer_dev
            )
            summary["data_sha256"] = digest()
        model = model_of(examples, weights, student.recipe.temperature, summary | kept)
        model = self._whole(calibrated(model, self.dev) if self.dev else model, self._aligned)
        if config.inner_recipe:
            model = self._with_nesting_noted(model)
        has_more_parts = self.rules or config.inner_recipe
        return with_dev_f1(model, self.dev) if self.dev and has_more_parts else model

    def _check_dev(self, examples: Examples) -> None:
        """Warn of what would distort the dev data's score."""
        checks.warn_of_overlap(examples, self.dev)
        known = [*examples.labels.types, *self._inner_types(), *(r.label for r in self.rules.rules)]
        warn_of_unknown_types(self.dev, list(dict.fromkeys(known)))

    @cached_property
    def _aligned(self) -> list[Document]:
        """The labelled documents. Nested ones are tokenised here, since both chains need tokens."""
        if not self.config.inner_recipe:
            return self.labelled
        return list(align(self.labelled, self.tokenizer, nested=True))

    def _outer(self, documents: list[Document]) -> list[Document]:
        return outer_level(documents) if self.config.inner_recipe else documents

    def _inner_types(self) -> list[str]:
        labelled = self._aligned if self.config.inner_recipe else []
        inner = self.config.earlier and self.config.earlier.inner
        earlier = inner.types if inner else []
        return sorted({e.label for document in labelled for e in document.entities}.union(earlier))

    def _whole(self, model: Model, documents: Iterable[Document]) -> Model:
        """Return the model with its rules, and any inner chain trained on these documents."""
        config = self.config
        if recipe := config.inner_recipe:
            model = with_inner_chain(
                model, list(documents), recipe, config.earlier, config.min_documents
            )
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
        """Yield the labelled documents with the entities of these sentences alone."""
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
        examples, recipe = self._student([]).examples, self.config.recipe
        epochs = fit(examples, recipe)
        weights = max(
            (epoch.weights() for epoch in (epochs if recipe.keeps_best else deque(epochs, 1))),
            key=partial(examples.f1, gold=dev),
        )
        model = self._whole(model_of(examples, weights, 1.0, {}), self._aligned)
        return f1_by_level(self.dev, Decoder(model).tag_stream(self.dev, cached=True))["f1"]

    def _draft(self, silver: Sequence[Silver]) -> Model | None:
        """Train a quick student on all the labels so far. Without any entity, return `init`."""
        labelled, config = self._outer(self._aligned), self.config
        earlier, recipe = config.earlier, config.recipe
        if not any(d.entities for d in chain(labelled, *(part.documents for part in silver))):
            return earlier
        recipe = replace(recipe, learner="crf") if earlier else recipe_for(seed=recipe.seed)
        resources = replace(self.resources, encoder=None)  # which would have to read the whole pool
        examples = prepare(
            labelled, recipe, resources, earlier, tokenizer=self.tokenizer, silver=silver
        )
        sentences = np.arange(examples.sequences.sentences - len(examples.originals))
        return trained_model(examples, recipe, sentences, config.threads)

    def _student(self, silver: Sequence[Silver]) -> Student:
        config = self.config
        examples = prepare(
            self._outer(self._aligned),
            config.recipe,
            self.resources,
            config.earlier,
            tokenizer=self.tokenizer,
            silver=silver,
            is_raw=not any(document.tokens for document in self.labelled),
            min_documents=config.min_documents,
        )
        usable: Offsets = np.empty(0, np.int64)
        if self.teaching:
            usable = examples.sentences + self.teaching.usable_sentences(silver)
        # An init model may know more than the teacher.
        is_trusted = bool(self.teaching and self.teaching.is_trusted and not config.earlier)
        gold, recipe = np.arange(examples.sentences), config.recipe
        if is_trusted and len(usable):
            recipe = for_trusted_teacher(recipe, has_real_labels=bool(len(gold)))
        return Student(examples, recipe, gold, usable, is_trusted, config.threads)

    def _fold(self, student: Student, held_out: list[int]) -> Model:
        """Learn without these documents, from a teacher that has not seen them either."""
        if self.teaching and self.teaching.teacher_learns:
            student = self._student(self.teaching.silver(None, self._draft, 1, held_out)[0])
        gold = sentences_without(student.examples, held_out)
        epochs, _ = replace(student, gold=gold, threads=1).learn(lambda fraction: None)
        weights = deque(epochs, maxlen=1)[0].weights()
        return self._whole(model_of(student.examples, weights, 1.0, {}), self._labelled_in(gold))


def _silver_notes(student: Student, taught: Silver | None) -> dict[str, Any]:
    """Return what a model records of its silver labels, of which a teacher's come last."""
    examples = student.examples
    lengths = np.diff(examples.sequences.sentence_offsets)
    notes: dict[str, Any] = {"silver_tokens": int(lengths[student.silver].sum())}
    if taught:
        count = sum(len(d.given_tokens().sentence_offsets) - 1 for d in taught.documents)
        first = examples.sequences.sentences - len(examples.originals) - count
        if (f1 := agreement(student, student.silver[student.silver >= first])) is not None:
            notes["teacher_agreement"] = f1
    return notes
