"""Silver labels for a student: from files, and from a teacher on unlabelled text."""

import logging
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from chaintag.arrays import Offsets
from chaintag.document import Document, Entity, without_overlaps
from chaintag.errors import warn
from chaintag.evaluation import score_documents
from chaintag.features.dense.encoder import Encoder
from chaintag.schemes import OUTSIDE, Span
from chaintag.tagger.batches import of_types, with_entities
from chaintag.tagger.model import Model
from chaintag.text import TokenizerSettings, align
from chaintag.training.budget import Pool, spend
from chaintag.training.examples import Silver, prepare
from chaintag.training.fitting import final_weights
from chaintag.training.folds import sentences_without
from chaintag.training.knowledge import Knowledge
from chaintag.training.presets import recipe_for
from chaintag.training.results import model_of
from chaintag.training.seen_text import SeenText
from chaintag.training.teacher_labels import labels_from
from chaintag.training.teachers import ClassifierTeacher, ModelTeacher, Teacher
from chaintag.training.unlabelled import Text, split_text

Draft = Callable[[Sequence[Silver]], Model | None]

_log = logging.getLogger("chaintag")


class Teaching:
    """The sources of a student's silver labels.

    `teacher` may be a plain encoder's name. `files` holds each silver file's documents by its name.
    `new_types` renames the teacher's types. With a `budget`, it labels at most so many tokens.
    """

    def __init__(
        self,
        teacher: Teacher | str | None,
        texts: Sequence[Text],
        files: Mapping[str, list[Document]],
        labelled: Sequence[Document],
        dev: Sequence[Document],
        tokenizer: TokenizerSettings,
        knowledge: Knowledge,
        seed: int,
        new_types: Mapping[str, str],
        budget: int | None,
    ) -> None:
        self._new_types, self._budget, self._seed = new_types, budget, seed
        self._tokenizer, self._wanted = tokenizer, _types(labelled)
        self._seen = SeenText(*(list(align(d, tokenizer, quiet=True)) for d in (labelled, dev)))
        self._texts = [text for text in texts if not all(self._seen.holds([text.split]))]
        self._files = [
            _restricted(Silver(name, list(align(own, tokenizer)), _types(own)), self._wanted)
            for name, own in files.items()
        ]
        self.teacher_learns = isinstance(teacher, str)
        is_main_source = isinstance(teacher, ClassifierTeacher) and not labelled
        self.is_trusted = (self.teacher_learns and not files) or is_main_source
        self._teacher = (
            _Apprentice(teacher, labelled, tokenizer, knowledge, seed)
            if isinstance(teacher, str)
            else teacher
        )

    def silver(
        self,
        dev: Sequence[Document] | None,
        draft: Draft,
        threads: int,
        held_out: Sequence[int] = (),
    ) -> tuple[list[Silver], dict[str, Any]]:
        """The silver labels, and what a model records of them.

        A teacher that learns is kept from the labelled documents numbered in `held_out`.
        `draft` trains the student that chooses what a budget is spent on.
        """
        teacher, parts, notes = self._teacher, list(self._files), dict[str, Any]()
        if isinstance(teacher, _Apprentice):
            teacher = teacher.teacher(held_out)
        if teacher:
            parts.append(_restricted(self._taught_by(teacher, draft, threads), self._wanted))
            notes["teacher"] = teacher.name
        if teacher and self._budget:
            notes["budget"] = self._budget
        if teacher and dev:
            notes["teacher_dev_f1"] = self._f1(teacher, dev)
        return parts, notes

    def _taught_by(self, teacher: Teacher, draft: Draft, threads: int) -> Silver:
        label = partial(_labelled_by, teacher, new_types=self._new_types)

        def as_silver(documents: list[Document]) -> Silver:
            types = {self._new_types.get(name, name) for name in teacher.types or ()} - {OUTSIDE}
            return Silver(teacher.name, documents, types or _types(documents))

        def learn(documents: list[Document]) -> Model | None:
            kept = [of_types(self._wanted or None, document) for document in documents]
            return draft([*self._files, as_silver(kept)])

        if self._budget is None:
            return as_silver(label(self._texts))
        pool = Pool(self._texts, list(self._seen.holds(text.split for text in self._texts)))
        return as_silver(spend(self._budget, pool, label, learn, self._seed, threads))

    def _f1(self, teacher: Teacher, dev: Sequence[Document]) -> float:
        """On the types that the dev data has."""
        texts, wanted = [split_text(document, self._tokenizer) for document in dev], _types(dev)
        found = _labelled_by(teacher, texts, self._new_types)
        predicted = [
            with_entities(gold, [entity for entity in own.entities if entity.label in wanted])
            for gold, own in zip(dev, found, strict=True)
        ]
        return score_documents(dev, predicted).f1

    def usable_sentences(self, silver: Sequence[Silver]) -> Offsets:
        """The numbers of those that neither the labelled data nor the dev data holds."""
        documents = (document for part in silver for document in part.documents)
        return np.flatnonzero([not is_seen for is_seen in self._seen.holds(documents)])

    def dismiss_teacher(self) -> None:
        """Free its memory, once it has no more to label."""
        self._teacher = None


