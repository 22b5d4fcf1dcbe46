import json
import shlex
import subprocess
import sys
from importlib.resources import files

import pytest

import chaintag

DOCUMENTS = (files("chaintag") / "data/sample.conll").read_text("utf-8").split("-DOCSTART-")


@pytest.fixture
def run(tmp_path):
    for name, documents in [("my train.conll", DOCUMENTS[1:20]), ("dev.conll", DOCUMENTS[50:])]:
        (tmp_path / name).write_text("-DOCSTART-".join(["", *documents]), "utf-8")

    def run(*arguments):
        command = [sys.executable, "-m", "chaintag", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    return run


def test_the_printed_command_trains_the_winner_of_the_search(run, tmp_path):
    flags = ["--runs", "1", "--epochs", "3", "--seed", "4", "--search", "--columns", "word,tag"]
    studied = run("study", "my train.conll", "dev.conll", "-o", "a/b", *flags)
    written = {path.name for path in (tmp_path / "a/b").iterdir()}
    assert written == {"report.html", "results.json", "runs"} | {
        f"{name}.png" for name in ["epochs", "sizes", "search"]
    }
    results = json.loads((tmp_path / "a/b/results.json").read_text())
    winner, command = results["recommended"], studied.stdout.splitlines()[-1]
    assert "--columns word,tag" in command
    assert run(*shlex.split(command)[1:]).returncode == 0
    f1 = chaintag.load(tmp_path / "ner.chaintag").evaluate(tmp_path / "dev.conll").f1
    assert f1 == results["summary"][winner]["f1_mean"]
    assert f1 == max(cell["f1_mean"] for cell in results["search"][winner]["cells"])


def test_an_output_that_is_a_file_is_refused(run):
    result = run("study", "my train.conll", "-o", "dev.conll")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.splitlines()[-1].startswith("error: dev.conll: cannot be made a folder")
