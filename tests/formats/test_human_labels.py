"""People's labels win over a model's, and what nobody labelled is not taken for no entity."""

import json
import zipfile

import pytest

from chaintag.errors import DataError
from chaintag.formats import WRITERS, ReadOptions, read_corpus, read_predictions
from chaintag.formats.records import doccano_zip

pytestmark = pytest.mark.filterwarnings("ignore::chaintag.errors.ChaintagWarning")

TEXT = "Ann left Rome"
ANN = {"start": 0, "end": 3, "label": "PER"}
ROME = {"start": 9, "end": 13, "label": "LOC"}
OLD = {"text": TEXT, "entities": [ANN | {"label": "ORG", "text": "Ann", "confidence": 0.4}]}
CONVERTED = {"text": TEXT, "entities": [ANN | {"label": "ORG", "text": "Ann"}]}


def annotation(label, **fields):
    return {"result": [{"value": {"start": 0, "end": 3, "labels": [label]}}], **fields}


@pytest.mark.parametrize("old", [OLD, CONVERTED, OLD | {"entities": []}])
@pytest.mark.parametrize(
    "corrections",
    [
        {"label": [[0, 3, "PER"]]},
        {"spans": [ANN], "answer": "accept"},
        {"my_control": [ANN], "annotation_id": 1},
        {"tokens": TEXT.split(), "ner_tags": ["B-PER", "O", "O"]},
    ],
)
def test_corrections_win_over_our_old_entities(entities, old, corrections):
    assert entities([old | corrections]) == [("Ann", "PER")]


@pytest.mark.parametrize("emptied", [{"label": []}, {"answer": "accept"}, {"annotation_id": 1}])
def test_so_does_taking_every_entity_away(entities, notes, emptied):
    assert entities([OLD | emptied]) == []
    assert 'spans in "entities" left out for people\'s labels (see --spans-field): 1' in notes()


def test_a_relation_project_has_the_corrections_in_entities(entities):
    spans = [{"id": 4, "start_offset": 0, "end_offset": 3, "label": "PER"}]
    record = {"text": TEXT, "entities": spans, "relations": [], "label": [[0, 3, "ORG"]]}
    assert entities([record]) == [("Ann", "PER")]
    assert entities([record, record | {"entities": []}]) == [("Ann", "PER")]


def test_the_old_entities_can_be_asked_for_and_stay_chosen(load, entities):
    documents = load([OLD | {"label": [[0, 3, "PER"]]}], spans_field="entities")
    assert entities("".join(WRITERS["jsonl"](documents))) == [("Ann", "ORG")]


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ({"label": [[0, 3, "PER"]]}, {}),
        ({"tokens": TEXT.split(), "tags": ["B-PER", "O", "O"]}, {}),
        ({"gold": [[0, 2, "PER"]]}, {"spans_field": "gold", "offsets": "inclusive"}),
    ],
)
@pytest.mark.parametrize(("record", "expected"), [(OLD, ["ORG"]), (OLD | {"entities": []}, [])])
def test_predictions_are_never_the_gold_labels_beside_them(save, labels, options, record, expected):
    gold = read_corpus(save([{"text": TEXT, **labels}], "gold"), ReadOptions(**options))
    [predicted] = read_predictions(str(save([record | labels])), ReadOptions(**options), gold)
    assert [entity.label for entity in predicted.entities] == expected


def test_the_ground_truth_wins_over_a_later_annotation(entities):
    both = [annotation("PER", id=1, ground_truth=True), annotation("ORG", id=2)]
    assert entities([[{"data": OLD, "annotations": both}]]) == [("Ann", "PER")]


def test_a_region_without_a_type_is_counted(entities, notes):
    comment = {"type": "textarea", "value": {"start": 9, "end": 13, "text": ["a city?"]}}
    results = {"result": [*annotation("PER")["result"], comment]}
    assert entities([[{"data": {"text": TEXT}, "annotations": [results]}]]) == [("Ann", "PER")]
    assert "spans without a type left out: 1" in notes()


