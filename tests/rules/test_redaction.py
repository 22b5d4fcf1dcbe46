"""Redaction replaces entities, and changes nothing else."""

import hashlib
import io
import json
import re
import stat

import numpy as np
import pytest
from commands import run, run_here

import chaintag
from chaintag import ChaintagError, ChaintagWarning, Entity
from chaintag.core.arrays import code_points
from chaintag.core.spans import Spans
from chaintag.formats.raw_text import MAX_DOCUMENT
from chaintag.rules.redaction import Hits, Redaction
from chaintag.util.files import encoded

TEXT, REDACTED = "Ada Lovelace lived in London.", "[PER] lived in [LOC]."


@pytest.fixture(scope="module")
def blind():
    """A tagger that finds nothing, so that a test can say what was found."""
    return chaintag.train(rule={"PER": "re:\\x00"})


@pytest.fixture
def redact(model, tmp_path):
    def redact(content, name, *flags):
        (tmp_path / name).write_bytes(encoded(content))
        return run_here("tag", model, tmp_path / name, "--to", "redacted", *flags).stdout_bytes

    return redact


def redact_marked(tagger, marked, **options):
    """Redact a text in which what was found is marked, as in {PER Ada}."""
    text, fixed = "", []
    for plain, label, name in re.findall(r"([^{]*)(?:\{(\w+) (.*?)\})?", marked):
        text += plain + name
        fixed += [Entity(len(text) - len(name), len(text), label)] if name else []
    return tagger.redact(text, fixed=fixed, **options)


def test_in_python(tagger):
    assert tagger.redact(f"{TEXT} Mail jo@example.org") == f"{REDACTED} Mail [EMAIL]"
    assert tagger.redact(TEXT, types=["LOC"]) == "Ada Lovelace lived in [LOC]."
    with pytest.raises(ChaintagError, match="among the model's"):
        tagger.redact(TEXT, types=["PERSON"])


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("{PER Ann} met Anne. @Ann, ANN's", "[PER] met Anne. @[PER], [PER]'s"),
        ("{PER Ann Wu}, {ORG Wu Ltd}, Ann Wu Ltd", "[PER], [ORG], [PER]"),
        ("{LOC Zürich} zurich ZU\u0308RICH", "[LOC] [LOC] [LOC]"),
        ("{ORG Halden Works} or halden\n  works, not Works", "[ORG] or [ORG], not Works"),
        ("{PER Ida van Okafor-Li}: Li, okafor, a van", "[PER]: [PER], [PER], a van"),
        ("{PER Rose Hill} rose up the hill. Hill", "[PER] rose up the hill. [PER]"),
        ("{PER Rose Hill}: r_hill.pdf, rosehill", "[PER]: r_[PER].pdf, [PER]"),
        ("{LOC US} told us", "[LOC] told us"),
        ("{PER Will Li}. Will you ask Will?", "[PER]. Will you ask [PER]?"),
        ("Quist, {PER Anna}, anna.quist@example.org", "[PER], [PER], [EMAIL]"),
        ("{PER 王小梅}说王小梅好, {LOC 서울} 서울에서", "[PER]说[PER]好, [LOC] [LOC]에서"),
        ("{AGE 79}, 79, A79, 1.79, 790", "[AGE], [AGE], A79, 1.79, 790"),
        ("{X >} 5 > 4", "[X] 5 > 4"),
        ("{PER Jo Bell} has {O Bell's palsy}, Bell", "[PER] has Bell's palsy, [PER]"),
        ("{O help@example.org} jo@example.org", "help@example.org [EMAIL]"),
    ],
)
def test_other_mentions_go_too(blind, marked, expected):
    assert redact_marked(blind, marked) == expected


def test_a_person_has_one_number_unless_a_surname_is_shared(blind):
    marked = "{PER Marsh}, {PER Peter Marsh}, {PER Mr P. Marsh}, {LOC MARSH}, {PER Al Li}, Peter"
    assert re.findall(r"\d", redact_marked(blind, marked, numbered=True)) == list("111121")
    marked = "{PER Peter Marsh}, {PER Ann Marsh}, Marsh, Ann"
    assert re.findall(r"\d", redact_marked(blind, marked, numbered=True)) == list("1232")


