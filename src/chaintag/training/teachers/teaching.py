"""Silver labels for a student: from files, and from a teacher on unlabelled text."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

import numpy as np

from chaintag.core.arrays import Offsets
from chaintag.document import Document
from chaintag.errors import DataError, warn
from chaintag.evaluation import score_documents
from chaintag.tagger.batches import of_types
from chaintag.tagger.model import Model
from chaintag.text import TokenizerSettings, align
from chaintag.training.config import Config
from chaintag.training.data.examples import Silver
from chaintag.training.resources import Resources
from chaintag.training.teachers.budget import Pool, spend
from chaintag.training.teachers.chat import DEFAULT_BUDGET, ChatTeacher
from chaintag.training.teachers.classifier import ClassifierTeacher
from chaintag.training.teachers.encoder import EncoderTraining
from chaintag.training.teachers.labeller import Labeller
from chaintag.training.teachers.seen_text import SeenText
from chaintag.training.teachers.teacher import Teacher
from chaintag.training.teachers.unlabelled import Text, split_text

Draft = Callable[[Sequence[Silver]], Model | None]

_log = logging.getLogger("chaintag")


class Teaching:
    """The sources of a student's silver labels.

    `teacher` may be a plain encoder's name. `files` holds each silver file's documents by its name.
    """

    def __init__(
        self,
        config: Config,
        teacher: Teacher | str | None,
        texts: Sequence[Text],
        files: Mapping[str, list[Document]],
        labelled: Sequence[Document],
        dev: Sequence[Document],
        tokenizer: TokenizerSettings,
        resources: Resources,
    ) -> None:
        self._config, self._budget = config, config.budget
        self._new_types = new_types = config.reading.new_types()
        self._tokenizer, self._wanted = tokenizer, _types(labelled)
        if isinstance(teacher, ChatTeacher):
            self._budget = config.budget or DEFAULT_BUDGET
            if self._wanted:  # a type that the user has described is wanted too
                self._wanted |= {new_types.get(name, name) for name in teacher.types or ()}
        self._seen = SeenText(*(list(align(d, tokenizer, quiet=True)) for d in (labelled, dev)))
        self._texts = [text for text in texts if not all(self._seen.holds([text.split]))]
        self._files = [
            _restricted(Silver(name, list(align(part, tokenizer)), _types(part)), self._wanted)
            for name, part in files.items()
        ]
        self.teacher_learns = isinstance(teacher, str)
        is_main_source = isinstance(teacher, ClassifierTeacher) and not labelled
        self.is_trusted = (self.teacher_learns and not files) or is_main_source
        self._teacher = (
            EncoderTraining(teacher, labelled, tokenizer, resources, config.seed)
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
        """Return the silver labels, the teacher's last, and what a model records of them.

        A teacher that learns is kept from the labelled documents numbered in `held_out`.
        `draft` trains the student that chooses what a budget is spent on.
        """
        teacher, parts, notes = self._teacher, list(self._files), dict[str, Any]()
        if isinstance(teacher, EncoderTraining):
            teacher = teacher.teacher(held_out)
        if not teacher:
            return parts, notes
        dev_texts = [split_text(document, self._tokenizer) for document in dev or ()]
        if isinstance(teacher, ChatTeacher) and self._budget:
            teacher.announce(
                self._budget, sum(len(t.split.given_tokens().words) for t in dev_texts)
            )
        notes["teacher"] = teacher.name
        if self._budget:
            notes["budget"] = self._budget
        with Labeller(teacher, self._new_types) as labeller:
            taught = self._taught_by(labeller, draft, threads)
            if dev:
                notes["teacher_dev_f1"] = _f1(labeller, dev, dev_texts)
        if labeller.unanswered and not (taught.documents or self._wanted or parts):
            remedy = "Return an empty list for a text without entities"
            raise DataError("it has labelled no text", remedy, f"the teacher {teacher.name}")
        return [*parts, _restricted(taught, self._wanted)], notes

    def _taught_by(self, labeller: Labeller, draft: Draft, threads: int) -> Silver:
        def as_silver(documents: list[Document]) -> Silver:
            return Silver(labeller.teacher.name, documents, labeller.types or _types(documents))

        def learn(documents: list[Document]) -> Model | None:
            kept = [of_types(self._wanted or None, document) for document in documents]
            return draft([*self._files, as_silver(kept)])

        if self._budget is None:
            answered = (labelled.answered() for labelled in labeller.label(self._texts))
            return as_silver([document for document in answered if document.text])
        pool = Pool(self._texts, list(self._seen.holds(text.split for text in self._texts)))
        return as_silver(
            spend(self._budget, pool, labeller.label, learn, self._config.seed, threads)
        )

    def usable_sentences(self, silver: Sequence[Silver]) -> Offsets:
        """Return the numbers of the sentences that neither the labelled nor the dev data holds."""
        documents = (document for part in silver for document in part.documents)
        return np.flatnonzero([not is_seen for is_seen in self._seen.holds(documents)])

    def dismiss_teacher(self) -> None:
        """Free the teacher's memory, once it has no more to label."""
        self._teacher = None


def _f1(labeller: Labeller, dev: Sequence[Document], texts: Sequence[Text]) -> float:
    """Return the teacher's F1 on the types that the dev data has."""
    labelled, wanted = labeller.label(texts), _types(dev)
    gold = [text.answered_part_of(document) for document, text in zip(dev, labelled, strict=True)]
    return score_documents(gold, [of_types(wanted, text.answered()) for text in labelled]).f1


def _restricted(silver: Silver, wanted: Set[str]) -> Silver:
    """Keep the types that the labelled data has. Without any, `wanted` is empty and all stay."""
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
