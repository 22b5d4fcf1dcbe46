"""All spans are scored, and the outer and the inner ones apart."""

import csv
import json

import pytest
from commands import run
from nested_text import FOUND, TEXT, corpus, parsed

import chaintag
from chaintag.core.nesting import outer_level
from chaintag.formats import WRITERS

GOLD = parsed("[The [Oslo LOC] Choir ORG] and [[Vik PER] and Sons ORG] left [Lima LOC].")
GUESS = parsed("[The [Oslo LOC] Choir ORG] and [Vik PER] and Sons left [[Lima LOC] ORG].")


def counts(scores):
    return scores["gold"], scores["predicted"], scores["correct"]


def save(path, documents):
    path.write_text("".join(WRITERS["jsonl"](documents)), "utf-8")
    return path


def test_an_entity_at_another_level_is_correct_only_overall():
    scores = chaintag.score(GOLD, GUESS).to_dict()
    assert [counts(s) for s in (scores, scores["outer"], scores["inner"])] == [
        (5, 5, 4),
        (3, 3, 1),
        (2, 2, 1),
    ]
    flat = chaintag.score(outer_level([GOLD]), outer_level([GUESS]))
    assert counts(flat.to_dict()) == (3, 3, 1) and "outer" not in flat.to_dict()


def test_the_errors_have_their_level(tmp_path):
    sides = save(tmp_path / "gold.jsonl", [GOLD]), save(tmp_path / "guess.jsonl", [GUESS])
    shown = run("score", *sides, "--nested", "--errors", tmp_path / "errors.csv").stdout
    assert "inner entities 50.00 50.00 50.00 2 2 1" in " ".join(shown.split())
    rows = csv.DictReader((tmp_path / "errors.csv").read_text("utf-8").splitlines())
    assert [(row["kind"], row["level"]) for row in rows] == [
        ("missed", "outer"),
        ("spurious", "outer"),
    ]


def test_the_gold_is_read_whole_if_either_model_is_nested(files, nested):
    gold, total = files / "gold.jsonl", sum(len(d.entities) for d in corpus(30, seed=1))
    better = json.loads(
        run("evaluate", files / "nested", gold, "--against", files / "flat", "--json").stdout
    )
    assert counts(better) == (total, total, total)
    assert better["against"]["inner"]["fixed"] == better["inner"]["gold"] > 0
    assert better["against"]["outer"]["difference"] == 0
    worse = chaintag.load(files / "flat").evaluate(gold, against=nested)
    assert (worse.gold, worse.against.inner.broken) == (total, better["inner"]["gold"])
    assert chaintag.load(files / "flat").evaluate(gold, nested=True).inner.recall == 0
    assert "this very data" in run("evaluate", files / "nested", files / "train.jsonl").stderr


@pytest.mark.parametrize("flags", [[], ["--columns", "word,tag,tag,tag"]])
@pytest.mark.parametrize("model", ["nested", "flat"])
def test_the_gold_columns_of_an_echo_are_not_scored_as_predictions(files, tmp_path, model, flags):
    source = save(tmp_path / "gold.jsonl", [*corpus(8, seed=1), GOLD])
    gold, echo = tmp_path / "gold.conll", tmp_path / "echo.conll"
    run("convert", source, "--nested", "-o", gold)
    run("tag", files / model, gold, "-o", echo)
    scored = json.loads(run("score", gold, echo, "--nested", "--json", *flags).stdout)
    expected = chaintag.load(files / model).evaluate(gold, nested=True)
    assert counts(scored) == counts(expected.to_dict()) and expected.recall < 1


def test_nor_are_they_with_flat_data_and_named_columns(tmp_path):
    (tmp_path / "gold").write_text("Oslo B-LOC\nand O\nLima B-LOC\n")
    (tmp_path / "echo").write_text("Oslo B-LOC B-LOC\nand O O\nLima B-LOC O\n")
    done = run("score", tmp_path / "gold", tmp_path / "echo", "--columns", "word,tag", "--json")
    assert counts(json.loads(done.stdout)) == (2, 1, 1)


def test_what_reads_one_column_is_refused_by_name(tmp_path):
    path = tmp_path / "a.conll"
    path.write_text("Bank\tB-ORG\tO\nOslo\tI-ORG\tB-LOC\n")
    assert "two files" in run("score", path, "--nested", status=2).stderr
    assert "--strict" in run("score", path, path, "--nested", "--strict", status=2).stderr


@pytest.mark.parametrize("width", [1200, 360])
def test_pages_show_the_nesting(browser, files, nested, tmp_path, width):
    gold = save(tmp_path / "gold.jsonl", [*corpus(5, seed=1), GOLD])
    run("evaluate", files / "nested", gold, "--against", files / "flat", "--html", tmp_path / "a")
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.set_content((tmp_path / "a").read_text("utf-8"))
    for table in ("#scores", "#against"):
        titles = page.locator(f"{table} .total th").all_inner_texts()
        assert titles == ["All types", "Outer entities", "Inner entities"]
    assert "VikPER" in page.locator("mark mark").all_text_contents()
    tagged = run("tag", files / "nested", "--text", TEXT, "--to", "html").stdout
    for html in (tagged, nested.tag(TEXT)._repr_html_()):
        page.set_content(html)
        assert page.locator("mark").count() == len(FOUND)
        assert page.locator("mark mark mark").text_content() == "OsloLOC"
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.close()
