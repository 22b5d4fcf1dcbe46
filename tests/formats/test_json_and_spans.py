import json

import pytest

from chaintag.errors import DataError
from chaintag.formats import ReadOptions, open_input, read, read_corpus
from chaintag.formats.records import json_file

TEXT = "Ann left Rome"
TRIPLES = [[0, 3, "PER"], [9, 13, "LOC"]]
OBJECTS = [{"start": start, "end": end, "label": label} for start, end, label in TRIPLES]
TOKENS = {"tokens": TEXT.split(), "ner_tags": ["B-PER", "O", "B-LOC"]}
ENTITIES = [("Ann", "PER"), ("Rome", "LOC")]


def result(start, end, label):
    return {
        "to_name": "body",
        "type": "labels",
        "value": {"start": start, "end": end, "labels": [label]},
    }


def task(*annotations, **fields):
    return {"id": 1, "data": {"url": "x" * 20, "body": TEXT}, "annotations": annotations, **fields}


SAME_DATA = {
    "doccano": [{"text": TEXT, "label": TRIPLES}],
    "old doccano": [{"data": TEXT, "labels": TRIPLES}],
    "prodigy": [{"text": TEXT, "tokens": [{"text": "Ann"}], "spans": OBJECTS, "answer": "accept"}],
    "a class beside spans": [{"Text": TEXT, "label": ["news"], "mentions": OBJECTS}],
    "offsets as text": [{"text": TEXT, "label": [["0", "3", "PER"], [9.0, 13.0, "LOC"]]}],
    "a pretty list": json.dumps([{"text": TEXT, "entities": OBJECTS}], indent=2),
    "a wrapped list": [{"version": 1, "examples": [{"text": TEXT, "entities": OBJECTS}]}],
    "spaCy's list": json.dumps([[TEXT, {"entities": TRIPLES}]]),
    "spaCy's pairs as lines": [[TEXT, {"entities": TRIPLES}]],
    "spaCy's list in Python": f"DATA = [\n  {(TEXT, {'entities': TRIPLES})},\n]\n",
    "Label Studio": [[task({"result": [result(*triple) for triple in TRIPLES]})]],
    "tokens": [TOKENS],
    "tokens with other names": [{"words": TOKENS["tokens"], "y": TOKENS["ner_tags"]}],
    "tokens and parts of speech": [{"tags": ["N", "V", "N"], **TOKENS, "spans": ["PER: Ann"]}],
    "tags as a string": [{"text": TEXT, "labels": "B-PER O B-LOC"}],
    "tags beside a text": [{"sentence": TEXT, "tags": ["PER", "O", "LOC"]}],
    "the label first": [{"text": TEXT, "spans": [["PER", 0, 3], ["LOC", 9, 13]]}],
    "pairs": [{"text": TEXT, "entities": [{"span": [s, e], "type": t} for s, e, t in TRIPLES]}],
    "camel case": [
        {
            "fullText": TEXT,
            "x": [{"startIndex": s, "endIndex": e, "entityType": t} for s, e, t in TRIPLES],
        }
    ],
    "a list a part": [
        {"text": TEXT, "spans": {"start": [0, 9], "end": [3, 13], "label": ["PER", "LOC"]}}
    ],
    "spans as a string": [{"text": TEXT, "span_labels": json.dumps(TRIPLES)}],
    "wrapped twice": [{"a": {"b": [{"text": TEXT, "entities": OBJECTS}], "c": []}}],
    "NaN and a last comma": f"[{json.dumps(TOKENS | {'n': float('nan')})},]",
    "sentences": [{"tokens": [["Ann", "left"], ["Rome"]], "tags": [["PER", "O"], ["LOC"]]}],
}


@pytest.mark.parametrize("content", SAME_DATA.values(), ids=list(SAME_DATA))
def test_the_same_record_however_it_is_written(entities, notes, content):
    assert entities(content) == ENTITIES
    assert not notes()


def test_comments_in_a_json_file_are_passed_over(entities):
    assert entities(f"// exported today\n{json.dumps(TOKENS)}\n", "data.jsonl") == ENTITIES


def test_other_fields_are_kept_and_spans_come_without_tokens(load, tmp_path):
    _, document = load([{"text": "x", "label": []}, {"id": 5, "text": TEXT, "label": TRIPLES}])
    assert (document.meta, document.tokens, document.artificial) == ({"id": 5}, None, False)
    assert (document.source, document.line) == (str(tmp_path / "data"), 2)


