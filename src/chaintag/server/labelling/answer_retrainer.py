"""Learning from the answers as they come."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from chaintag.document import Document
from chaintag.rules import Rule
from chaintag.server.labelling.answers import Answers
from chaintag.server.labelling.choosing import Choice
from chaintag.server.labelling.held_out import held_out_curve
from chaintag.server.retraining.learning_curve import CurvePoint, LearningCurve
from chaintag.server.retraining.retrainer import Retrainer
from chaintag.server.served_model import ServedModel
from chaintag.tagger import Tagger, model_of, with_rules

MODEL = "model.chaintag"


class AnswerRetrainer(Retrainer):
    """Trains on the accepted sentences that are not held out, and ranks the open ones anew."""

    def __init__(
        self,
        folder: Path,
        modes: int,
        answers: Answers,
        choice: Choice,
        types: Collection[str],
        start: ServedModel | None,
        rules: Sequence[Rule],
        splitting: dict[str, str],
    ) -> None:
        """Start learning. `splitting` has the keywords of `train` for how to split text."""
        self._modes, self._answers, self._choice = modes, answers, choice
        self._types, self._splitting = types, splitting
        self._learned_from: list[Document] | None = None
        super().__init__(folder / MODEL, start, rules, LearningCurve())

    def status(self) -> dict[str, Any]:
        return {
            "is_training": self._training.is_busy,
            "is_measuring": self._measuring.is_busy,
            "failure": self._failure,
            "curve": [point.model_dump() for point in self._curve.points],
        }

    def close(self) -> None:
        """Learn the last answers too, so that the folder holds the model of them all."""
        is_behind = self._training.is_busy
        super().close()
        if is_behind:
            self._is_stopping = False
            self._learn()

    def _documents(self) -> list[Document]:
        return [answer.document for answer in self._answers.accepted]

    def _model_of(self, documents: list[Document]) -> ServedModel:
        training = _part(documents, is_held_out=False)
        is_new = training != self._learned_from  # a skip or a held-out answer teaches nothing
        model = super()._model_of(training) if is_new else self.served
        answered = self._answers.by_id.keys()
        if is_new or answered >= set(self._choice.ranked):
            self._choice.rank(model.tagger, answered)
        self._learned_from = training
        return model

    def _save(self, learned: ServedModel, documents: list[Document]) -> None:
        """Save the model with its rules, so that the file is the model which the page measures."""
        Tagger(model_of(learned.tagger), self._modes).save(self._model_path)

    def _points(self, documents: list[Document]) -> list[CurvePoint]:
        def learn(part: list[Document]) -> Tagger:
            if any(document.entities for document in part):
                return with_rules(self._train(part), self._rules)
            return (self._start or self._blank).tagger

        training, held_out = (_part(documents, is_held_out=kind) for kind in (False, True))
        return list(held_out_curve(training, held_out, self._types, learn))

    def _train(self, documents: list[Document], **options: Any) -> Tagger:
        return super()._train(documents, **options, **self._splitting)


def _part(documents: list[Document], *, is_held_out: bool) -> list[Document]:
    return [document for document in documents if document.meta["held_out"] == is_held_out]
