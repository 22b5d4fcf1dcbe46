"""Where work runs, so that long requests hold up no short ones and little can pile up."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from chaintag.server.http.errors import HttpError
from chaintag.server.served_model import ServedModel
from chaintag.tagger import Tagger
from chaintag.util.parallel import thread_count

Result = TypeVar("Result")

# A cost is a number of characters of plain tagging.
_SHORT_COST = 2_000  # takes about as long as waking a thread would
_LONG_COST = 100_000
_ENCODER_FACTOR = 100

# Requests that may be running or waiting.
MAX_QUEUED, MAX_QUEUED_LONG = 256, 16


def is_short(model: ServedModel, cost: int) -> bool:
    """Return whether work may run on the event loop."""
    return cost <= _SHORT_COST and not model.has_encoder


class WorkQueue:
    """Threads with a bounded queue. Only the event loop may use it."""

    def __init__(self, threads: int, capacity: int) -> None:
        self._pool, self._capacity, self._queued = ThreadPoolExecutor(threads), capacity, 0

    async def run(self, work: Callable[[], Result]) -> Result:
        if self._queued >= self._capacity:
            cause = f"the queue for such requests is at its limit of {self._capacity}"
            raise HttpError(429, f"{cause}. Try again shortly", {"retry-after": "1"})
        self._queued += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._pool, work)
        finally:
            self._queued -= 1


class TaggingQueues:
    """Runs short work at once, on the event loop, and queues medium and long work apart."""

    def __init__(self) -> None:
        cores = thread_count(None)
        self._medium = WorkQueue(cores, MAX_QUEUED)
        self._long = WorkQueue(max(cores // 2, 1), MAX_QUEUED_LONG)

    async def run(self, model: ServedModel, cost: int, work: Callable[[Tagger], Result]) -> Result:
        if is_short(model, cost):
            return work(model.tagger)
        cost *= _ENCODER_FACTOR if model.has_encoder else 1
        queue = self._long if cost > _LONG_COST else self._medium
        return await queue.run(partial(work, model.tagger))