def test_given_tokens_are_placed_in_the_records_own_text(load):
    [document] = load([{"text": " Ann's  Rome", **TOKENS, "tokens": ["Ann", "'s", "Rome"]}])
    assert [(entity.start, entity.end) for entity in document.entities] == [(1, 4), (8, 12)]
    assert document.sentences == [["Ann", "'s", "Rome"]]


@pytest.mark.parametrize(
    "names",
    [["O", "B-PER", "B-LOC"], {"O": 0, "B-LOC": 2, "B-PER": 1}, {2: "B-LOC", 1: "B-PER", 0: "O"}],
)
def test_integer_tags_take_names_directly_or_from_a_file(entities, save, names):
    content = [TOKENS | {"ner_tags": [1, 0, 2]}]
    assert entities(content, tag_names=names) == ENTITIES
    assert entities(content, tag_names=str(save(json.dumps(names), "names.json"))) == ENTITIES
    with pytest.raises(DataError, match="tag 2 is a number without a name"):
        entities(content, tag_names="O,B-PER")


def test_label_studio_gives_the_latest_annotation_and_no_prediction(entities, notes):
    latest = {"updated_at": "2024-02-01", "result": [result(0, 3, "PER")]}
    older = {"updated_at": "2024-01-01", "result": [result(0, 3, "ORG")]}
    cancelled = {"updated_at": "2024-03-01", "was_cancelled": True, "result": []}
    predictions = [{"result": [result(9, 13, "LOC")]}]
    tasks = [task(latest, older, cancelled, predictions=predictions), task(predictions=predictions)]
    assert entities([tasks]) == [("Ann", "PER")]
    assert "not annotated, or cancelled: 1" in notes()
    with pytest.raises(DataError, match="no labels"):
        entities([tasks[1:]])


def test_label_studios_short_form_gives_the_latest_row(entities, notes):
    rows = [
        {"id": 1, "annotation_id": number, "text": TEXT, "label": [result(0, 3, label)["value"]]}
        for number, label in [(8, "PER"), (7, "ORG")]
    ]
    assert entities([rows]) == [("Ann", "PER")]
    assert "older annotations" in notes()


def test_unlabelled_records_are_kept_unless_skipped(load, notes):
    content = [{"text": "Rain", "answer": "accept"}, {"text": TEXT, "spans": OBJECTS}]
    assert len(load(content)) == 2
    assert [document.text for document in load(content, skip_unlabelled=True)] == [TEXT]
    assert "without a span left out: 1" in notes()


def test_the_longest_of_overlapping_spans_is_kept_and_each_repair_counted(entities, notes):
    spans = [[0, 2, "A"], [1, 6, "B"], [5, 8, "C"], [7, 8, "D"], [8, 9, "E"], [8, 13, "F"]]
    found = entities([{"text": TEXT, "label": spans}], offsets="codepoints")
    assert found == [("nn le", "B"), ("t", "D"), ("Rome", "F")]
    overlaps = "longer (--nested keeps those inside it): 2"
    for note in ("no text left out: 1", "white space: 1", overlaps, "inside a word, kept: 2"):
        assert note in notes()


@pytest.mark.parametrize(
    ("text", "span", "unit"),
    [
        ("😀 Oslo is nice", [2, 6, "LOC"], "code points"),
        ("😀😀 in Oslo", [8, 12, "LOC"], "UTF-16"),
        ("😀aOsloa", {"start": 3, "end": 7, "label": "LOC", "text": "Oslo"}, "UTF-16"),
        ("😀aOslo😀", {"start": 2, "end": 6, "label": "LOC", "text": "Oslo"}, "code points"),
        ("Hi\r\nin\r\nOslo now", [6, 10, "LOC"], "CRLF as one"),
    ],
)
def test_the_unit_of_offsets_is_found_and_named(entities, notes, text, span, unit):
    assert entities([{"text": text, "spans": [span]}]) == [("Oslo", "LOC")]
    assert unit in notes()