class _Apprentice:
    """A plain encoder, which becomes a teacher by learning from the labelled data.

    It has the student's other knowledge too: word vectors add most of a point on 500 sentences.
    """

    def __init__(
        self,
        name: str,
        labelled: Sequence[Document],
        tokenizer: TokenizerSettings,
        knowledge: Knowledge,
        seed: int,
    ) -> None:
        self._name, encoder = name, Encoder(name)
        self._recipe = recipe_for(dense="encoder", seed=seed)
        _log.info(f"Training the teacher, {name}, on the labelled data")
        aligned = list(align(labelled, tokenizer, quiet=True))
        knowledge = replace(knowledge, encoder=encoder)
        self._examples = prepare(aligned, self._recipe, knowledge, tokenizer=tokenizer)

    def teacher(self, held_out: Sequence[int] = ()) -> Teacher:
        """One that has seen no sentence of the held-out documents."""
        examples, recipe = self._examples, self._recipe
        weights = final_weights(examples, recipe, sentences_without(examples, held_out))
        return ModelTeacher(model_of(examples, weights, recipe.temperature, {}), self._name)


def _labelled_by(
    teacher: Teacher, texts: Sequence[Text], new_types: Mapping[str, str]
) -> list[Document]:
    sizes = [len(text.split.given_tokens().words) for text in texts]
    found = labels_from(teacher, [text.given for text in texts], sizes)
    return [
        with_entities(text.split, without_overlaps(_on_tokens(entities, text.split, new_types)))
        for text, entities in zip(texts, found, strict=True)
    ]


def _restricted(silver: Silver, wanted: Set[str]) -> Silver:
    """Labelled data decides which types a model has. Without any, `wanted` is empty: all stay."""
    counts = Counter(entity.label for document in silver.documents for entity in document.entities)
    listed = ", ".join(f"{label} {count:,}" for label, count in counts.most_common())
    _log.info(f"Silver labels from {silver.name}: {listed or 'none'}")
    if not wanted or not (others := sorted(counts.keys() - wanted)):
        return silver
    warn(
        f"{silver.name}: types that the labelled data lacks are left out: {', '.join(others)}. "
        "If one of yours has another name there, use --map-type"
    )
    documents = [
        replace(document, entities=[e for e in document.entities if e.label in wanted])
        for document in silver.documents
    ]
    return Silver(silver.name, documents, silver.types & wanted)


def _types(documents: Iterable[Document]) -> set[str]:
    return {entity.label for document in documents for entity in document.entities}


def _on_tokens(
    entities: Iterable[Entity], document: Document, new_types: Mapping[str, str]
) -> Iterator[Entity]:
    """Each entity under its new type, widened to whole tokens, and cut where a sentence ends."""
    tokens = document.given_tokens()
    starts, bounds = tokens.starts, tokens.sentence_offsets
    for entity in entities:
        first, stop, label = tokens.span(entity)
        label = new_types.get(label, label)
        if first and starts[first - 1] + len(tokens.words[first - 1]) > entity.start:
            first -= 1
        inner = bounds[bisect_right(bounds, first) : bisect_left(bounds, stop)]
        for start, end in pairwise([first, *inner, stop]):
            if start < end and label != OUTSIDE:
                yield tokens.entity(Span(start, end, label), document.text)
