"""Held-out F1 by the number of labelled documents."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field, TypeAdapter

from chaintag.document import Document
from chaintag.util.files import atomic_write

LEAST_CHANGE = 0.05  # from one point to the next, since each takes several trainings


class CurvePoint(BaseModel):
    documents: int
    entities: int
    f1: float = Field(description="From 0 to 1, by cross-validation.")
    interval: tuple[float, float] = Field(description="The 95% interval.")


_Points = TypeAdapter(list[CurvePoint])


class Basis(NamedTuple):
    """What a held-out F1 depends on: the documents, and the model that training starts from."""

    documents: list[Document]
    contents: Counter[int]  # a hash of each document with its labels
    start: str  # that model's version

    @classmethod
    def of(cls, documents: list[Document], start: str) -> "Basis":
        return cls(documents, Counter(hash((d.text, *d.entities)) for d in documents), start)

    def sizes(self) -> tuple[int, int]:
        """Return the numbers of documents and of entities."""
        return len(self.documents), sum(len(document.entities) for document in self.documents)


class LearningCurve:
    def __init__(self, path: Path | None = None) -> None:
        """Start a curve. With a path, its points are kept there from one run to the next."""
        self._path = path
        self._measured: Basis | None = None  # of the last point; the data may change between runs
        self.points: list[CurvePoint] = []
        with suppress(OSError, ValueError):  # a lost curve only starts again
            self.points = _Points.validate_json(path.read_bytes()) if path else []

    def is_outdated(self, basis: Basis) -> bool:
        """Return whether the last point rests on anything that has since been changed."""
        last = self._measured
        is_intact = last and last.start == basis.start and last.contents <= basis.contents
        return bool(self.points) and not is_intact

    def update(self, basis: Basis, measure: Callable[[list[Document]], list[CurvePoint]]) -> None:
        """Measure again after any correction or deletion, and after enough additions."""
        if self._is_near_last(basis) and not self.is_outdated(basis):
            return
        points = measure(basis.documents)
        if self._path and points != self.points:
            with atomic_write(self._path) as file:
                file.write(_Points.dump_json(points))
        self.points, self._measured = points, basis

    def _is_near_last(self, basis: Basis) -> bool:
        if not (self.points and self._measured):
            return False
        sizes = zip(basis.sizes(), self._measured.sizes(), strict=True)
        return all(now < (1 + LEAST_CHANGE) * then for now, then in sizes)