def test_an_open_question_of_units_is_called_a_guess_and_can_be_settled(entities, notes):
    content = [{"text": "😀我在北京住", "label": [[4, 6, "LOC"]]}]
    assert entities(content, offsets="codepoints") == [("京住", "LOC")]
    assert not notes()
    assert entities(content) == [("北京", "LOC")]
    assert "a guess" in notes()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "Ann", "label": [[2, 1, "PER"]]}', "does not lie in"),
        ('{"text": "Ann", "label": [[0, 3]]}', "is not a span"),
        ('{"text": "Ann", "label": [[0, 3, 7]]}', "--tag-names"),
        (
            '{"text": "Ann", "spans": [{"start": 0, "end": 2, "label": "P", "text": "nn"}]}',
            "covers",
        ),
        ('{"id": 3}', "neither text nor tokens"),
        ('{"tokens": ["Ann"]}', 'no list "ner_tags"'),
        ('{"tokens": ["Ann"], "ner_tags": ["PER"]}', "not a tag"),
        ('{"text": "Ann", "label": []', "not valid JSON"),
        ('{"text": "Ann', "not valid JSON"),
        ("17", "not a record"),
        ('{"n": ' + "1" * 5000 + "}", "number is too long"),
        ('{"n": ' + "[" * 200 + "]" * 200 + "}", "nested deeper"),
        ('{"n": ' + "[" * 500_000, "nested deeper"),
    ],
    ids=lambda value: value[:50],
)
def test_a_bad_record_names_its_line(load, line, cause):
    good = json.dumps(TOKENS)
    with pytest.raises(DataError, match=cause) as caught:
        load(f"{good}\n{line}\n{good}\n")
    assert caught.value.line == 2


def test_a_list_cut_short_is_an_error(load):
    with pytest.raises(DataError, match="not closed"):
        load(f"[{json.dumps(TOKENS)},")


def test_records_may_be_long_up_to_the_limit(load, monkeypatch):
    content = [{"text": "é " * 600_000, "label": [[2, 3, "X"]]}] * 2
    assert [document.line for document in load(content)] == [1, 2]
    monkeypatch.setattr(json_file, "MAX_RECORD", 1_500_000)
    with pytest.raises(DataError, match="longer than the limit"):
        load(content)


def test_a_brat_folder(save, notes):
    text = save("Ann\nWu saw left and right lungs", "brat/a.txt")
    standoff = [
        "T1\tPER 0 3;4 6\tAnn Wu",
        "T2\tORGAN 11 15;26 31\tleft lungs",
        "R1\tSees Arg1:T1 Arg2:T2",
        "#1\tAnnotatorNotes T1\tsure",
    ]
    save("\r\n".join(standoff), "brat/a.ann")
    save("[entities]", "brat/annotation.conf")
    save("Not yet opened", "brat/b.txt")
    [document] = read_corpus(text.parent, ReadOptions()).documents
    assert [entity.text for entity in document.entities] == ["Ann\nWu", "left", "lungs"]
    assert "discontinuous spans, each part read as an entity: 1" in notes()
    assert "without a .ann left out: 1" in notes()
    assert read(text) == [document]


@pytest.mark.parametrize("line", ["T2\tPER 1 3\tAnn", "T2\tPER three\tAnn"])
def test_a_bad_brat_span_names_its_file_and_line(save, line):
    save("Ann left", "a.txt")
    with pytest.raises(DataError, match=r"a\.ann, line 2"):
        read(save(f"T1\tPER 0 3\tAnn\n{line}\n", "a.ann"))


@pytest.mark.parametrize("others", [{"tokens": [101, 2345]}, {"words": ["Ann"]}, {"data": "2024"}])
def test_the_text_is_tagged_and_not_a_field_that_is_only_named_like_it(save, others):
    [document] = open_input(
        save([others | {"content": "Ann left Rome today"}]), ReadOptions()
    ).documents
    assert (document.text, document.meta) == ("Ann left Rome today", others)


def test_a_date_called_data_is_no_text(save):
    with pytest.raises(DataError, match="--text-field texto"):
        list(
            open_input(
                save([{"data": "2024-01-02", "texto": "Ana saiu de Roma"}]), ReadOptions()
            ).documents
        )


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
def test_a_frame_that_is_not_saved_by_row_gets_advice_that_works(save, orient):
    frame = pytest.importorskip("pandas").DataFrame({"text": ["Ann left Rome", "It rained"]})
    with pytest.raises(DataError, match='orient="records"'):
        list(open_input(save(frame.to_json(orient=orient)), ReadOptions()).documents)
    assert (
        len(list(open_input(save(frame.to_json(orient="records")), ReadOptions()).documents)) == 2
    )


def test_objects_are_spans_and_never_tags(entities):
    span, fields = {"startOffset": 0, "endOffset": 3}, {"spans_field": "found"}
    assert entities([{"text": TEXT, "found": [span | {"displayName": "X"}]}]) == [("Ann", "X")]
    with pytest.raises(DataError, match="is not a span"):
        entities([{"text": TEXT, "found": [span | {"kind": "X"}]}], **fields)