def test_numbers_go_on_from_row_to_row(redact):
    rows = "text\nAda Lovelace left.\nMarie Curie left.\nAda Lovelace left.\n"
    assert (
        re.findall(rb"PER_\d", redact(rows, "a.csv", "--numbered")) == b"PER_1 PER_2 PER_1".split()
    )


def test_pseudonyms_depend_on_the_name_and_the_key_alone(blind, tmp_path):
    def pseudonyms(marked, key):
        (tmp_path / "key").write_text(key)
        return redact_marked(blind, marked, pseudonyms=tmp_path / "key").split(", ")

    key = "0123456789abcdef"
    [ada] = set(pseudonyms("{PER Ada Lovelace}, Lovelace", key))
    assert ada == "[PER_03e593d9092d]"  # users join old outputs to new ones on these
    assert pseudonyms("{PER Bo Li}, {PER ADA K. LOVELACE}", key + "\r\n").index(ada) == 1
    assert pseudonyms("{PER Ada Lovelace}", key.upper()) != [ada]
    assert len(set(pseudonyms("4111 1111 1111 1111, 4111111111111111", key))) == 1
    with pytest.raises(ChaintagError, match="key is empty"):
        pseudonyms("Ada", "\n")


@pytest.mark.parametrize(
    ("name", "lines", "content"),
    [
        ("a.txt", False, "\ufeff {0}\r\n\r\n\t{0}"),
        ("a.txt", True, "{0}\r\n\n {0}\r{0}"),
        (
            "a.csv",
            False,
            '\ufeff{0};;\r\nid;note;n\r\n"1";{0};=1\r\n\r\n;;\r\n2;"{0}\n""So""";\r\n',
        ),
        ("a.csv", False, 'id, text\n"a ""b""", {0}\n2, "{0}"'),
        ("a.tsv", False, 'id\ttext\n1\t"So" {0}\n2\t\n'),
        (
            "a.jsonl",
            False,
            '{{"body": "{0}", "n": [1.10, -0, NaN, {{"{0}": ["{0}"]}}]}}\n{{"a": null}}\n',
        ),
        ("a.json", False, '[{{"text": "{0}"}},\n{{"text": ""}}]\n'),
    ],
)
def test_the_input_keeps_its_form(redact, name, lines, content):
    written = redact(content.format(TEXT), name, *["--lines"] * lines)
    assert written.decode() == content.format(REDACTED)


def test_named_fields_alone_are_redacted(redact):
    def record(text):
        return json.dumps({"id": TEXT, "mail": [{"body": text}] * 2, "note": text}) + "\n"

    flags = "--text-field", "mail.body", "--text-field", "note"
    assert redact(record(TEXT), "a.jsonl", *flags).decode() == record(REDACTED)
    rows = "a,b,c\n{0},{1},{1}\n".format
    flags = "--text-field", "b", "--text-field", "c"
    assert redact(rows(TEXT, TEXT), "a.csv", *flags).decode() == rows(TEXT, REDACTED)
    for content, name in [(record(TEXT), "a.jsonl"), (rows(TEXT, TEXT), "a.csv")]:
        with pytest.raises(ChaintagError, match=r'no text in "(b|typo)"'):
            redact(content, name, "--text-field", "b", "--text-field", "typo")


def test_a_name_goes_from_the_other_fields_of_its_record(redact):
    written = redact(f"user,SSN,Notes\nlovelace_a,219099999,{TEXT}\n", "a.csv")
    assert written.decode() == f"user,SSN,Notes\n[PER]_a,[SSN],{REDACTED}\n"


@pytest.mark.parametrize(("name", "gap"), [("a.csv", ","), ("a.tsv", "\t")])
def test_a_table_without_running_text(redact, name, gap):
    rows = "first,last,email\n" + "x,y,jo@example.org\n" * 5
    assert redact(rows.replace(",", gap), name).count(b"[EMAIL]") == 5


def test_keys_that_get_one_placeholder_keep_their_values(redact):
    written = redact(json.dumps({"jo@example.org": 1, "al@example.org": 2}), "a.jsonl")
    assert json.loads(written) == {"[EMAIL]": 1, "[EMAIL] 2": 2}


def test_a_number_goes_where_a_long_text_is_cut(redact):
    text = "x" * (MAX_DOCUMENT - 12) + " 4111 1111 1111 1111 end"
    assert redact(text, "a.txt").endswith(b" [CARD] end")


