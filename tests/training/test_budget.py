"""With a budget, the teacher labels only the sentences that the student chooses."""

from statistics import mean

import pytest
from teachers import Oracle

import chaintag
from chaintag import ChaintagError, Document

pytestmark = pytest.mark.filterwarnings("ignore::chaintag.ChaintagWarning")


def test_the_budget_is_kept_and_no_sentence_is_paid_for_twice(split):
    teacher = Oracle(split[0])
    tagger = chaintag.train(unlabelled=split[0] * 2, teacher=teacher, budget=2500)
    assert 2480 < tagger.training["silver_tokens"] == teacher.tokens <= 2500
    assert len(set(teacher.asked)) == len(teacher.asked)


def test_a_budget_larger_than_the_text_labels_all_that_has_no_labels_yet(split):
    labelled, rest, teacher = split[0][:2], split[0][2:6], Oracle(split[0])
    chaintag.train(labelled, unlabelled=labelled + rest, teacher=teacher, budget=10**6)
    assert set(teacher.asked) == set(Oracle(rest).spans) - set(Oracle(labelled).spans)


def test_an_interrupted_run_resumes(split, tmp_path, monkeypatch):
    monkeypatch.setenv("CHAINTAG_CACHE_DIR", str(tmp_path))
    oracle = Oracle(split[0])

    def teacher(texts):
        if 0 < oracle.tokens < stop:
            raise KeyboardInterrupt
        return oracle(texts)

    teacher.cache_key, options, stop = "1", {"unlabelled": split[0], "budget": 2500}, 2000
    with pytest.raises(KeyboardInterrupt):
        chaintag.train(teacher=teacher, **options)
    stop = 0
    resumed = chaintag.train(teacher=teacher, threads=1, **options)
    assert oracle.tokens <= 2500
    whole = chaintag.train(teacher=Oracle(split[0]), threads=2, **options)
    assert resumed.training["data_sha256"] == whole.training["data_sha256"]


def test_rounds_without_an_entity_go_on_at_random():
    texts = [Document(f"It rained on day {number}. " * 2) for number in range(400)]

    def teacher(texts):
        return [[(0, 2, "X")] * text.endswith(" 399.") for text in texts]

    assert chaintag.train(unlabelled=texts, teacher=teacher, budget=5000, seed=1).types == ["X"]


def test_a_budget_needs_a_teacher(split):
    with pytest.raises(ChaintagError, match="Give --teacher"):
        chaintag.train(split[0], budget=10)


def test_chosen_sentences_of_news(corpora):
    train, dev = (chaintag.read(corpora / "conll2003" / f"eng.{n}") for n in ("train", "testa"))
    options = {"unlabelled": train, "teacher": Oracle(train), "budget": 10_000}
    assert mean(chaintag.train(seed=n, **options).evaluate(dev).f1 for n in range(3)) >= 0.825
