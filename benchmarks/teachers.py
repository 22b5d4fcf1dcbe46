"""What teachers, silver labels and rules give. Writes the tables in docs/teachers.md.

python benchmarks/teachers.py [students] [others] [no_labels] [budget] [chat] [costs] [encoders]

A first run takes about two hours on two cores, nearly all of it in the transformers.
"""

import gzip
import random
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from accuracy import BERT, CORPORA, SEEDS, f1, read, sentence_by_sentence, trained
from chat_server import ChatServer, from_labels
from growth import with_new_words
from measuring import CHAINTAG, corpus, machine, publish, run, seconds

import chaintag
from chaintag import Document, Entity
from chaintag.features.dense.encoder import Encoder
from chaintag.formats import WRITERS
from chaintag.training.teachers.classifier import ClassifierTeacher

ROBERTA, CLASSIFIER = "FacebookAI/roberta-base", "dslim/bert-base-NER"
NEWS, TWEETS = "unlabelled/news.txt.gz", "unlabelled/tweets.txt.gz"
PLAIN, ENCODER = '[see "none"](knowledge.md)', "[see the encoders](knowledge.md#encoders)"


def labelled_and_rest(sentences: int) -> tuple[list[Document], list[Document]]:
    """Whole documents of CoNLL-2003, in a fixed shuffle, until they have this many sentences."""
    documents = read("conll2003/eng.train").copy()
    random.Random(1).shuffle(documents)
    labelled: list[Document] = []
    while sum(len(document.sentences) for document in labelled) < sentences:
        labelled.append(documents.pop(0))
    return labelled, documents


class Oracle:
    """A teacher that answers from a corpus's labels, a sentence at a time, and counts its work."""

    def __init__(self, documents: list[Document]) -> None:
        self.spans = {d.text: d.entities for d in sentence_by_sentence(documents)}
        self.asked: list[str] = []

    def __call__(self, texts: list[str]) -> list[list[Entity]]:
        self.asked += texts
        return [self.spans[text] for text in texts]

    @property
    def tokens(self) -> int:
        return sum(len(text.split()) for text in self.asked)


def rules_from(folder: str, types: str) -> chaintag.Tagger:
    return chaintag.train(rule={name: corpus(f"{folder}/{name}.txt") for name in types.split()})


def row(
    name: str, labelled: list[Document], test: list[Document], *links: str, **text: Any
) -> list[str]:
    """`links` stand for the first scores, where another page has them."""
    student = {"teacher": ROBERTA, **text}
    columns = [{}, {"encoder": ROBERTA}, student, student | {"vectors": BERT}][len(links) :]
    cells = [name, *links, *(f1(trained(labelled, **options), test) for options in columns)]
    print(cells, file=sys.stderr)
    return cells


def students() -> None:
    train, _, test = map(read, CORPORA["CoNLL-2003"])
    rows = [["labelled; unlabelled", "no teacher", "teacher", "student", "with `--vectors`"]]
    for size in (100, 500, 2000):
        labelled, rest = labelled_and_rest(size)
        rows.append(row(f"{size:,} sentences; the rest", labelled, test, unlabelled=rest))
    news = {"unlabelled": corpus(NEWS), "max_tokens": 500_000}
    rows.append(row("all; 500,000 tokens of other news", train, test, PLAIN, ENCODER, **news))
    train, _, test = map(read, CORPORA["WNUT-17"])
    tweets = {"unlabelled": corpus(TWEETS), "max_tokens": 150_000}
    rows.append(row("WNUT-17; 150,000 tokens of tweets", train, test, PLAIN, **tweets))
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
    taught = {"data": None, "unlabelled": corpus(NEWS), "teacher": CLASSIFIER}
    models = {
        "CoNLL-2003's labels, no teacher": {"data": read("conll2003/eng.train")},
        "no labels, 200,000 tokens": taught | {"max_tokens": 200_000},
        "no labels, 800,000 tokens": taught | {"max_tokens": 800_000},
        "the same, with `--vectors`": taught | {"max_tokens": 800_000, "vectors": BERT},
    }
    rows = [["trained on", "WikiGold F1", "Ada Lovelace, for each seed"]]
    for name, options in models.items():
        taggers = trained(**options)
        firsts = [tagger.tag(sentence).entities[0] for tagger in taggers]
        labels = [first.label if first.text == "Ada Lovelace" else "missed" for first in firsts]
        rows.append([name, f1(taggers, wikigold), ", ".join(labels)])
    publish("teachers.md", "no_labels", rows)


def budget() -> None:
    train, dev, _ = map(read, CORPORA["CoNLL-2003"])
    sizes, oracle = (5_000, 10_000, 20_000, 40_000), Oracle(train)

    def at_random(tokens: int, seed: int) -> chaintag.Tagger:
        sentences = sentence_by_sentence(train)
        random.Random(seed).shuffle(sentences)
        return chaintag.train(unlabelled=sentences, teacher=oracle, max_tokens=tokens, seed=seed)

    chosen = (trained(None, unlabelled=train, teacher=oracle, budget=size) for size in sizes)
    rows = [
        ["tokens labelled", *(f"{size:,}" for size in sizes)],
        ["random sentences", *(f1([at_random(n, seed) for seed in SEEDS], dev) for n in sizes)],
        ["`--budget`", *(f1(taggers, dev) for taggers in chosen)],
    ]
    publish("teachers.md", "budget", rows)


