"""The build backend: Hatchling's, with the kernels compiled into each wheel.

Kernels are machine code for one Python, so a wheel with them is tagged for it and the platform.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from hatchling.build import *  # noqa: F403 (the hooks that need no change)
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_COMPILE = "from chaintag.jit import precompile as p; p.import_all(); p.compile_missing()"
_NOT_FOR_COMPILING = ("jinja2", "matplotlib", "phonenumbers", "rich")  # the large ones


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    """Here and not among the build's requirements, which an editable install would wait for."""
    project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
    return [each for each in project["dependencies"] if not each.startswith(_NOT_FOR_COMPILING)]


class CompileKernels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._cache = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        # A copy, since pip takes the source off the path if it is also installed as editable.
        source = shutil.copytree(Path(self.root, "src"), Path(self._cache.name, "src"))
        # The installer's own PYTHONPATH leads to the build's requirements.
        paths = filter(None, [str(source), os.environ.get("PYTHONPATH")])
        changes = {"PYTHONPATH": os.pathsep.join(paths), "NUMBA_CACHE_DIR": self._cache.name}
        subprocess.run([sys.executable, "-B", "-c", _COMPILE], env=os.environ | changes)
        kernels = list(Path(self._cache.name).glob("chaintag/*.kernel"))
        if not kernels:
            self.app.display_warning("No kernels were compiled, so they will be at their first use")
        build_data["pure_python"], build_data["infer_tag"] = not kernels, bool(kernels)
        for kernel in kernels:
            build_data["force_include"][str(kernel)] = f"chaintag/jit/compiled/{kernel.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._cache.cleanup()
