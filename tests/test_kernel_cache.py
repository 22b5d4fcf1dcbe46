import compileall
import os
import re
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


def compiles(package, cache, processes=1, **changes):
    """Whether each of some simultaneous runs says that it compiles. All must give the answer."""
    environment = os.environ | {"PYTHONPATH": str(package.parent), "CHAINTAG_CACHE_DIR": str(cache)}
    environment.pop("NUMBA_CACHE_DIR", None)
    environment |= changes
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

    [cached] = (tmp_path / "cache" / "kernels").glob("*.kernel")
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


@tuned
def test_kernels_of_a_wheel_serve_only_processors_that_have_their_instructions(installed, tmp_path):
    from chaintag.jit.cache import host

    baseline = host().portable()
    if baseline == host():
        pytest.skip("this processor is not an x86 with AVX2")
    assert compiles(installed, tmp_path / "built", **baseline.environment()) == [True]
    (tmp_path / "built" / "kernels").rename(installed / "jit" / "compiled")
    assert compiles(installed, tmp_path / "cache") == [False]
    assert compiles(installed, tmp_path / "cache", NUMBA_CPU_NAME="haswell") == [False]
    older = host().features.replace("+avx2", "-avx2")
    assert compiles(installed, tmp_path / "cache", NUMBA_CPU_FEATURES=older) == [True]


@tuned
def test_a_failed_child_process_leaves_the_work_to_the_caller(installed, tmp_path):
    with (installed / "jit" / "precompile.py").open("a") as source:
        source.write("_CHILD = 'raise SystemExit(1)'\n")
    assert compiles(installed, tmp_path / "cache") == [True]
    assert compiles(installed, tmp_path / "cache") == [False]


@tuned
def test_every_kernel_is_found_and_compiled_for_its_annotations(sample, tagger):
    from chaintag.jit import precompile
    from chaintag.jit.signatures import signature_of

    precompile.import_all()
    sources = (path.read_text() for path in Path(chaintag.__file__).parent.rglob("*.py"))
    decorators = re.findall(r"^@\w*kernel$", "\n".join(sources), re.MULTILINE)
    assert len(precompile.KERNELS) == len(decorators)
    chaintag.train(sample, optimizer="lbfgs", epochs=1, threads=2).tag("Ada lived in London.")
    used = [kernel for kernel in precompile.KERNELS.values() if kernel.signatures]
    assert len(used) > 20
    for kernel in used:
        assert signature_of(kernel.py_func) in kernel.signatures
