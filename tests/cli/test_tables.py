"""Tables of texts in, and a row for each entity out."""

import csv
import io
import json
import math
from datetime import datetime, timedelta
from decimal import Decimal

import pytest
from commands import run

import chaintag
from chaintag import ChaintagError, ChaintagWarning
from chaintag.formats import ReadOptions
from chaintag.formats.writers.tables import write_csv
from chaintag.jobs.pipeline import Job

TEXTS = ["Ada Lovelace lived in London.", None, "", "It rained all day.", "He lived in Paris."]
FOUND = [(0, "Ada Lovelace", "PER"), (0, "London", "LOC"), (4, "Paris", "LOC")]
OWN = ["row", "start", "end", "label", "entity", "confidence"]


def as_csv(table, delimiter=","):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([table, *zip(*table.values(), strict=True)])
    return file.getvalue()


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def found(rows):
    return [(int(row["row"]), row["entity"], row["label"]) for row in rows]


@pytest.fixture
def tag(tagger, tmp_path):
    def tag(content, name="in.csv", to="csv", **reading):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        job = Job(to=to, reading=ReadOptions(**reading))
        written = b"".join(job.output(tagger, [job.open(str(path))]))
        return written if to == "parquet" else written.decode()

    return tag


def test_the_command(model, tmp_path):
    (tmp_path / "in.csv").write_text(as_csv({"id": "abcde", "Review": TEXTS}))
    done = run("tag", model, tmp_path / "in.csv", "-o", tmp_path / "out.csv")
    assert 'texts in "Review"' in done.stderr
    rows = rows_of((tmp_path / "out.csv").read_text())
    assert list(rows[0]) == ["id", *OWN]
    assert found(rows) == FOUND
    assert [row["id"] for row in rows] == ["a", "a", "e"]
    assert all(TEXTS[int(r["row"])][int(r["start"]) : int(r["end"])] == r["entity"] for r in rows)


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t")])
@pytest.mark.parametrize(
    "table",
    [
        {"note": TEXTS},
        {"": range(5), "note": TEXTS},
        {"Number of the case": range(5), "What the caller said": TEXTS},
        {"day": ["Jan 5, 2024"] * 5, "note": TEXTS, "who": ["Ann Wu"] * 5},
        {"title": ["All is well here"] * 5, "Text": TEXTS},
    ],
)
def test_the_column_of_text_is_found(tag, table, name, delimiter):
    assert found(rows_of(tag(as_csv(table, delimiter), name))) == FOUND


@pytest.mark.parametrize(
    ("table", "field", "cause"),
    [
        ({"subject": ["It is late"] * 5, "body": TEXTS}, None, "several columns"),
        ({"subject": "abcde", "n": range(5)}, None, "no column holds"),
        ({"subject": "abcde", "body": TEXTS}, "bdy", 'no column "bdy"'),
    ],
)
def test_an_unclear_table_is_refused_with_its_columns(tag, table, field, cause):
    with pytest.raises(ChaintagError, match=f"{cause}.*columns: {', '.join(table)}.*--text-field"):
        tag(as_csv(table), text_field=field)


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_a_header_shows_a_table_whatever_the_file_is_called(tag, delimiter):
    table = as_csv({"": "01234", "id ": "abcde", "Customer note": TEXTS}, delimiter)
    assert found(rows_of(tag(table, "export.txt"))) == FOUND


@pytest.mark.parametrize("first", ["Dear Ann, hello", "Hello, world", "Well,then it rained."])
def test_prose_with_a_comma_on_each_line_is_no_table(tag, first):
    prose = f"{first}\nIt rained all day, so we left.\nWe came back late, and slept.\n"
    assert json.loads(tag(prose, "letter.txt", to="jsonl"))["text"] == prose


@pytest.mark.parametrize("name", ["text", "note"])
@pytest.mark.parametrize("codes", [["O", "O", "B"], ["B-12", "B-44", "S-XL"]])
def test_codes_beside_the_texts_are_no_tags(tag, name, codes):
    rows = rows_of(tag(as_csv({name: filter(None, TEXTS), "code": codes})))
    assert [row["entity"] for row in rows] == ["Ada Lovelace", "London", "Paris"]
    assert rows[-1]["code"] == codes[-1]


