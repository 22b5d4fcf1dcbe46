"""Cutting a stream of items into batches of bounded size."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any, TypeVar

T = TypeVar("T")
Batch = TypeVar("Batch")

BATCH_BYTES = 8 << 20
_CELL_BYTES = 8  # for a number, or a pointer to anything else
_TEXT, _NESTED = (str, bytes), (dict, list, tuple)


def size_of(value: Any) -> int:
    """Return roughly how many bytes a row or a cell holds."""
    if not isinstance(value, _NESTED):
        return _CELL_BYTES + (len(value) if isinstance(value, _TEXT) else 0)
    size = _CELL_BYTES * (1 + len(value))
    for cell in value.values() if isinstance(value, dict) else value:  # a call per cell is slow
        if isinstance(cell, _TEXT):
            size += len(cell)
        elif isinstance(cell, _NESTED):
            size += size_of(cell) - _CELL_BYTES
    return size


def in_batches(
    items: Iterable[T],
    most: float = math.inf,
    size: Callable[[T], int] = size_of,
    *,
    limit: int | None = None,
    is_stream: bool = False,
) -> Iterator[list[T]]:
    """Yield the items in lists, each of which ends with the item that fills it.

    Args:
        items: What to cut. It is read only as far as the lists are.
        most: The number of items that fills a list.
        size: Gives the size of an item.
        limit: The total size that fills a list. By default it is BATCH_BYTES.
        is_stream: Let the lists grow from one item, so that a slow source gets its first answers
            at once. If the source fails, the items before the failure still come first.
    """
    limit = BATCH_BYTES if limit is None else limit
    batch, total, room = list[T](), 0, 0 if is_stream else limit
    try:
        for item in items:
            batch.append(item)
            total += size(item)
            if total >= room or len(batch) >= most:
                yield batch
                batch, total, room = [], 0, min(2 * total + 1, limit) if is_stream else limit
    except Exception:
        if batch and is_stream:
            yield batch
        raise
    if batch:
        yield batch


def as_batches(
    items: Iterable[Any], kind: type[T], batched: Callable[[Iterator[Any]], Iterable[Batch]]
) -> Iterator[T | Batch]:
    """Yield the items that are batches of a kind already, and `batched` of each run of others."""
    for is_batch, run in groupby(items, lambda item: isinstance(item, kind)):
        yield from (iter if is_batch else batched)(run)
