"""`chaintag label` and `chaintag check` on CoNLL-2003. Writes the tables of docs/labelling.md.

Name the parts to run: accuracy, latency, check. All three take about ten minutes.
"""

import csv
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import httpx
import numpy as np
from measuring import corpus, machine, publish, run

import chaintag
from chaintag.formats import ReadOptions
from chaintag.jobs.sentences import sentences_in
from chaintag.text import TokenizerSettings
from chaintag.training.teachers.unlabelled import read_unlabelled

CHAINTAG = [sys.executable, "-m", "chaintag"]
TYPES = [word for name in ("PER", "LOC", "ORG", "MISC") for word in ("--type", name)]


def ask(client: httpx.Client, route: str, **body: object) -> dict:
    return client.post(route, json=body).raise_for_status().json()


def wait_for_model(client: httpx.Client) -> None:
    while ask(client, "/progress")["learning"]["is_training"]:
        time.sleep(0.02)


def annotate(client: httpx.Client, gold: Path, tokens: int, *, waits: bool) -> None:
    """Answer from a corpus's labels, until one more sentence would pass `tokens` for training."""
    known = {s.words: s.spans for s in reversed(list(sentences_in(chaintag.read(gold))))}
    sentence = ask(client, "/sentence")["sentence"]
    while (tokens := tokens - len(sentence["words"]) * (not sentence["is_held_out"])) >= 0:
        spans = [span._asdict() for span in known[tuple(sentence["words"])]]
        reply = ask(client, "/answer", id=sentence["id"], verdict="accept", spans=spans)
        sentence = reply["sentence"]
        if waits:
            wait_for_model(client)


@contextmanager
def labelling(*arguments: object) -> Iterator[tuple[httpx.Client, Path]]:
    with tempfile.TemporaryDirectory() as folder:
        command = [*CHAINTAG, "label", *map(str, arguments), *TYPES, "-o", folder, "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                url = next(filter(None, (re.search("http://.*", line) for line in process.stderr)))
                with httpx.Client(base_url=url[0], trust_env=False, timeout=60) as client:
                    yield client, Path(folder)
            finally:
                process.kill()


def accuracy() -> None:
    train, dev = corpus("conll2003/eng.train"), corpus("conll2003/eng.testa")
    with labelling(train) as (client, folder):
        annotate(client, train, 10_000, waits=True)
        chosen = chaintag.load(folder / "model.chaintag").evaluate(dev).f1
        progress = ask(client, "/progress")
    every = [sentence.excerpt().document for sentence in sentences_in(chaintag.read(train))]
    drawn = []
    for seed in range(5):
        order = [every[number] for number in np.random.default_rng(seed).permutation(len(every))]
        count = np.cumsum([len(one.tokens.words) for one in order]).searchsorted(10_000, "right")
        drawn.append(chaintag.train(order[:count]).evaluate(dev).f1)
    rows = [
        ["10,000 tokens of training labels", "dev F1"],
        ["chosen by the page", f"{100 * chosen:.1f}"],
        ["random sentences, the mean of five draws", f"{100 * np.mean(drawn):.1f}"],
    ]
    caption = f"Of its {progress['accepted']} answers, {progress['held_out']} were held out."
    publish("labelling.md", "accuracy", rows, caption)


def latency() -> None:
    """Answer without a pause, so that a training is always under way."""
    teacher = chaintag.train(corpus("conll2003/eng.train"))
    texts = [corpus("conll2003/eng.train"), corpus("unlabelled/news.txt.gz")]
    with labelling(*texts) as (client, _):
        sentence, times = ask(client, "/sentence")["sentence"], []
        for _ in range(1000):
            [found] = sentences_in(
                [teacher.tag(chaintag.Document.from_tokens([sentence["words"]]))]
            )
            answer = {"verdict": "accept", "spans": [span._asdict() for span in found.spans]}
            started = time.perf_counter()
            sentence = ask(client, "/answer", id=sentence["id"], **answer)["sentence"]
            times.append(1000 * (time.perf_counter() - started))
            time.sleep(0.03)
    pool = read_unlabelled(texts, ReadOptions(), TokenizerSettings(), None)
    tokens = sum(len(text.split.tokens.words) for text in pool)
    figures = median(times), np.quantile(times, 0.99), max(times)
    rows = [
        ["from an answer to the next sentence", "median", "99th percentile", "slowest"],
        [f"a pool of {tokens:,} tokens", *(f"{figure:.0f} ms" for figure in figures)],
    ]
    publish("labelling.md", "latency", rows, f"1,000 answers during training, on {machine()}.")


def corrected_first(table: Path) -> tuple[list[bool], int]:
    """Return whether each suspect of eng.testb was corrected, and how many sentences were."""
    names = "eng.testb", "testb_corrected.conll.gz"
    old, new = (sentences_in(chaintag.read(corpus(f"conll2003/{name}"))) for name in names)
    wrong = {a.line for a, b in zip(old, new, strict=True) if a.spans != b.spans}
    with table.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["file"].endswith("eng.testb")]
    return [int(row["line"]) in wrong for row in rows], len(wrong)


def average_precision(hits: list[bool], wrong: int) -> float:
    """A wrong sentence that is not listed counts with a precision of 0."""
    return float((np.cumsum(hits) / np.arange(1, len(hits) + 1))[hits].sum() / wrong)


def check() -> None:
    rows = [["data", "average precision", "corrected among the first 50", "listed", "time"]]
    for names in (["eng.train", "eng.testb"], ["eng.testb"]):
        with tempfile.TemporaryDirectory() as folder:
            table, data = Path(folder, "suspects.csv"), [corpus(f"conll2003/{n}") for n in names]
            usage = run(*CHAINTAG, "check", *data, "-o", table)
            hits, wrong = corrected_first(table)
        rows.append(
            [
                " and ".join(f"`{name}`" for name in names),
                f"{average_precision(hits, wrong):.2f}",
                str(sum(hits[:50])),
                f"{sum(hits)} of {wrong}, in {len(hits)} rows",
                f"{usage.seconds:.1f} s",
            ]
        )
    publish("labelling.md", "check", rows, f"On {machine()}.")


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (accuracy, latency, check)}
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
