"""Redaction replaces entities, and changes nothing else."""

import io
import json

import pytest
from chaintag.tagger.redaction import Redaction
from commands import run

from chaintag import ChaintagError, ChaintagWarning, Document, Entity
from chaintag.files import encoded
from chaintag.formats import ReadOptions
from chaintag.formats.raw_text import MAX_DOCUMENT
from chaintag.jobs.pipeline import Job

TEXT, REDACTED = "Ada Lovelace lived in London.", "[PER] lived in [LOC]."


@pytest.fixture
def redact(tagger, tmp_path):
    def redact(content, name, lines=False, **reading):
        (tmp_path / name).write_bytes(encoded(content))
        job = Job(to="redacted", lines=lines, reading=ReadOptions(**reading))
        return b"".join(map(encoded, job.output(tagger, [job.open(str(tmp_path / name))])))

    return redact


def test_in_python(tagger):
    assert tagger.redact(TEXT) == REDACTED
    assert tagger.redact(TEXT, types=["LOC"]) == "Ada Lovelace lived in [LOC]."
    with pytest.raises(ChaintagError, match="among the model's"):
        tagger.redact(TEXT, types=["PERSON"])


def test_other_mentions_go_too_and_share_a_number():
    text = "Ann met Bo. Anne's Ann (Bo) @Ann"
    entities = [Entity(8, 10, "PER", "Bo"), Entity(19, 22, "PER", "Ann")]
    redacted = Redaction(numbered=True).apply(text, entities)
    assert redacted == "[PER_1] met [PER_2]. Anne's [PER_1] ([PER_2]) @[PER_1]"


def test_mentions_that_overlap_leave_nothing_of_either():
    entities = [Entity(0, 6, "PER", "Ann Wu"), Entity(8, 14, "ORG", "Wu Ltd")]
    assert Redaction().apply("Ann Wu, Wu Ltd, Ann Wu Ltd", entities) == "[PER], [ORG], [PER]"


@pytest.mark.parametrize(
    ("name", "lines", "content"),
    [
        ("a.txt", False, "\ufeff {0}\r\n\r\n\t{0}"),
        ("a.txt", True, "{0}\r\n\n {0}\r{0}"),
        (
            "a.csv",
            False,
            '\ufeffTitle;;\r\nid;note;n\r\n"1";{0};=1\r\n\r\n;;\r\n2;"{0}\n""So""";\r\n',
        ),
        ("a.csv", False, 'id, text\n"a ""b""", {0}\n2, "{0}"'),
        ("a.tsv", False, 'id\ttext\n1\t"So" {0}\n2\t\n'),
        ("a.jsonl", False, '{{"id": 1, "body": "{0}", "n": [1]}}\n{{"body": null}}\n'),
        ("a.json", False, '[{{"text": "{0}"}},\n{{"text": ""}}]\n'),
    ],
)
def test_the_input_keeps_its_form(redact, name, lines, content):
    assert redact(content.format(TEXT), name, lines).decode() == content.format(REDACTED)


def test_a_text_inside_a_record_is_replaced_in_its_place(redact):
    content = json.dumps({"mail": [{"body": TEXT}]})
    written = redact(content, "a.jsonl", text_field="mail.0.body")
    assert json.loads(written) == {"mail": [{"body": REDACTED}]}
    with pytest.raises(ChaintagError, match="no text"):
        redact(json.dumps({"mail": json.dumps({"body": TEXT})}), "a.jsonl", text_field="mail.body")


def test_a_name_left_in_another_field_is_told(redact):
    with pytest.warns(ChaintagWarning, match="another field still has one of its names: 1"):
        redact(f"who,text\nAda Lovelace,{TEXT}\nnobody,{TEXT}\n", "a.csv")


