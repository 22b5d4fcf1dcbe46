"""Entity F1 on real corpora. Writes the tables of accuracy in docs/.

python benchmarks/accuracy.py [PART]..., where a part is a function named at the end of this file
"""

import re
import sys
import tempfile
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import astuple
from functools import cache, partial
from pathlib import Path
from statistics import mean, median
from typing import Any
from unittest.mock import patch

from measuring import corpus, machine, publish

import chaintag
from chaintag import Document, Entity, Tagger
from chaintag.core.nesting import outer_level
from chaintag.evaluation import calibration_error
from chaintag.training.presets import recipe_for

SEEDS = range(3)
BERT = "google-bert/bert-base-cased"
CORPORA = {  # train, dev, test
    "CoNLL-2003": ("conll2003/eng.train", "conll2003/eng.testa", "conll2003/eng.testb"),
    "CoNLL-2002 Spanish": ("conll2002/esp.train", "conll2002/esp.testa", "conll2002/esp.testb"),
    "WNUT-17": tuple(
        f"wnut17/{name}"
        for name in ("wnut17train.conll", "emerging.dev.conll", "emerging.test.annotated")
    ),
    "CoNLL-2000 chunks": ("conll2000/train.txt", "", "conll2000/test.txt"),
    "Weibo": tuple(f"weibo/weiboNER_2nd_conll.{split}" for split in ("train", "dev", "test")),
    "ATIS": ("atis/train.conll", "atis/valid.conll", "atis/test.conll"),
}
NESTED_CORPORA = {"LitBank": "litbank", "GermEval 2014": "germeval2014"}


@cache
def read(name: str) -> list[Document]:
    return chaintag.read(corpus(name)) if name else []


def trained(data: list[Document] | None, **options: Any) -> list[Tagger]:
    return [chaintag.train(data, seed=seed, **options) for seed in SEEDS]


def f1(taggers: list[Tagger], gold: list[Document]) -> str:
    return f"{100 * mean(tagger.evaluate(gold).f1 for tagger in taggers):.2f}" if gold else "-"


def baseline(name: str, train: str, test: str) -> str:
    """The default CRF's test F1, or a link to it if the first table has this corpus."""
    if name in CORPORA:
        return "[as above](#the-default-preset)"
    return f1(trained(read(train)), read(test))


def sentence_by_sentence(documents: Iterable[Document]) -> list[Document]:
    pairs = (pair for d in documents for pair in zip(d.sentences, d.tags, strict=True))
    return [Document.from_tokens([words], [tags]) for words, tags in pairs]


def default() -> None:
    rows = [["corpus", "CRF dev", "CRF test", "SSVM dev", "SSVM test"]]
    for name, files in CORPORA.items():
        train, *splits = map(read, files)
        learners = [trained(train, learner=learner) for learner in ("crf", "ssvm")]
        rows.append([name, *(f1(taggers, split) for taggers in learners for split in splits)])
        if name == "CoNLL-2003":
            alone = list(map(sentence_by_sentence, splits))
            scores = (f1(taggers, split) for taggers in learners for split in alone)
            rows.append(["the same, handed one sentence at a time", *scores])
    publish("accuracy.md", "default", rows)


def recased(documents: Iterable[Document], change: Callable[[str], str]) -> list[Document]:
    return [
        Document.from_tokens([list(map(change, words)) for words in d.sentences], d.tags)
        for d in documents
    ]


def letter_case() -> None:
    train, _, test = map(read, CORPORA["CoNLL-2003"])
    taggers, cases = trained(train), {"lower": str.lower, "CAPITALS": str.upper, "Title": str.title}
    scores = [f1(taggers, recased(test, change)) for change in cases.values()]
    publish("accuracy.md", "letter_case", [list(cases), scores])


def copies() -> None:
    """No option turns the lower-cased copies off, so this keeps them from being made."""
    files = {name: CORPORA[name][::2] for name in ("CoNLL-2003", "CoNLL-2002 Spanish")}
    files["BC5CDR"] = "bc5cdr/train.conll.gz", "bc5cdr/test.conll.gz"
    rows = [["test F1", "with the copies", "without"]]
    for name, (train, test) in files.items():
        rows.append([name, baseline(name, train, test)])
        with patch("chaintag.training.config.recipe_for", partial(recipe_for, lower_case_every=0)):
            rows[-1].append(f1(trained(read(train)), read(test)))
    publish("accuracy.md", "copies", rows)


