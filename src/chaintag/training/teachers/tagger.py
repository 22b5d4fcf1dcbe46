"""A teacher in a model's place, so that `tag` and `evaluate` run it as they run any model."""

import math
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from chaintag.chain.weights import zero_weights
from chaintag.core.labels import Labels
from chaintag.core.nesting import in_order
from chaintag.core.spans import Tagged
from chaintag.core.tables import Item, Items
from chaintag.document import Document, Entity
from chaintag.errors import UsageError
from chaintag.formats import ReadOptions
from chaintag.rules.sources import read_rules
from chaintag.schemes import OUTSIDE
from chaintag.tagger.batches import of_types, with_entities
from chaintag.tagger.constraints import constrained_entities
from chaintag.tagger.decoder import Decoder, Scored
from chaintag.tagger.model import Model, model_without_weights
from chaintag.tagger.options import DEFAULT_OPTIONS, TagOptions
from chaintag.tagger.tagger import Tagger
from chaintag.text import TokenizerSettings
from chaintag.training.teachers.chat import DEFAULT_BUDGET, ChatTeacher
from chaintag.training.teachers.labeller import Labelled, Labeller
from chaintag.training.teachers.opening import open_teacher
from chaintag.training.teachers.unlabelled import split_text
from chaintag.util.options import Named


class _TeacherDecoder(Decoder):
    """Takes the entities from a teacher. Its model has no weights, only tokens and rules."""

    def __init__(self, model: Model, labeller: Labeller, must_answer: bool) -> None:
        super().__init__(model)
        self._labeller, self._must_answer = labeller, must_answer
        self.known: dict[str, Labelled] = {}  # by the text, for gold data

    def documents(
        self,
        documents: Sequence[Document],
        scored: Scored,
        options: TagOptions = DEFAULT_OPTIONS,
    ) -> list[Document]:
        new = [split_text(d, self.model.tokenizer) for d in documents if d.text not in self.known]
        answers = iter(self._labeller.label(new, quiet=True))
        labelled = [self.known.get(document.text) or next(answers) for document in documents]
        found = [answer.document.entities for answer in labelled]
        given: dict[int, list[Entity]] = {}
        for number, fixed in constrained_entities(scored.constraints, documents, scored.batch):
            given.setdefault(number, []).append(fixed)
            found[number] = [
                e for e in found[number] if e.end <= fixed.start or fixed.end <= e.start
            ]
        for number, entities in given.items():
            found[number] = in_order([*(e for e in entities if e.label != OUTSIDE), *found[number]])
        return [
            self._marked(
                of_types(options.types, with_entities(document, entities)), answer.unlabelled
            )
            for document, entities, answer in zip(documents, found, labelled, strict=True)
        ]

    def _marked(self, document: Document, unlabelled: list[tuple[int, int]]) -> Document:
        if not unlabelled:
            return document
        if self._must_answer:
            cause = "the teacher left a passage unlabelled, so its entities are not known"
            raise document.error(cause, "Run it again: the other answers are kept")
        return replace(document, meta={**document.meta, "unlabelled": list(map(list, unlabelled))})

    def tagged(self, documents: Sequence[Document], scored: Scored, options: TagOptions) -> Tagged:
        return Tagged.of(self.documents(documents, scored, options))

    def _batches(self, items: Iterable[Item], scale: int) -> Iterator[Sequence[Document]]:
        """A teacher is slow and may fail, so its batches start from one document and stay small."""
        return super()._batches(Items(items), 1)

    def usable_threads(self, threads: int | None) -> int:
        return 1  # a function may not be thread-safe


class TeacherTagger(Tagger):
    """A tagger whose entities are a teacher's. They have no confidence, and it cannot be saved."""

    def __init__(self, model: Model, labeller: Labeller, must_answer: bool) -> None:
        super().__init__(model)
        self._decoder: _TeacherDecoder = _TeacherDecoder(model, labeller, must_answer)
        self._labeller = labeller
        self._key = labeller.teacher.key or secrets.token_hex()

    @property
    def identity(self) -> bytes:
        """Bytes that are equal only for taggers which answer alike."""
        return (
            self._model.to_record().to_bytes()
            + ascii([self._key, self._labeller.new_types]).encode()
        )

    def answered(self, gold: Sequence[Document]) -> list[Document]:
        """Have gold data labelled, and return it without the sentences that got no answer.

        Scoring those would take a failed reply for "no entity".
        """
        kept, texts = [], [split_text(document, self._model.tokenizer) for document in gold]
        for whole, answer in zip(gold, self._labeller.label(texts), strict=True):
            document = answer.answered_part_of(whole)
            self._decoder.known[document.text] = Labelled(answer.answered(), [], answer.has_failed)
            kept += [document] if document.text or not answer.unlabelled else []
        self._labeller.check()
        return kept

    @property
    def has_failed(self) -> bool:
        """Whether a reply has failed. A function that returns None skips its text on purpose."""
        return isinstance(self._labeller.teacher, ChatTeacher) and self._labeller.unanswered > 0


@contextmanager
def teacher_as_tagger(
    name: str,
    reading: ReadOptions,
    *,
    chat_model: str | None = None,
    described_types: Named | None = None,
    budget: int | None = None,
    expected_types: Iterable[str] = (),
    rule: Named | None = None,
    must_answer: bool = False,
) -> Iterator[TeacherTagger]:
    """Open a teacher as a tagger, and report on its work at the end.

    `expected_types` stand in for those of a function, which cannot name its types. With
    `must_answer`, an unlabelled passage is an error. Otherwise its document's `meta` lists it.
    """
    teacher = open_teacher(name, chat_model, described_types)
    if isinstance(teacher, str):
        raise UsageError(
            f"{name} is a plain encoder, which cannot tag. Train a model with --encoder, "
            "or choose one that tags already, such as dslim/bert-base-NER"
        )
    if isinstance(teacher, ChatTeacher):
        teacher.announce(budget := budget or DEFAULT_BUDGET)
    with Labeller(teacher, reading.new_types(), budget or math.inf) as labeller:
        labels = Labels(sorted(labeller.types or set(expected_types)), "bio")
        bare = model_without_weights(TokenizerSettings())
        model = replace(bare, labels=labels, weights=zero_weights(0, len(labels)))
        yield TeacherTagger(model.with_rules(read_rules(rule)), labeller, must_answer)
