"""--counts gives a row for each name."""

import json

import pytest
from commands import run_here

from chaintag import ChaintagError
from chaintag.formats import raw_text


@pytest.fixture
def counts(tmp_path):
    people = "Ada Lovelace|ADA\\s+LOVELACE|Byron Lovelace|Lovelace|Ada"
    run_here(
        "train", "--rule", f"PER=re:{people}", "--rule", "LOC=re:(?i)oslo", "-o", tmp_path / "m"
    )

    def counts(*texts, to="jsonl"):
        paths = [tmp_path / f"{number}.txt" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        written = run_here("tag", tmp_path / "m", *paths, "--counts", "--to", to).stdout
        lines = written.splitlines()
        return [tuple(json.loads(line).values()) for line in lines] if to == "jsonl" else lines

    return counts


def test_spellings_are_one_name_and_the_most_mentioned_is_first(counts):
    assert counts("OSLO, ADA\n LOVELACE, Oslo", "Ada Lovelace, oslo") == [
        ("Oslo", "LOC", 3, 2),
        ("Ada Lovelace", "PER", 2, 2),
    ]


def test_a_surname_counts_for_the_only_full_name_of_its_document(counts):
    texts = "Lovelace, Ada Lovelace, Lovelace", "Ada Lovelace, Byron Lovelace, Lovelace", "Lovelace"
    assert counts(*texts) == [
        ("Ada Lovelace", "PER", 4, 2),
        ("Lovelace", "PER", 2, 2),
        ("Byron Lovelace", "PER", 1, 1),
    ]


def test_the_parts_of_a_long_text_are_one_document(counts):
    filler = "It rained all day.\n" * (raw_text.MAX_DOCUMENT // 8)
    assert counts(f"Ada Lovelace. {filler} Lovelace") == [("Ada Lovelace", "PER", 2, 1)]


def test_each_form_of_table(counts):
    assert counts("Oslo", to="text") == [
        "entity  label  mentions  documents",
        "Oslo    LOC           1          1",
    ]
    assert counts("nothing", to="tsv") == ["entity\tlabel\tmentions\tdocuments"]
    with pytest.raises(ChaintagError, match="a table of its own"):
        counts("Oslo", to="conll")


def test_a_table_keeps_its_ids_in_a_tsv_file(model, tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n007,Ada Lovelace lived in London.\n")
    run_here("tag", model, tmp_path / "a.csv", "-o", tmp_path / "a.tsv")
    assert (tmp_path / "a.tsv").read_text().splitlines()[1].startswith("007\t0\t0\t12\tPER")
    run_here("tag", model, "--text", "Ada Lovelace lived.", "-o", tmp_path / "a.tsv")
    assert (tmp_path / "a.tsv").read_text().startswith("Ada\tB-PER\n")


def test_skip_unlabelled_is_obeyed_or_refused(model, tmp_path):
    records = [{"text": "Oslo", "entities": [[0, 4, "X"]]}, {"text": "Rome", "entities": []}]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    command = "tag", model, tmp_path / "a.jsonl", "--skip-unlabelled"
    assert json.loads(run_here(*command, "--fixed").stdout)["text"] == "Oslo"
    with pytest.raises(ChaintagError, match="only with --fixed"):
        run_here(*command)