def taught_by_chat(budget: int, wrong: float, seed: int) -> chaintag.Tagger:
    """Train on restaurant queries as raw lines, which a stand-in server labels."""
    train = read("restaurant/train.conll.gz")
    lines = [Document(sentence.text) for sentence in sentence_by_sentence(train)]
    types = {entity.label: "" for document in train for entity in document.entities}
    with ChatServer(from_labels(train, wrong)) as server:
        teacher = {"teacher": server.url, "teacher_model": f"{wrong} wrong", "type": types}
        return chaintag.train(unlabelled=lines, budget=budget, seed=seed, **teacher)


def chat() -> None:
    sizes, test = (10_000, 20_000), read("restaurant/test.conll.gz")
    rows = [["the server's answers", *(f"`--budget {size}`" for size in sizes)]]
    for name, wrong in {"right": 0, "a tenth wrong": 0.1}.items():
        students = ([taught_by_chat(size, wrong, seed) for seed in SEEDS] for size in sizes)
        rows.append([name, *(f1(taggers, test) for taggers in students)])
    publish("teachers.md", "chat", rows)


def teacher_rate(label: Callable[[list[Any]], object], items: list[Any], tokens: int) -> str:
    """With the items one at a time, and then all together."""
    label(items[:1])
    alone, together = (
        seconds(lambda: [label([item]) for item in items]),
        seconds(partial(label, items)),
    )
    return f"{tokens / together:,.0f} tokens/s; {alone / together:.2f} × the rate without batches"


def peak_of_five_million_tokens(labelled: list[Document], folder: Path) -> str:
    """The news three times over, each time with new names. The teacher is a model file."""
    words = gzip.decompress(corpus(NEWS).read_bytes()).decode().replace(" ", " \n")
    texts = [with_new_words(words, copy).replace(" \n", " ") for copy in range(3)]
    text, few, teacher = (folder / name for name in ("text.txt", "few.conll", "teacher.chaintag"))
    text.write_text("".join(texts), "utf-8")
    few.write_text("".join(WRITERS["conll"](labelled)), "utf-8")
    chaintag.train(read("conll2003/eng.train")).save(teacher)
    usage = run(
        *(CHAINTAG, "train", few, "--unlabelled", text, "--teacher", teacher, "-o", folder / "out"),
        *("--max-tokens", 5_000_000),
        CHAINTAG_CACHE_DIR=folder,
    )
    tokens = chaintag.load(folder / "out").training["silver_tokens"]
    return f"{usage.megabytes / 1000:.1f} GB and {usage.seconds:.0f} s for {tokens:,} tokens"


def tagging_time(student: chaintag.Tagger, plain: chaintag.Tagger, folder: Path) -> str:
    texts, paths = [d.text for d in read("conll2003/eng.testb")], [folder / "a", folder / "b"]
    student.save(paths[0])
    plain.save(paths[1])

    def first_pass(path: Path) -> float:
        return seconds(partial(list, chaintag.load(path).tag_many(texts, threads=1)))

    ratio = median(first_pass(paths[0]) / first_pass(paths[1]) for _ in range(31))
    return f"{ratio:.2f} × that of a model without a teacher"


def costs() -> None:
    (labelled, rest), sample = labelled_and_rest(500), read("conll2003/eng.testa")[:30]
    words = [d.given_tokens().words for d in sample]
    tokens, rows = sum(map(len, words)), [["subject", "cost"]]
    with tempfile.TemporaryDirectory() as name:
        # First, since a process's peak counts this one's memory at the fork.
        peak = peak_of_five_million_tokens(labelled, Path(name))
        student = chaintag.train(labelled, unlabelled=rest, teacher=ROBERTA)
        slower = tagging_time(student, chaintag.train(labelled), Path(name))
    sentences = sentence_by_sentence(sample)
    rows += [
        [ROBERTA, teacher_rate(Encoder(ROBERTA).encode, words, tokens)],
        [CLASSIFIER, teacher_rate(ClassifierTeacher(CLASSIFIER).label, sentences, tokens)],
        ["training a student, with a model file as the teacher", peak],
        ["the tagging time of the 500-sentence student below", slower],
    ]
    publish("teachers.md", "costs", rows, f"Measured on: {machine()}.")


def encoders() -> None:
    train, dev, test = map(read, CORPORA["CoNLL-2003"])
    rows = [["encoder", "CoNLL-2003 dev F1", "test F1"]]
    for name in (ROBERTA, "FacebookAI/roberta-large"):
        taggers = trained(train, encoder=name)
        rows.append([name, f1(taggers, dev), f1(taggers, test)])
    publish("knowledge.md", "encoders", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", chaintag.ChaintagWarning)
    every = students, others, no_labels, budget, chat, costs, encoders
    parts = {part.__name__: part for part in every}
    for part in sys.argv[1:] or parts:
        parts[part]()
