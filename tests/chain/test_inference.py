"""Every kernel against brute force."""

import numpy as np
import pytest
from enumeration import Enumeration
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from chaintag.chain.inference import LinearChain
from chaintag.chain.n_best import n_best
from chaintag.chain.transitions import all_legal, make_transitions
from chaintag.chain.votes import Votes
from chaintag.core.labels import Labels
from chaintag.jit.simd import padded, widened
from chaintag.schemes import spans_from_tags

SIZES = st.sampled_from([0.1, 1, 5, 20, 60, 300, 1e4])


class Chain:
    def __init__(self, legal, scores, weights=None):
        labels = legal.shape[1]
        weights = np.zeros(legal.shape) if weights is None else weights
        weights = widened(np.asarray(weights), padded(labels), 0)
        self.scores = widened(np.asarray(scores), padded(labels), 0)
        self.transitions = make_transitions(legal, weights)
        self.linear = LinearChain(legal, weights)
        self.arguments = self.scores, np.array([0, len(scores)])
        self.links = np.where(legal, weights[:, :labels], -np.inf)
        finite = np.append(self.scores[np.isfinite(self.scores)], weights)
        self.rounding = 1e-5 + 2e-6 * float(np.abs(finite).max())

    def enumerate(self):
        return Enumeration(self.scores, self.links)


def random_chain(draw, legal, random):
    labels = legal.shape[1]
    length = draw(st.integers(1, 3 if labels > 10 else 5))
    scores = random.normal(size=(length, labels)) * draw(SIZES)
    scores[random.random(scores.shape) < draw(st.sampled_from([0, 0.3]))] = -np.inf
    return Chain(
        legal, scores, random.normal(size=legal.shape) * draw(st.sampled_from([0, 1, 9, 50]))
    )


@st.composite
def chains(draw):
    labels = draw(st.sampled_from([1, 2, 3, 7, 8, 9, 15, 16, 17, 25]))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    legal = random.random((labels + 2, labels)) < draw(st.sampled_from([0.3, 0.7, 1]))
    return random_chain(draw, legal, random)


@st.composite
def entity_chains(draw):
    labels = Labels("ABCD"[: draw(st.integers(1, 4))], draw(st.sampled_from(["bio", "bioes"])))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    return labels, random_chain(draw, labels.legal, random)


@settings(max_examples=600)
@given(chains() | entity_chains().map(lambda pair: pair[1]))
def test_partition_function_and_marginals(chain):
    oracle = chain.enumerate()
    assume(len(oracle.paths))
    found, expected = chain.linear.posterior(*chain.arguments), oracle.marginals()
    assert found.log_z[0] == pytest.approx(oracle.log_z, abs=chain.rounding)
    np.testing.assert_allclose(found.marginals[:, : oracle.labels], expected, atol=2e-5)
    assert not found.marginals[:, oracle.labels :].any()
    for token, reachable in enumerate(oracle.paths.T):
        assert not np.delete(found.marginals[token], reachable).any()


@settings(max_examples=400)
@given(chains())
def test_viterbi(chain):
    oracle, path = chain.enumerate(), chain.linear.best_paths(*chain.arguments)
    if len(oracle.paths):
        assert oracle.total_of(path) == pytest.approx(oracle.totals.max(), abs=chain.rounding)
        [log_probability] = chain.linear.log_probabilities(*chain.arguments, path)
        assert log_probability == pytest.approx(
            oracle.total_of(path) - oracle.log_z, abs=chain.rounding
        )
    else:
        assert (path == -1).all()


@given(chains(), st.integers(1, 40))
def test_n_best(chain, n):
    oracle, found = chain.enumerate(), n_best(chain.scores, chain.transitions, n)
    assert [score for _, score in found] == pytest.approx(np.sort(oracle.totals)[::-1][:n])
    assert [oracle.total_of(path) for path, _ in found] == pytest.approx([s for _, s in found])
    assert len({tuple(path) for path, _ in found}) == len(found)


@settings(max_examples=150)
@given(entity_chains())
def test_span_probabilities(pair):
    labels, chain = pair
    oracle = chain.enumerate()
    assume(len(oracle.paths))
    spans = [spans_from_tags([labels.names[label] for label in path]) for path in oracle.paths]
    for rank in np.argsort(-oracle.totals)[:3]:
        path = oracle.paths[rank].astype(np.int32)
        found = chain.linear.posterior(*chain.arguments, path, labels.continues).span_probabilities
        for span in spans[rank]:
            expected = oracle.probabilities[[span in others for others in spans]].sum()
            assert found[span.end - 1] == pytest.approx(expected, abs=5e-5)


@given(st.integers(0, 2**32))
def test_after_votes_the_path_is_the_best_for_the_new_scores(seed):
    labels, random = Labels("ABC", "bioes"), np.random.default_rng(seed)
    chain = Chain(labels.legal, random.normal(size=(30, len(labels))))
    offsets, before = np.arange(0, 31, 2), chain.scores.copy()
    names = random.integers(-1, 9, size=30, dtype=np.int32)
    path = chain.linear.best_paths(chain.scores, offsets, Votes(names, labels.type_numbers, 4.0))
    assert path.tolist() == chain.linear.best_paths(chain.scores, offsets).tolist()
    assert np.array_equal(chain.scores[names < 0], before[names < 0])
    assert not np.array_equal(chain.scores, before)


def test_a_state_that_underflows_and_then_wins():
    chain = Chain(Labels("A", "bio").legal, [[0, -110, 0]] + [[0, -110, 60]] * 3)
    assert chain.linear.posterior(*chain.arguments).log_z[0] == pytest.approx(70, abs=1e-4)


def test_a_state_that_underflows_and_wins_slowly():
    chain = Chain(Labels("A", "bio").legal, [[0, -120, 0]] + [[0, -200, 14]] * 10)
    assert chain.linear.posterior(*chain.arguments).log_z[0] == pytest.approx(20, abs=1e-4)


def test_a_sentence_of_100_000_tokens():
    scores = np.random.default_rng(0).normal(size=(100_000, 9)).astype(np.float32) + 300
    chain = Chain(all_legal(9), scores)
    found, exact = chain.linear.posterior(*chain.arguments), scores.astype(np.float64)
    np.testing.assert_allclose(found.marginals.sum(axis=1), 1, atol=1e-4)
    assert found.log_z[0] == pytest.approx(np.logaddexp.reduce(exact, axis=1).sum(), abs=0.1)
    path = chain.linear.best_paths(*chain.arguments)
    assert (exact.max(axis=1) - exact[np.arange(len(path)), path]).max() < 1e-3


def test_a_thousand_labels():
    labels = Labels([f"T{number}" for number in range(499)], "bio")
    chain = Chain(labels.legal, np.random.default_rng(0).normal(size=(2, len(labels))) * 4)
    oracle = chain.enumerate()
    assert chain.linear.posterior(*chain.arguments).log_z[0] == pytest.approx(
        oracle.log_z, abs=1e-4
    )
    assert oracle.total_of(chain.linear.best_paths(*chain.arguments)) == oracle.totals.max()


def test_sentences_of_a_batch_are_independent():
    labels = Labels("AB", "bioes")
    chain = Chain(labels.legal, np.random.default_rng(0).normal(size=(5, len(labels))))
    offsets = np.array([0, 0, 2, 2, 5])
    together = chain.linear.posterior(chain.scores, offsets).log_z
    apart = [Enumeration(part, chain.links).log_z for part in (chain.scores[:2], chain.scores[2:])]
    assert together == pytest.approx([0, apart[0], 0, apart[1]], abs=1e-5)
