"""The demo runs from an installation outside the checkout, with the kernels that it was given."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from chaintag import jit

ROOT = Path(__file__).parent.parent


def call(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_the_demo_runs_when_installed(way, tmp_path, monkeypatch):
    pytest.importorskip("build")
    project, target = tmp_path / "project", tmp_path / "installed"
    shutil.copytree(ROOT / "src", project / "src", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(ROOT / "tools", project / "tools")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, project)
    # The build would take the newest Numba, whose kernels another one could not use.
    (tmp_path / "pins").write_text(f"numba=={numba.__version__}")
    for name in ("PIP_CONSTRAINT", "PIP_BUILD_CONSTRAINT"):
        monkeypatch.setenv(name, str(tmp_path / "pins"))
    if way == "wheel":
        call(sys.executable, "-m", "build", project)
        [source] = (project / "dist").glob("*.whl")
        assert (
            f"-cp{sys.version_info.major}{sys.version_info.minor}-" in source.name
            or not jit.IS_TUNED
        )
    else:
        git = "git", "-C", project, "-c", "user.name=test", "-c", "user.email=test@example.org"
        for arguments in (["init"], ["add", "."], ["commit", "-m", "Test"]):
            call(*git, *arguments)
        source = f"git+{project.as_uri()}"
    call(sys.executable, "-m", "pip", "install", "--no-deps", "--target", target, source)
    assert (target / "chaintag" / "py.typed").exists()

    cache = tmp_path / "cache"
    changes = {"PYTHONPATH": str(target), "CHAINTAG_CACHE_DIR": str(cache)}
    outside = {"cwd": tmp_path, "env": os.environ | changes}
    where = call(sys.executable, "-c", "import chaintag; print(chaintag.__file__)", **outside)
    assert where.startswith(str(target))
    output = call(target / "bin" / "chaintag", "demo", "-o", "demo", **outside)
    assert output.count("Ada Lovelace PER") == 2
    names = call(target / "bin" / "chaintag", "tag", "en", "demo/reports", "--counts", **outside)
    assert '"label": "PER"' in names
    assert (tmp_path / "demo" / "report.html").exists()
    if jit.IS_TUNED and not numba.config.BOUNDSCHECK:
        call(target / "bin" / "chaintag", "tag", "demo/crf.chaintag", "--text", "Ada", **outside)
        assert not list(cache.rglob("*.kernel"))
