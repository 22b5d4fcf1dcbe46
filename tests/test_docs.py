"""Every sh and python block of the README and the docs runs, in its page's order."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from chat_server import ChatServer, completion

from chaintag.formats import WRITERS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXTRAS = {
    "README.md": ["xlsxwriter", "openai", "fastapi"],
    "documents.md": ["xlsxwriter"],
    "labelling.md": ["fastapi"],
    "sklearn.md": ["sklearn"],
    "spacy.md": ["spacy"],
    "tables.md": ["pandas"],
    "teachers.md": ["openai"],
}
# The labelling page runs until it is stopped, which this does once it serves.
UNTIL_SERVING = """
chaintag() {
    [ "$1" = label ] || { command chaintag "$@"; return; }
    env chaintag "$@" --port 0 > page.log 2>&1 &
    until grep -q "Serving on" page.log; do kill -0 $! || return; sleep 0.1; done
    kill $! && { wait $! || true; }
}
"""
CHAT_URL = "http://localhost:11434/v1"
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
HUB_NAME = re.compile(r"\b(?:FacebookAI|google-bert|dslim)/[\w-]+")


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def with_small_models(commands, request):
    """Small models stand in for the hub's. Without transformers, their lines are left out."""
    if not find_spec("transformers"):
        return "\n".join(line for line in commands.splitlines() if not HUB_NAME.search(line))

    def stand_in(match):
        if not match[0].endswith("-NER"):
            return SMALL_ENCODER
        sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
        make, tags = request.getfixturevalue("tiny_transformer"), ["O", "B-PER", "I-PER"]
        return str(make("BertForTokenClassification", id2label=dict(enumerate(tags)), **sizes))

    return HUB_NAME.sub(stand_in, commands)


@pytest.fixture
def chat_url():
    """A chat model that takes each passage's first word for the first type that it was told."""

    def answer(passage):
        prompt = server.requests[-1]["messages"][0]["content"]
        return completion([(passage.split()[0], "Town" if "Town" in prompt else "Dish")])

    with ChatServer(answer) as server:
        yield server.url


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, split, model, tmp_path, request, chat_url):
    for module in EXTRAS.get(page.name, ()):
        pytest.importorskip(module)
    for name, documents in zip(["train.conll", "dev.conll"], split, strict=True):
        (tmp_path / name).write_text("".join(WRITERS["conll"](documents)), "utf-8")
    (tmp_path / "few.conll").write_text("".join(WRITERS["conll"](split[0][:5])), "utf-8")
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts" / "a.txt").write_text("\n\n".join(d.text for d in split[1]), "utf-8")
    (tmp_path / "vectors.txt").write_text("london 1 0\nparis 1 0.1\nthe 0 1\n", "utf-8")
    (tmp_path / "queries.txt").write_text("".join(f"sushi for {n}\n" for n in range(20)))
    shutil.copy(model, tmp_path / "ner.chaintag")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    shell, python = (
        "".join(code for kind, code in blocks(page) if kind == wanted)
        for wanted in ("sh", "python")
    )
    for command in (
        [
            "bash",
            "-ec",
            UNTIL_SERVING + with_small_models(shell, request).replace(CHAT_URL, chat_url),
        ],
        [sys.executable, "-c", python],
    ):
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = (page.parent / (name or page.name)).read_text("utf-8", errors="replace")
        headings = re.findall(r"^#+ (.*)", target, re.M)
        anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
        assert anchor in ["", *anchors], name
