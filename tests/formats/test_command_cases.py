"""Commands with what their output must and must not hold. Each stands for a kind of input."""

import json
import re
import shlex
from pathlib import Path

import pytest
from commands import run

CASES = json.loads((Path(__file__).parent / "cases" / "commands.json").read_text("utf-8"))
# Those that may be refused, and are, with the layer whose flags must then read them.
REFUSED = {"two layers of tags": '"character_label"', "two columns of tags": "column 2"}


@pytest.mark.parametrize("name", CASES)
def test_each_case(name, model, tmp_path):
    case = CASES[name]
    for file, content in case["files"].items():
        (tmp_path / file).write_bytes(content.encode())
    words = [model if word == "MODEL" else word for word in shlex.split(case["run"])]
    if name in REFUSED:
        assert case["or_refuse"]
        message = run(*words, status=1, cwd=tmp_path).stderr
        choices = re.findall(r"(--.+?) for (.+?)(?:, or |$)", message)
        words += next(flags for flags, layer in choices if layer == REFUSED[name]).split()
    output = run(*words, cwd=tmp_path).stdout
    assert [text for text in case.get("has", ()) if text not in output] == [], output
    assert [text for text in case.get("lacks", ()) if text in output] == [], output
