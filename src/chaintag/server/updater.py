"""Which model serves: that of the model file, or the one that was last learned."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from chaintag.errors import ChaintagError, UsageError
from chaintag.rules import Rule
from chaintag.server.file_stamps import stamp
from chaintag.server.log import log, log_crash
from chaintag.server.retraining.folder_retrainer import LEARNED_MODEL, FolderRetrainer
from chaintag.server.served_model import ServedModel
from chaintag.tagger import load
from chaintag.tagger.model import model_path

_POLL_SECONDS = 0.25


class ModelUpdater:
    """Watches the model file. If there is a folder to learn from, learning starts there."""

    def __init__(
        self, path: Path | None, encoder: str | None, learn: Path | None, rules: Sequence[Rule] = ()
    ) -> None:
        path = path and Path(model_path(path))
        self._encoder, self._path, self._rules = encoder, path, rules
        self._stamp = stamp(path) if path else None
        self._from_file: ServedModel | None = None
        if path and learn and os.path.realpath(path) == os.path.realpath(learn / LEARNED_MODEL):
            raise UsageError(
                f"{path} is written anew by each training, so learning cannot start from it. "
                "Leave it out, and the folder's data is learned again"
            )
        if path and learn and not self._stamp:
            log.warning(f"warning: {path} does not exist, so learning starts from no model")
        elif path:
            self._from_file = self._load(path)
        self.retrainer = FolderRetrainer(learn, self._from_file, encoder, rules) if learn else None

    @property
    def served(self) -> ServedModel:
        served = self.retrainer.served if self.retrainer else self._from_file
        assert served, "there is a model file or a folder to learn from"
        return served

    @contextmanager
    def running(self) -> Iterator[None]:
        stop = threading.Event()
        watcher = threading.Thread(target=self._watch, args=[stop])
        watcher.start()
        try:
            yield
        finally:
            stop.set()
            watcher.join()
            if self.retrainer:
                self.retrainer.close()

    def _watch(self, stop: threading.Event) -> None:
        while self._path and not stop.wait(_POLL_SECONDS):
            if (latest := stamp(self._path)) not in (self._stamp, None):
                self._stamp = latest
                self._reload(self._path)

    def _reload(self, path: Path) -> None:
        failure = "the new model is not used, and the old one still serves"
        try:
            model = self._load(path)
            if self.retrainer:
                self.retrainer.start_from(model)
        except ChaintagError as error:
            log.error(f"error: {failure}: {error}")
        except Exception as error:
            log_crash(failure, error)
        else:
            self._from_file = model
            log.info(f"Read {path} again: version {model.version}")

    def _load(self, path: Path) -> ServedModel:
        return ServedModel.warmed(load(path, encoder=self._encoder), self._rules)
