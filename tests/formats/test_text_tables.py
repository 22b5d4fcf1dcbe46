"""A text a row: CSV, TSV, Parquet, data frames and data sets."""

import csv
import gzip
import io
import json

import pytest

from chaintag.errors import DataError, UsageError
from chaintag.formats import ReadOptions, open_input, read

TEXTS = ["Ann Wu left , sadly", "Rome fell", "It rained"]
TOKENS = [text.split() for text in TEXTS]
TAGS = [["B-PER", "I-PER", "O", "O", "O"], ["B-LOC", "O"], ["O", "O"]]
TRIPLES = [[[0, 6, "PER"]], [[0, 4, "LOC"]], []]
OBJECTS = [[{"start": s, "end": e, "label": t} for s, e, t in spans] for spans in TRIPLES]
NAMES = ["O", "B-PER", "I-PER", "B-LOC"]
NUMBERS = [list(map(NAMES.index, tags)) for tags in TAGS]
ENTITIES = [[("Ann Wu", "PER")], [("Rome", "LOC")], []]

CELLS = {
    "Python's lists": {"tokens": TOKENS, "ner_tags": TAGS},
    "lists under text": {"text": TOKENS, "tags": TAGS},
    "NumPy's lists": {
        "tokens": [str(row).replace("', '", "'\n '") for row in TOKENS],
        "ner_tags": [str(row).replace(",", "") for row in TAGS],
    },
    "NumPy's spans": {
        "text": TEXTS,
        "spans": [
            "[{'start': 0, 'end': 6, 'label': 'PER'}\n {'start': 0, 'end': 6, 'label': 'PER'}]",
            "[array([np.int64(0), np.int64(4), np.str_('LOC')], dtype=object)]",
            "[]",
        ],
    },
    "tags and spaces": {"id": [1, 2, 3], "sentence": TEXTS, "labels": map(" ".join, TAGS)},
    "tags and commas": {"tokens": TEXTS, "word_labels": map(",".join, TAGS)},
    "JSON spans": {"label": map(json.dumps, OBJECTS), "text": TEXTS},
    "tuples": {"text": TEXTS, "entities": [list(map(tuple, spans)) for spans in TRIPLES]},
    "spaCy's annotations": {"text": TEXTS, "annotation": [{"entities": s} for s in TRIPLES]},
    "unknown names": {"Satz": TEXTS, "Namen": TRIPLES},
}
CELLS = {name: {key: list(cells) for key, cells in table.items()} for name, table in CELLS.items()}


def written(table, delimiter=","):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([table, *zip(*table.values(), strict=True)])
    return file.getvalue()


def found(documents):
    return [[(entity.text, entity.label) for entity in d.entities] for d in documents]


@pytest.mark.filterwarnings("ignore::chaintag.errors.ChaintagWarning")
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("table", CELLS.values(), ids=list(CELLS))
def test_labels_in_cells(load, table, delimiter):
    assert found(load(written(table, delimiter))) == ENTITIES


def test_numbers_in_cells(load):
    table = {"tokens": TOKENS, "ner_tags": [str(row).replace(",", "") for row in NUMBERS]}
    assert found(load(written(table), tag_names=NAMES)) == ENTITIES


@pytest.mark.filterwarnings("ignore::chaintag.errors.ChaintagWarning")
def test_tsv_needs_neither_header_nor_quoting(load):
    content = '"Ann" left\tB-PER O\nRome "fell\tB-LOC O\n'
    assert [document.text for document in load(content)] == ['"Ann" left', 'Rome "fell']
    assert load(content, columns="text,tags") == load(content)


def test_a_space_after_each_delimiter_is_no_part_of_the_text(load):
    content = 'id, text, label\n1, Ann Wu left, "[[0, 6, ""PER""]]"\n'
    assert found(load(content)) == ENTITIES[:1]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"label": [TRIPLES[0], "[[0, 4, 'LOC'", []]}, "is not a span"),
        ({"Namen": [TRIPLES[0], "[" * 200 + "]" * 200, []]}, "is not a span"),
        ({"x": [" ".join(TAGS[0]), "B-LOC oh", "O O"]}, "'oh' is not a tag"),
    ],
)
def test_a_damaged_cell_is_not_taken_for_no_entity(load, table, cause):
    with pytest.raises(DataError, match=f"line 3: .*{cause}"):
        load(written({"text": TEXTS, **table}))


def test_rows_keep_the_limits(load):
    long = TEXTS[1] + " a" * 70_000
    assert load(written({"text": [TEXTS[0], long], "label": TRIPLES[:2]}))[1].text == long
    with pytest.raises(DataError, match="past the limit of 1,000"):
        load(written({"text": TEXTS, "label": TRIPLES} | {f"c{n}": "abc" for n in range(1000)}))


def test_a_cell_keeps_its_spaces_and_line_ends(load):
    text = "  Dear\r\n\r\nAnn, hello "
    [document] = load(written({"text": [text], "label": [[[10, 13, "PER"]]]}))
    assert (document.text, found([document])) == (text, [[("Ann", "PER")]])


