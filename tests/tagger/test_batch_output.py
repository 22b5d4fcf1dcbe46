"""What `tag` takes from a batch's scores and tokens equals what each text gives alone."""

import json
from dataclasses import asdict

import pytest
from commands import run_here

import chaintag

TEXTS = [
    "Ada Lovelace met Charles Babbage in London. They left.",
    "Nothing.",
    "She wrote to <b>Oslo</b>, then to the\u200d labs in Londonderry.",
    "Babbage stayed. Lovelace went to Rome, and then to London again.",
] * 4
RULES = pytest.mark.parametrize("rule", [[], ["TOWN=re:London", "O=re:Charles"]])


def tag(model, tmp_path, rule, *flags):
    (tmp_path / "in.txt").write_text("\n".join(TEXTS), "utf-8")
    rules = [f"--rule={given}" for given in rule]
    return run_here("tag", model, tmp_path / "in.txt", "--lines", *rules, *flags).stdout


@RULES
def test_marginals_and_labellings_are_those_of_the_text_alone(model, tmp_path, rule):
    tagger = chaintag.load(model, rule=rule)
    written = tag(model, tmp_path, rule, "--marginals", "--nbest", "3", "--recall-bias", "2")
    for text, record in zip(TEXTS, map(json.loads, written.splitlines()), strict=True):
        assert record["marginals"] == list(map(asdict, tagger.marginals(text)))
        assert record["nbest"] == list(map(asdict, tagger.nbest(text, 3)))


@RULES
def test_conll_output_is_the_converted_jsonl_output(model, tmp_path, rule):
    (tmp_path / "tagged.jsonl").write_text(tag(model, tmp_path, rule), "utf-8")
    converted = run_here("convert", tmp_path / "tagged.jsonl", "--to", "conll").stdout
    assert tag(model, tmp_path, rule, "--to", "conll") == converted
