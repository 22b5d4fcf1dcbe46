"""The finished runs of a study, a file each, so that it can be resumed."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from chaintag import __version__
from chaintag.document import Document
from chaintag.errors import ChaintagError
from chaintag.files import atomic_write
from chaintag.study.material import fingerprint
from chaintag.study.plan import NAMES, Plan, Run
from chaintag.study.run_result import RunResult


class Journal:
    """Each file says what study it belongs to. Without a folder, runs are kept in memory."""

    def __init__(
        self,
        folder: Path | None,
        train: Sequence[Document],
        dev: Sequence[Document] | None,
        plan: Plan,
    ) -> None:
        self._folder = folder
        self._finished: dict[str, RunResult] = {}
        # The number of runs and the search only add runs, so they may change.
        self._study = {
            "training data": fingerprint(train),
            "dev data": None if dev is None else fingerprint(dev),
            "preset": plan.preset,
            "epochs": plan.epochs,
            "seed": plan.seed,
            "recipes": _digest([asdict(plan.recipe(learner)) for learner in NAMES]),
            "version of chaintag": __version__,
        }
        for path in sorted(folder.glob("*.json")) if folder else ():
            self._load(path)

    def __contains__(self, run: Run) -> bool:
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
            if not changed:
                self._finished[path.name] = RunResult(**entry["run"])
        except (ValueError, KeyError, TypeError):
            return  # damaged, so the run is made again
        if changed:
            raise ChaintagError(
                f"{path.parent} holds runs made with other data or settings ({changed[0]}). "
                "Choose another output folder, or delete that one to start afresh"
            )


def _name(run: Run) -> str:
    return f"{run.part}-{run.recipe.learner}-{_digest(asdict(run))}.json"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
