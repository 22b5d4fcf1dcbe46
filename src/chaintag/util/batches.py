"""Cutting a stream of items into batches of bounded size."""

import math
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
