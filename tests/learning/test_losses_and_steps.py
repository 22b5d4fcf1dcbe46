"""Gradients against finite differences, and steps against the update rule written out."""

from collections import deque
from dataclasses import replace

import numpy as np
import pytest
from enumeration import Enumeration
from hypothesis import given, settings
from hypothesis import strategies as st

from chaintag.chain.sequences import Features, Sequences
from chaintag.chain.transitions import barred_rows
from chaintag.core.labels import Labels
from chaintag.errors import ChaintagError
from chaintag.learning.hmm import count_hmm
from chaintag.learning.losses import hamming_costs
from chaintag.learning.objective import Objective
from chaintag.learning.online import train_online
from chaintag.learning.problem import HINGE, SOFTMAX_MARGIN, Problem
from chaintag.learning.steps import StepRule

FEATURES, DENSE = 4, 2


def random_problem(seed, loss, labels=None, lengths=(3, 0, 1, 2), size=1.0, unknown=0.0, cost=1):
    random, labels = np.random.default_rng(seed), labels or Labels("AB", "bio")
    tokens, links = sum(lengths), np.where(labels.legal, 0, -np.inf)
    gold = np.concatenate(
        [random.choice(Enumeration(np.zeros((n, len(labels))), links).paths) for n in lengths if n]
    ).astype(np.int32)
    gold[random.random(tokens) < unknown] = len(labels)
    sets = barred_rows(np.vstack([np.eye(len(labels)), np.ones(len(labels))]) > 0)
    features = Features(
        np.arange(tokens + 1) * 2,
        random.integers(FEATURES, size=2 * tokens, dtype=np.int32),
        FEATURES,
        random.normal(size=2 * tokens).astype(np.float32),
        random.normal(size=(tokens, DENSE)).astype(np.float32),
    )
    weights = random.uniform(0.5, 2, len(lengths)).astype(np.float32)
    sequences = Sequences(features, np.cumsum([0, *lengths]), gold, sets, weights)
    start = random.normal(size=(features.rows + len(labels) + 2, len(labels))) * size
    costs = hamming_costs(sets, cost)
    return Problem(sequences, labels.legal, loss, costs, start_from=start.astype(np.float32))


def exact_loss(problem, weights):
    """In float64, by enumeration. For the hinge loss this is loss-augmented Viterbi's oracle."""
    sequences, labels = problem.sequences, problem.labels
    features = sequences.features
    scores = (features.values[:, None] * weights[features.ids]).reshape(-1, 2, labels).sum(axis=1)
    scores += features.dense @ weights[FEATURES : features.rows]
    links, total = np.where(problem.legal, weights[features.rows :], -np.inf), 0
    bounds = sequences.sentence_offsets
    for start, stop, weight in zip(bounds, bounds[1:], sequences.sentence_weights, strict=False):
        if start < stop:
            own, gold = scores[start:stop], sequences.labels[start:stop]
            rivals = Enumeration(own + problem.costs[gold, :labels], links)
            allowed = Enumeration(own + sequences.label_sets[gold, :labels], links)
            rival = rivals.totals.max() if problem.loss == HINGE else rivals.log_z
            total += float(weight) * (rival - allowed.log_z)
    return total


def finite_differences(problem, weights):
    weights, gradient = weights.astype(np.float64), np.zeros(weights.shape)
    for index in np.ndindex(weights.shape):
        nudge = np.zeros(weights.shape)
        nudge[index] = 1e-6
        rise = exact_loss(problem, weights + nudge) - exact_loss(problem, weights - nudge)
        gradient[index] = rise / 2e-6
    return gradient


def final_weights(problem, rule, epochs=1, average=False):
    [last] = deque(train_online(problem, rule, epochs=epochs, average=average, seed=0), maxlen=1)
    return last.weights()[:, : problem.labels]


def rule(step=0.1, l2=0.0, batch_size=4, adagrad_start=0.0):
    return StepRule(step, l2, batch_size, False, adagrad_start, 0.0)


@settings(max_examples=40)
@given(
    seed=st.integers(0, 2**32),
    kind=st.sampled_from([(SOFTMAX_MARGIN, 0), (SOFTMAX_MARGIN, 0.5), (HINGE, 0)]),
    labels=st.sampled_from([Labels("A", "bioes"), Labels("ABC", "bio"), Labels("AB", "bioes")]),
    size=st.sampled_from([0.3, 3, 40]),
    cost=st.sampled_from([0, 1]),
)
def test_losses_and_their_gradients(seed, kind, labels, size, cost):
    problem = random_problem(seed, kind[0], labels, size=size, unknown=kind[1], cost=cost)
    objective = Objective(problem, threads=1)
    loss, gradient = objective(objective.start)
    exact = exact_loss(problem, problem.start_from.astype(np.float64))
    assert loss == pytest.approx(exact, abs=1e-4 * (1 + size))
    expected = finite_differences(problem, problem.start_from)
    np.testing.assert_allclose(gradient, expected.ravel(), atol=2e-3)