def test_a_line_of_spaces_is_no_row(tag):
    table = as_csv({"id": "abcde", "note": TEXTS}).replace("\nb", "\n  \r\nb")
    assert found(rows_of(tag(table))) == FOUND


def test_a_doubtful_text_has_a_row_even_without_entities(model, tmp_path):
    (tmp_path / "in.csv").write_text(as_csv({"id": "abcde", "note": TEXTS}))
    done = run("tag", model, tmp_path / "in.csv", "--least-confident", "5", "--to", "csv")
    [row] = [row for row in rows_of(done.stdout) if not row["entity"]]
    assert (row["id"], row["row"], row["doubtful_sentence"]) == ("d", "3", TEXTS[3])


def test_values_of_other_types_are_no_formulas():
    cells = {"a": timedelta(days=-1), "b": -math.inf, "c": -2.5e-09, "d": Decimal("-1.50")}
    [row] = rows_of(b"".join(write_csv([cells], cells)).decode())
    assert list(row.values()) == ["'-1 day, 0:00:00", "'-inf", "-2.5e-09", "-1.50"]


def test_no_column_is_lost_to_one_of_the_same_name(tag):
    with pytest.warns(ChaintagWarning, match='"label" is written as "input_label"'):
        [row] = rows_of(tag("label,a,a,text\nspam,1,2,He lived in Paris.\n"))
    assert [row[name] for name in ("input_label", "a", "a.1", "label")] == ["spam", "1", "2", "LOC"]


def test_a_bad_row_keeps_its_number(tag):
    content = "id,text\n1,It is late\n2,It is, sadly, late\n3,He lived in Paris.\n4,It is late\n"
    with pytest.raises(ChaintagError, match="line 3"):
        tag(content)
    with pytest.warns(ChaintagWarning, match="bad records left out: 1"):
        assert found(rows_of(tag(content, skip_bad=True))) == [(2, "Paris", "LOC")]


@pytest.mark.parametrize("field", [None, "mail.body"])
def test_null_texts_in_jsonl(tag, field):
    records = [{"mail": {"body": text}} if field else {"text": text} for text in TEXTS]
    content = "\n".join(map(json.dumps, records))
    assert found(rows_of(tag(content, "in.jsonl", text_field=field))) == FOUND
    tagged = tag(content, "in.jsonl", "jsonl", text_field=field).splitlines()
    assert [len(json.loads(line)["entities"]) for line in tagged] == [2, 0, 0, 0, 1]


def test_no_cell_is_a_formula_and_numbers_stay():
    cells = ["=1+1", "+44 20", "-A1", "@x", "\t=1", "-1+1", "-5", "+1.5e3", "-1,5", -2, "a=b"]
    written = b"".join(write_csv([{"=n": cell} for cell in cells], {"=n": None})).decode()
    assert [row["'=n"] for row in rows_of(written)] == [
        *(f"'{cell}" for cell in cells[:6]),
        *map(str, cells[6:]),
    ]


def test_a_table_without_entities_has_its_header(tag):
    assert tag("id,text\n1,It is late\n").split() == [",".join(["id", *OWN])]


def test_csv_holds_a_field_that_first_occurs_late(tag):
    records = [*[{"text": TEXTS[4]}] * 6000, {"text": TEXTS[4], "late": "x"}]
    rows = rows_of(tag("\n".join(map(json.dumps, records)), "a.jsonl"))
    assert [row["late"] for row in rows] == [""] * 6000 + ["x"]


def test_ever_new_fields_are_refused_at_the_limit_of_columns(tag):
    lines = [json.dumps({"text": TEXTS[4], f"k{n}": n}) for n in range(5000)]
    with pytest.raises(ChaintagError, match=r"line 1001: .* limit of 1,000 columns.*--to jsonl"):
        tag("\n".join(lines), "a.jsonl")


