"""Hugging Face Dataset objects, known by their attributes so that `datasets` is never imported."""

from collections.abc import Iterator, Mapping
from typing import Any

from chaintag.document import Document
from chaintag.formats.records.documents import read_records
from chaintag.formats.source import Source


def sniff(dataset: Any) -> bool:
    """Whether an object is a Dataset or an IterableDataset."""
    return hasattr(dataset, "features") and hasattr(dataset, "column_names")


def read(dataset: Any, source: Source) -> Iterator[Document]:
    """A document for each row, whose number stands in for a line in messages."""
    features: Mapping[str, Any] = dataset.features or {}
    names = {key: _class_names(feature) for key, feature in features.items()}
    rows = ({key: _named(row[key], names.get(key)) for key in row} for row in dataset)
    return read_records(enumerate(rows, 1), source)


def _class_names(feature: Any) -> list[str] | None:
    while isinstance(feature, list) or hasattr(feature, "feature"):
        feature = feature[0] if isinstance(feature, list) else feature.feature
    return getattr(feature, "names", None)


def _named(value: Any, names: list[str] | None) -> Any:
    if names is None:
        return value
    if isinstance(value, list):
        return [_named(item, names) for item in value]
    return names[value] if isinstance(value, int) and 0 <= value < len(names) else value
