"""Held-out F1 by the number of labelled documents, kept in a file."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field, TypeAdapter

from chaintag.document import Document
from chaintag.errors import DataError
from chaintag.files import atomic_write
from chaintag.tagger import Tagger

_FOLDS = 5
_LEAST_CHANGE = 0.05  # from one point to the next, since each takes several trainings


class CurvePoint(BaseModel):
    documents: int
    entities: int
    f1: float = Field(description="From 0 to 1, by cross-validation.")
    interval: tuple[float, float] = Field(description="The 95% interval.")


_Points = TypeAdapter(list[CurvePoint])


class LearningCurve:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.points: list[CurvePoint] = []
        with suppress(OSError, ValueError):  # a lost curve only starts again
            self.points = _Points.validate_json(path.read_bytes())

    def update(self, documents: list[Document], train: Callable[..., Tagger]) -> None:
        """Add a point if the data has changed enough. Those for deleted data go."""
        size, entities = len(documents), sum(len(document.entities) for document in documents)
        if self._is_near_last(size, entities):
            return
        points = [point for point in self.points if point.documents < size]
        if size >= _FOLDS and entities:
            with suppress(DataError):  # too few of the documents are distinct
                scores = train(documents, folds=_FOLDS).training["cross_validation"]
                points.append(CurvePoint(documents=size, entities=entities, **scores))
        if points != self.points:
            with atomic_write(self._path) as file:
                file.write(_Points.dump_json(points))
            self.points = points

    def _is_near_last(self, documents: int, entities: int) -> bool:
        return any(
            0 <= documents - last.documents < _LEAST_CHANGE * last.documents
            and abs(entities - last.entities) < _LEAST_CHANGE * last.entities
            for last in self.points[-1:]
        )
