"""What runs on a cluster's workers."""

import pickle
import threading
import warnings
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from distributed import WorkerPlugin, get_worker

from chaintag.errors import ChaintagWarning

T = TypeVar("T")

_UNPICKLING = threading.Lock()
_notes: ContextVar[list[str]] = ContextVar("notes")


class Shared(WorkerPlugin):
    """A value as a plugin, which the scheduler hands to every worker that ever joins."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled: bytes | None = pickled

    def value(self) -> Any:
        """Unpickled by the first task that asks: on arrival it would stall the heartbeat."""
        with _UNPICKLING:
            if self._pickled is not None:
                self._value, self._pickled = pickle.loads(self._pickled), None
        return self._value


def shared_value(name: str) -> Any:
    plugin = get_worker().plugins[name]
    assert isinstance(plugin, Shared)
    return plugin.value()


def run_noting_warnings(task: Callable[[], T]) -> tuple[T, list[str]]:
    """A task's result, and the warnings that it gave."""
    _divert_warnings()
    notes: list[str] = []
    token = _notes.set(notes)
    try:
        return task(), notes
    finally:
        _notes.reset(token)


@cache
def _divert_warnings() -> None:
    """Once for the process, because `catch_warnings` mixes up tasks on several threads."""
    show = warnings.showwarning

    def divert(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        notes = _notes.get(None)
        if notes is not None and issubclass(category, ChaintagWarning):
            notes.append(str(message))
        else:
            show(message, category, *place, **more)

    warnings.showwarning = divert
    warnings.simplefilter("always", ChaintagWarning)
