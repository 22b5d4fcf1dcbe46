"""What every learner and algorithm must do."""

import gc
import math
import pickle
import weakref
from itertools import pairwise, product

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from chaintag import ChaintagError
from chaintag.schemes import may_follow
from chaintag.sklearn import CRF, StructuredSVM, metrics

LEARNERS = {
    "lbfgs": CRF(c2=0.05, max_iterations=40),
    "owlqn": CRF(c1=0.05, c2=0.01, max_iterations=40),
    "l2sgd": CRF("l2sgd", c2=0.05, max_iterations=15),
    "ap": CRF("ap", max_iterations=15),
    "ssvm": StructuredSVM(),
}
TOY = [[["a"], ["b"]], [["b"], ["b"], ["a"]]] * 5, [["A", "B"], ["B", "B", "A"]] * 5


@pytest.fixture(scope="module", params=LEARNERS)
def make(request):
    return lambda **parameters: clone(LEARNERS[request.param]).set_params(**parameters)


@pytest.fixture(scope="module")
def fitted(make, train):
    return make().fit(*train)


def weights(model):
    return model.state_features_, model.transition_features_


def lists(predictions):
    return [list(sentence) for sentence in predictions]


def test_learns_and_generalises(fitted, train, dev):
    assert fitted.score(*train) > 0.98
    assert fitted.score(*dev) > 0.88
    assert fitted.loss_history_[-1] < fitted.loss_history_[0] / 2


def test_batches_and_single_sentences_agree(fitted, dev):
    X = [[], *dev[0][:20], []]
    assert lists(fitted.predict(X)) == list(map(fitted.predict_single, X))
    assert lists(fitted.predict_marginals(X)) == list(map(fitted.predict_marginals_single, X))
    assert fitted.predict_single([]) == fitted.predict_marginals_single([]) == []
    assert len(fitted.predict([])) == len(fitted.predict_marginals([])) == 0


@pytest.mark.parametrize("fixed", [None, [None, "B-LOC", None]])
def test_inference_matches_enumeration_of_the_listed_weights(fitted, fixed):
    sentence = [{"word:the": 1, "bias": 1}, {"title": 1, "length": -0.5}, {"end:on": 2}]
    states, transitions = weights(fitted)
    scores = {
        path: sum(transitions.get(pair, 0) for pair in pairwise(path))
        + sum(
            value * states.get((name, label), 0)
            for token, label in zip(sentence, path, strict=True)
            for name, value in token.items()
        )
        for path in product(fitted.classes_, repeat=3)
        if fixed is None or path[1] == fixed[1]
    }
    log_z = np.logaddexp.reduce(list(scores.values()))
    best = sorted(scores.values(), reverse=True)[:4]
    found = fitted.nbest(sentence, 4, fixed=fixed)

    assert scores[tuple(fitted.predict_single(sentence, fixed=fixed))] == pytest.approx(best[0])
    assert [scores[tuple(each.tags)] for each in found] == pytest.approx(best)
    assert [each.probability for each in found] == pytest.approx(np.exp(best - log_z), abs=1e-4)
    [marginals] = fitted.predict_marginals([sentence], fixed=[fixed])
    for position, label in product(range(3), fitted.classes_):
        through = [score for path, score in scores.items() if path[position] == label]
        expected = sum(math.exp(score - log_z) for score in through)
        assert marginals[position][label] == pytest.approx(expected, abs=1e-4)


def test_attributes_describe_the_model(fitted, train):
    assert fitted.classes_ == list(dict.fromkeys(tag for tags in train[1] for tag in tags))
    assert set(fitted.attributes_) == {name for name, _ in fitted.state_features_}
    assert fitted.num_attributes_ == len(fitted.attributes_)
    log = fitted.training_log_
    assert log.last_iteration["active_features"] == sum(map(len, weights(fitted)))
    assert log.last_iteration["num"] == len(fitted.loss_history_)


