"""Commands with what their output must and must not hold. Each stands for a kind of input."""

import json
import shlex
from pathlib import Path

import pytest
from commands import run_here

import chaintag

CASES = json.loads((Path(__file__).parent / "cases.json").read_text("utf-8"))


@pytest.fixture(scope="module", params=["en", "trained on CoNLL-2003"])
def news_model(request, tmp_path_factory):
    if request.param == "en":
        return "en"
    corpora = request.getfixturevalue("corpora")
    path = tmp_path_factory.mktemp("model") / "news.chaintag"
    chaintag.train(corpora / "conll2003" / "eng.train").save(path)
    return path


@pytest.mark.parametrize("name", CASES)
def test_each_case(name, news_model, tmp_path, monkeypatch):
    case = CASES[name]
    monkeypatch.chdir(tmp_path)
    for file, content in case["files"].items():
        Path(file).write_bytes(content.encode())
    words = [news_model if word == "MODEL" else word for word in shlex.split(case["run"])]
    output = run_here(*words).stdout
    assert [text for text in case.get("has", ()) if text not in output] == [], output
    assert [text for text in case.get("lacks", ()) if text in output] == [], output
