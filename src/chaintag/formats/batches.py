"""Cutting rows into batches of bounded size, however large their cells are."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

T = TypeVar("T")

BATCH_BYTES = 8 << 20
_CELL_BYTES = 8  # for a number, or a pointer to anything else


def size_of(value: Any) -> int:
    """Return roughly how many bytes a row or a cell holds."""
    if isinstance(value, str | bytes):
        return _CELL_BYTES + len(value)
    if isinstance(value, dict | list | tuple):
        return _CELL_BYTES + sum(
            map(size_of, value.values() if isinstance(value, Mapping) else value)
        )
    return _CELL_BYTES


def in_batches(
    items: Iterable[T], most: int, size: Callable[[T], int] = size_of
) -> Iterator[list[T]]:
    """Yield lists that end at `most` items, or as soon as they hold BATCH_BYTES."""
    batch, total = list[T](), 0
    for item in items:
        batch.append(item)
        total += size(item)
        if len(batch) >= most or total >= BATCH_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
