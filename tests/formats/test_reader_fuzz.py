"""Whatever the bytes, a reader gives documents or a ChaintagError."""

import io
import json
import random
import zipfile
import zlib
from collections import Counter
from pathlib import Path
from typing import get_args

import pytest

from chaintag.errors import ChaintagError
from chaintag.formats import WRITERS, ReadOptions, open_input, read, read_gold_and_predicted
from chaintag.formats.detection import FORMATS
from chaintag.formats.options import OffsetUnit

pytestmark = pytest.mark.filterwarnings("ignore::chaintag.errors.ChaintagWarning")

SAMPLES = [path.read_bytes() for path in sorted((Path(__file__).parent / "cases").rglob("[!.]*.*"))]
SAMPLES += [b"<PER>Ann</PER> left", b"<c><s>A <P type='x'>B</P></s></c>", b"a\t['B-X' 'O']\t[1 0]"]
SAMPLES += [b"Ann|NNP|B-PER left|VBD|O\n", b'X = [("Ann", {"entities": [(0, 3, "PER")]})]']
PIECES = [
    *(bytes([byte]) for byte in b'\t\n\r ,;|"#-_0O[]{}:\0\xff'),
    *(b"\n\n", b"-DOCSTART-", b"-X-", b"B-", b"null", b"1e999", b"-1", b"\\ud800", b"\xef\xbb\xbf"),
    *(b"word", b"tag", b"doc", b"sentence", b"\x1f\x8b", "😀".encode(), "²".encode()),
    *(
        b"<",
        b"</",
        b">",
        b"&",
        b"<a>",
        b"</a>",
        b"'",
        b"/",
        b"*",
        b"(",
        b"\\",
        b"text",
        b"|t|",
        b"[1]",
    ),
]
OPTIONS = [
    *[{}] * 40,
    *({"format": name} for name in FORMATS),
    *({"offsets": unit} for unit in get_args(OffsetUnit)),
    *[{"skip_bad": True}] * 4,
    {"text_field": "data.text"},
    {"text_field": "1", "spans_field": "label"},
    {"spans_field": "annotations.0.result"},
    {"map_type": ["PER=O", "LOC=X"]},
    {"columns": "word,tag"},
    {"columns": "doc,sentence,word"},
    {"tag_names": "O,B-X"},
    {"unknown_tag": "O"},
    {"encoding": "utf-16"},
]
FIELDS = (
    "text data tokens ner_tags pos label spans annotations result value labels start end id "
    "entities ner answer annotation_id points span taxonomy globalOffsets to_name _view_id x"
)
LEAVES = [None, True, 0, 1, 3, -1, 0.5, "", " ", "Ann", "O", "B-X", "😀 a", [0, 1, "X"], ["a", "b"]]
LEAVES += ["accept", "ner", "O B-X", "[[0, 1, 'X']]", {"start": 0, "end": 3, "label": "X"}, []]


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


def zipped():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("a.jsonl"), '{"text": "Ann", "label": [[0, 3, "PER"]]}')
    return file.getvalue(), bytes


def parquet():
    pyarrow, parquet = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet"])
    table = pyarrow.table({"tokens": [["Ann", "left"]], "tags": [["B-PER", "O"]]})
    parquet.write_table(table, file := io.BytesIO())
    return file.getvalue(), bytes


def docbin():
    spacy = pytest.importorskip("spacy")
    doc = spacy.tokens.Doc(spacy.vocab.Vocab(), ["Ann", "left"], ents=["B-PER", "O"])
    return zlib.decompress(spacy.tokens.DocBin(docs=[doc]).to_bytes()), zlib.compress


@pytest.mark.parametrize("make", [zipped, parquet, docbin])
def test_binary_readers_give_results_or_our_errors(save, make):
    (content, pack), rng, outcomes = make(), random.Random(0), Counter()
    for _ in range(300):
        data = bytearray(content)
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            convert(save(pack(data)), {})
            outcomes["result"] += 1
        except ChaintagError:
            outcomes["error"] += 1
    assert min(outcomes["result"], outcomes["error"]) > 10
