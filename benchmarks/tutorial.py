"""The calls of sklearn-crfsuite's tutorial, on the Spanish corpus of CoNLL-2002.

    CHAINTAG_CORPORA=corpora python benchmarks/tutorial.py [TRAINING_SENTENCES]

With `sklearn_crfsuite` in place of `chaintag.sklearn` in the imports, it runs on that library.
"""

import os
import sys
from collections import Counter
from pathlib import Path

import scipy.stats
from sklearn.metrics import make_scorer
from sklearn.model_selection import RandomizedSearchCV

from chaintag.sklearn import CRF, metrics


def read(name):
    """Sentences of (word, part of speech, tag)."""
    text = Path(os.environ["CHAINTAG_CORPORA"], "conll2002", name).read_text(encoding="utf-8")
    blocks = (block.strip() for block in text.split("\n\n"))
    return [[line.split() for line in block.split("\n")] for block in blocks if block]


def describe(row, prefix=""):
    word, pos = row[:2]
    return {
        f"{prefix}lower": word.lower(),
        f"{prefix}is_title": word.istitle(),
        f"{prefix}is_upper": word.isupper(),
        f"{prefix}pos": pos,
        f"{prefix}pos[:2]": pos[:2],
    }


def features(sentence):
    """A dict for each token, of the kinds of feature that the tutorial uses."""
    before = [{"BOS": True}, *(describe(row, "-1:") for row in sentence[:-1])]
    after = [*(describe(row, "+1:") for row in sentence[1:]), {"EOS": True}]
    return [
        {"bias": 1.0, "end3": row[0][-3:], "end2": row[0][-2:], "is_digit": row[0].isdigit()}
        | describe(row)
        | left
        | right
        for row, left, right in zip(sentence, before, after, strict=True)
    ]


def prepared(sentences):
    return list(map(features, sentences)), [[row[-1] for row in rows] for rows in sentences]


def show_extremes(title, weights, count=5):
    ranked = Counter(weights).most_common()
    print(title)
    for (source, label), weight in ranked[:count] + ranked[-count:]:
        print(f"{weight:10.4f}  {source} -> {label}")


def main(sentences=None):
    X_train, y_train = prepared(read("esp.train")[:sentences])
    X_test, y_test = prepared(read("esp.testb"))

    crf = CRF(algorithm="lbfgs", c1=0.1, c2=0.1, max_iterations=100, all_possible_transitions=True)
    y_pred = crf.fit(X_train, y_train).predict(X_test)
    labels = list(crf.classes_)
    labels.remove("O")
    labels.sort(key=lambda name: (name[1:], name[0]))
    f1 = metrics.flat_f1_score(y_test, y_pred, average="weighted", labels=labels)
    print(f"flat F1: {f1:.4f}")
    print(metrics.flat_classification_report(y_test, y_pred, labels=labels, digits=3))

    search = RandomizedSearchCV(
        CRF(algorithm="lbfgs", max_iterations=100, all_possible_transitions=True),
        {"c1": scipy.stats.expon(scale=0.5), "c2": scipy.stats.expon(scale=0.05)},
        cv=3,
        n_iter=3,
        n_jobs=-1,
        random_state=0,
        scoring=make_scorer(metrics.flat_f1_score, average="weighted", labels=labels),
    )
    best = search.fit(X_train, y_train).best_estimator_
    print(f"best cross-validated F1: {search.best_score_:.4f}")
    print(f"best parameters: {search.best_params_}")
    print(f"model size: {best.size_ / 1e6:.2f} MB")
    show_extremes("Transitions", best.transition_features_)
    show_extremes("States", best.state_features_)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
