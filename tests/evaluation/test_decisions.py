"""Coverage, the comparison with an old model, and errors to act on."""

import csv
import html
import json
import re
from itertools import chain

import numpy as np
import pytest
from commands import run

import chaintag
from chaintag import ChaintagError, Document, Entity
from chaintag.evaluation import pair_up, paired_gap_interval, unit_counts
from chaintag.evaluation.difference import difference
from chaintag.evaluation.mistakes import error_rows
from chaintag.formats import WRITERS
from chaintag.tagger.given_tokens import batch_of_documents
from chaintag.tagger.recall import uncertain_tokens


@pytest.fixture(scope="module")
def weak(split):
    return chaintag.train(split[0][:2])


@pytest.fixture
def folder(tmp_path, tagger, weak, split):
    tagger.save(tmp_path / "good")
    weak.save(tmp_path / "weak")
    (tmp_path / "dev.conll").write_text("".join(WRITERS["conll"](split[1])))
    return tmp_path


def test_score_takes_documents(tagger, split):
    assert chaintag.score(split[1], tagger.tag_many(split[1])) == tagger.evaluate(split[1])
    assert chaintag.score(split[1][0], split[1][0]).f1 == 1
    with pytest.raises(ChaintagError, match="on both sides"):
        chaintag.score(split[1][:1], split[1][0].tags)


def test_coverage_counts_letters_and_digits_under_any_type():
    text = "Ann-Li Wu met Bo Ek, 12 ++"
    gold = Document(text, [(0, 9, "PER"), (14, 19, "PER"), (24, 26, "SIGN")])
    predicted = Document(text, [(0, 3, "ORG"), (4, 9, "PER"), (17, 23, "PER")])
    coverage = chaintag.score(gold, predicted).to_dict()["coverage"]
    assert coverage == {"entities": 1 / 3, "other_text": 2 / 5}


def test_text_of_unknown_label_is_not_other_text():
    gold = Document.from_tokens([["ab", "cd", "ef"]], [["O", None, "O"]])
    predicted = Document(gold.text, [(0, 2, "X"), (3, 5, "X")])
    assert chaintag.score(gold, predicted).coverage.other_text == 0.5


def test_a_recall_bias_covers_more_and_keeps_the_confidences(weak, split):
    shares = [weak.evaluate(split[1], recall_bias=bias).coverage for bias in (-3, 0, 3)]
    assert shares[0].entities < shares[1].entities < shares[2].entities
    plain, biased = (
        {(e.start, e.end, e.label): e.confidence for e in weak.tag(split[1][0], **bias).entities}
        for bias in ({}, {"recall_bias": 3})
    )
    shared = plain.keys() & biased.keys()
    assert shared
    assert biased.keys() - shared
    assert all(biased[span] == pytest.approx(plain[span]) for span in shared)
    with pytest.raises(ChaintagError, match="recall_bias"):
        weak.tag("Ada", recall_bias=float("nan"))


@pytest.mark.parametrize("learner", ["crf", "ssvm", "hmm"])
def test_no_token_leaves_an_entity_as_the_bias_grows(learner, split):
    model, sentences = chaintag.train(split[0][:2], learner=learner), split[1][0].sentences

    def covered(bias):
        tags = chain.from_iterable(model.predict(sentences, recall_bias=bias))
        return {token for token, tag in enumerate(tags) if tag != "O"}

    plain, some, more = map(covered, (0, 2, 6))
    assert plain < some
    assert plain < more
    assert len(covered(-100)) < len(plain) < len(some) < len(more) < len(covered(100))


def test_a_bias_goes_first_to_short_words_that_could_be_names():
    batch = batch_of_documents([Document.from_tokens([["ab", "Ab", "Abcdefghi", "-"], ["ab"]])])
    assert np.flatnonzero(uncertain_tokens(batch, np.full(5, 0.4), 2)).tolist() == [1, 4]


def test_a_rule_wins_over_a_recall_bias(split):
    model = chaintag.train(split[0][:2], rule={"ID": r"re:K-\d+"})
    for bias in (-100, 100):
        found = model.tag("Ada Lovelace K-12 London", recall_bias=bias).entities
        assert Entity(13, 17, "ID", "K-12", 1.0) in found


def test_no_recall_bias_overrules_a_span_that_holds_no_entity(weak):
    found = weak.tag("so it is", fixed=[Entity(3, 5, "O")], recall_bias=100).entities
    assert [entity.text for entity in found] == ["so", "is"]


def test_fixed_and_broken_by_type():
    def documents(*spans):
        return [Document("a b c", spans)] * 2

    gold = documents((0, 1, "A"), (2, 3, "B"), (4, 5, "B"))
    new, old = documents((0, 1, "A"), (2, 3, "B")), documents((0, 1, "C"), (2, 3, "B"), (4, 5, "B"))
    found = difference(pair_up(gold, new), pair_up(gold, old))
    counts = {label: (row.fixed, row.broken) for label, row in found.types.items()}
    assert counts == {"A": (2, 0), "B": (0, 2), "C": (0, 0)}
    assert (found.f1, found.difference) == pytest.approx((2 / 3, 4 / 5 - 2 / 3))


