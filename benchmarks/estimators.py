"""chaintag.sklearn beside sklearn-crfsuite, with the same feature dicts and settings.

    CHAINTAG_CORPORA=corpora python benchmarks/estimators.py [PART...]

The parts are converged, elastic, online, partial, imported and tutorial; by default, all.
"""

import os
import pickle
import random
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import sklearn_crfsuite
from tutorial import features

import chaintag
from chaintag.schemes import spans_from_tags, tags_from_spans
from chaintag.sklearn import CRF, StructuredSVM, metrics, utils

LIBRARIES = {"chaintag": CRF, "sklearn-crfsuite": sklearn_crfsuite.CRF}
ELASTIC = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "all_possible_transitions": True}


@cache
def conll(split):
    """Feature dicts and IOB2 tags."""
    X, y = [], []
    for document in chaintag.read(Path(os.environ["CHAINTAG_CORPORA"], "conll2003", split)):
        tokens = document.tokens
        rows = list(zip(tokens.words, tokens.columns["pos"], strict=True))
        X += map(features, tokens.by_sentence(rows))
        y += map(as_iob2, tokens.by_sentence(tokens.source_tags))
    return X, y


def as_iob2(tags):
    return tags_from_spans(spans_from_tags(tags), len(tags))


def timed(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def f1(model, split="eng.testa"):
    X, y = conll(split)
    return 100 * metrics.entity_f1_score(y, model.predict(X))


def heading(title):
    print(f"\n{title}\n{'chaintag':>64}{'sklearn-crfsuite':>18}{'ratio':>10}")


def row(title, values, digits=2):
    ours, theirs = values
    print(f"  {title:<50}{ours:12,.{digits}f}{theirs:18,.{digits}f}{theirs / ours:10.5f}")


def fit_both(**settings):
    heading(", ".join(f"{name}={value}" for name, value in settings.items()))
    models = [estimator(**settings) for estimator in LIBRARIES.values()]
    row("whole fit, seconds", [timed(model.fit, *conll("eng.train")) for model in models])
    row("iterations", [len(model.training_log_.iterations) for model in models], 0)
    row("dev entity F1", map(f1, models))
    return models


def compare_optima(models):
    row("objective", [model.training_log_.last_iteration["loss"] for model in models])
    row(
        "non-zero weights",
        [len(m.state_features_) + len(m.transition_features_) for m in models],
        0,
    )
    same = metrics.flat_accuracy_score(*(model.predict(conll("eng.testa")[0]) for model in models))
    print(f"  dev tags that agree: {same:.3%}")


def converged():
    compare_optima(fit_both(c2=1.0))


def elastic():
    models = fit_both(**ELASTIC)
    compare_optima(models)
    X, _ = conll("eng.testa")
    calls = {
        "predict": lambda model: model.predict(X),
        "predict_single": lambda model: list(map(model.predict_single, X)),
    }
    for name, call in calls.items():
        # A fresh copy each time, so that nothing is remembered from an earlier call.
        runs = [[timed(call, pickle.loads(pickle.dumps(m))) for m in models] for _ in range(5)]
        row(f"{name} on dev, seconds, best of 5", map(min, zip(*runs, strict=True)), 3)


def online():
    fit_both(algorithm="l2sgd", max_iterations=20)
    fit_both(algorithm="ap", max_iterations=20)
    svm = StructuredSVM()
    seconds = timed(svm.fit, *conll("eng.train"))
    print(f"\nStructuredSVM(): {seconds:.2f} seconds, dev entity F1 {f1(svm):.2f}")


def half_hidden(tags, chance):
    """Each entity, and each O token, becomes unknown at the toss of a coin."""
    hidden = [None if tag == "O" and chance.random() < 0.5 else tag for tag in tags]
    for start, end, _ in spans_from_tags(tags):
        if chance.random() < 0.5:
            hidden[start:end] = [None] * (end - start)
    return hidden


def partial():
    X, y = conll("eng.train")
    chance = random.Random(0)
    hidden = [half_hidden(tags, chance) for tags in y]
    as_outside = [[tag or "O" for tag in tags] for tags in hidden]
    print("\nHalf of the entities and of the O tokens unknown: test entity F1")
    for title, labels in {"summed over": hidden, "taken as O": as_outside, "all known": y}.items():
        print(f"  {title:<50}{f1(CRF(**ELASTIC).fit(X, labels), 'eng.testb'):12.2f}")


def imported():
    import probablepeople
    import usaddress

    X, _ = conll("eng.testa")
    texts = [" ".join(token["lower"] for token in sentence[:8]).title() for sentence in X]
    print("\nModels that other packages ship, on the first words of dev sentences")
    for package in (usaddress, probablepeople):
        sentences = [package.tokens2features(t) for t in map(package.tokenize, texts) if t]
        for path in sorted(Path(package.__file__).parent.glob("*.crfsuite")):
            models = CRF.from_crfsuite(path), sklearn_crfsuite.CRF(model_filename=str(path))
            same = metrics.flat_accuracy_score(*(model.predict(sentences) for model in models))
            marginals = (utils.flatten(model.predict_marginals(sentences)) for model in models)
            pairs = zip(*marginals, strict=True)
            gap = max(abs(ours[label] - theirs[label]) for ours, theirs in pairs for label in ours)
            print(f"  {path.name:<36}tags agree {same:.3%}, marginals within {gap:.1e}")


def tutorial():
    source = Path(__file__).with_name("tutorial.py").read_text(encoding="utf-8")
    seconds, outputs = [], []
    with tempfile.TemporaryDirectory() as folder:
        for module in ("chaintag.sklearn", "sklearn_crfsuite"):
            script = Path(folder, "tutorial.py")
            script.write_text(source.replace("from chaintag.sklearn ", f"from {module} "), "utf-8")
            started = time.perf_counter()
            outputs.append(subprocess.check_output([sys.executable, script], text=True))
            seconds.append(time.perf_counter() - started)
    heading("tutorial.py, with only its imports changed")
    row("whole script, seconds", seconds)
    for title in ("flat F1", "best cross-validated F1"):
        row(title, [float(output.split(f"{title}: ")[1].split()[0]) for output in outputs], 4)


PARTS = {part.__name__: part for part in (converged, elastic, online, partial, imported, tutorial)}

if __name__ == "__main__":
    if "CHAINTAG_CORPORA" not in os.environ or not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(__doc__)
    sys.stdout.reconfigure(line_buffering=True)
    for algorithm in ("lbfgs", "l2sgd"):  # so that no figure includes compiling the kernels
        CRF(algorithm, max_iterations=1).fit([[["a"]]], [["O"]]).predict_marginals([[["a"]]])
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
