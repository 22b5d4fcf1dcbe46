"""The finished runs of a study, a file each, so that it can be resumed."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from chaintag import __version__
from chaintag.document import Document
from chaintag.errors import ChaintagError
from chaintag.study.plan import NAMES, Plan, Run
from chaintag.study.run_result import RunResult
from chaintag.training.data.digest import data_digest
from chaintag.util.files import atomic_write

_VERSION = "version of chaintag"


class Journal:
    """Keeps finished runs in files that name their study or, without a folder, in memory.

    The runs of another release are read, but none is added to them, since its recipes may differ.
    """

    def __init__(
        self,
        folder: Path | None,
        train: Sequence[Document],
        dev: Sequence[Document] | None,
        plan: Plan,
    ) -> None:
        self._folder, self._other_release = folder, ""
        self._finished: dict[str, RunResult] = {}
        # The number of runs and the search only add runs, so they may change.
        self._study = {
            "training data": data_digest(train),
            "dev data": None if dev is None else data_digest(dev),
            "preset": plan.preset,
            "epochs": plan.epochs,
            "seed": plan.seed,
            "recipes": _digest([asdict(plan.recipe(learner)) for learner in NAMES]),
            _VERSION: __version__,
        }
        for path in sorted(folder.glob("*.json")) if folder else ():
            self._load(path)

    def __contains__(self, run: Run) -> bool:
        if self._other_release and _name(run) not in self._finished:
            raise self._refusal(f"chaintag {self._other_release}")
        return _name(run) in self._finished

    def __getitem__(self, run: Run) -> RunResult:
        return self._finished[_name(run)]

    def add(self, run: Run, result: RunResult) -> None:
        self._finished[_name(run)] = result
        if self._folder:
            self._folder.mkdir(exist_ok=True)
            with atomic_write(self._folder / _name(run)) as file:
                file.write(json.dumps({"study": self._study, "run": vars(result)}).encode())

    def _load(self, path: Path) -> None:
        try:
            entry = json.loads(path.read_bytes())
            changed = [name for name, value in self._study.items() if entry["study"][name] != value]
            run = RunResult(**entry["run"])
        except (ValueError, KeyError, TypeError):
            return  # damaged, so the run is made again
        if _VERSION in changed:
            self._other_release = entry["study"][_VERSION]
            changed = [name for name in changed if name not in (_VERSION, "recipes")]
        if changed:
            raise self._refusal(changed[0])
        self._finished[_file_name(run.part, run.learner, run.seed, run.sentences, run.settings)] = (
            run
        )

    def _refusal(self, difference: str) -> ChaintagError:
        return ChaintagError(
            f"{self._folder} holds runs made with other data or settings ({difference}). "
            "Choose another output folder, or delete that one to start afresh"
        )


def _name(run: Run) -> str:
    return _file_name(run.part, run.recipe.learner, run.recipe.seed, run.sentences, run.settings)


def _file_name(part: str, learner: str, seed: int, sentences: int, settings: dict[str, Any]) -> str:
    return f"{part}-{learner}-{_digest([seed, sentences, settings])}.json"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
