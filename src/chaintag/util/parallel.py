"""Work on several threads, with results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Generic, NoReturn, TypeVar

from chaintag.errors import UsageError

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(threads: int | None) -> int:
    """Return the number asked for, or for None the number of cores that this process may use."""
    if threads is None:
        has_affinity = hasattr(os, "sched_getaffinity")
        return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    if not hasattr(threads, "__index__") or threads < 1:
        raise UsageError(f"threads must be a whole number from 1 up, not {threads!r}")
    return threads


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Map in order, lazily but for a few items of read-ahead. The caller is one of the threads.

    If it only waited, it would push another off its core whenever it woke.
    """
    if threads == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads - 1)
    try:
        tasks: deque[_Task[Result]] = deque()
        for task in _tasks(function, items, pool):
            tasks.append(task)
            if len(tasks) > 2 * threads:
                yield _finish_first(tasks)
        while tasks:
            yield _finish_first(tasks)
    finally:
        pool.shutdown(cancel_futures=True)


class _Task(Generic[Result]):
    def __init__(self, work: Callable[[], Result], pool: Executor) -> None:
        self._work, self.future = work, pool.submit(work)

    def take_over(self) -> None:
        """Do the task on this thread, unless another thread has begun it."""
        if self.future.cancel():
            self.future = Future()
            try:
                self.future.set_result(self._work())
            except Exception as error:  # raised in its turn, after the results before it
                self.future.set_exception(error)


def _tasks(
    function: Callable[[Item], Result], items: Iterable[Item], pool: Executor
) -> Iterator[_Task[Result]]:
    """Yield a task for each item. If the items fail, so does one more task, in its turn."""
    try:
        for item in items:
            yield _Task(partial(function, item), pool)
    except Exception as error:
        yield _Task(partial(_raise, error), pool)


def _raise(error: Exception) -> NoReturn:
    raise error


def _finish_first(tasks: deque[_Task[Result]]) -> Result:
    for task in tasks:
        if tasks[0].future.done():
            break
        task.take_over()
    return tasks.popleft().future.result()


def read_ahead(items: Iterator[Item], threads: int) -> Iterator[Item]:
    """Yield the items, of which none may be None. A spare thread makes each next one early."""
    if threads == 1:
        yield from items
        return
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


@contextmanager
def meanwhile(work: Callable[[], Result], threads: int) -> Iterator[Callable[[], Result]]:
    """Yield a function that returns the work's result. A spare thread starts the work at once."""
    if threads == 1:
        yield work
        return
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(work).result
