"""The NumPy version in docs/algorithms.md gives what the kernels give."""

import pkgutil
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from chaintag.chain.inference import LinearChain
from chaintag.chain.sequences import Features, Sequences
from chaintag.chain.transitions import barred_rows
from chaintag.chain.weights import blocks, zero_weights
from chaintag.core.labels import Labels
from chaintag.learning.losses import hamming_costs
from chaintag.learning.objective import Objective
from chaintag.learning.problem import HINGE, SOFTMAX_MARGIN, Problem
from chaintag.schemes import spans_from_tags

PAGE = (Path(__file__).parents[2] / "docs" / "algorithms.md").read_text("utf-8")
plain = SimpleNamespace()
exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], vars(plain))

TOKENS = 9
OFFSETS = np.array([0, TOKENS])


@pytest.fixture(params=[(scheme, seed) for scheme in ("bio", "bioes") for seed in range(5)])
def case(request):
    """Each token has one feature of its own, so the emission weights are the emissions."""
    labels, random = Labels("AB", request.param[0]), np.random.default_rng(request.param[1])
    weights = zero_weights(TOKENS, len(labels))
    weights[:, : len(labels)] = random.normal(size=(len(weights), len(labels)))
    exact = blocks(weights[:, : len(labels)].astype(np.float64), len(labels))
    exact.transitions[~labels.legal] = -np.inf
    return labels, weights, exact.emissions, (exact.start, exact.between, exact.end)


def test_inference(case):
    labels, weights, emissions, chain = case
    kernels = LinearChain(labels.legal, weights)
    path = kernels.best_paths(weights[:TOKENS], OFFSETS)
    assert path.tolist() == plain.viterbi(emissions, chain).tolist()
    log_z, marginals, _ = plain.forward_backward(emissions, chain)
    found = kernels.posterior(weights[:TOKENS], OFFSETS)
    assert found.log_z[0] == pytest.approx(log_z, abs=1e-4)
    np.testing.assert_allclose(found.marginals[:, : len(labels)], marginals, atol=1e-5)
    found = kernels.posterior(weights[:TOKENS], OFFSETS, path, labels.continues)
    spans = spans_from_tags([labels.names[label] for label in path])
    expected = [
        plain.confidence(emissions, chain, path, start, end - 1, labels.continues)
        for start, end, _ in spans
    ]
    assert [found.span_probabilities[s.end - 1] for s in spans] == pytest.approx(expected, abs=1e-5)
    assert spans


@pytest.mark.parametrize(("learner", "kind"), [("crf", SOFTMAX_MARGIN), ("ssvm", HINGE)])
def test_losses_and_gradients(case, learner, kind):
    labels, weights, emissions, chain = case
    gold = plain.viterbi(-emissions, chain).astype(np.int32)
    sets = barred_rows(np.eye(len(labels), dtype=bool))
    features = Features(np.arange(TOKENS + 1), np.arange(TOKENS, dtype=np.int32), TOKENS)
    sequences = Sequences(features, OFFSETS, gold, sets, np.ones(1, np.float32))
    costs = hamming_costs(sets, 1.5)
    objective = Objective(Problem(sequences, labels.legal, kind, costs, start_from=weights), 1)
    value, gradient = objective(objective.start)
    found = blocks(gradient.reshape(-1, len(labels)), len(labels))
    expected = plain.loss(learner, emissions, chain, gold, costs[:, : len(labels)])
    for own, wanted in zip((value, found.emissions, found.between), expected, strict=True):
        np.testing.assert_allclose(own, wanted, atol=1e-4)


def test_each_function_that_the_page_names_exists():
    names = re.findall(r"`((?:chain|learning|labels)\.[\w.]+)`", PAGE)
    assert len(names) > 10
    assert all(callable(pkgutil.resolve_name(f"chaintag.{name}")) for name in names)
