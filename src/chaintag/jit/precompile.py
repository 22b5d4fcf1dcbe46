"""Filling the cache on all cores: when a wheel is built, or at a kernel's first use.

Numba compiles under one lock, so the work needs processes. They are started by a child process,
since a caller may have threads, or a main module that cannot be imported twice. Whatever fails here
only leaves kernels for their callers to compile.
"""

import logging
import os
import sys
import time
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

from chaintag.jit.cache import host, writable_folder
from chaintag.jit.signatures import signature_of
from chaintag.util.parallel import thread_count

KERNELS: dict[str, Any] = {}  # the dispatchers of those imported so far, by "module:function"

_LAYERS_WITH_KERNELS = ("chain", "features", "formats", "learning", "rules", "tagger", "text")
_MOST_PROCESSES = 8  # with more, all would wait for the longest kernel
_LOCK_SECONDS, _PROGRESS_SECONDS = 300, 4
_CHILD = "import sys; from chaintag.jit.precompile import work_through; work_through(sys.argv[1:])"

_tried: set[str] = set()
_log = logging.getLogger("chaintag")


def import_all() -> None:
    from pkgutil import walk_packages

    for layer in _LAYERS_WITH_KERNELS:
        package = import_module(f"chaintag.{layer}")
        for module in walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)


def compile_imported() -> None:
    """Compile all the imported kernels side by side, because one was found to be missing.

    The others will soon be missed too. With one core nothing is gained, so nothing is done.
    """
    _announce()
    is_python = sys.executable and not hasattr(sys, "frozen")
    if thread_count(None) > 1 and is_python:
        compile_missing()


def compile_missing() -> None:
    """Compile the imported kernels that the cache lacks."""
    from filelock import FileLock

    names, folder = KERNELS.keys() - _tried, writable_folder()
    _tried.update(names)
    if names and folder:
        # Under a lock, so that a server's many workers do not all start processes.
        with suppress(OSError, NotImplementedError), FileLock(folder / "lock", _LOCK_SECONDS):
            if missing := [name for name in names if not _is_stored(KERNELS[name])]:
                _run_child(missing)


@cache
def _announce() -> None:
    _log.warning("Compiling kernels for this machine. It takes some seconds, and happens once.")


def _is_stored(kernel: Any) -> bool:
    return bool(kernel._cache.stored(signature_of(kernel.py_func)))


def _run_child(names: list[str]) -> None:
    from subprocess import DEVNULL, PIPE, Popen

    # The kernels with the most arguments take longest, so they start first.
    names = sorted(names, key=lambda name: -len(str(signature_of(KERNELS[name].py_func))))
    path = os.pathsep.join(map(str, sys.path))
    environment = os.environ | host().portable().environment() | {"PYTHONPATH": path}
    command, due = (
        [sys.executable, "-P", "-c", _CHILD, *names],
        time.monotonic() + _PROGRESS_SECONDS,
    )
    with Popen(command, env=environment, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL) as child:
        for done, _ in enumerate(child.stdout or (), 1):
            if time.monotonic() > due and done < len(names):
                due = time.monotonic() + _PROGRESS_SECONDS
                _log.warning(f"Compiled {done} of {len(names)} kernels")


def work_through(names: list[str]) -> None:
    """Compile these kernels in the child process, and print a line as each is done."""
    from concurrent.futures import ProcessPoolExecutor, as_completed

    pool = ProcessPoolExecutor(min(thread_count(None), _MOST_PROCESSES, len(names)))
    try:
        for _ in as_completed([pool.submit(_compile, name) for name in names]):
            print(flush=True)
    finally:
        pool.shutdown(cancel_futures=True)


def _compile(name: str) -> None:
    import_module(name.partition(":")[0])
    _tried.update(KERNELS)  # so that a worker starts no workers
    KERNELS[name].compile(signature_of(KERNELS[name].py_func))
