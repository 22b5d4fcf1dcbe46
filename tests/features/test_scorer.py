"""The word cache never shows in a score, whatever befalls it."""

import multiprocessing
import os
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import chaintag
from chaintag import Document
from chaintag.chain.sequences import emission_scores
from chaintag.features.extraction import extract
from chaintag.features.scoring import scorer as scorer_module
from chaintag.features.scoring import word_cache
from chaintag.features.scoring.precomputing import WORDS_AT_ONCE
from chaintag.features.scoring.scorer import Scorer
from chaintag.tagger.given_tokens import batch_of_documents


@pytest.fixture(scope="module")
def words(split):
    """Distinct words: the sample's, and then new ones."""
    known = dict.fromkeys(word for d in split[0] for word in d.given_tokens().words)
    return [*known, *(f"Word{number}" for number in range(word_cache.USUAL_TOKENS))]


@pytest.fixture(scope="module", params=["default", "vectors", "pattern"])
def trained(request, tagger, split, words, tmp_path_factory):
    if request.param == "default":
        return tagger._model
    if request.param == "pattern":
        return chaintag.train(split[0], pattern={"name": "[A-Z][a-z]+ [A-Z]"})._model
    path = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    rows = zip(words, np.random.default_rng(0).normal(size=(600, 8)), strict=False)
    path.write_text("\n".join(f"{word} {' '.join(map(str, row))}" for word, row in rows))
    return chaintag.train(split[0], vectors=path)._model


@pytest.fixture
def scorer(trained):
    return Scorer(trained.space, trained.weights)


def batch_of(words):
    sentences = [words[start : start + 9] for start in range(0, len(words), 9)]
    return batch_of_documents([Document.from_tokens(sentences)])


def check(scorer, words):
    batch = batch_of(words)
    scores, names = scorer.scores(batch, {}, cached=False)
    features, expected_names = extract(scorer._space, batch, {}, cached=False)
    np.testing.assert_allclose(scores, emission_scores(features, scorer._weights), atol=1e-4)
    np.testing.assert_array_equal(names, expected_names)


def kept_words(scorer):
    return scorer._cache._kept.done[0] - 1 if scorer._cache._kept else 0


@pytest.mark.parametrize("count", [0, 1, 2, WORDS_AT_ONCE - 1, WORDS_AT_ONCE, 2001, 20_000])
def test_scores_are_the_sums_of_the_features_weights(scorer, words, count):
    check(scorer, words[:count])
    check(scorer, words[count // 2 : 2 * count + 1] * 2)


@pytest.mark.parametrize("part", [1, 7, 400])
@pytest.mark.parametrize("sentence", [9, 5000])
def test_parts_give_exactly_the_scores_of_the_whole(trained, split, monkeypatch, part, sentence):
    words = [word for document in split[1] for word in document.given_tokens().words][:1000]
    words += ["London", "and", "london", "London"] * 10
    sentences = [words[start : start + sentence] for start in range(0, len(words), sentence)]
    documents = [Document.from_tokens(sentences), Document.from_tokens([["London"], []])]
    batch = batch_of_documents(documents)
    whole = Scorer(trained.space, trained.weights).scores(batch, {}, cached=False)
    monkeypatch.setattr(word_cache, "CACHE_BYTES", 100_000)  # so that it often starts afresh
    monkeypatch.setattr(scorer_module, "USUAL_TOKENS", 0)
    monkeypatch.setattr(scorer_module, "_PART", part)
    in_parts = Scorer(trained.space, trained.weights).scores(batch, {}, cached=False)
    for found, expected in zip(in_parts, whole, strict=True):
        np.testing.assert_array_equal(found, expected)


def test_a_long_text_takes_little_more_memory_than_its_scores(scorer, words):
    check(scorer, words)
    batch = batch_of(words * 5)
    tracemalloc.start()
    try:
        scores, _ = scorer.scores(batch, {}, cached=False)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < scores.nbytes + 400 * len(scores)


def test_threads_precompute_each_word_once(scorer, words):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda start: check(scorer, words[start:3000:5]), range(40)))
    assert kept_words(scorer) == 3000


def test_ever_new_words_do_not_fill_memory(trained, words, monkeypatch):
    monkeypatch.setattr(word_cache, "CACHE_BYTES", 200_000)
    scorer = Scorer(trained.space, trained.weights)

    def kept_after(start):
        check(scorer, words[start : start + 100])
        return scorer._cache._kept

    with ThreadPoolExecutor(4) as pool:
        caches = list(filter(None, pool.map(kept_after, range(0, 5000, 50))))
    assert 100 < max(cache.done[0] for cache in caches) < 400


def test_an_interrupt_leaves_nothing_half_made(scorer, words, monkeypatch):
    def interrupt(batch, model, cache, scratch):
        word_cache.number_words(batch, model.windows, cache, scratch)
        raise KeyboardInterrupt

    check(scorer, words[:50])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(word_cache, "precompute_words", interrupt)
        check(scorer, words[:100])
    check(scorer, words[150::-1])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_goes_on_while_a_thread_was_precomputing(scorer, words, monkeypatch):
    precompute_words, precomputing, forked = (
        word_cache.precompute_words,
        threading.Event(),
        threading.Event(),
    )

    def wait_once(*arguments):
        if not precomputing.is_set():
            precomputing.set()
            forked.wait()
        precompute_words(*arguments)

    check(scorer, words[:50])
    monkeypatch.setattr(word_cache, "precompute_words", wait_once)
    child = multiprocessing.get_context("fork").Process(target=check, args=(scorer, words[:200]))
    with ThreadPoolExecutor(1) as pool:
        parent = pool.submit(check, scorer, words[:100])
        precomputing.wait()
        child.start()
        forked.set()
        parent.result()
    child.join(60)
    child.kill()
    assert child.exitcode == 0
