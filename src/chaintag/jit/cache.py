"""The disk cache of compiled kernels.

Numba's own cache misses a change in a callee's file, and its index can mix up the entries of
processes that compile at once. This one has a file for each kernel and signature, named after
everything that went into it.
"""

import hashlib
import logging
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import compiler, serialize
from numba.core.caching import NullCache

from chaintag.errors import ChaintagError
from chaintag.files import atomic_write, cache_folder

_PACKAGE = Path(__file__).parent.parent
_DIGEST_BYTES = 32


class KernelCache(NullCache):  # type: ignore[misc]
    """What a Numba dispatcher asks before it compiles, and tells after."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = function.__name__
        self._module = function.__module__

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self._file_name(signature, context.codegen())
        for folder in _folders():
            with suppress(OSError):
                content = (folder / name).read_bytes()
                digest, payload = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
                if hashlib.sha256(payload).digest() == digest:
                    return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        _announce_compilation()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:
            return
        payload = serialize.dumps(result._reduce())
        for folder in _folders():
            with suppress(OSError, ChaintagError):
                folder.mkdir(parents=True, exist_ok=True)
                with atomic_write(folder / self._file_name(signature, result.codegen)) as file:
                    file.write(hashlib.sha256(payload).digest() + payload)
                return

    def _file_name(self, signature: Any, codegen: Any) -> str:
        environment = sys.version, numba.__version__, numba.config.BOUNDSCHECK
        key = repr((str(signature), codegen.magic_tuple(), environment, _stamp(self._module)))
        return f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.kernel"


def _folders() -> list[Path]:
    """Numba's folder if the user has set one; else the user's cache, then the installation's."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen) / "chaintag"]
    return [cache_folder() / "kernels", _PACKAGE / "__pycache__"]


@cache
def _stamp(module: str) -> str:
    """A digest of a module and of all that it imports from chaintag, however indirectly."""
    reached, pending = set(), {module}
    while pending:
        reached |= pending
        pending = {name for each in pending for name in _imports(each)} - reached
    return hashlib.sha256(b"".join(map(_digest, sorted(reached)))).hexdigest()


@cache
def _imports(module: str) -> set[str]:
    """From the names in its bytecode, which it has even where there is no source."""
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


@cache
def _announce_compilation() -> None:
    logging.getLogger("chaintag").warning(
        "Compiling kernels for this machine. It takes some seconds, and happens once."
    )
