"""Work that is asked for again and again, and of which only the latest run matters."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress


class BackgroundJob:
    """A job on a separate thread. All requests during a run make a single run after it."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._work, self._thread = work, ThreadPoolExecutor(1)
        self._latest: Future[None] | None = None

    @property
    def is_busy(self) -> bool:
        return self._latest is not None and not self._latest.done()

    def request(self) -> None:
        with suppress(RuntimeError):  # it has been closed
            earlier, self._latest = self._latest, self._thread.submit(self._work)
            if earlier:
                earlier.cancel()  # which has no effect once it has started

    def close(self) -> None:
        """Wait for the run under way, and start no other."""
        self._thread.shutdown(cancel_futures=True)
