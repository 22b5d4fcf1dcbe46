"""Learning from a folder of labelled data, as `serve --learn` does."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field

from chaintag.document import Document
from chaintag.errors import ChaintagError, DataError
from chaintag.rules import Rule
from chaintag.server.log import log
from chaintag.server.retraining.labelled_folder import LabelledFolder
from chaintag.server.retraining.learning_curve import LEAST_CHANGE, CurvePoint, LearningCurve
from chaintag.server.retraining.retrainer import Retrainer
from chaintag.server.served_model import ServedModel
from chaintag.tagger.tagger import is_nested, load
from chaintag.util.files import check_output, make_folder

LEARNED_MODEL = Path(".learned", "model.chaintag")  # hidden, so that no reader takes it for data
_FOLDS = 5


class LearningStatus(BaseModel):
    is_training: bool = Field(description="Whether a change has yet to reach the model.")
    failure: str | None = Field(description="Why the last training failed, if it did.")
    documents: int
    entities: dict[str, int] = Field(description="How many of each type it has learned from.")
    held_out: list[CurvePoint]
    is_outdated: bool = Field(description="Whether labels have changed since the last of those.")
    merged_exports: list[str] = Field(description="The files in DIR/.merged-exports.")


class FolderRetrainer(Retrainer):
    """Learns from all of a folder, and measures F1 by cross-validation."""

    def __init__(
        self,
        folder: Path,
        start: ServedModel | None,
        encoder: str | None,
        rules: Sequence[Rule] = (),
    ) -> None:
        path = folder / LEARNED_MODEL
        make_folder(path.parent)
        check_output(path)
        self._data = LabelledFolder(folder)
        self.annotations = self._data.annotations
        super().__init__(path, start, rules, LearningCurve(path.parent / "held-out.json"))
        if self._failure:
            with suppress(ChaintagError):
                self.served = ServedModel.warmed(load(path, encoder=encoder), rules)

    def status(self) -> LearningStatus:
        is_training = self._training.is_busy  # first, so that the rest is no older than it
        documents = self._basis.documents
        types = Counter(entity.label for document in documents for entity in document.entities)
        is_outdated = self._curve.is_outdated(self._basis)  # before the points, likewise
        return LearningStatus(
            is_training=is_training,
            failure=self._failure,
            documents=len(documents),
            entities=dict(types.most_common()),
            held_out=self._curve.points,
            is_outdated=is_outdated,
            merged_exports=self._data.merged_exports(),
        )

    def _documents(self) -> list[Document]:
        start = self._start
        return self._data.documents(nested=start is not None and is_nested(start.tagger))

    def _save(self, learned: ServedModel, documents: list[Document]) -> None:
        learned.as_saved.save(self._model_path)
        log.info(f"Version {learned.version} has learned from {len(documents):,} documents")

    def _points(self, documents: list[Document]) -> list[CurvePoint]:
        """Add a point to those that were measured when there were fewer documents."""
        size, entities = len(documents), sum(len(document.entities) for document in documents)
        if size >= _FOLDS and entities:
            with suppress(DataError):  # too few of the documents are distinct
                scores = self._train(documents, folds=_FOLDS).training["cross_validation"]
                points = [p for p in self._curve.points if p.documents * (1 + LEAST_CHANGE) <= size]
                return [*points, CurvePoint(documents=size, entities=entities, **scores)]
        return []  # with nothing to measure, an earlier point would pass for the present