def is_wholly_right(tagger: Tagger, gold: Document) -> bool:
    def labels(document: Document) -> dict[int, str]:
        cells = ((at, e.label) for e in document.entities for at in range(e.start, e.end))
        return {at: label for at, label in cells if gold.text[at].isalnum()}

    return labels(tagger.tag(gold.text)) == labels(gold)


def other_text() -> None:
    korean = f1(trained(read("korean/train.jsonl")), read("korean/dev.jsonl"))
    taggers, test = trained(read("usaddress/train.xml")), read("usaddress/test.xml")
    right = mean(is_wholly_right(tagger, gold) for tagger in taggers for gold in test)
    rows = [
        ["corpus", "setting", "result"],
        ["Korean news, dev", "characters", f"F1 {korean}"],
        ["usaddress, test", "one sentence a record", f"{right:.1%} of {len(test)} addresses right"],
    ]
    publish("accuracy.md", "other_text", rows)


def min_documents() -> None:
    conll, _, conll_test = CORPORA["CoNLL-2003"]
    splits = {
        "CoNLL-2003": (conll, conll_test),
        "Presidio": ("presidio/train.json", "presidio/test.json"),
    }
    rows = [["corpus", "1, the default", "2", "5", "10"]]
    for name, (train, test) in splits.items():
        models = (trained(read(train), min_documents=least) for least in (2, 5, 10))
        scores = (f1(taggers, read(test)) for taggers in models)
        rows.append([name, baseline(name, train, test), *scores])
    publish("accuracy.md", "min_documents", rows)


def on_personal_data(**options: Any) -> list[Tagger]:
    return trained(read("presidio/train.json"), **options)


def coverage() -> None:
    models, test = (on_personal_data(), on_personal_data(vectors=BERT)), read("presidio/test.json")
    rows = [["`--recall-bias`", "entities", "other text", "entities, with vectors", "other text"]]
    for bias in (-2, -1, 0, 1, 2, 2.5, 3, 4, 6):
        rows.append([f"{bias:g}"])
        for taggers in models:
            shares = [astuple(t.evaluate(test, recall_bias=bias).coverage) for t in taggers]
            rows[-1] += [f"{100 * mean(own):.1f}" for own in zip(*shares, strict=True)]
    publish("redaction.md", "coverage", rows)


@cache
def read_nested(name: str) -> list[list[Document]]:
    """The train and test splits."""
    files = (corpus(f"{NESTED_CORPORA[name]}/{split}.tsv.gz") for split in ("train", "test"))
    return [chaintag.read(file, nested=True) for file in files]


def relative_times(taggers: list[Tagger], documents: list[Document]) -> list[float]:
    """The median CPU time of each over the first's. They take turns, after a pass to warm up."""

    def seconds(tagger: Tagger) -> float:
        started = time.process_time()
        deque(tagger.tag_many(documents), 0)
        return time.process_time() - started

    rounds = [list(map(seconds, taggers)) for _ in range(22)][1:]
    return [median(times[at] / times[0] for times in rounds) for at in range(len(taggers))]


def nested() -> None:
    rows = [["corpus", "model", "all spans", "outer", "inner", "time"]]
    for name in NESTED_CORPORA:
        train, test = read_nested(name)
        models = {
            "flat": trained(outer_level(train)),
            "`--nested`": trained(train, nested=True),
            "`--nested --learner ssvm`": trained(train, nested=True, learner="ssvm"),
            "`--nested --vectors`": trained(train, nested=True, vectors=BERT),
        }
        times = relative_times([taggers[0] for taggers in models.values()], test)
        for (title, taggers), ratio in zip(models.items(), times, strict=True):
            scores = (tagger.evaluate(test, nested=True) for tagger in taggers)
            levels = zip(*((s.f1, s.outer.f1, s.inner.f1) for s in scores), strict=True)
            rows.append(
                [name, title, *(f"{100 * mean(own):.2f}" for own in levels), f"{ratio:.2f}"]
            )
    publish("nested.md", "nested", rows)


def calibration() -> None:
    train, dev, test = map(read, CORPORA["CoNLL-2003"])
    rows = [["preset", "learner", "default temperature", "refitted by `--dev`"]]
    for preset in ("default", "classic"):
        for learner in ("crf", "ssvm", "hmm")[: 2 + (preset == "default")]:
            runs = (trained(train, preset=preset, learner=learner, dev=d) for d in (None, dev))
            errors = (mean(calibration_error(test, t.tag_many(test)) for t in ts) for ts in runs)
            rows.append([preset, learner, *(f"{error:.3f}" for error in errors)])
    publish("accuracy.md", "calibration", rows)


