"""Tokens in all their forms, and the errors for bad input and parameters."""

import enum
import math
from collections import OrderedDict
from types import MappingProxyType

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaintag import ChaintagError
from chaintag.sklearn import CRF, StructuredSVM, _attributes
from chaintag.sklearn._encoding import Batch, Vocabulary

X, Y = [[{"a": 1}, {"b": 1}]], [["A", "B"]]


def flattened(sentence):
    vocabulary = Vocabulary([], {}, grows=True)
    batch = Batch(vocabulary)
    batch.add(sentence)
    features, names = batch.arrays()[0], list(vocabulary.attributes)
    pairs = [(names[i], v) for i, v in zip(features.ids, features.values.tolist(), strict=True)]
    return [dict(pairs[a:b]) for a, b in zip(features.offsets, features.offsets[1:], strict=False)]


names = st.text("ab1é", max_size=2)
plain = names | st.booleans() | st.integers(-2, 2) | st.floats(-8, 8, width=32)
groups = st.lists(names, max_size=3) | st.sets(names, max_size=3)
values = st.recursive(plain | groups, lambda inner: st.dictionaries(names, inner, max_size=3))


@given(st.lists(st.dictionaries(names, values, max_size=4) | groups, max_size=4))
def test_tokens_flatten_as_in_python_crfsuite(sentence):
    items = pytest.importorskip("pycrfsuite").ItemSequence(sentence)
    assert flattened(sentence) == flattened(items) == items.items()


class Case(str, enum.Enum):  # noqa: UP042
    UPPER = "upper"


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        ({"a": np.float32(0.5), "b": np.True_, "c": np.array(2)}, {"a": 0.5, "b": 1, "c": 2}),
        ({b"a": b"\xc3\xa9", np.str_("b"): np.str_("1")}, {"a:é": 1, "b:1": 1}),
        ({"a": ("x", "y"), "b": frozenset("z")}, {"a:x": 1, "a:y": 1, "b:z": 1}),
        (MappingProxyType({"a": OrderedDict(b=2)}), {"a:b": 2}),
        ({"case": Case.UPPER}, {"case:upper": 1}),
        (np.array(["a", "b"]), {"a": 1, "b": 1}),
    ],
)
def test_other_types_mean_what_their_plain_kin_mean(token, expected):
    assert flattened([token]) == [expected]


def test_a_huge_sentence_has_finite_probabilities():
    model, sentence = CRF().fit(X, Y), X[0] * 50_000
    totals = np.array([sum(token.values()) for token in model.predict_marginals_single(sentence)])
    assert np.abs(totals - 1).max() < 1e-9
    assert -math.inf < model.nbest(sentence, 1)[0].log_probability < 0


def test_sets_are_read_in_a_fixed_order():
    assert list(flattened([set("qwertyuiop")])[0]) == sorted("qwertyuiop")


def test_what_predict_remembers_is_bounded(monkeypatch):
    monkeypatch.setattr(_attributes, "_SPARE_MEMOS", 10)
    model = CRF().fit(X, Y)
    for number in range(100):
        assert model.predict_single([{"a": 1, "word": str(number)}]) == ["A"]
    assert len(model._model.vocabulary.packer) < 15


