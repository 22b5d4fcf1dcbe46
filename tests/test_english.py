"""The ready-made model."""

from pathlib import Path

import pytest
from commands import run_here
from english import TESTS, TYPES

import chaintag

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def en():
    return chaintag.load("en")


def test_it_reads_the_greeting_and_the_signature_of_a_mail(en):
    mail = "Hi Anna,\n\nThe parcel left Leeds today.\n\nBest regards,\nTom Okafor\nHalden Works Ltd"
    assert [(entity.text, entity.label) for entity in en.tag(mail).entities] == [
        ("Anna", "PER"),
        ("Leeds", "LOC"),
        ("Tom Okafor", "PER"),
        ("Halden Works Ltd", "ORG"),
    ]


def test_it_is_small_and_says_what_it_is(en, tmp_path):
    en.save(tmp_path / "copy")
    assert (tmp_path / "copy").stat().st_size <= 15e6
    description = (ROOT / "tools" / "en" / "description.txt").read_text("utf-8")
    assert run_here("inspect", "en", "--top", 1).stdout.startswith(description)


def test_a_file_of_that_name_wins_but_a_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("en").mkdir()
    assert "PER" in chaintag.load("en").types
    Path("en").rmdir()
    run_here("train", "--rule", "X=re:x", "--description", "Mine", "-o", "en")
    assert chaintag.load("en").training["description"] == "Mine"


def test_it_can_teach_and_be_trained_further(split):
    further = chaintag.train(split[0][:2], init="en")
    assert "description" not in further.training
    assert further.evaluate(split[1]).f1 > chaintag.train(split[0][:2]).evaluate(split[1]).f1 + 0.2
    assert "LOC" in chaintag.train(unlabelled=split[0][:2], teacher="en").types


@pytest.mark.parametrize(("name", "floor"), list(zip(TESTS, [74.5, 76.0, 66.0], strict=True)))
def test_its_scores_are_those_that_it_states(en, corpora, name, floor):
    f1 = 100 * en.evaluate(corpora / TESTS[name], types=TYPES).f1
    assert f1 >= floor
    assert f"{name} {f1:.1f}" in en.training["description"]
