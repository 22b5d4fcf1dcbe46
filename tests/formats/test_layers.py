"""Files with several sets of labels, or with labels that are not understood."""

import re
import shlex

import pytest
from commands import run

from chaintag.errors import DataError
from chaintag.formats import ReadOptions, open_input, read, read_corpus, read_predictions

pytestmark = pytest.mark.filterwarnings("ignore::chaintag.errors.ChaintagWarning")

TEXT, WORDS = "Ann left Rome", ["Ann", "left", "Rome"]
NAMES, MARKUP = [("Ann", "PER"), ("Rome", "LOC")], [("left", "Code")]
NAME_TAGS, MARKUP_TAGS = ["B-PER", "O", "B-LOC"], ["O", "B-Code", "O"]
NAME_SPANS, MARKUP_SPANS = [[0, 3, "PER"], [9, 13, "LOC"]], [[4, 8, "Code"]]
COLUMNS = "Ann B-PER O\nleft O B-Code\nRome B-LOC O\n"
RIVALS = {
    "columns": COLUMNS,
    "a header that names both": "word tag predicted\n" + COLUMNS,
    "a header that names one": "token\tmine\tlabel\n" + COLUMNS.replace(" ", "\t"),
    "bare types": COLUMNS.replace("B-", ""),
    "bare types beside prefixed ones": COLUMNS.replace("B-C", "C"),
    "CSV": "sent,word,a,b\n" + "".join(f"1,{row}\n" for row in COLUMNS.replace(" ", ",").split()),
    "lists of tags": [{"tokens": WORDS, "ner_tags": NAME_TAGS, "markup": MARKUP_TAGS}],
    "lists of spans": [{"text": TEXT, "entities": NAME_SPANS, "spans": MARKUP_SPANS}],
    "spans of other names": [{"text": TEXT, "first": NAME_SPANS, "second": MARKUP_SPANS}],
    "WebAnno": "#FORMAT=WebAnno TSV 3.3\n#T_SP=de.dkpro.NamedEntity|value\n"
    "#T_SP=webanno.custom.Markup|kind\n\n\n"
    "1-1\t0-3\tAnn\tPER\t_\n1-2\t4-8\tleft\t_\tCode\n1-3\t9-13\tRome\tLOC\t_\n",
}


def offered(read_file, content):
    """Return the refusal of a file, and what each of the flags that it offers then reads."""
    with pytest.raises(DataError, match="several sets of labels") as caught:
        read_file(content)
    choices = map(shlex.split, re.findall(r"(--.+?) for ", caught.value.remedy))
    options = ({flag[2:].replace("-", "_"): value} for flag, value in choices)
    return caught.value, [read_file(content, **each) for each in options]


@pytest.mark.parametrize("content", RIVALS.values(), ids=list(RIVALS))
def test_rival_labels_are_refused_with_their_counts_and_flags(entities, save, content):
    error, found = offered(entities, content)
    assert sorted(found) == [NAMES, MARKUP]
    assert re.findall(r"has (\d+) entit", error.cause) == [str(len(each)) for each in found]
    [document] = open_input(save(content), ReadOptions()).documents
    assert document.text == TEXT


def test_a_docbins_groups_are_rivals_of_its_entities(entities):
    spacy = pytest.importorskip("spacy")
    doc = spacy.blank("en")(TEXT)
    doc.ents = [doc.char_span(*span) for span in NAME_SPANS]
    doc.spans["sc"] = [doc.char_span(*span) for span in MARKUP_SPANS]
    assert offered(entities, spacy.tokens.DocBin(docs=[doc]).to_bytes())[1] == [NAMES, MARKUP]


def test_columns_of_numbers_are_rivals_too(entities):
    def named(content, **options):
        return entities(content, tag_names="O,B-PER,B-LOC,B-Code", **options)

    content = "word,ner,label\nAnn,1,0\nleft,0,3\nRome,2,0\n"
    assert offered(named, content)[1] == [NAMES, MARKUP]