def test_a_vector_gives_the_model_of_named_numbers_even_from_a_reused_buffer():
    vectors = np.random.default_rng(0).normal(size=(30, 3, 4))
    y, buffer = (vectors[:, :, 0] > 0).astype(int), np.empty((3, 4))

    def reused():
        for rows in vectors:
            buffer[:] = rows
            yield buffer

    named = [[dict(zip("abcd", row, strict=True)) for row in rows] for rows in vectors]
    dense, sparse = CRF().fit(reused(), y), CRF().fit(named, y)
    expected = [sparse.state_features_[name, 1] for name in "abcd"]
    assert dense.vector_features_["", 1] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "value",
    [
        *(math.nan, None, math.inf, 1e39, 10**400, object(), [0.5], [["a"]], {3: 1}, {"x": None}),
        *(np.array([1, math.nan]), np.array([1e30, 0]), np.ones(3), np.ones((1, 2))),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_bad_value_is_named_with_its_place(value):
    good = [{"odd": np.ones(2)}, {"a": 1}]
    sentences = [good, [], [{"a": 1}, {"a": 1}, {"a": 1, "odd": value}]]
    place = r"sentence 3, token 3: .*'odd"
    with pytest.raises(ChaintagError, match=place):
        CRF().fit(sentences, [["A", "B"], [], ["A", "A", "B"]])
    with pytest.raises(ChaintagError, match=place):
        CRF().fit([good], Y).predict(sentences)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.predict(["Ada", "lives"]), r"sentence 1 is a str.*predict\(\[\["),
        (lambda m: m.predict([["Ada", "lives"]]), r"token 1: a token is a dict.*'Ada'"),
        (lambda m: m.predict(X[0]), "sentence 1 is a dict"),
        (lambda m: m.predict("Ada"), "X is a list"),
        (lambda m: m.predict(None), "X is a list"),
        (lambda m: m.predict_single(X), "names of features are strings"),
        (lambda m: m.predict_single(X[0], fixed=["C", None]), "lacks the label 'C'"),
        (lambda m: m.predict_single(X[0], fixed=["A"]), "2 tokens but 1 labels"),
        (lambda m: m.nbest(X[0], 0), "from 1 up"),
        (lambda m: m.fit([], []), "no labelled sentences"),
        (lambda m: m.fit(X, [[None, None]]), "no labelled sentences"),
        (lambda m: m.fit(X, None), "y is a list"),
        (lambda m: m.fit(X * 2, Y), "y ends too soon"),
        (lambda m: m.fit(X, ["AB"]), "labels of sentence 1 are 'AB'"),
        (lambda m: m.fit(X, [["A"]]), "sentence 1 has 2 tokens but 1 labels"),
        (lambda m: m.fit(X, [["A", math.nan]]), "sentence 1, token 2: the label is nan"),
        (lambda m: m.fit([[{}] * 1001], [range(1001)]), "more than 1,000 labels"),
        (lambda m: m.fit(X, Y, X), "both X_dev and y_dev"),
        (lambda m: m.fit(X, Y, sample_weight=[-1]), "sample_weight of sentence 1"),
        (lambda m: m.fit(X, Y, sample_weight=[1, 1]), "X ends too soon"),
        (lambda m: CRF("ap").fit(X, [["A", None]]), "algorithm='lbfgs'"),
        (lambda m: StructuredSVM().fit(X, [["A", None]]), "Use CRF"),
    ],
)
def test_a_wrong_call_says_what_to_do(call, message):
    with pytest.raises(ChaintagError, match=message):
        call(CRF().fit(X, Y))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (CRF("pa"), "'pa' is not supported.*StructuredSVM"),
        (CRF("arow"), "'arow' is not supported.*StructuredSVM"),
        (CRF("newton"), "'newton' is not supported.*'lbfgs'"),
        (CRF(variance=1), "variance=1 is not supported"),
        (CRF(linesearch="StrongBacktracking"), "linesearch="),
        (CRF("l2sgd", c1=0.1), "does not take c1.*'lbfgs'"),
        (CRF("ap", max_iterations=0), "max_iterations must"),
        (CRF(max_iterations=2.5), "max_iterations must"),
        (CRF(c2=-1), "c2 must"),
        (CRF(c1=math.nan), "c1 must"),
        (CRF(min_freq="two"), "min_freq must"),
        (CRF(all_possible_states="no"), "all_possible_states must"),
        (CRF(n_jobs=0), "n_jobs must"),
        (CRF(random_state=-1), "random_state must"),
        (StructuredSVM(step=0), "step must"),
    ],
)
def test_a_wrong_parameter_is_refused_by_name_before_the_data_is_read(estimator, message):
    sentences = iter(X)
    with pytest.raises(ChaintagError, match=message):
        estimator.fit(sentences, Y)
    assert list(sentences) == X


def test_parameters_may_be_spelled_as_searches_and_old_scripts_spell_them(tmp_path):
    numbers = {"c1": np.float32(0.01), "max_iterations": np.int64(0), "period": 5.0}
    others = {"linesearch": "MoreThuente", "keep_tempfiles": True, "n_jobs": -1}
    model = CRF("LBFGS", **numbers, **others, random_state=np.random.RandomState(0)).fit(X, Y)
    model.save(tmp_path / "model")
    assert CRF.load(tmp_path / "model").score(X, Y) == 1