def test_a_name_goes_from_every_part_of_a_long_text(redact, tagger):
    filler = "It rained all day.\n" * (MAX_DOCUMENT // 10)
    mention = "see example.org/London/map\n"
    assert not tagger.tag(mention).entities
    assert b"London" not in redact(mention + filler + TEXT, "a.txt")


def test_parquet_keeps_its_schema(redact):
    parquet, arrow = map(pytest.importorskip, ["pyarrow.parquet", "pyarrow"])

    def table(text):
        note = arrow.array([text, None, ""] * 700, arrow.large_string())
        return arrow.table({"note": note, "n": arrow.array(range(2100), arrow.int16())})

    parquet.write_table(table(TEXT), file := io.BytesIO())
    assert parquet.read_table(io.BytesIO(redact(file.getvalue(), "a.parquet"))) == table(REDACTED)


def test_columns_are_refused(redact):
    with pytest.raises(ChaintagError, match="cannot be given back redacted"):
        redact("Ada\tB-PER\nleft\tO\n", "a.conll")


def test_the_command(model, tmp_path):
    flags = "--to", "redacted", "--types", "PER,LOC", "--numbered"
    assert run("tag", model, "--text", TEXT, *flags).stdout == "[PER_1] lived in [LOC_1].\n"
    (tmp_path / "a.csv").write_text(f"text\n{TEXT}\n")
    run("tag", model, "a.csv", "--to", "redacted", "-o", "out/", cwd=tmp_path)
    assert [path.read_text() for path in tmp_path.glob("out/*.csv")] == [f"text\n{REDACTED}\n"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--numbered"], "Add --to redacted"),
        (["--to", "redacted", "--fixed"], "--fixed"),
        (["--to", "redacted", "-o", "out.parquet"], "keeps the input's form"),
        (["a.csv", "--to", "redacted"], "-o FOLDER/"),
    ],
)
def test_what_does_not_fit_is_refused(model, tmp_path, flags, message):
    (tmp_path / "a.csv").write_text(f"text\n{TEXT}\n")
    assert message in run("tag", model, "a.csv", *flags, cwd=tmp_path, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


def test_mentions_of_any_length_go_up_to_the_texts_end():
    names = ["J", "Jo", "Joan", "Joan Li", "Joanna"]
    text = ", ".join(names)
    spans = [(at := (text + ",").index(f"{name},"), at + len(name), "PER") for name in names]
    document = Document(f"{text}; Joann, Joanna, Joan Li, J, Jo", spans)
    assert Redaction(numbered=True).apply(document.text, document.entities).split("; ")[1] == (
        "Joann, [PER_5], [PER_4], [PER_1], [PER_2]"
    )


def test_a_line_break_outside_quotes_leaks_nothing(redact):
    content = f"id\ttext\n1\tIt rained all day,\n{TEXT}\n2\t{TEXT}\n3\t{TEXT}\n4\n"
    with pytest.raises(ChaintagError, match='line 3: this row ends before the column "text"'):
        redact(content, "notes.tsv")
    with pytest.warns(ChaintagWarning, match="bad records left out: 1|too few cells"):
        assert b"Ada" not in redact(content, "notes.tsv", skip_bad=True)


@pytest.mark.parametrize("reading", [{"columns": "user,text"}, {"text_field": "2"}])
def test_a_short_first_row_is_no_header_where_flags_name_the_columns(redact, reading):
    content = f"ann,Ada Lovelace\nbob,{TEXT}\ncy,{TEXT}\n"
    assert b"Ada" not in redact(content, "notes.csv", **reading)


def test_titles_that_stay_are_noted(redact):
    with pytest.warns(ChaintagWarning, match="lines above the header, copied as they are: 1"):
        redact(f"Report for Ada Lovelace,,\nid,user,text\n1,a,{TEXT}\n2,b,{TEXT}\n", "notes.csv")


def test_records_inside_an_object_are_refused_as_such(redact):
    with pytest.raises(ChaintagError, match="Save the records alone"):
        redact(json.dumps({"data": [{"text": TEXT}]}), "notes.json")