def test_against_is_the_paired_bootstrap(folder, tagger, weak, split):
    done = run("evaluate", "good", "dev.conll", "--against", "weak", "--json", cwd=folder)
    scores, old = json.loads(done.stdout), weak.evaluate(split[1])
    against = scores["against"]
    counts = (unit_counts(split[1], each.tag_many(split[1])) for each in (tagger, weak))
    assert against["interval"] == list(paired_gap_interval(*counts))
    assert (against["f1"], against["difference"]) == pytest.approx((old.f1, scores["f1"] - old.f1))
    assert against["fixed"] - against["broken"] == scores["correct"] - old.correct
    in_python = tagger.evaluate(split[1], against=folder / "weak")
    assert json.loads(json.dumps(in_python.to_dict())) == scores


@pytest.mark.parametrize(
    ("new", "old", "status", "verdict"),
    [
        ("good", "weak", 0, "better, beyond chance. The two were trained on different data"),
        ("good", "good", 0, "could be chance"),
        ("weak", "good", 1, "worse, beyond chance"),
    ],
)
def test_only_a_worse_model_fails_the_check(folder, new, old, status, verdict):
    flags = "--against", old, "--fail-if-worse"
    assert verdict in run("evaluate", new, "dev.conll", *flags, cwd=folder, status=status).stdout


def test_a_model_knows_its_training_data(folder, tagger, weak, split):
    digest = weak.training["data_sha256"]
    assert digest == chaintag.train(split[0][:2], seed=1).training["data_sha256"]
    assert digest != tagger.training["data_sha256"]
    (folder / "train.conll").write_text("".join(WRITERS["conll"](split[0][:2])))
    run("train", "train.conll", "-o", "own", cwd=folder)
    assert "trained on this very data" in run("evaluate", "own", "train.conll", cwd=folder).stderr


def said_on_page(folder, *arguments):
    """Run a command with --html. Return the page's words, after checking it for each warning."""
    done = run(*arguments, "--html", "page.html", cwd=folder)
    page = html.unescape(re.sub("<[^<>]*>", "", (folder / "page.html").read_text("utf-8")))
    warned = re.findall("^warning: (.*)", done.stderr, re.M)
    assert warned
    assert re.findall("^Warning: (.*)", page, re.M) == warned
    return page, done.stdout


def test_a_model_that_was_trained_on_the_test_data_is_not_called_better(folder):
    run("train", "dev.conll", "-o", "own", cwd=folder)
    page, terminal = said_on_page(folder, "evaluate", "own", "dev.conll", "--against", "weak")
    for output in page, terminal:
        assert "own was trained on the test data" in output
        assert "is better, beyond chance" not in output
    assert ">better<" not in (folder / "page.html").read_text("utf-8")


def test_the_page_has_every_warning_and_every_option_that_shapes_a_score(folder):
    options = "--strict --min-confidence 0.9 --recall-bias -1 --map-type PER=<b> --map-type LOC=O"
    page, _ = said_on_page(folder, "evaluate", "good", "dev.conll", *options.split(), "--threads=1")
    assert f"dev.conll, with {options.replace('PER=<b>', repr('PER=<b>'))}\n" in page
    records = [{"text": "Ada", "label": [[0, 3, "PER"]]}, {"text": "No", "label": []}]
    (folder / "gold.jsonl").write_text("\n".join(map(json.dumps, records)))
    page, _ = said_on_page(folder, "score", "gold.jsonl", "gold.jsonl", "--skip-unlabelled")
    assert "with --skip-unlabelled\n" in page


def test_every_error_is_written_with_its_line(folder):
    done = run("evaluate", "weak", "dev.conll", "--errors", "errors.csv", cwd=folder)
    lines = (folder / "dev.conll").read_text().split("\n")
    with (folder / "errors.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert f"{sum(row['kind'] == 'missed' for row in rows)} missed" in done.stdout
    assert "most often missed: [" in done.stdout
    assert {row["file"] for row in rows} == {"dev.conll"}
    for row in rows:
        text = row["gold"] or row["predicted"]
        assert lines[int(row["line"]) - 1].split("\t")[0] == text.split()[0]
        assert text in row["context"]
    run("evaluate", "weak", "dev.conll", "--errors", "errors.jsonl", cwd=folder)
    assert len((folder / "errors.jsonl").read_text().splitlines()) == len(rows)
    assert (
        "input" in run("score", "dev.conll", "--errors", "dev.conll", cwd=folder, status=1).stderr
    )


def test_an_error_in_a_record_has_the_records_line(tmp_path):
    records = [{"text": "It is\nlate", "label": []}, {"text": "So\nAda", "label": [[3, 6, "PER"]]}]
    (tmp_path / "gold.jsonl").write_text("\n".join(map(json.dumps, records)))
    gold = chaintag.read(tmp_path / "gold.jsonl")
    [row] = error_rows(pair_up(gold, [Document(document.text) for document in gold]))
    assert (row["line"], row["gold"], row["kind"], row["context"]) == (2, "Ada", "missed", "Ada")
