"""What teachers, silver labels and rules give. Writes the tables in docs/teachers.md.

python benchmarks/teachers.py [students] [others] [no_labels]

A first run takes about an hour on two cores, nearly all of it in the transformers.
"""

import random
import sys
import warnings
from functools import partial
from typing import Any

from accuracy import BERT, CORPORA, f1, read, trained
from measuring import corpus, publish

import chaintag
from chaintag import Document

ROBERTA, CLASSIFIER = "FacebookAI/roberta-base", "dslim/bert-base-NER"
NEWS, TWEETS = "unlabelled/news.txt.gz", "unlabelled/tweets.txt.gz"


def labelled_and_rest(sentences: int) -> tuple[list[Document], list[Document]]:
    """Whole documents of CoNLL-2003, in a fixed shuffle, until they have this many sentences."""
    documents = read("conll2003/eng.train").copy()
    random.Random(1).shuffle(documents)
    labelled: list[Document] = []
    while sum(len(document.sentences) for document in labelled) < sentences:
        labelled.append(documents.pop(0))
    return labelled, documents


def rules_from(folder: str, types: str) -> chaintag.Tagger:
    return chaintag.train(rule={name: corpus(f"{folder}/{name}.txt") for name in types.split()})


def row(name: str, labelled: list[Document], test: list[Document], **text: Any) -> list[str]:
    student = partial(trained, labelled, teacher=ROBERTA, **text)
    models = trained(labelled), trained(labelled, encoder=ROBERTA), student(), student(vectors=BERT)
    cells = [name, *(f1(taggers, test) for taggers in models)]
    print(cells, file=sys.stderr)
    return cells


def students() -> None:
    train, _, test = map(read, CORPORA["CoNLL-2003"])
    rows = [["labelled; unlabelled", "no teacher", "teacher", "student", "with `--vectors`"]]
    for size in (100, 500, 2000):
        labelled, rest = labelled_and_rest(size)
        rows.append(row(f"{size:,} sentences; the rest", labelled, test, unlabelled=rest))
    news = {"unlabelled": corpus(NEWS), "max_tokens": 500_000}
    rows.append(row("all; 500,000 tokens of other news", train, test, **news))
    train, _, test = map(read, CORPORA["WNUT-17"])
    tweets = {"unlabelled": corpus(TWEETS), "max_tokens": 150_000}
    rows.append(row("WNUT-17; 150,000 tokens of tweets", train, test, **tweets))
    publish("teachers.md", "students", rows)


def others() -> None:
    (labelled, rest), dev = labelled_and_rest(200), read("conll2003/eng.testa")
    lists = rules_from("conll2003/lists", "PER LOC ORG MISC")
    silver = list(lists.tag_many(rest))
    terms, abstracts = rules_from("bc5cdr", "Chemical Disease"), read("bc5cdr/train.conll.gz")
    students = trained(None, unlabelled=abstracts, teacher=terms)
    rows = [
        ["data", "teacher", "labels alone", "teacher alone", "student"],
        [
            *("CoNLL-2003, 200 labelled sentences", "3,100 names"),
            *(f1(m, dev) for m in (trained(labelled), [lists], trained(labelled, silver=silver))),
        ],
        [
            *("BC5CDR, no labels", "2,500 terms", "-"),
            *(f1(taggers, read("bc5cdr/valid.conll.gz")) for taggers in ([terms], students)),
        ],
    ]
    publish("teachers.md", "others", rows)


def no_labels() -> None:
    wikigold, sentence = read("wikigold/wikigold.conll.txt"), "Ada Lovelace lived in London."
    taught = {
        "data": None,
        "unlabelled": corpus(NEWS),
        "teacher": CLASSIFIER,
        "max_tokens": 200_000,
    }
    models = {
        "CoNLL-2003's labels, no teacher": {"data": read("conll2003/eng.train")},
        "no labels": taught,
        "no labels, with `--vectors`": taught | {"vectors": BERT},
    }
    rows = [["trained on", "WikiGold F1", "Ada Lovelace, for each seed"]]
    for name, options in models.items():
        taggers = trained(**options)
        firsts = [tagger.tag(sentence).entities[0] for tagger in taggers]
        labels = [first.label if first.text == "Ada Lovelace" else "missed" for first in firsts]
        rows.append([name, f1(taggers, wikigold), ", ".join(labels)])
    publish("teachers.md", "no_labels", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", chaintag.ChaintagWarning)
    parts = {part.__name__: part for part in (students, others, no_labels)}
    for part in sys.argv[1:] or parts:
        parts[part]()
