"""Progress of long work, as lines in the log."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

_FIRST_SECONDS, _LATER_SECONDS = 3, 20


class TokenProgress:
    """Says now and then how many tokens are done, and how long the rest will take."""

    def __init__(self, title: str, total: int, done: int = 0) -> None:
        self._title, self._total, self._done = title, total, done
        self._done_before, self._started = done, time.monotonic()
        self._due = self._started + _FIRST_SECONDS

    def advance(self, tokens: int) -> None:
        self._done += tokens
        now = time.monotonic()
        if now >= self._due and self._done_before < self._done < self._total:
            self._due = now + _LATER_SECONDS
            rate = (self._done - self._done_before) / max(now - self._started, 1e-6)
            logging.getLogger("chaintag").info(
                f"{self._title} {self._done:,} of {self._total:,} tokens, {rate:,.0f} a second: "
                f"about {_duration((self._total - self._done) / rate)} left"
            )


def in_chunks(
    items: Iterable[Item], size: Callable[[Item], int], most: int
) -> Iterator[list[Item]]:
    """Runs of items, each ended by the item that takes it to the size `most`."""
    chunk, total = [], 0
    for item in items:
        chunk.append(item)
        if (total := total + size(item)) >= most:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