def test_survives_pickle_and_its_own_file(fitted, dev, tmp_path):
    path = tmp_path / "modèle.chaintag"
    fitted.save(path)
    assert path.stat().st_size == fitted.size_
    for copy in (type(fitted).load(path), pickle.loads(pickle.dumps(fitted))):
        assert copy.get_params() == fitted.get_params()
        assert copy.loss_history_ == fitted.loss_history_
        assert lists(copy.predict_marginals(dev[0])) == lists(fitted.predict_marginals(dev[0]))


def test_odd_strings_survive_saving(make, tmp_path):
    X, y = [[{"a\nb": "\0\t"}, {"\ud800": "地"}]] * 5, [["B-地名", "new\nline"]] * 5
    model = make().fit(X, y)
    model.save(tmp_path / "model")
    loaded = type(model).load(tmp_path / "model")
    assert weights(loaded) == weights(model)
    assert loaded.predict_single(X[0]) == y[0]


def test_a_clone_is_unfitted(fitted):
    check_is_fitted(fitted)
    copy = clone(fitted)
    assert copy.classes_ is copy.state_features_ is copy.size_ is copy.training_log_ is None
    for call in (lambda: check_is_fitted(copy), lambda: copy.predict([])):
        with pytest.raises(NotFittedError):
            call()


def test_refitting_forgets_and_gives_the_same_bits(make, fitted, train):
    assert weights(make().fit(*TOY).fit(*train)) == weights(fitted)


def test_generators_are_read_once_and_not_kept(make, fitted, train):
    class Token(dict):
        pass

    references = []

    def sentences():
        for sentence in train[0]:
            assert len(references) < 3 or references[-3]() is None
            tokens = list(map(Token, sentence))
            references.append(weakref.ref(tokens[0]))
            yield iter(tokens)

    model = make().fit(sentences(), map(iter, train[1]))
    gc.collect()
    assert weights(model) == weights(fitted)
    assert not any(reference() for reference in references)
    assert lists(model.predict(sentences())) == lists(fitted.predict(train[0]))


def test_empty_sentences_and_tokens_are_fine_in_training(make):
    model = make().fit([[], *TOY[0], [{}], []], [[], *TOY[1], ["A"], []])
    assert model.score(*TOY) == 1


def test_one_label_or_no_features_is_still_a_model(make):
    assert make().fit([[["a"]]], [["A"]]).predict_marginals_single([["b"]]) == [{"A": 1}]
    model = make().fit([[{}, {}]] * 9, [["A", "B"]] * 9)
    assert model.predict_single([{"new": 1}, {}]) == ["A", "B"]


def test_integer_labels_stay_integers(make):
    model = make().fit(TOY[0], [np.array([0, 7]), np.array([7, 7, 0])] * 5)
    assert pickle.loads(pickle.dumps(model)).predict_single(TOY[0][0]) == [0, 7]


@pytest.mark.parametrize("value", [-1.0, 1e4])
@pytest.mark.parametrize("min_freq", [0, 3])
def test_negative_and_large_values_are_learned(make, value, min_freq):
    X = [[{"a": value, "shared": value}], [{"b": value, "shared": value}]] * 10
    model = make(min_freq=min_freq).fit(X, [["A"], ["B"]] * 10)
    assert lists(model.predict(X[:2])) == [["A"], ["B"]]


def test_large_values_give_finite_probabilities(fitted, train):
    sentence = [{**token, "length": 1e4 * (-1) ** n} for n, token in enumerate(train[0][0])]
    totals = [sum(token.values()) for token in fitted.predict_marginals_single(sentence)]
    assert totals == pytest.approx([1] * len(sentence))
    assert -math.inf < fitted.nbest(sentence, 1)[0].log_probability <= 0


def test_trains_on_a_huge_sentence(make):
    X, y = [[["a"], ["b"], ["b"], ["a"]] * 25_000], [["A", "B", "B", "A"] * 25_000]
    assert make(max_iterations=5).fit(X, y).predict_single(X[0]) == y[0]


def test_sample_weights_tip_the_balance(make):
    X, y = [[["a"]]] * 40, [["A"], ["B"]] * 20
    for sample_weight, label in [([1, 0.01], "A"), ([0.01, 1], "B")]:
        model = make().fit(X, y, sample_weight=np.array(sample_weight * 20))
        assert model.predict_single([["a"]]) == [label]