def test_the_offered_flag_keeps_sentences_and_parts_of_speech(load):
    content = "1 Ann NNP B-PER O\n2 left VBD O B-Code\n1 Rome NNP B-LOC O\n2 fell VBD O O\n"
    for [document] in offered(load, content)[1]:
        assert document.sentences == [["Ann", "left"], ["Rome", "fell"]]
        assert document.tokens.columns["pos"] == ["NNP", "VBD"] * 2


@pytest.mark.parametrize(
    "content",
    [
        "Ann B-PER S-PER\nleft O O\nRome B-LOC S-LOC\n",
        "Ann B-PER O\nleft O O\nRome B-LOC O\n",
        "TOKEN\tNE-COARSE-LIT\tNE-FINE-LIT\n" + COLUMNS.replace(" ", "\t"),
        [{"tokens": WORDS, "chunks": ["B-NP", "B-VP", "B-NP"], "y": NAME_TAGS}],
        [{"text": TEXT, "label": NAME_SPANS, "spans": NAME_SPANS[::-1]}],
        [{"text": TEXT, "label": NAME_SPANS, "sections": [[0, 13, "body"]]}],
    ],
    ids=["equal", "empty", "HIPE", "chunks", "equal spans", "sections"],
)
def test_what_is_no_rival(entities, content):
    assert entities(content) == NAMES


@pytest.mark.parametrize("prefix", ["B-", ""])
def test_predictions_are_the_last_column_without_asking(save, prefix):
    gold = "Ann B-PER B-PER\nleft O O\nRome B-LOC B-LOC\n".replace("B-", prefix)
    corpus = read_corpus(save(gold, "gold"), ReadOptions())
    [document] = read_predictions(str(save(COLUMNS.replace("B-", prefix))), ReadOptions(), corpus)
    assert [(entity.text, entity.label) for entity in document.entities] == MARKUP


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ([{"text": TEXT, "label": {"PER": {"Ann": [[0, 2]]}}}], "label"),
        ([{"text": TEXT, "entities": ["Ann", "Rome"]}], "entities"),
        ([{"text": TEXT, "gold": {"first": NAME_SPANS}}], "gold.first"),
        ([{"tokens": WORDS, "tags": ["person", "none", "place"]}], "tags"),
        (f"text,entities\n{TEXT},Ann:PER Rome:LOC\n", "entities"),
        ("word,label\nAnn,person\nleft,none\nRome,place\n", "label"),
    ],
)
def test_convert_refuses_labels_that_it_does_not_understand(save, content, name, recwarn):
    path = save(content, "a.csv" if isinstance(content, str) else "a.jsonl")
    assert f'"{name}" is in a form that is not understood' in run("convert", path, status=1).stderr
    with pytest.warns(match="not understood"):
        assert [document.text for document in read(path)] == [TEXT]


@pytest.mark.parametrize("fields", [{"label": "spam"}, {"tags": ["travel"]}, {"label": 1}])
def test_a_texts_class_is_not_taken_for_such_labels(save, fields):
    corpus = read_corpus(save([{"text": TEXT, **fields}]), ReadOptions(), labelled=False)
    assert corpus.unread_labels is None


def test_a_record_whose_spans_are_in_another_form_is_an_error(load):
    with pytest.raises(DataError, match=r"line 2: .* is not a span"):
        load([{"text": TEXT, "label": NAME_SPANS}, {"text": TEXT, "label": {"PER": ["Ann"]}}])


def test_a_record_without_its_spans_is_no_training_data_but_is_tagged(save, notes):
    path = save([{"text": TEXT, "label": NAME_SPANS}, {"text": "Bob came"}])
    assert [document.text for document in read(path)] == [TEXT]
    assert "left out as not annotated: 1 (first on line 2)" in notes()
    with_fixed_spans = open_input(path, ReadOptions(), labels=True).documents
    assert [document.text for document in with_fixed_spans] == [TEXT, "Bob came"]