def test_rows_of_several_files_name_their_file(model, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text(TEXTS[4])
    rows = rows_of(run("tag", model, "a.txt", "b.txt", "--to", "csv", cwd=tmp_path).stdout)
    assert [(row["file"], row["row"]) for row in rows] == [("a.txt", "0"), ("b.txt", "0")]
    run("tag", model, "a.txt", "--to", "csv", "-o", "out/", cwd=tmp_path)
    [output] = (tmp_path / "out").glob("*.csv")
    assert found(rows_of(output.read_text())) == [(0, "Paris", "LOC")]


@pytest.fixture
def arrow():
    pytest.importorskip("pyarrow.parquet")
    return pytest.importorskip("pyarrow")


def test_parquet_keeps_the_types_of_the_other_columns(tag, arrow):
    others = {
        "n": arrow.array([None, 1, 2, 3, None], arrow.int16()),
        "at": [datetime(2024, 1, day) for day in range(1, 6)],
        "price": [Decimal("-1.50")] * 5,
        "topics": [["a"], [], [], [], None],
        "kind": arrow.array("xyxyx").dictionary_encode(),
    }
    table, file = arrow.table({**others, "note": TEXTS}), io.BytesIO()
    arrow.parquet.write_table(table, file)
    written = arrow.parquet.read_table(io.BytesIO(tag(file.getvalue(), "in.parquet", "parquet")))
    assert found(written.to_pylist()) == FOUND
    assert written.select(others).to_pylist() == table.select(others).take([0, 0, 4]).to_pylist()
    assert written.schema.field("n").type == arrow.int16()
    assert written.schema.field("confidence").type == arrow.float64()


def test_parquet_holds_fields_that_change_late(tag, arrow):
    records = [{"text": TEXTS[4], "n": 1, "id": 1}] * 6000
    records.append({"text": TEXTS[4], "n": 0.5, "id": "x", "late": [1]})
    content = "\n".join(map(json.dumps, records))
    rows = arrow.parquet.read_table(io.BytesIO(tag(content, "a.jsonl", "parquet"))).to_pylist()
    assert [(r["n"], r["id"], r["late"]) for r in rows[-2:]] == [(1, "1", None), (0.5, "x", "[1]")]


def test_a_named_range_index_is_a_column(tag, arrow, tmp_path):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"text": TEXTS * 20}, pandas.RangeIndex(10, 210, 2, name="ticket"))
    rows = rows_of(tag(frame.to_parquet(), "a.parquet"))
    assert [int(row["ticket"]) for row in rows] == [10 + 2 * int(row["row"]) for row in rows]
    assert len(rows) == 60
    assert chaintag.read(frame[:1])[0].meta == {"ticket": 10}


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.jsonl"])
def test_hive_partitions_are_columns(tag, arrow, tmp_path, name):
    folder = "run=1/data/city=New%20York/code=007/day=__HIVE_DEFAULT_PARTITION__"
    (tmp_path / folder).mkdir(parents=True)
    table, file = {"text": [TEXTS[4]]}, io.BytesIO()
    arrow.parquet.write_table(arrow.table(table), file)
    forms = {"a.csv": as_csv(table), "a.jsonl": json.dumps({"text": TEXTS[4]})}
    [row] = rows_of(tag(forms.get(name, file.getvalue()), f"{folder}/{name}"))
    assert list(row.items())[: -len(OWN)] == [("city", "New York"), ("code", "007"), ("day", "")]


@pytest.mark.parametrize("library", ["pyarrow", "pandas"])
def test_a_frame_may_hold_string_views(tagger, arrow, library):
    pandas, narwhals = map(pytest.importorskip, ["pandas", "narwhals"])
    view = arrow.string_view()
    types = arrow.schema({"n": "int8", "id": view, "topics": arrow.list_(view), "text": view})
    frame = arrow.table([range(5), list("abcde"), [["x"]] * 5, TEXTS], schema=types)
    if library == "pandas":
        frame = frame.to_pandas(types_mapper=pandas.ArrowDtype).set_axis([3, 3, 1, 0, 2])
    rows = narwhals.from_native(tagger.tag_frame(frame)).rows(named=True)
    assert found(rows) == FOUND
    assert [(row["n"], row["id"]) for row in rows] == [(0, "a"), (0, "a"), (4, "e")]


