"""The disk cache of compiled kernels.

Numba's own cache misses a change in a callee's file, and its index can mix up the entries of
processes that compile at once. This one has a file for each kernel and signature, named after
everything that went into it.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import compiler, serialize
from numba.core.caching import NullCache
from numba.core.registry import cpu_target

from chaintag.errors import ChaintagError
from chaintag.jit.targets import Target
from chaintag.util.files import atomic_write, cache_folder

_PACKAGE = Path(__file__).parent.parent
_SHIPPED = _PACKAGE / "jit" / "compiled"  # filled when a wheel is built
_DIGEST_BYTES = 32


class KernelCache(NullCache):  # type: ignore[misc]
    """The cache that a Numba dispatcher reads before it compiles, and writes afterwards.

    `on_miss` may fill the cache, and so spare the dispatcher the work.
    """

    def __init__(self, function: Callable[..., Any], on_miss: Callable[[], None]) -> None:
        self._name, self._module, self._on_miss = function.__name__, function.__module__, on_miss

    def load_overload(self, signature: Any, context: Any) -> Any:
        if not (payload := self.stored(signature)):
            self._on_miss()
            payload = self.stored(signature)
        return compiler.CompileResult._rebuild(context, *pickle.loads(payload)) if payload else None

    def stored(self, signature: Any) -> bytes | None:
        """Return the stored kernel, if there is an undamaged one that this processor can run."""
        for target in (host().portable(), host()):
            name = self._file_name(signature, target)
            for folder in (_SHIPPED, *_folders()):
                with suppress(OSError):
                    content = (folder / name).read_bytes()
                    digest, payload = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
                    if hashlib.sha256(payload).digest() == digest:
                        return payload
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        folder = writable_folder()
        if folder and not result.library.has_dynamic_globals:
            payload = serialize.dumps(result._reduce())
            path = folder / self._file_name(signature, host())
            with suppress(ChaintagError), atomic_write(path) as file:
                file.write(hashlib.sha256(payload).digest() + payload)

    def _file_name(self, signature: Any, target: Target) -> str:
        python = sys.implementation.cache_tag, getattr(sys, "abiflags", "")
        versions = python, numba.__version__, llvmlite.__version__
        key = repr(
            (str(signature), target, versions, numba.config.BOUNDSCHECK, _stamp(self._module))
        )
        return f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.kernel"


@cache
def host() -> Target:
    """Return the target that Numba compiles for in this process."""
    return Target(*cpu_target.target_context.codegen().magic_tuple())


def writable_folder() -> Path | None:
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


def _folders() -> list[Path]:
    """Return the cache folders: Numba's if one is set, or else the user's and the package's."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen) / "chaintag"]
    return [cache_folder() / "kernels", _PACKAGE / "__pycache__"]


@cache
def _stamp(module: str) -> str:
    """Return a digest of a module and of all that it imports from chaintag, at any depth."""
    reached, pending = set(), {module}
    while pending:
        reached |= pending
        pending = {name for each in pending for name in _imports(each)} - reached
    return hashlib.sha256(b"".join(map(_digest, sorted(reached)))).hexdigest()


@cache
def _imports(module: str) -> set[str]:
    """Return the chaintag modules that a module imports.

    They are read from the names in its bytecode, which it has even where there is no source.
    """
    loader: Any = sys.modules[module].__loader__
    names = loader.get_code(module).co_names
    parents = [name for name in names if name.startswith("chaintag.")]
    children = [f"{parent}.{name}" for parent in parents for name in names]
    return sys.modules.keys() & {*parents, *children}


@cache
def _digest(module: str) -> bytes:
    loaded: Any = sys.modules[module]
    try:
        return hashlib.sha256(loaded.__loader__.get_data(loaded.__file__)).digest()
    except (AttributeError, OSError):  # it has no file, so nothing shows that a kernel is current
        return os.urandom(_DIGEST_BYTES)
