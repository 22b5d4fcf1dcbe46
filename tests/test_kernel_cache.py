import compileall
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import chaintag
from chaintag import jit

tuned = pytest.mark.skipif(not jit.IS_TUNED, reason="stock Numba has its own cache")

SCRIPT = """
import numpy as np
from chaintag.chain.transitions import all_legal, make_transitions
print(make_transitions(all_legal(2)).psi.sum())
"""


@pytest.fixture
def installed(tmp_path):
    """A copy of the package that cannot be written to, even by root: its caches are files."""
    package = tmp_path / "chaintag"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(chaintag.__file__).parent, package, ignore=ignore)
    (package / "__pycache__").touch()
    return package


def compiles(package, cache, processes=1):
    """Whether each of some simultaneous runs says that it compiles. All must give the answer."""
    environment = os.environ | {"PYTHONPATH": str(package.parent), "CHAINTAG_CACHE_DIR": str(cache)}
    environment.pop("NUMBA_CACHE_DIR", None)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", SCRIPT]
    running = [subprocess.Popen(command, env=environment, **pipes) for _ in range(processes)]
    outputs = [process.communicate() for process in running]
    assert [answer for answer, _ in outputs] == ["8.0\n"] * processes
    return ["Compiling" in messages for _, messages in outputs]


@tuned
def test_kernels_compile_once_even_from_several_processes(installed, tmp_path):
    assert any(compiles(installed, tmp_path / "cache", processes=3))
    assert compiles(installed, tmp_path / "cache") == [False]

    [cached] = (tmp_path / "cache" / "kernels").iterdir()
    cached.write_bytes(cached.read_bytes()[:-9])
    assert compiles(installed, tmp_path / "cache") == [True]

    with (installed / "jit" / "simd.py").open("a") as callee:
        callee.write("# changed\n")
    assert compiles(installed, tmp_path / "cache") == [True]


@tuned
def test_without_any_writable_folder_it_still_runs(installed):
    assert compiles(installed, installed / "__pycache__" / "cache") == [True]


@tuned
@pytest.mark.parametrize("has_sources", [True, False])
def test_a_change_in_any_imported_module_is_noticed(installed, tmp_path, has_sources):
    with (installed / "chain" / "transitions.py").open("a") as caller:
        caller.write("from chaintag.jit import (\n    int64,\n    objects,\n)\n")
    source = (installed / "jit" / "objects.py").read_text()
    for version, is_compiled in [(1, True), (1, False), (2, True)]:
        if is_compiled:
            (installed / "jit" / "objects.py").write_text(f"{source}VERSION = {version}\n")
        if not has_sources:
            compileall.compile_dir(installed, legacy=True, quiet=1)
            for path in list(installed.rglob("*.py")):
                path.unlink()
        assert compiles(installed, tmp_path / "cache") == [is_compiled]


def test_an_untested_numba_compiles_in_its_stock_way(tmp_path):
    script = f"import numba, sys; numba.__version__ = '0.99.0'{SCRIPT}"
    script += "assert not {'chaintag.jit.compiler', 'chaintag.jit.cache'} & set(sys.modules)"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"8.0\n"