def test_a_frame_may_hold_a_lone_surrogate(model):
    pandas, _ = map(pytest.importorskip, ["pandas", "narwhals"])
    index = pandas.Index(["\udc00"], object, name="id")
    frame = pandas.DataFrame({"text": pandas.Series(["see a\ud83db"], index, object)})
    tagged = chaintag.load(model, rule=["X=re:a.b"]).tag_frame(frame)
    assert tagged[["id", "entity"]].values.tolist() == [["\udc00", "a\ufffdb"]]


def test_parquet_without_rows_has_its_columns(tag, arrow):
    written = arrow.parquet.read_table(io.BytesIO(tag("id,text\n1,It is late\n", to="parquet")))
    assert (written.column_names, written.num_rows) == (["id", *OWN], 0)


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_a_frame_comes_back_as_its_own_kind(tagger, library):
    module, narwhals = map(pytest.importorskip, [library, "narwhals"])
    make = module.table if library == "pyarrow" else module.DataFrame
    frame = make({"id": [5, 6, 7, 8, 9], "note": TEXTS, "label": list("abcde")})
    if library == "pandas":
        frame.index = [3, 3, 1, 0, 2]
    with pytest.warns(ChaintagWarning, match="input_label"):
        tagged = tagger.tag_frame(frame)
    assert type(tagged) is type(frame)
    rows = narwhals.from_native(tagged).rows(named=True)
    assert list(rows[0]) == ["id", "input_label", *OWN]
    assert (found(rows), [row["id"] for row in rows]) == (FOUND, [5, 5, 9])

    for table in ({"a": TEXTS[1:4]}, {"id": [1, 2, 3], "a": TEXTS[1:4]}, {"a": [None], "id": [1]}):
        empty = narwhals.from_native(tagger.tag_frame(make(table), text_field="a"))
        assert (len(empty), empty.columns[-6:]) == (0, OWN)
    with pytest.raises(ChaintagError, match="columns: id, note, label"):
        tagger.tag_frame(frame, text_field="body")


def test_only_frames_are_frames(tagger):
    pytest.importorskip("narwhals")
    with pytest.raises(ChaintagError, match="call tag_many"):
        tagger.tag_frame(TEXTS)


def test_the_key_of_a_pandas_frame_is_kept(tagger):
    pytest.importorskip("narwhals")
    frame = pytest.importorskip("pandas").DataFrame({"id": list("abcde"), "note": TEXTS})
    assert tagger.tag_frame(frame.set_index("id")).equals(tagger.tag_frame(frame))
    frame.columns = [("ticket", "id"), ("ticket", "note")]
    assert tagger.tag_frame(frame)["ticket", "id"].tolist() == ["a", "a", "e"]


def test_nan_in_parquet_is_null_in_json(tag, arrow):
    file = io.BytesIO()
    arrow.parquet.write_table(arrow.table({"text": TEXTS[:1], "amount": [math.nan]}), file)
    assert json.loads(tag(file.getvalue(), "in.parquet", to="jsonl"))["amount"] is None


def test_rows_keep_their_numbers_on_both_sides_of_a_bad_one(model, tmp_path):
    (tmp_path / "notes.csv").write_text(f"id,text\n0,{TEXTS[4]}\n1,a,b\n2,{TEXTS[4]}\n")
    output = run("tag", model, tmp_path / "notes.csv", "--to", "csv", "--skip-bad").stdout
    assert [(r["id"], r["row"]) for r in csv.DictReader(io.StringIO(output))] == [
        ("0", "0"),
        ("2", "2"),
    ]


def test_one_text_has_no_column_for_its_file(model):
    assert run("tag", model, "--text", TEXTS[0], "--to", "csv").stdout.split()[0] == ",".join(OWN)


def test_texts_labelled_in_label_studio_are_known_under_another_field(model, tmp_path):
    (tmp_path / "notes.csv").write_text(f"id,note\n0,{TEXTS[0]}\n1,{TEXTS[4]}\n")
    (tmp_path / "done.json").write_text(json.dumps([{"data": {"text": TEXTS[0]}, "id": 1}]))
    flags = "--text-field", "note", "--least-confident", 5, "--already-labelled", "done.json"
    output = run("tag", model, "notes.csv", *flags, cwd=tmp_path).stdout
    assert [json.loads(line)["text"] for line in output.splitlines()] == [TEXTS[4]]
