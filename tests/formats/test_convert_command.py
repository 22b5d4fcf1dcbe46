import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"


def convert(*arguments, **options):
    command = [sys.executable, "-m", "chaintag", "convert", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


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


@pytest.mark.parametrize(
    "flags",
    [["-o", "out.html"], ["--format", "pptx"], ["--encoding", "zip"], ["--map-type", "PER"]],
)
def test_bad_usage_exits_with_2(flags, tmp_path):
    assert convert(CASES / "bilou.conll", *flags, cwd=tmp_path).returncode == 2


def test_the_reader_flags_reach_the_reader(save):
    record = {"a": {"b": "Ann left Rome"}, "c": [[0, 0, "P"], [2, 2, "L"]]}
    flags = "--text-field a.b --spans-field c --offsets tokens-inclusive --skip-bad"
    result = convert(save([record, 7]), *flags.split(), "--map-type", "P=PER", "--map-type", "L=O")
    assert json.loads(result.stdout)["entities"] == [
        {"start": 0, "end": 3, "label": "PER", "text": "Ann"}
    ]


def test_sparks_markers_are_no_data(save):
    save("", "table/_SUCCESS")
    folder = save([{"text": "Oslo", "label": [[0, 4, "LOC"]]}], "table/part-0.json").parent
    assert json.loads(convert(folder).stdout)["text"] == "Oslo"
