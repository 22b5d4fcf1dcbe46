"""Whatever the bytes, a reader gives documents or a ChaintagError."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest

from chaintag.errors import ChaintagError
from chaintag.formats import WRITERS, ReadOptions, open_input, read, read_gold_and_predicted

pytestmark = pytest.mark.filterwarnings("ignore::chaintag.errors.ChaintagWarning")

SAMPLES = [path.read_bytes() for path in sorted((Path(__file__).parent / "cases").rglob("[!.]*.*"))]
SAMPLES += [b"Ann|NNP|B-PER left|VBD|O\n", b'X = [("Ann", {"entities": [(0, 3, "PER")]})]']
PIECES = [
    *(bytes([byte]) for byte in b'\t\n\r ,;|"#-_0O[]{}:\0\xff'),
    *(b"\n\n", b"-DOCSTART-", b"-X-", b"B-", b"null", b"1e999", b"-1", b"\\ud800", b"\xef\xbb\xbf"),
    *(b"word", b"tag", b"doc", b"sentence", b"\x1f\x8b", "😀".encode(), "²".encode()),
]
OPTIONS = [
    *[{}] * 8,
    *({"format": name} for name in ("json", "conll", "conllu", "csv", "piped")),
    {"columns": "word,tag"},
    {"columns": "doc,sentence,word"},
    {"tag_names": "O,B-X"},
    {"unknown_tag": "O"},
    {"offsets": "utf16"},
    {"encoding": "utf-16"},
]
FIELDS = "text data tokens ner_tags pos label spans annotations result value labels start end id"
LEAVES = [None, True, 0, 1, 3, -1, 0.5, "", " ", "Ann", "O", "B-X", "😀 a", [0, 1, "X"], ["a", "b"]]


def damaged(rng):
    data = bytearray(rng.choice(SAMPLES))
    for _ in range(rng.randint(1, 4)):
        at = rng.randint(0, len(data))
        other = rng.choice(SAMPLES)[: rng.randint(0, 40)]
        data[at : at + rng.choice([0, 0, 1, 5, 30])] = rng.choice(
            [b"", other, *rng.sample(PIECES, 4)]
        )
    return bytes(data)


def scrambled(rng):
    return b"".join(rng.choices(PIECES, k=rng.randint(0, 20)))


def misshapen(rng):
    def value(depth):
        kind = rng.random() if depth < 5 else 1
        if kind < 0.25 or not depth:
            return {key: value(depth + 1) for key in rng.sample(FIELDS.split(), rng.randint(1, 5))}
        return (
            [value(depth + 1) for _ in range(rng.randint(0, 2))]
            if kind < 0.5
            else rng.choice(LEAVES)
        )

    return json.dumps({"text": "Ann left", **value(0)} if rng.random() < 0.5 else value(0)).encode()


def convert(path, options):
    documents = read(path, **options)
    for name, write in WRITERS.items():
        "".join(write(d for d in documents if d.tokens or name != "conll")).encode()


def tag(path, options):
    opened = open_input(path, ReadOptions(**options))
    "".join((opened.echo or WRITERS["jsonl"])(opened.documents))


def score(path, options):
    read_gold_and_predicted(path, ReadOptions(**options))


@pytest.mark.parametrize("make", [damaged, scrambled, misshapen])
def test_readers_give_results_or_our_errors(save, make):
    rng, outcomes = random.Random(0), Counter()
    for _ in range(1500):
        path, options = save(make(rng)), rng.choice(OPTIONS)
        for use in (convert, tag, score):
            try:
                use(path, options)
                outcomes["result"] += 1
            except ChaintagError:
                outcomes["error"] += 1
    assert min(outcomes["result"], outcomes["error"]) > 300
