"""Training in the background, whenever the labels change."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from chaintag.document import Document
from chaintag.errors import ChaintagError, DataError, UsageError
from chaintag.rules import Rule
from chaintag.server.log import log, log_crash
from chaintag.server.retraining.background import BackgroundJob
from chaintag.server.retraining.learning_curve import Basis, CurvePoint, LearningCurve
from chaintag.server.served_model import WARM_UP, ServedModel
from chaintag.tagger.model import model_without_weights
from chaintag.tagger.tagger import Tagger
from chaintag.text import TokenizerSettings
from chaintag.training.train import train

# `init` keeps the other settings. The number of epochs follows the size of the data.
_TUNING = ("optimizer", "step", "l2", "batch_size", "average", "seed")


class _Stopped(Exception):
    """Ends a training when the service ends."""


class Retrainer(ABC):
    """Keeps a model trained on the present labels.

    Each training begins at the starting model again, so that what is deleted is forgotten.
    A subclass says where the labels come from, and how their learning curve is measured.
    """

    def __init__(
        self,
        model_path: Path,
        start: ServedModel | None,
        rules: Sequence[Rule],
        curve: LearningCurve,
    ) -> None:
        """Learn the labels that there are already, so that the first request gains by them."""
        self._model_path, self._start, self._rules = model_path, _trainable(start), rules
        self._curve, self._basis = curve, Basis.of([], "")
        self._failure: str | None = None
        self._is_stopping = False
        self._training, self._measuring = BackgroundJob(self._learn), BackgroundJob(self._measure)

        ServedModel.warmed(train([WARM_UP], threads=1))  # compiles the kernels of training
        self._blank = ServedModel.warmed(Tagger(model_without_weights(TokenizerSettings())), rules)
        self.served = start or self._blank
        self._learn()

    def retrain(self) -> None:
        self._training.request()

    def start_from(self, start: ServedModel) -> None:
        self._start = _trainable(start)
        self.retrain()

    def close(self) -> None:
        self._is_stopping = True
        self._training.close()
        self._measuring.close()

    @abstractmethod
    def _documents(self) -> list[Document]:
        """Return the labelled documents as they are now."""

    @abstractmethod
    def _points(self, documents: list[Document]) -> list[CurvePoint]:
        """Measure the learning curve of these documents."""

    def _learn(self) -> None:
        """Swap in a model of the present labels. On any failure, the old one stays."""
        try:
            start, documents = self._start, self._documents()
            self.served = self._model_of(documents)
        except _Stopped:
            pass
        except ChaintagError as error:
            self._failure = str(error)  # it may quote a text, so the log has only the place
            place = f" on {error.source}" if isinstance(error, DataError) and error.source else ""
            log.error(f"error: training failed{place}, and the old model serves. The page says why")
        except Exception as error:
            self._failure = f"{type(error).__name__}: {error}"
            log_crash("training failed, and the old model serves", error)
        else:
            self._basis, self._failure = Basis.of(documents, start.version if start else ""), None
            self._measuring.request()

    def _model_of(self, documents: list[Document]) -> ServedModel:
        if not any(document.entities for document in documents):
            self._model_path.unlink(missing_ok=True)
            return self._start or self._blank
        learned = ServedModel.warmed(self._train(documents), self._rules)
        self._save(learned, documents)
        return learned

    @abstractmethod
    def _save(self, learned: ServedModel, documents: list[Document]) -> None:
        """Write the model that these documents have taught to its file."""

    def _measure(self) -> None:
        try:
            self._curve.update(self._basis, self._points)
        except _Stopped:
            pass
        except Exception as error:
            log_crash("the held-out F1 was not measured", error)

    def _train(self, documents: list[Document], **options: Any) -> Tagger:
        """Train with the starting model's settings, on one thread so that requests get the rest."""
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
        raise UsageError("the HMM cannot be trained further. Start from a CRF, an SSVM or rules")
    return start
