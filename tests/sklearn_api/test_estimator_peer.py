"""The same calls on chaintag and on sklearn-crfsuite."""

import runpy
from pathlib import Path

import pytest

from chaintag.sklearn import CRF, metrics, scorers

peer = pytest.importorskip("sklearn_crfsuite")
peer_metrics = pytest.importorskip("sklearn_crfsuite.metrics")


def without_fractions(X):
    """CRFsuite's min_freq sums values, which is a count only if they are 0 or 1."""
    return [[{**token, "length": "long" * (token["length"] > 1)} for token in x] for x in X]


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"c1": 0.1, "c2": 0.1, "all_possible_transitions": True},
        {"all_possible_states": True},
        {"min_freq": 3, "all_possible_states": True, "all_possible_transitions": True},
    ],
    ids=str,
)
def test_lbfgs_reaches_the_same_model(parameters, train, dev):
    X, X_dev = train[0], dev[0]
    if "min_freq" in parameters:
        X, X_dev = without_fractions(X), without_fractions(X_dev)
    ours, theirs = (kind(delta=1e-8, **parameters).fit(X, train[1]) for kind in (CRF, peer.CRF))
    log = theirs.training_log_
    assert ours.classes_ == theirs.classes_
    assert ours.training_log_.featgen_num_features == log.featgen_num_features
    assert ours.loss_history_[-1] == pytest.approx(log.last_iteration["loss"], rel=1e-4)
    assert len(ours.state_features_) == pytest.approx(len(theirs.state_features_), rel=0.02)
    assert ours.transition_features_ == pytest.approx(theirs.transition_features_, abs=0.05)
    assert ours.score(X_dev, theirs.predict(X_dev)) > 0.999


@pytest.mark.parametrize("algorithm", ["l2sgd", "ap"])
def test_online_algorithms_are_as_accurate(algorithm, train, dev):
    ours, theirs = (kind(algorithm, max_iterations=20).fit(*train) for kind in (CRF, peer.CRF))
    assert ours.score(*dev) > theirs.score(*dev) - 0.015


def test_every_parameter_and_attribute_is_here():
    assert set(peer.CRF().get_params()) <= set(CRF().get_params())
    public = {name for name in dir(peer.CRF()) if not name.startswith("_")}
    assert public - set(dir(CRF())) == {"modelfile"}


@pytest.mark.parametrize("method", ["predict", "predict_marginals"])
def test_predictions_come_in_the_same_containers(method, train):
    models = [kind(max_iterations=2).fit(*train) for kind in (CRF, peer.CRF)]
    for X in (train[0][:9], train[0][:1], []):
        ours, theirs = (getattr(model, method)(X) for model in models)
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        assert list(map(type, ours)) == list(map(type, theirs))


def test_metrics_agree(train, dev):
    model = CRF().fit(*train)
    sides, options = (dev[1], model.predict(dev[0])), {"average": "macro", "zero_division": 0}
    for name, keywords in {
        "flat_accuracy_score": {},
        "flat_precision_score": options,
        "flat_recall_score": options,
        "flat_f1_score": options,
        "flat_fbeta_score": {"beta": 2, **options},
        "flat_classification_report": {"labels": ["B-PER", "O"], "digits": 3},
        "sequence_accuracy_score": {},
    }.items():
        ours, theirs = (getattr(m, name)(*sides, **keywords) for m in (metrics, peer_metrics))
        assert ours == theirs
    assert scorers.flat_accuracy(model, *dev) == peer_metrics.flat_accuracy_score(*sides)
    assert scorers.sequence_accuracy(model, *dev) == peer_metrics.sequence_accuracy_score(*sides)


@pytest.mark.usefixtures("corpora")
def test_the_tutorial_runs_on_both_with_only_its_imports_changed(tmp_path, capsys):
    source = (Path(__file__).parents[2] / "benchmarks" / "tutorial.py").read_text("utf-8")
    scores = []
    for module in ("chaintag.sklearn", "sklearn_crfsuite"):
        script = tmp_path / "tutorial.py"
        script.write_text(source.replace("from chaintag.sklearn ", f"from {module} "), "utf-8")
        names = runpy.run_path(str(script))
        assert names["CRF"].__module__.startswith(module)
        names["main"](60)
        scores.append(float(capsys.readouterr().out.split()[2]))
    assert scores[0] == pytest.approx(scores[1], abs=0.005)


def test_the_tagger_answers_as_python_crfsuites(tmp_path):
    peer = pytest.importorskip("sklearn_crfsuite").CRF(model_filename=str(tmp_path / "model"))
    sentence = [{"w": "Ada"}, {"w": "left"}, {"w": "Oslo"}]
    theirs = peer.fit([sentence], [["PER", "O", "LOC"]]).tagger_
    crf = CRF.from_crfsuite(tmp_path / "model")
    assert CRF().tagger_ is None
    assert crf.tagger_.labels() == theirs.labels()
    for xseq in (sentence, sentence[::-1]):
        assert crf.tagger_.tag(xseq) == theirs.tag(xseq) == crf.tagger_.tag()
        assert crf.tagger_.marginal("LOC", 2) == pytest.approx(theirs.marginal("LOC", 2), abs=1e-5)
        expected = theirs.probability(["O", "O", "PER"])
        assert crf.tagger_.probability(["O", "O", "PER"]) == pytest.approx(expected, abs=1e-5)