@pytest.mark.parametrize("name", ["a.csv", "a"])
def test_a_table_of_texts_is_tagged_by_its_texts(save, name):
    path = save(written({"id": [1, 2, 3], "text": TEXTS}), name)
    documents = open_input(path, ReadOptions()).documents
    assert [(d.text, d.meta) for d in documents] == [
        (text, {"id": str(number)}) for number, text in enumerate(TEXTS, 1)
    ]


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
@pytest.mark.parametrize(
    "table", [{"tokens": TOKENS, "tags": TAGS}, {"text": TEXTS, "spans": OBJECTS}]
)
def test_frames(library, table):
    module = pytest.importorskip(library)
    assert (
        found(
            read(
                getattr(module, "DataFrame", None)(table)
                if library != "pyarrow"
                else module.table(table)
            )
        )
        == ENTITIES
    )


def test_a_frame_may_have_a_token_a_row():
    pandas = pytest.importorskip("pandas")
    table = {"sent": ["a", None, "b"], "word": ["Ann", "left", "Rome"], "tag": ["B-P", "O", "B-L"]}
    [document] = read(pandas.DataFrame(table))
    assert document.tags == [["B-P", "O"], ["B-L"]]


def test_every_null_of_pandas_is_none():
    pandas = pytest.importorskip("pandas")
    table = {"text": TEXTS[:2], 7: [1, None], "day": pandas.to_datetime(["2020-01-01", None])}
    first, second = read(pandas.DataFrame(table).convert_dtypes(), text_field="text")
    assert (first.meta["7"], second.meta) == (1, {"7": None, "day": None})


def test_a_frames_columns_need_distinct_names():
    frame = pytest.importorskip("pandas").DataFrame([TEXTS[:2]], columns=["text", "text"])
    with pytest.raises(DataError, match="the same name"):
        read(frame)


def test_parquet(load, tmp_path):
    pandas, _ = map(pytest.importorskip, ["pandas", "pyarrow"])
    pandas.DataFrame({"text": TEXTS, "spans": OBJECTS}).to_parquet(path := tmp_path / "a.parquet")
    assert (
        found(load(path.read_bytes())) == found(load(gzip.compress(path.read_bytes()))) == ENTITIES
    )
    assert found(read(pandas.read_parquet(path))) == ENTITIES
    assert [document.text for document in open_input(path, ReadOptions()).documents] == TEXTS
    with pytest.raises(DataError, match="not a whole Parquet file"):
        load(path.read_bytes()[:-9])


@pytest.fixture
def datasets():
    return pytest.importorskip("datasets")


def test_a_dataset_brings_its_label_names(datasets, tmp_path):
    names = datasets.List(datasets.ClassLabel(names=NAMES))
    dataset = datasets.Dataset.from_dict({"tokens": TOKENS, "ner_tags": NUMBERS})
    dataset = dataset.cast_column("ner_tags", names)
    dataset.to_parquet(tmp_path / "a.parquet")
    for form in [dataset, dataset.with_format("numpy"), dataset.to_iterable_dataset()]:
        assert found(read(form)) == ENTITIES
    assert found(read(tmp_path / "a.parquet")) == ENTITIES
    with pytest.raises(UsageError, match="one split"):
        read(datasets.DatasetDict(train=dataset))


@pytest.mark.parametrize("by_part", [False, True])
def test_a_datasets_spans_may_have_classes(datasets, by_part):
    number = datasets.Value("int32")
    span = {"start": number, "end": number, "label": datasets.ClassLabel(names=["PER", "LOC"])}
    spans = [[{"start": 0, "end": 6, "label": 0}], [{"start": 0, "end": 4, "label": 1}], []]
    if by_part:
        spans = [{key: [item[key] for item in items] for key in span} for items in spans]
    features = {
        "text": datasets.Value("string"),
        "spans": datasets.Sequence(span) if by_part else [span],
    }
    dataset = datasets.Dataset.from_dict(
        {"text": TEXTS, "spans": spans}, datasets.Features(features)
    )
    assert found(read(dataset)) == found(read(dataset.with_format("numpy"))) == ENTITIES


def test_minus_100_is_unknown(load):
    [document] = load([{"tokens": TOKENS[1], "labels": [3, -100]}], tag_names=NAMES)
    assert document.tokens.source_tags == ["B-LOC", None]


def test_a_row_with_a_stray_quote_can_be_skipped(load, notes):
    content = 'text,spans\nAda met Bob,"[[0,3,""PER""]]"\n"Ada" met Bob,[]\nBob left us,[]\n'
    with pytest.raises(DataError, match=r"line 3: this is not valid CSV.*--skip-bad"):
        load(content, "data.csv")
    kept = load(content, "data.csv", skip_bad=True)
    assert [(d.text, d.line) for d in kept] == [("Ada met Bob", 2), ("Bob left us", 4)]
    assert "bad records left out: 1" in notes()
    with pytest.raises(DataError, match="line 3: this is not valid CSV"):
        load(content.replace('"Ada" met', '"Ada met'), "data.csv", skip_bad=True)
