"""The task of labelling new text, with a model that learns from each answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from chaintag.document import without_overlaps
from chaintag.errors import ChaintagError, UsageError
from chaintag.formats import ReadOptions
from chaintag.jobs.sentences import Sentence
from chaintag.rules.sources import read_rules
from chaintag.schemes import OUTSIDE, Span
from chaintag.server.labelling.answer_retrainer import MODEL, AnswerRetrainer
from chaintag.server.labelling.answers import ACCEPTED, Answers
from chaintag.server.labelling.choosing import HELD_OUT_EVERY, Choice
from chaintag.server.labelling.task import Task
from chaintag.server.served_model import ServedModel
from chaintag.tagger import load, model_of
from chaintag.text import TokenizerSettings
from chaintag.training.teachers.unlabelled import read_unlabelled
from chaintag.training.tokenizer_options import TokenizerOptions

_REACH = 20  # sentences on each side that pre-labelling sees, so that a book is no slower


class NewText(Task):
    """The task of labelling unlabelled texts, the most uncertain sentences first."""

    def __init__(
        self,
        texts: Sequence[str],
        reading: ReadOptions,
        folder: Path,
        modes: int,
        *,
        types: dict[str, str],
        model: str | None,
        rule: Sequence[str],
        splitting: dict[str, str],
    ) -> None:
        if (folder / MODEL).exists() and not (folder / ACCEPTED).exists():
            cause = f"{folder / MODEL}: this would be replaced, and {ACCEPTED} is not beside it"
            raise ChaintagError(f"{cause}. Move it, or choose another folder")
        rules = read_rules(rule, reading.encoding)
        start = ServedModel.warmed(load(model), rules) if model else None
        self.answers = Answers(folder, modes)
        # Without --type, a model's types are meant. With it, they may be of no interest.
        names = [*(types or (start.tagger.types if start else ())), *(r.label for r in rules)]
        names += sorted({e.label for one in self.answers.accepted for e in one.sentence.entities})
        self.types = {name: types.get(name, "") for name in names if name != OUTSIDE}
        if not self.types:
            raise UsageError("name what to label, as in --type Dish --type Price")
        tokenizer = model_of(start.tagger).tokenizer if start else TokenizerSettings()
        tokenizer = TokenizerOptions(**splitting).applied_to(tokenizer)
        pool = read_unlabelled(texts, reading, tokenizer, None)
        self._raw = {id(text.split) for text in pool if text.given.tokens is None}
        self._choice = Choice(pool)
        self.sentences = self._choice.sentences
        self._retrainer = AnswerRetrainer(
            folder, modes, self.answers, self._choice, self.types, start, rules, splitting
        )

    def has_given_tokens(self, sentence: Sentence) -> bool:
        return id(sentence.document) not in self._raw

    def waiting(self) -> Iterator[str]:
        accepted = self.answers.accepted
        held_out = sum(answer.is_held_out for answer in accepted)
        is_due = HELD_OUT_EVERY * (held_out + 1) <= len(accepted) + 1
        drawn, chosen = self._choice.set_aside, self._choice.to_learn_from()
        return chain(drawn, chosen) if is_due else chain(chosen, drawn)

    def is_held_out(self, id: str) -> bool:
        """Return whether an answer to this sentence is kept from training.

        Only the next sentence of the random draw is, since one that a search found is not random.
        """
        answers = self.answers.by_id
        if id in answers:
            return answers[id].is_held_out
        return id == next((drawn for drawn in self._choice.set_aside if drawn not in answers), None)

    def first_spans(self, sentence: Sentence) -> list[Span]:
        document, number = sentence.excerpt(_REACH)
        found = self._retrainer.served.tagger.tag(document).entities
        tokens = document.given_tokens()
        entities = without_overlaps(e for e in found if e.label in self.types and tokens.holds(e))
        return Sentence(replace(document, entities=entities), number).spans

    def details(self, id: str) -> dict[str, Any]:
        return {"is_held_out": self.is_held_out(id), "is_ranked": id in self._choice.ranked}

    def note_change(self, id: str) -> None:
        self._retrainer.retrain()

    def progress(self) -> dict[str, Any]:
        return {"learning": self._retrainer.status()}

    def close(self) -> None:
        self._retrainer.close()