def test_rows_that_nobody_annotated_are_left_out(load, notes):
    spans = json.dumps([ANN]).replace('"', '""')
    rows = f'annotation_id,id,label,story\n1,1,"{spans}",{TEXT}\n2,2,,Rain fell\n,3,,Eve left\n'
    assert [document.text for document in load(rows)] == [TEXT, "Rain fell"]
    assert "not annotated, or cancelled: 1 (first on line 4)" in notes()
    rows = f'label,text\n"{spans}",{TEXT}\n[],Rain fell\n,Eve left\n'
    assert [document.text for document in load(rows)] == [TEXT, "Rain fell"]


def test_binary_answers_are_partial_labels(load, notes):
    def answer(span, verdict):
        return {"text": TEXT + ".", "spans": [span], "answer": verdict, "_view_id": "ner"}

    wrong = {"start": 4, "end": 8, "label": "PER"}
    [document] = load([answer(ANN, "accept"), answer(wrong, "reject"), answer(ROME, "accept")])
    assert document.tokens.source_tags == ["S-PER", None, "S-LOC", None]
    assert "partial labels" in notes()
    [again] = load("".join(WRITERS["jsonl"]([document])))
    assert again.tokens == document.tokens
    with pytest.warns(match="not known, written as O: 2"):
        list(WRITERS["conll"]([document]))


def test_doccanos_zip_gives_each_text_once(entities, load, notes, tmp_path, monkeypatch):
    def member(*labels):
        texts = [TEXT, "Bob left", "Rain fell"]
        records = [{"id": n, "text": texts[n], "label": spans} for n, spans in enumerate(labels)]
        return "\n".join(map(json.dumps, records))

    with zipfile.ZipFile(path := tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("b.jsonl", member([[0, 3, "ORG"]], [[0, 3, "PER"]], []))
        archive.writestr("a.jsonl", member([[0, 3, "PER"]], [], []))
        archive.writestr("unknown.jsonl", json.dumps({"id": 9, "text": "Eve left", "label": []}))
    assert entities(path.read_bytes()) == [("Ann", "PER"), ("Bob", "PER")]
    assert len(load(path.read_bytes())) == 3
    assert "labellings of a text left out: 1" in notes()
    with pytest.raises(DataError, match="cannot be unpacked"):
        load(path.read_bytes()[:-30])
    monkeypatch.setattr(doccano_zip, "MAX_UNPACKED", 100)
    with pytest.raises(DataError, match="unpacks to more than the limit"):
        load(path.read_bytes())


@pytest.mark.parametrize(
    "export",
    [
        lambda spans: {"label": [[0, 3, "OLD"]], "spans": spans, "answer": "accept"},
        lambda spans: {"spans": [ANN | {"label": "OLD"}], "label": spans, "Comments": []},
    ],
    ids=["Prodigy", "doccano"],
)
def test_a_tools_own_spans_win_even_if_there_are_none(entities, export):
    assert entities([{"text": TEXT} | export(spans) for spans in ([ROME], [])]) == [("Rome", "LOC")]


def test_null_spans_are_not_annotated(load, notes):
    spans = {TEXT: [ANN], "Bob came": None, "It rained": []}
    documents = load([{"text": text, "spans": own} for text, own in spans.items()])
    assert [document.text for document in documents] == [TEXT, "It rained"]
    assert "not annotated, or cancelled: 1" in notes()


def test_old_entities_do_not_fill_a_blank_cell(load):
    old = json.dumps(OLD["entities"]).replace('"', '""')
    content = f'text,entities,label\n{TEXT},"{old}","[[9, 13, ""LOC""]]"\nAnn came home,"{old}",\n'
    assert [[e.text for e in document.entities] for document in load(content)] == [["Rome"]]
