"""Training on a folder of labelled data, in the background, whenever it changes."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from chaintag.document import Document
from chaintag.errors import ChaintagError, DataError, UsageError
from chaintag.files import check_output, make_folder
from chaintag.rules import Rule
from chaintag.server.background import BackgroundJob
from chaintag.server.labelled_folder import LabelledFolder
from chaintag.server.learning_curve import Basis, CurvePoint, LearningCurve
from chaintag.server.log import log, log_crash
from chaintag.server.served_model import WARM_UP, ServedModel
from chaintag.tagger.model import model_without_weights
from chaintag.tagger.tagger import Tagger, is_nested, load
from chaintag.text import TokenizerSettings
from chaintag.training.train import train

LEARNED_MODEL = Path(".learned", "model.chaintag")  # hidden, so that no reader takes it for data
# `init` keeps the other settings. The number of epochs follows the size of the data.
_TUNING = ("optimizer", "step", "l2", "batch_size", "average", "seed")


class LearningStatus(BaseModel):
    is_training: bool = Field(description="Whether a change has yet to reach the model.")
    failure: str | None = Field(description="Why the last training failed, if it did.")
    documents: int
    entities: dict[str, int] = Field(description="How many of each type it has learned from.")
    held_out: list[CurvePoint]
    is_outdated: bool = Field(description="Whether labels have changed since the last of those.")
    merged_exports: list[str] = Field(description="The files in DIR/.merged-exports.")


class _Stopped(Exception):
    """Ends a training when the service ends."""


class Learner:
    """Each training begins at the starting model again, so that what is deleted is forgotten."""

    def __init__(
        self,
        folder: Path,
        start: ServedModel | None,
        encoder: str | None,
        rules: Sequence[Rule] = (),
    ) -> None:
        """Learn what the folder holds already, so that the first request gains by it."""
        self._start, self._rules = _trainable(start), rules
        self._model_path = folder / LEARNED_MODEL
        own_files = self._model_path.parent
        make_folder(own_files)
        check_output(self._model_path)
        self._data, self._curve = LabelledFolder(folder), LearningCurve(own_files / "held-out.json")
        self.annotations = self._data.annotations
        self._learned_from: list[Document] = []
        self._basis = Basis.of([], "")
        self._failure: str | None = None
        self._is_stopping = False
        self._training, self._measuring = BackgroundJob(self._learn), BackgroundJob(self._measure)

        ServedModel.warmed(train([WARM_UP], threads=1))  # compiles the kernels of training
        self._blank = ServedModel.warmed(Tagger(model_without_weights(TokenizerSettings())), rules)
        self.served = start or self._blank
        self._learn()
        if self._failure:
            with suppress(ChaintagError):
                self.served = ServedModel.warmed(load(self._model_path, encoder=encoder), rules)

    def retrain(self) -> None:
        self._training.request()

    def start_from(self, start: ServedModel) -> None:
        self._start = _trainable(start)
        self.retrain()

    def status(self) -> LearningStatus:
        is_training = self._training.is_busy  # first, so that the rest is no older than it
        documents = self._learned_from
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

    def close(self) -> None:
        self._is_stopping = True
        self._training.close()
        self._measuring.close()

    def _learn(self) -> None:
        """Swap in a model of the folder's data. On any failure, the old one stays."""
        try:
            start = self._start
            documents = self._data.documents(nested=start is not None and is_nested(start.tagger))
            self.served = self._model_of(documents)
        except _Stopped:
            pass
        except ChaintagError as error:
            self._failure = str(error)  # it may quote a text, so the log has only the place
            place = f" on {error.source}" if isinstance(error, DataError) and error.source else ""
            log.error(f"error: training failed{place}, and the old model serves. /model says why")
        except Exception as error:
            self._failure = f"{type(error).__name__}: {error}"
            log_crash("training failed, and the old model serves", error)
        else:
            self._basis = Basis.of(documents, start.version if start else "")
            self._learned_from, self._failure = documents, None
            self._measuring.request()

    def _model_of(self, documents: list[Document]) -> ServedModel:
        if not any(document.entities for document in documents):
            self._model_path.unlink(missing_ok=True)
            return self._start or self._blank
        learned = ServedModel.warmed(self._train(documents), self._rules)
        learned.as_saved.save(self._model_path)
        log.info(f"Version {learned.version} has learned from {len(documents):,} documents")
        return learned

    def _measure(self) -> None:
        try:
            self._curve.update(self._basis, self._train)
        except _Stopped:
            pass
        except Exception as error:
            log_crash("the held-out F1 was not measured", error)

    def _train(self, documents: list[Document], **options: Any) -> Tagger:
        """With the starting model's settings, on one thread, to leave the others to requests."""
        if start := self._start:
            settings = start.tagger.training
            options |= {name: settings[name] for name in _TUNING if name in settings}
            options["init"] = start.as_saved
        return train(documents, threads=1, progress=self._stop_if_asked, **options)

    def _stop_if_asked(self, fraction: float) -> None:
        if self._is_stopping:
            raise _Stopped


def _trainable(start: ServedModel | None) -> ServedModel | None:
    if start and start.tagger.training.get("learner") == "hmm":
        raise UsageError("the HMM cannot be trained further. Give --learn a CRF, an SSVM or rules")
    return start
