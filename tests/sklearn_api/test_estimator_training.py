"""What the optimisers reach, and how they stop."""

import _thread
import math
import random
import signal
import threading
from itertools import pairwise, product

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV

from chaintag.learning import objective
from chaintag.schemes import spans_from_tags
from chaintag.sklearn import CRF, StructuredSVM, metrics, scorers, utils


def test_threads_never_change_the_weights(train, monkeypatch):
    monkeypatch.setattr(objective, "_SHARD_NUMBERS", 3000)
    vector = np.random.default_rng(0).normal
    X = [[{**token, "vector": vector(size=3)} for token in sentence] for sentence in train[0]]
    models = [CRF(c1=0.1, max_iterations=20, n_jobs=n).fit(X, train[1]) for n in (1, 2, 5)]
    assert len({model._model.weights.tobytes() for model in models}) == 1


@pytest.mark.parametrize("estimator", [CRF("l2sgd"), CRF("ap"), StructuredSVM()])
def test_the_seed_orders_the_sentences(estimator, train):
    first, second = (
        estimator.set_params(max_iterations=2, random_state=seed).fit(*train).state_features_
        for seed in (1, 2)
    )
    assert first != second


def test_a_sample_weight_is_a_number_of_copies(train):
    X, y = (side[:40] for side in train)
    weighted = CRF().fit(X, y, sample_weight=[3] * 10 + [1] * 30)
    copied = CRF().fit(X + X[:10] * 2, y + y[:10] * 2)
    assert weighted.loss_history_[-1] == pytest.approx(copied.loss_history_[-1], rel=1e-4)


@pytest.mark.parametrize("wrap", [float, lambda value: np.array([value])], ids=["number", "vector"])
def test_one_feature_with_large_values_does_not_stall_lbfgs(train, wrap):
    X = [[{**token, "length": wrap(token["length"] * 1e4)} for token in x] for x in train[0]]
    scaled, plain = (CRF().fit(each, train[1]).loss_history_[-1] for each in (X, train[0]))
    assert scaled == pytest.approx(plain, rel=0.02)


def test_sgd_approaches_the_optimum_of_lbfgs_and_stops_by_itself(train):
    online = CRF("l2sgd", delta=1e-3).fit(*train).loss_history_
    assert len(online) < 200
    assert online[-1] == pytest.approx(CRF().fit(*train).loss_history_[-1], rel=0.02)


@pytest.mark.parametrize("c2", [0, 1e6])
def test_sgd_takes_any_penalty(train, c2):
    assert CRF("l2sgd", c2=c2, max_iterations=3).fit(*train).score(*train) > 0.7


@pytest.mark.parametrize(
    ("algorithm", "rule"),
    [("lbfgs", {"epsilon": 1}), ("lbfgs", {"delta": 0.1, "period": 2}), ("ap", {"epsilon": 0.03})],
)
def test_stopping_rules_stop_early(train, algorithm, rule):
    early, late = (CRF(algorithm, max_iterations=40, **given).fit(*train) for given in (rule, {}))
    assert 1 < len(early.loss_history_) < len(late.loss_history_) == 40


def test_ctrl_c_stops_training_and_its_threads(train, monkeypatch, request):
    # A shell's background job starts with the signal ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    monkeypatch.setattr(objective, "_SHARD_NUMBERS", 3000)
    run_shard, calls = objective.Objective._run_shard, []

    def interrupted(*arguments):
        calls.append(None)
        if len(calls) == 1:
            _thread.interrupt_main()
        return run_shard(*arguments)

    monkeypatch.setattr(objective.Objective, "_run_shard", interrupted)
    model, threads = CRF(n_jobs=2), threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        model.fit(*train)
    assert len(calls) < 10
    assert model.classes_ is None
    for thread in threading.enumerate():
        if thread.name.startswith("ThreadPoolExecutor"):
            thread.join(5)
    assert threading.active_count() <= threads


def test_unknown_labels_are_summed_over():
    X, y = [[["a"], ["b"], ["a"]], [["b"], ["a"]]], [["A", None, "B"], ["B", "A"]]
    model = CRF(c2=0.1, all_possible_states=True, all_possible_transitions=True).fit(X, y)
    weights = model.state_features_ | model.transition_features_

    def log_sum(sentence, tags):
        paths = product(*(tag or "AB" for tag in tags))
        pairs = (
            [*zip(utils.flatten(sentence), path, strict=True), *pairwise(path)] for path in paths
        )
        return math.log(sum(math.exp(sum(map(weights.get, each))) for each in pairs))

    loss = sum(log_sum(x, [None] * len(x)) - log_sum(x, tags) for x, tags in zip(X, y, strict=True))
    penalty = 0.1 * sum(weight**2 for weight in weights.values())
    assert model.loss_history_[-1] == pytest.approx(loss + penalty, rel=1e-5)


@pytest.mark.parametrize("algorithm", ["lbfgs", "l2sgd"])
def test_unknown_labels_do_far_better_than_taking_them_as_outside(algorithm, train, dev):
    chance, hidden = random.Random(0), []
    for tags in train[1]:
        hidden.append([None if tag == "O" and chance.random() < 0.5 else tag for tag in tags])
        for start, end, _ in spans_from_tags(tags):
            if chance.random() < 0.5:
                hidden[-1][start:end] = [None] * (end - start)
    summed, outside = (
        scorers.entity_f1(CRF(algorithm, c2=0.05, max_iterations=50).fit(train[0], y), *dev)
        for y in (hidden, [[tag or "O" for tag in tags] for tags in hidden])
    )
    assert summed > outside + 0.1


def test_grid_search_on_several_processes(train, dev):
    grid = {"c2": [1000, 0.1]}
    search = GridSearchCV(CRF(max_iterations=20), grid, cv=2, n_jobs=2, scoring=scorers.entity_f1)
    assert search.fit(*train).best_params_ == {"c2": 0.1}
    assert search.score(*dev) == metrics.entity_f1_score(dev[1], search.predict(dev[0]))


def test_metrics_count_entities_and_skip_unknown_tokens():
    true = [["B-PER", "I-PER", "O"], ["B-LOC", None]]
    predicted = np.array([["B-PER", "O", "O"], ["B-LOC", "B-ORG"]], dtype=object)
    assert metrics.flat_accuracy_score(true, predicted) == 3 / 4
    assert metrics.sequence_accuracy_score(true, predicted) == 1 / 2
    assert metrics.entity_f1_score(true, predicted) == 1 / 2
    with pytest.raises(ValueError, match="sentence 1 has 3 tokens but 2 labels"):
        metrics.flat_accuracy_score(true, predicted[::-1])
