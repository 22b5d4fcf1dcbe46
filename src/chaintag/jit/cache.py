"""The disk cache of compiled kernels.

Numba's own cache misses a change in a callee's file, and its index can mix up the entries of
processes that compile at once. This one has a file for each kernel and signature, named after
everything that went into it.
"""

import hashlib
import logging
import os
import pickle
import re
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
_IMPORT = re.compile(rb"^from chaintag\.([\w.]+) import (\w*)", re.MULTILINE)
_DIGEST_BYTES = 32


class KernelCache(NullCache):  # type: ignore[misc]
    """What a Numba dispatcher asks before it compiles, and tells after."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = function.__name__
        self._source = Path(function.__code__.co_filename)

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
        key = repr((str(signature), codegen.magic_tuple(), environment, _stamp(self._source)))
        return f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.kernel"


def _folders() -> list[Path]:
    """Numba's folder if the user has set one; else the user's cache, then the installation's."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen) / "chaintag"]
    return [cache_folder() / "kernels", _PACKAGE / "__pycache__"]


@cache
def _stamp(source: Path) -> str:
    """A digest of a module and of all that it imports from chaintag, however indirectly."""
    contents: dict[Path, bytes] = {}
    pending = [source]
    while pending:
        path = pending.pop()
        if path not in contents and path.is_file():
            contents[path] = path.read_bytes()
            for module, name in _IMPORT.findall(contents[path]):
                base = _PACKAGE.joinpath(*module.decode().split("."))
                submodule = base / f"{name.decode()}.py"
                pending += [base.with_suffix(".py"), base / "__init__.py", submodule]
    return hashlib.sha256(b"".join(contents.values())).hexdigest()


@cache
def _announce_compilation() -> None:
    logging.getLogger("chaintag").warning(
        "Compiling kernels for this machine. It takes some seconds, and happens once."
    )