def test_a_sentence_of_no_weight_leaves_no_trace(make):
    model = make().fit([*TOY[0], [["c"]]], [*TOY[1], ["C"]], sample_weight=[1] * 10 + [0])
    assert (model.classes_, set(model.attributes_) - {"a", "b"}) == (["A", "B"], set())


def test_vectors_are_a_dense_block(make, tmp_path):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(300, 4, 5))
    X = [[{"bias": 1, "in": {"vector": vector}} for vector in rows] for rows in vectors]
    y = vectors[:, :, :3].argmax(axis=2)
    model = make().fit(X[:200], y[:200])
    assert model.score(X[200:], y[200:]) > 0.9
    assert set(model.attributes_) <= {"bias"}
    assert [model.vector_features_["in:vector", label].argmax() for label in range(3)] == [0, 1, 2]
    model.save(tmp_path / "model")
    assert lists(type(model).load(tmp_path / "model").predict(X)) == lists(model.predict(X))


def test_warm_start_adds_features_and_labels_and_keeps_the_rest(make):
    old = [[{"a": 1}], [{"v": np.ones(2)}]] * 10
    new = [[{"c": 1}], [{"w": np.ones(3)}]] * 10
    model = make(warm_start=True).fit(old, [["A"], ["V"]] * 10)
    states, vector = model.state_features_, model.vector_features_["v", "V"]
    model.fit(new, [["C"], ["W"]] * 10)
    assert model.classes_ == ["A", "V", "C", "W"]
    assert states.items() <= model.state_features_.items()
    assert (model.vector_features_["v", "V"] == vector).all()
    assert lists(model.predict(old[1:2] + new[:2])) == [["V"], ["C"], ["W"]]


def test_warm_start_goes_on_where_it_stopped(make, train):
    model = make(warm_start=True).fit(*train)
    first = model.loss_history_[0]
    assert model.fit(*train).loss_history_[0] < first / 2


def test_a_failed_fit_leaves_the_model_whole(make):
    model = make(warm_start=True).fit(*TOY)
    before = pickle.dumps(model)
    with pytest.raises(ChaintagError):
        model.fit([[["new"]], [{"bad": None}]], [["C"], ["C"]])
    assert pickle.dumps(model) == before


def test_constraints_allow_only_well_formed_tags(make):
    X, y = [[["b"], ["i"], ["o"]]] * 10, [["B-X", "I-X", "O"]] * 10
    sentence = [{"i": 50}, {"o": 50}, {"i": 50}]
    assert make().fit(X, y).predict_single(sentence) == ["I-X", "O", "I-X"]
    model = pickle.loads(pickle.dumps(make(constraints=True).fit(X, y)))
    for labelling in model.nbest(sentence, 100):
        tags = [None, *labelling.tags]
        assert all(map(may_follow, tags, tags[1:], ["bio"] * 3))
    assert model.predict_marginals_single(sentence)[0]["I-X"] == 0
    with pytest.raises(ChaintagError, match="sentence 2 cannot be well-formed"):
        model.predict_marginals([sentence] * 2, fixed=[None, [None, "O", "I-X"]])
    with pytest.raises(ChaintagError, match=r"sentence 11 .* IOB2"):
        model.fit([*X, [["i"]]], [*y, ["I-X"]])


def test_dev_data_is_scored_and_changes_nothing(make, fitted, train, dev, capsys):
    X, y = [*dev[0], [{"new": 1}]], [*dev[1], ["B-NEW"]]
    model = make(verbose=True).fit(*train, X, y)
    assert weights(model) == weights(fitted)
    last, predicted = model.training_log_.last_iteration, model.predict(X)
    assert last["item_accuracy_float"] == model.score(X, y)
    assert last["instance_accuracy_float"] == metrics.sequence_accuracy_score(y, predicted)
    assert last["avg_f1"] == pytest.approx(metrics.flat_f1_score(y, predicted, average="macro"))
    assert capsys.readouterr().out.count("F1=") == len(model.loss_history_)