def test_a_name_goes_from_every_part_of_a_long_text(redact, tagger):
    filler = "It rained all day.\n" * (MAX_DOCUMENT // 10)
    mention = "see example.org/London/map\n"
    assert not tagger.tag(mention).entities
    assert b"London" not in redact(mention + filler + TEXT, "a.txt")


def test_parquet_keeps_its_types_and_no_other_text(redact):
    parquet, arrow = map(pytest.importorskip, ["pyarrow.parquet", "pyarrow"])

    def table(text, **metadata):
        inner = arrow.struct([arrow.field("body", arrow.string(), metadata=metadata)])
        columns = {
            "note": arrow.array([text, None, ""] * 700, arrow.large_string()),
            "n": arrow.array(range(2100), arrow.int16()),
            "mails": arrow.array([[{"body": text}], [], None] * 700, arrow.list_(inner)),
            "kind": arrow.DictionaryArray.from_arrays([0] * 2100, ["open", text]),
            text: arrow.array([text.encode()] * 2100),
        }
        return arrow.table(columns, metadata=metadata)

    parquet.write_table(table(TEXT, author=TEXT), file := io.BytesIO())
    written = parquet.read_table(io.BytesIO(redact(file.getvalue(), "a.parquet")))
    assert written.schema == table(REDACTED).schema
    assert written.to_pylist() == table(REDACTED).to_pylist()
    assert b"Ada" not in written.schema.serialize().to_pybytes()
    assert {str(v) for chunk in written["kind"].chunks for v in chunk.dictionary} == {"open"}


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


def test_a_line_break_outside_quotes_leaks_nothing(redact):
    content = f"id\ttext\n1\tIt rained all day,\n{TEXT}\n2\t{TEXT}\n3\t{TEXT}\n4\n"
    with pytest.warns(ChaintagWarning, match="too few cells"):
        assert b"Ada" not in redact(content, "notes.tsv")
    with pytest.raises(ChaintagError, match='line 3: this row ends before the column "text"'):
        redact(content, "notes.tsv", "--text-field", "text")


@pytest.mark.parametrize("flags", [[], ["--columns", "user,text"], ["--text-field", "2"]])
def test_a_short_first_row_may_be_data(redact, flags):
    assert b"Ada" not in redact(f"ann,Ada Lovelace\nbob,{TEXT}\ncy,{TEXT}\n", "notes.csv", *flags)


def test_the_run_ends_with_its_counts(model, tmp_path):
    (tmp_path / "a.csv").write_text(f"email,text\njo@example.org,{TEXT}\n,{TEXT}\n")
    assert run("tag", model, tmp_path / "a.csv", "--to", "redacted").stderr.splitlines() == [
        "Replaced 5: PER 2, LOC 2, EMAIL 1",
        "  in text: PER 2, LOC 2",
        "  in email: EMAIL 1",
    ]
    assert "Replaced 0" in run("tag", model, "--text", "it rained", "--to", "redacted").stderr


def test_a_folder_of_outputs_says_nothing_of_the_originals(model, tmp_path):
    source = tmp_path / "private" / "notes_on_lovelace.txt"
    source.parent.mkdir()
    source.write_text(TEXT)
    command = "tag", model, source.parent, "--to", "redacted", "-o", f"{tmp_path}/out/"
    assert "in file names: PER 1" in run(*command).stderr
    assert "1 already finished" in run(*command).stderr
    source.write_text(f"{TEXT} Again.")
    assert "1 tagged" in run(*command).stderr
    [output], [receipt] = (list((tmp_path / "out").glob(name)) for name in ("*.txt", ".*/*"))
    assert output.name.startswith("notes_on_PER-") and receipt.name == output.name
    digests = [hashlib.sha256(x).hexdigest()[:16] for x in (bytes(source), source.read_bytes())]
    for secret in ["private", "lovelace", *digests]:
        assert secret not in output.name + receipt.read_text()


@pytest.mark.parametrize("mode", [0o600, 0o644], ids=oct)
def test_no_output_is_more_open_than_its_input(model, sample, tmp_path, mode):
    (tmp_path / "a.conll").write_bytes(sample.read_bytes()[:3000].rpartition(b"\n\n")[0])
    (tmp_path / "a.conll").chmod(mode)
    (tmp_path / "old.jsonl").touch(0o644)
    for command in [
        ["tag", model, "a.conll", "-o", "old.jsonl"],
        ["tag", model, "a.conll", "-o", "out/"],
        ["convert", "a.conll", "-o", "new.jsonl"],
        ["evaluate", model, "a.conll", "--html", "page.html"],
        ["train", "a.conll", "-o", "new.chaintag"],
    ]:
        run(*command, cwd=tmp_path, umask=0o022)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [stat.S_IMODE(path.stat().st_mode) for path in files] == [mode] * 7


@pytest.mark.parametrize(
    ("name", "redacted"),
    [
        ("Serena_Williams_vs_williams2", "PER_vs_PER2"),
        ("copy_John_Smith_smith2", "copy_PER_PER2"),
    ],
)
def test_a_file_name_loses_the_parts_of_the_person_that_it_names(tmp_path, name, redacted):
    (tmp_path / f"{name}.txt").write_text("Nothing here.")
    run_here("tag", "en", tmp_path / f"{name}.txt", "--to", "redacted", "-o", f"{tmp_path}/out/")
    assert [path.name.rpartition("-")[0] for path in tmp_path.glob("out/*.txt")] == [redacted]


def test_a_fringe_does_not_reach_into_an_entity_of_another_type():
    offsets = np.array([0, 20])
    person = Spans.of([(0, 4, "PER", None)], offsets)
    fringes = Spans.of([(0, 9, "O", None), (5, 14, "O", None)], offsets)
    hits = Hits(
        code_points("Anna lind Oslo today"), offsets, person, *[person.take(slice(0))] * 2, fringes
    )
    spans = Redaction().removed(hits).spans
    assert (spans.starts.tolist(), spans.ends.tolist()) == ([0], [9])


def test_an_output_of_a_private_folder_is_private_outside_it(model, tmp_path):
    (tmp_path / "private").mkdir(0o700)
    (tmp_path / "private" / "a.txt").write_text(TEXT)
    run_here("tag", model, tmp_path / "private", "-o", tmp_path / "a.csv")
    assert stat.S_IMODE((tmp_path / "a.csv").stat().st_mode) == 0o600


def test_each_named_field_is_a_document_in_other_outputs(model, tmp_path):
    (tmp_path / "a.csv").write_text(f"id,a,b\n7,it rained,{TEXT}\n8,{TEXT},\n")
    flags = "--text-field", "a", "--text-field", "b", "--to", "csv", "--types", "LOC"
    rows = run_here("tag", model, tmp_path / "a.csv", *flags).stdout.split()
    assert [row.split(",")[:3] for row in rows] == [
        ["id", "field", "row"],
        ["7", "b", "0"],
        ["8", "a", "1"],
    ]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.xml", f'<p face="Paris" note="{TEXT}"/>', f'<p face="Paris" note="{REDACTED}"/>'),
        ("a.jsonl", f'{{"ada_lovelace": "{TEXT}"}}\n', f'{{"[PER]": "{REDACTED}"}}\n'),
        ("a.txt", '["Hi,\\njo@example.org\\t1"]', '["Hi,\\n[EMAIL]\\t1"]'),
        (
            "a.csv",
            "ssn,Phone,surname\n78051120,7700900123,xq\n",
            "ssn,Phone,surname\n[SSN],[PHONE],[PER]\n",
        ),
        ("a.csv", "email,form\njo@example.org,1\n", "email,form\n[EMAIL],1\n"),
        ("a.csv", "email\n" + "jo@example.org\n" * 3, "email\n" + "[EMAIL]\n" * 3),
        ("a.txt", "tel. 555 123 4567, 192.168.001.010", "tel. [PHONE], [IP]"),
        ("a.txt", "use 4111 1111\n\n1111 1111 now", "use [CARD] now"),
    ],
)
def test_what_only_its_place_or_spelling_gives_away(redact, name, content, expected):
    written = redact(content, name, "--types", "PER,LOC,EMAIL,SSN,PHONE,IP,CARD").decode()
    assert written == expected


def test_names_that_differ_have_their_own_placeholders(blind):
    marked = "{PER Jo Li Jr.}, {PER Jo Li Sr.}, 10.1.11.1, 10.11.1.1, +1 312 555 0147, 312-555-0147"
    assert re.findall(r"\d", redact_marked(blind, marked, numbered=True)) == list("121211")
