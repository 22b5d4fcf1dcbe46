"""The finished runs of a study, a file each, so that it can be resumed."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from chaintag import __version__
from chaintag.document import Document
from chaintag.errors import ChaintagError
from chaintag.files import atomic_write
from chaintag.study.plan import NAMES, Plan, Run
from chaintag.study.run_result import RunResult
from chaintag.training.digest import data_digest
from chaintag.training.presets import Recipe


class Journal:
    """Each file says what study it belongs to. Without a folder, runs are kept in memory.

    `plan` is the one to follow: a study goes on with the recipes that it began with.
    """

    def __init__(
        self,
        folder: Path | None,
        train: Sequence[Document],
        dev: Sequence[Document] | None,
        plan: Plan,
    ) -> None:
        self._folder, paths = folder, sorted(folder.glob("*.json")) if folder else []
        older = replace(plan, lower_case_copies=False)
        is_older = _recipes(older) != _recipes(plan) and any(
            _recipes(older).encode() in path.read_bytes() for path in paths[:3]
        )
        self.plan = plan = older if is_older else plan
        self._finished: dict[str, RunResult] = {}
        # The number of runs and the search only add runs, so they may change.
        self._study = {
            "training data": data_digest(train),
            "dev data": None if dev is None else data_digest(dev),
            "preset": plan.preset,
            "epochs": plan.epochs,
            "seed": plan.seed,
            "recipes": _recipes(plan),
            "version of chaintag": __version__,
        }
        for path in paths:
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
    return f"{run.part}-{run.recipe.learner}-{_digest(_fields(run))}.json"


def _recipes(plan: Plan) -> str:
    return _digest([_fields(plan.recipe(learner)) for learner in NAMES])


def _fields(value: Run | Recipe) -> dict[str, Any]:
    """Without lower-cased copies, a recipe has the fields that it had before there were any."""
    unused = ("lower_case_every", 0)
    return asdict(value, dict_factory=lambda pairs: dict(p for p in pairs if p != unused))


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
