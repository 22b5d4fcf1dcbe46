"""chaintag check finds wrong labels."""

import csv
import stat

import pytest
from commands import run_here

import chaintag
from chaintag.errors import ChaintagError, DataError
from chaintag.formats import WRITERS

NAMES = ["Ada King", "Tom Reed", "Mia Chen", "Omar Ali", "Eva Novak", "Raj Patel"]
CITIES = ["Paris", "Oslo", "Lima", "Cairo", "Delhi"]


def sentence(name, city, tags="B-PER I-PER O O B-LOC O"):
    pairs = zip(f"{name} flew to {city} .".split(), tags.split(), strict=True)
    return "".join(f"{word}\t{tag}\n" for word, tag in pairs) + "\n"


@pytest.fixture
def data(tmp_path):
    """Thirty right sentences of seven lines each, and then three wrong ones."""
    sentences = [sentence(name, city) for name in NAMES for city in CITIES]
    sentences += [
        sentence("Ada Reed", "Oslo", "B-PER I-PER O O B-PER O"),
        sentence("Tom Chen", "Lima", "B-PER B-PER O O B-LOC O"),
        sentence("Ada King", "Paris", "B-PER I-PER O O O O"),
    ]
    (tmp_path / "data.conll").write_text("".join(sentences))
    return tmp_path / "data.conll"


def rows_of(table):
    with table.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_planted_errors_come_first_with_their_places_and_suggestions(data, tmp_path):
    data.chmod(0o600)
    table = tmp_path / "suspects.csv"
    shown = " ".join(run_here("check", data, "-o", table).stdout.split())
    rows = rows_of(table)
    assert list(rows[0]) == ["file", "line", "sentence", "entity", "label", "suggested", "score"]
    assert sorted(tuple(row.values())[:-1] for row in rows[:3]) == [
        (str(data), "211", "Ada Reed flew to Oslo .", "Oslo", "PER", "LOC"),
        (str(data), "218", "Tom Chen flew to Lima .", "Chen", "PER", "PER (Tom Chen)"),
        (str(data), "225", "Ada King flew to Paris .", "Paris", "O", "LOC"),
    ]
    scores = [float(row["score"]) for row in rows]
    assert scores == sorted(scores, reverse=True)
    assert stat.S_IMODE(table.stat().st_mode) == 0o600
    assert f"{data}:211 Oslo: PER → LOC" in shown
    assert f"Oslo 6 × LOC {data}:8 1 × PER {data}:211" in shown
    assert f"Paris 6 × LOC {data}:1 1 × O {data}:225" in shown
    assert "disagree: 1 Ada King flew to Paris . 1 × Ada King=PER, Paris=LOC" in shown

    run_here("check", data, "-o", tmp_path / "again.csv", "--threads", 1)
    assert rows_of(tmp_path / "again.csv") == rows


def test_a_record_is_named_by_its_line(data, tmp_path):
    records = [
        chaintag.Document.from_tokens([words], [tags])
        for document in chaintag.read(data)
        for words, tags in zip(document.sentences, document.tags, strict=True)
    ]
    (tmp_path / "data.jsonl").write_text("".join(WRITERS["jsonl"](records)))
    run_here("check", tmp_path / "data.jsonl", "-o", tmp_path / "suspects.csv")
    assert {row["line"] for row in rows_of(tmp_path / "suspects.csv")[:3]} == {"31", "32", "33"}


def test_an_unknown_tag_is_no_suspect(data, tmp_path):
    data.write_text(data.read_text().replace("Paris\tO", "Paris\t?"))
    run_here("check", data, "--unknown-tag", "?", "-o", tmp_path / "suspects.csv")
    lines = [row["line"] for row in rows_of(tmp_path / "suspects.csv")]
    assert "211" in lines and "225" not in lines


def test_refusals(data):
    with pytest.raises(ChaintagError, match="also an input"):
        run_here("check", data, "-o", data)
    data.write_text(sentence("Ada King", "Oslo") * 3)
    with pytest.raises(DataError, match="too few distinct sentences"):
        run_here("check", data)


def test_the_corrected_sentences_of_conll_2003_are_found(corpora, tmp_path):
    pytest.importorskip("httpx")
    from labelling import average_precision, corrected_first

    data = [corpora / "conll2003" / name for name in ("eng.train", "eng.testb")]
    run_here("check", *data, "-o", tmp_path / "suspects.csv")
    hits, wrong = corrected_first(tmp_path / "suspects.csv")
    assert wrong == 186
    assert average_precision(hits, wrong) >= 0.40