@pytest.mark.parametrize("loss", [SOFTMAX_MARGIN, HINGE])
@pytest.mark.parametrize("adagrad_start", [0.0, 0.1])
@pytest.mark.parametrize("l2", [0.0, 0.5, 9.999])
def test_steps_follow_the_rule(loss, adagrad_start, l2):
    problem = random_problem(1, loss)
    weights, squares, ends = problem.start_from.astype(np.float64), adagrad_start, []
    for _ in range(3):
        gradient = finite_differences(problem, weights) / 4
        if adagrad_start:
            squares = squares + gradient**2
            gradient = gradient / np.sqrt(squares)
        weights = (1 - 0.1 * l2) * weights - 0.1 * gradient
        ends.append(weights)
    chosen = rule(l2=l2, adagrad_start=adagrad_start)
    np.testing.assert_allclose(final_weights(problem, chosen, 3), ends[-1], atol=1e-4)
    averaged = final_weights(problem, chosen, 3, average=True)
    np.testing.assert_allclose(averaged, np.mean(ends[1:], axis=0), atol=1e-4)


def test_a_shared_column_moves_all_the_labels_of_its_type():
    labels = Labels("AB", "bioes")
    problem = random_problem(2, SOFTMAX_MARGIN, labels)
    gradient = finite_differences(problem, problem.start_from) / 4
    same_type = (labels.type_numbers[:, None] == labels.type_numbers) & (labels.type_numbers >= 0)
    rows = problem.sequences.features.rows
    gradient[:rows] += gradient[:rows] @ same_type
    found = final_weights(replace(problem, shared=labels.type_numbers), rule())
    np.testing.assert_allclose(found, problem.start_from - 0.1 * gradient, atol=1e-4)


def test_fixed_weights_stay_fixed():
    problem = random_problem(3, SOFTMAX_MARGIN)
    trainable = np.ones(problem.shape, np.float32)
    trainable[0] = 0
    found = final_weights(replace(problem, learns_transitions=False, trainable=trainable), rule())
    moved = (found != problem.start_from).any(axis=1)
    assert moved.tolist() == [0 < row < FEATURES + DENSE for row in range(len(moved))]


@pytest.mark.parametrize("loss", [SOFTMAX_MARGIN, HINGE])
def test_divergence_is_an_error(loss):
    with pytest.raises(ChaintagError, match="smaller step"):
        final_weights(random_problem(0, loss), rule(step=1e300), epochs=3)


def test_a_job_too_large_for_memory_is_refused():
    problem = random_problem(0, SOFTMAX_MARGIN)
    vast = problem.sequences._replace(
        features=problem.sequences.features._replace(sparse_rows=2**45)
    )
    with pytest.raises(ChaintagError, match="GiB of memory"):
        final_weights(replace(problem, sequences=vast), rule())


def test_the_hmm_is_a_distribution():
    labels = Labels("A", "bio")
    words, gold = np.array([0, 1, 2, 0, 3]), np.array([0, 1, 2, 0, 1], np.int32)
    classes = np.array([4, 5, 5, 5])
    ids = np.stack([words, classes[words]], axis=1).ravel().astype(np.int32)
    sets = barred_rows(np.eye(3) > 0)
    features = Features(np.arange(6) * 2, ids, 6)
    sequences = Sequences(features, np.array([0, 3, 5]), gold, sets, np.ones(2, np.float32))
    weights = count_hmm(Problem(sequences, labels.legal, SOFTMAX_MARGIN, sets))[:, :3]
    known, unknown = np.exp(weights[:4] + weights[classes]), np.exp(weights[classes])
    np.testing.assert_allclose(known.sum(axis=0) + unknown.sum(axis=0), 1, atol=1e-6)
    links = np.exp(weights[6:]) * labels.legal
    np.testing.assert_allclose(links[:4].sum(axis=1) + np.append(links[4], 0), 1, atol=1e-6)
    assert known[0].argmax() == 0
    assert np.exp(weights[5, 1]) > np.exp(weights[5, 0])


def test_the_memory_estimate_counts_dense_features_where_they_are_held(monkeypatch):
    problem = random_problem(0, SOFTMAX_MARGIN)
    monkeypatch.setattr("chaintag.learning.problem._memory", lambda: 4 * np.prod(problem.shape))
    problem.check_memory(copies=1)
    with pytest.raises(ChaintagError, match="every token's vector"):
        problem.check_memory(copies=1, holds_dense=True)


def test_a_subset_leaves_the_dense_features_where_they_are():
    sequences, chosen = random_problem(0, HINGE).sequences, np.array([3, 0])
    subset = sequences.subset(chosen)
    assert subset.features.dense.block is sequences.features.dense
    taken = subset.take(np.arange(2)).features.dense
    np.testing.assert_array_equal(taken, sequences.take(chosen).features.dense)
