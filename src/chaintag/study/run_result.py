"""The result of one training run."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class RunResult:
    """A run's settings, and its last epoch's scores on the dev set."""

    part: str
    learner: str
    seed: int
    sentences: int
    epochs: int
    settings: dict[str, Any]  # the optimiser's, named as `train` names them; none for the HMM
    precision: float
    recall: float
    f1: float
    seconds: float  # of training; undisturbed only in the part "timing"
    f1_by_epoch: list[float]  # in the part "main"
    counts: list[list[int]] = field(repr=False)  # [dev units, 3], for the bootstrap

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "counts"}


def select(finished: Iterable[RunResult], learner: str, *parts: str) -> list[RunResult]:
    """Return one learner's runs in these parts of the study."""
    return [each for each in finished if each.learner == learner and each.part in parts]
