import json
import subprocess
import sys

import pytest

GOLD = "Ada B-PER\nleft O\nOslo B-LOC\n\nLima B-LOC\nwon O\n"
PREDICTED = "Ada I-PER\nleft O\nOslo B-PER\n\nLima B-LOC\nwon B-LOC\n"
BOTH = "Ada B-PER I-PER\nleft O O\nOslo B-LOC B-PER\n\nLima B-LOC B-LOC\nwon O B-LOC\n"


@pytest.fixture
def run(tmp_path):
    for name, text in [("gold.conll", GOLD), ("predicted.conll", PREDICTED), ("both.txt", BOTH)]:
        (tmp_path / name).write_text(text)

    def run(*arguments, python=(), **options):
        command = [sys.executable, *python, "-m", "chaintag", "score", *arguments]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, encoding="utf-8", **options
        )

    return run


def counts(result):
    scores = json.loads(result.stdout)
    return scores["gold"], scores["predicted"], scores["correct"]


def test_the_terminal_gets_the_table_and_the_counts(run):
    lines = run("gold.conll", "predicted.conll").stdout.splitlines()
    assert [line.split() for line in lines[1:4]] == [
        ["LOC", "50.00", "50.00", "50.00", "2", "2", "1"],
        ["PER", "50.00", "100.00", "66.67", "1", "2", "1"],
        ["overall", "50.00", "66.67", "57.14", "3", "4", "2"],
    ]
    assert lines[-2] == "errors: 1 wrong type, 0 wrong boundary, 0 missed, 1 spurious"
    assert "repaired" in lines[-1]
    assert lines[-1].endswith(": 1")


@pytest.mark.parametrize("inputs", [["gold.conll", "predicted.conll"], ["both.txt"], ["-"]])
def test_json_is_all_of_standard_output(run, tmp_path, inputs):
    result = run(*inputs, "--json", "--html", "page.html", input=BOTH)
    assert counts(result) == (3, 4, 2)
    assert "repaired" in result.stderr
    assert "Lima" in (tmp_path / "page.html").read_text("utf-8")


def test_strict(run):
    assert counts(run("both.txt", "--json", "--strict")) == (3, 4, 1)


def test_columns_are_scored_against_spans(run):
    records = [{"text": "Ada left Oslo", "entities": [{"start": 9, "end": 13, "label": "LOC"}]}]
    records.append({"text": "Lima won", "entities": []})
    spans = "".join(json.dumps(record) + "\n" for record in records)
    assert counts(run("gold.conll", "-", "--json", input=spans)) == (3, 1, 1)


def test_skip_unlabelled_goes_by_the_gold_alone(run, tmp_path):
    for name, labelled in [("gold.jsonl", "ab"), ("predicted.jsonl", "ac")]:
        records = [{"text": text, "label": [[0, 1, "X"]] * (text in labelled)} for text in "abc"]
        (tmp_path / name).write_text("\n".join(map(json.dumps, records)))
    result = run("gold.jsonl", "predicted.jsonl", "--json", "--skip-unlabelled")
    assert counts(result) == (2, 1, 1)
    assert "left out: 1" in result.stderr


def test_files_that_do_not_line_up(run, tmp_path):
    (tmp_path / "predicted.conll").write_text(PREDICTED.replace("won", "lost"))
    result = run("gold.conll", "predicted.conll", "--html", "page.html")
    assert (result.returncode, result.stdout) == (1, "")
    for part in ["gold.conll", "predicted.conll", "sentence 2", "'won'", "'lost'"]:
        assert part in result.stderr
    assert not (tmp_path / "page.html").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["absent.conll", "--html", "no/page.html"], 1, "no/page.html"),
        (["gold.conll", "predicted.conll", "--html", "predicted.conll"], 1, "also an input"),
        (["both.txt", "--html", "-"], 2, "name of a file"),
        (["-", "-"], 2, "only once"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(run, arguments, status, message):
    result = run(*arguments, input="")
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


def test_labels_are_neither_markup_nor_escape_codes(run):
    output = run("-", input="Ada B-[/b]\x1b[2J B-[/b]\x1b[2J\nleft O O\n").stdout
    assert "[/b]\\x1b[2J" in output


def test_scoring_loads_neither_numba_nor_the_pages(run):
    result = run("both.txt", python=["-X", "importtime"])
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "chaintag.evaluation.scores" in imported
    assert not imported & {"numba", "jinja2"}
