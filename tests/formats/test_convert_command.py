import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_bytes())


def convert(*arguments, **options):
    command = [sys.executable, "-m", "chaintag", "convert", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


@pytest.mark.parametrize(("name", "expected"), EXPECTED.items(), ids=list(EXPECTED))
def test_each_case_gives_what_is_expected(name, expected):
    result = convert(name, "--to", "jsonl", cwd=CASES)
    if "error" in expected:
        assert (result.returncode, result.stdout) == (1, "")
        assert all(word in result.stderr for word in expected["error"])
        assert "Traceback" not in result.stderr
        return
    found = [e for line in result.stdout.splitlines() for e in json.loads(line)["entities"]]
    assert [[entity["text"], entity["label"]] for entity in found] == expected["entities"]
    assert bool(result.stderr) == expected.get("warns", False)
    if "tokens" in expected:
        blocks = convert(CASES / name, "--to", "conll").stdout.removesuffix("\n\n").split("\n\n")
        sentences = [block.split("\n") for block in blocks if not block.startswith("-DOCSTART-")]
        assert sum(map(len, sentences)) == expected["tokens"]
        assert len(sentences) == expected.get("sentences", len(sentences))


def test_spans_get_tokens_and_the_extension_picks_the_format(tmp_path):
    assert convert(CASES / "span_inside_word.jsonl", "-o", tmp_path / "out.conll").returncode == 0
    assert (tmp_path / "out.conll").read_text() == "flights\tO\nto\tO\nOslo\tB-LOC\ndaily\tO\n\n"


def test_standard_input_in_an_ascii_locale_loses_only_its_confidences():
    entity = {"start": 0, "end": 4, "label": "LOC", "text": "Malé"}
    record = {"text": "Malé", "entities": [entity | {"confidence": 0.5}], "id": 7}
    ascii_locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = convert("-", input=json.dumps(record, ensure_ascii=False), env=ascii_locale)
    assert json.loads(result.stdout) == record | {"entities": [entity]}


def test_text_without_labels_is_converted_with_a_note():
    result = convert("-", "--to", "doccano", input="Rain fell all day.")
    assert json.loads(result.stdout) == {"text": "Rain fell all day.", "label": []}
    assert "no labels" in result.stderr


def test_an_input_is_never_written_over(save):
    text, standoff = save("Oslo", "brat/a.txt"), save("T1\tLOC 0 4\tOslo\n", "brat/a.ann")
    for source, output in [(text, text), (standoff, text), (text.parent, standoff)]:
        result = convert(source, "--to", "jsonl", "-o", output)
        assert result.returncode == 1
        assert "also an input" in result.stderr
    assert text.read_text() == "Oslo"


@pytest.mark.parametrize("flags", [["-o", "out.html"], ["--format", "xml"], ["--encoding", "zip"]])
def test_bad_usage_exits_with_2(flags, tmp_path):
    assert convert(CASES / "bilou.conll", *flags, cwd=tmp_path).returncode == 2
