"""Every sh and python block of the README and the docs runs, in its page's order."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from chaintag.formats import WRITERS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXTRAS = {"sklearn.md": "sklearn", "spacy.md": "spacy", "tables.md": "pandas"}


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, split, model, tmp_path):
    if page.name in EXTRAS:
        pytest.importorskip(EXTRAS[page.name])
    for name, documents in zip(["train.conll", "dev.conll"], split, strict=True):
        (tmp_path / name).write_text("".join(WRITERS["conll"](documents)), "utf-8")
    shutil.copy(model, tmp_path / "ner.chaintag")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    shell, python = (
        "".join(code for kind, code in blocks(page) if kind == wanted)
        for wanted in ("sh", "python")
    )
    for command in (["bash", "-ec", shell], [sys.executable, "-c", python]):
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        headings = re.findall(
            r"^#+ (.*)", (page.parent / (name or page.name)).read_text("utf-8"), re.M
        )
        anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
        assert anchor in ["", *anchors], name