def on_raw_text(path: str) -> list[Document]:
    """Each sentence as its `# text` comment has it, with the entities moved there."""
    texts = re.findall(r"^# text = (.*)", corpus(path).read_text("utf-8"), re.MULTILINE)
    documents = []
    for text, given in zip(texts, sentence_by_sentence(read(path)), strict=True):
        tokens, moved, done = given.given_tokens(), {}, 0
        for word, start in zip(tokens.words, tokens.starts, strict=True):
            moved[start] = found = text.find(word, done)
            moved[start + len(word)] = done = found + len(word) if found >= 0 else done
        entities = [Entity(moved[e.start], moved[e.end], e.label) for e in given.entities]
        documents.append(Document(text, entities))
    return documents


def raw_text() -> None:
    test, rows = "uner_ewt/en_ewt-ud-test.iob2", [["trained on", "given tokens", "raw text"]]
    golds = sentence_by_sentence(read(test)), on_raw_text(test)
    sources = {"EWT dev": "uner_ewt/en_ewt-ud-dev.iob2", "CoNLL-2003": "conll2003/eng.train"}
    for name, train in sources.items():
        taggers = trained(read(train))
        rows.append([name, *(f1(taggers, gold) for gold in golds)])
    publish("accuracy.md", "raw_text", rows)


def lexicons_from_other_corpora(folder: Path) -> dict[str, Path]:
    """A list for each type, of the names in two corpora on which nothing is scored here."""
    names: dict[str, set[str]] = {}
    for path in ("wikigold/wikigold.conll.txt", "uner_ewt/en_ewt-ud-dev.iob2"):
        for entity in (entity for document in read(path) for entity in document.entities):
            names.setdefault(entity.label, set()).add(entity.text)
    for label, texts in names.items():
        (folder / label).write_text("\n".join(sorted(texts)), "utf-8")
    return {label: folder / label for label in sorted(names)}


def costs(train: list[Document], test: list[Document], folder: Path, **options: Any) -> list[str]:
    started = time.perf_counter()
    tagger = chaintag.train(train, **options)
    seconds, model = time.perf_counter() - started, folder / "model"
    tagger.save(model)
    test, rates = test[:10] if "encoder" in options else test, []
    for _ in range(3):
        tagger = chaintag.load(model)
        tagger.tag("Loads the encoder.")
        started = time.perf_counter()
        deque(tagger.tag_many(test), 0)
        rates.append(
            sum(len(d.given_tokens().words) for d in test) / (time.perf_counter() - started)
        )
    return [f"{seconds:.1f}", f"{model.stat().st_size / 1e6:.1f}", f"{sorted(rates)[1]:,.0f}"]


def knowledge() -> None:
    train, dev, test = map(read, CORPORA["CoNLL-2003"])
    wnut_train, _, wnut_test = map(read, CORPORA["WNUT-17"])
    few, sentences = [], 0
    for document in train[::25]:
        if sentences < 500:
            words, tags = (part[: 500 - sentences] for part in (document.sentences, document.tags))
            few.append(Document.from_tokens(words, tags))
            sentences += len(words)
    header = ["option", "learner", "CoNLL dev", "CoNLL test", "500 sentences", "WNUT-17"]
    rows = [[*header, "training, s", "model, MB", "tokens/s"]]
    with tempfile.TemporaryDirectory() as name:
        rungs = {
            "lexicon": lexicons_from_other_corpora(Path(name)),
            "vectors": BERT,
            "encoder": BERT,
        }
        for rung, source in {"": None, **rungs}.items():
            for learner in ("crf", "ssvm"):
                options = {"learner": learner} | ({rung: source} if rung else {})
                taggers = trained(train, **options)
                scores = [f1(taggers, dev), f1(taggers, test), f1(trained(few, **options), test)]
                scores.append(f1(trained(wnut_train, **options), wnut_test))
                title = f"`--{rung}`" if rung else "none"
                rows.append([title, learner, *scores, *costs(train, test, Path(name), **options)])
                print(rows[-1], file=sys.stderr)
    publish("knowledge.md", "knowledge", rows, f"Measured on: {machine()}.")


if __name__ == "__main__":
    warnings.simplefilter("ignore", chaintag.ChaintagWarning)
    parts = {
        part.__name__: part
        for part in (
            default,
            letter_case,
            copies,
            coverage,
            nested,
            calibration,
            raw_text,
            other_text,
            min_documents,
            knowledge,
        )
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
