import json

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from chaintag.document import Document, Entity
from chaintag.formats import WRITERS, format_for_path, read
from chaintag.formats.tags import is_tag
from chaintag.text import TokenizerSettings, align

pytestmark = pytest.mark.filterwarnings("ignore::chaintag.errors.ChaintagWarning")
reuses_one_file = settings(suppress_health_check=list(HealthCheck), max_examples=300)

AWKWARD = [
    "#",
    "#a",
    "O",
    "B-PER",
    "1",
    "2",
    '"',
    '""',
    ",",
    ";",
    "a|b",
    "_",
    "word",
    "tag",
    "[",
    "{",
]
LABELS = st.sampled_from(["PER", "WORK-OF-ART", "地名", "job title", "NP", "B"])
WORDS = st.sampled_from(AWKWARD) | st.text(
    st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=4
)
TAGS = st.just("O") | st.builds("{}-{}".format, st.sampled_from("BI"), LABELS)


@st.composite
def tokenised(draw):
    pairs = st.lists(st.tuples(WORDS, TAGS), min_size=1, max_size=5)
    sentences = draw(st.lists(pairs, min_size=1, max_size=3))
    words, tags = ([[pair[n] for pair in sentence] for sentence in sentences] for n in (0, 1))
    return Document.from_tokens(words, tags)


@st.composite
def spanned(draw):
    text, entities = "", []
    for word in draw(st.lists(WORDS, min_size=1, max_size=8)):
        if label := draw(st.none() | LABELS):
            entities.append(Entity(len(text), len(text) + len(word), label))
        text += word + draw(st.sampled_from(["", " ", ". ", "\r\n", "\t", "\u2028"]))
    return Document(text, entities)


def has_a_word(documents):
    """A file of nothing but tags is refused."""
    return not all(is_tag(word) for d in documents for words in d.sentences for word in words)


def written(name, documents):
    return "".join(WRITERS[name](documents)).encode()


@reuses_one_file
@given(st.lists(tokenised(), min_size=1, max_size=3))
def test_conll_and_back_keeps_tokens_and_entities(save, documents):
    assume(has_a_word(documents))
    back = read(save(written("conll", documents)))
    assert [(d.sentences, d.entities) for d in back] == [
        (d.sentences, d.entities) for d in documents
    ]


@reuses_one_file
@given(st.lists(spanned(), min_size=1, max_size=3))
def test_spans_to_conll_and_back_keeps_every_entity(save, documents):
    aligned = list(align(documents, TokenizerSettings()))
    assume(has_a_word(aligned))
    back = read(save(written("conll", aligned)))
    found = [(e.text.replace(" ", ""), e.label) for d in back for e in d.entities]
    assert found == [(e.text, e.label) for d in documents for e in d.entities]


@pytest.mark.parametrize(
    "name", ["jsonl", "doccano", "doccano-relations", "label-studio", "prodigy"]
)
@reuses_one_file
@given(documents=st.lists(spanned() | tokenised(), min_size=1, max_size=3))
def test_json_and_back_keeps_every_entity(save, name, documents):
    # doccano quotes no text, so edges in the middle of words cannot show its unit.
    back = read(save(written(name, documents)), offsets="utf16" if "doccano" in name else None)
    assert [(d.text, d.entities) for d in back] == [(d.text, d.entities) for d in documents]


def test_what_each_tool_is_given():
    meta = {"id": 3, "spans": [], "answer": "reject"}
    documents = [Document("😀 Oslo", [Entity(2, 6, "LOC", confidence=0.5)], meta=meta)]
    record, span = {"text": "😀 Oslo", "id": 3}, {"start": 2, "end": 6, "text": "Oslo"}
    jsonl, doccano, prodigy, [task] = (
        json.loads(written(name, documents))
        for name in ("jsonl", "doccano", "prodigy", "label-studio")
    )
    assert jsonl == record | meta | {"entities": [span | {"label": "LOC", "confidence": 0.5}]}
    assert doccano == record | {"label": [[3, 7, "LOC"]]}
    assert json.loads(written("doccano-relations", documents)) == record | {
        "entities": [{"id": 0, "start_offset": 3, "end_offset": 7, "label": "LOC"}],
        "relations": [],
    }
    assert prodigy == record | {"spans": [span | {"label": "LOC", "score": 0.5}]}
    result = {"id": "e0", "from_name": "label", "to_name": "text", "type": "labels", "score": 0.5}
    result["value"] = span | {"labels": ["LOC"]}
    assert task == {
        "data": record,
        "predictions": [{"model_version": "chaintag", "score": 0.5, "result": [result]}],
    }


def test_marks_stand_between_real_documents_only():
    def text(**fields):
        document = Document.from_tokens([["Ann"]], [["I-PER"]], columns={"pos": [["N"]]}, **fields)
        return written("conll", [document, document]).decode()

    assert text() == "Ann\tN\tB-PER\n\n-DOCSTART-\t-X-\tO\n\nAnn\tN\tB-PER\n\n"
    assert text(artificial=True) == "Ann\tN\tB-PER\n\n" * 2


def test_no_token_can_break_the_columns(save):
    words = ["a\tb", "c\nd", "\n", "\ud800", "-DOCSTART-"]
    with pytest.warns(match="tokens changed.*: 5"):
        content = written("conll", [Document.from_tokens([words], [["B-X"] * 5])])
    [document] = read(save(content))
    assert document.sentences == [["a b", "c d", "_", "\ufffd", "_DOCSTART_"]]
    assert len(document.entities) == 5


def test_a_lone_surrogate_survives_json(save):
    documents = [Document("\ud83d Oslo", [(2, 6, "LOC")])]
    assert read(save(written("jsonl", documents))) == documents


@given(st.text(min_size=1), st.text(min_size=1), st.none() | st.floats(0, 1) | st.integers(0, 1))
def test_a_line_of_jsonl_is_the_documents_dict(word, label, confidence):
    document = Document(
        f"({word})", [Entity(0, len(word) + 2, f"<{label}>", confidence=confidence)]
    )
    [line] = written("jsonl", [document]).splitlines()
    assert list(json.loads(line).items()) == list(document.to_dict().items())


def test_extensions_name_formats():
    names = ["a.JSONL", "a.conll", "a.tsv", "a.html", "a.txt", "-"]
    assert list(map(format_for_path, names)) == ["jsonl", "conll", "conll", "html", None, None]
