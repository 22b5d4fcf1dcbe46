"""Readers keep nested entities when asked, and writers hold them all."""

import json
from itertools import pairwise

import pytest
from commands import run
from hypothesis import given
from hypothesis import strategies as st
from nested_text import corpus, names, parsed

import chaintag
from chaintag import ChaintagWarning, Document, Entity
from chaintag.core.nesting import levels_of, overlap, pieces
from chaintag.formats import WRITERS

BOTH = [("University of Oslo", "ORG"), ("Oslo", "LOC")]
ROWS = [("University", "B-ORG", "O"), ("of", "I-ORG", "O"), ("Oslo", "I-ORG", "B-LOC")]
ROWS += [("opens", "O", "O")]
WORDS, OUTER, INNER = map(list, zip(*ROWS, strict=True))
SENTENCE = " ".join(WORDS)
FILES = {
    "outer-first.conll": "".join(f"{w}\t{a}\t{b}\n" for w, a, b in ROWS),
    "inner-first.conll": "".join(f"{w}\t{b}\t{a}\tO\n" for w, a, b in ROWS),
    "spans.jsonl": json.dumps({"text": SENTENCE, "entities": [[14, 18, "LOC"], [0, 18, "ORG"]]}),
    "marks.xml": "<texts><s><ORG>University of <LOC>Oslo</LOC></ORG> opens</s></texts>",
    "muc.txt": '<ENAMEX TYPE="ORG">University of <ENAMEX TYPE="LOC">Oslo</ENAMEX></ENAMEX> opens',
    "pubtator.txt": f"1|t|{SENTENCE}\n1|a|Today.\n1\t0\t18\tUniversity of Oslo\tORG\t-\n"
    "1\t14\t18\tOslo\tLOC\t-\n",
    "brat.ann": "T1\tORG 0 18\tUniversity of Oslo\nT2\tLOC 14 18\tOslo\n",
    "webanno.tsv": "#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.Name|value\n\n\n"
    f"#Text={SENTENCE}\n1-1\t0-10\tUniversity\tORG[1]\n1-2\t11-13\tof\tORG[1]\n"
    "1-3\t14-18\tOslo\tORG[1]|LOC[2]\n1-4\t19-24\topens\t_\n",
}


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).write_text(content, "utf-8")
        return tmp_path / name

    save("brat.txt", SENTENCE)
    return save


@pytest.mark.parametrize("name", FILES)
def test_inner_spans_are_kept_or_the_note_names_the_flag(name, save):
    path = save(name, FILES[name])
    assert names(chaintag.read(path, nested=True)[0]) == BOTH
    with pytest.warns(ChaintagWarning) as notes:
        assert names(chaintag.read(path)[0]) == BOTH[:1]
    assert any("--nested" in str(note.message) for note in notes)


@pytest.mark.parametrize("keys", [("ner_tags", "nested_ner_tags"), ("outer", "inner")])
def test_a_record_may_have_a_list_of_tags_for_each_level(keys, save):
    path = save("a.jsonl", json.dumps({"tokens": WORDS, keys[0]: OUTER, keys[1]: INNER}))
    assert names(chaintag.read(path, nested=True)[0]) == BOTH


def test_columns_name_the_levels(save):
    path = save("a.conll", "".join(f"{w}\t{a}\tB-NOISE\t{b}\n" for w, a, b in ROWS))
    assert names(chaintag.read(path, columns="word,tag,_,tag", nested=True)[0]) == BOTH
    with pytest.warns(ChaintagWarning, match="only column 2 .* --nested"):
        assert names(chaintag.read(path, columns="word,tag,_,tag")[0]) == BOTH[:1]


def test_columns_that_are_no_levels_get_a_note(save):
    path = save("a.conll", "Oslo\tB-LOC\tO\nrain\tO\tB-TOPIC\n\n")
    with pytest.warns(ChaintagWarning, match="columns 2[+]3 .* --columns"):
        chaintag.read(path, nested=True)


@pytest.mark.parametrize("as_file", [True, False])
def test_two_types_on_a_span_stay_and_of_two_that_cross_the_longer(as_file, save):
    spans = [(0, 18, "ORG"), (14, 24, "X"), (0, 18, "FAC")]
    source = [Document(SENTENCE, spans)]
    if as_file:
        source = save("a.jsonl", json.dumps({"text": SENTENCE, "entities": spans}))
    with pytest.warns(ChaintagWarning, match="crossing.*: 1"):
        [document] = chaintag.read(source, nested=True)
    assert [entity.label for entity in document.entities] == ["ORG", "FAC"]


@pytest.mark.filterwarnings("ignore::chaintag.ChaintagWarning")
def test_types_that_are_mapped_hide_nothing_and_do_not_repeat(save):
    spans = [(0, 18, "DROP"), (14, 24, "A"), (14, 24, "B")]
    path = save("a.jsonl", json.dumps({"text": SENTENCE, "entities": spans}))
    [document] = chaintag.read(path, nested=True, map_type={"DROP": "O", "B": "A"})
    assert names(document) == [("Oslo opens", "A")]


@pytest.mark.parametrize("name", WRITERS)
def test_convert_keeps_every_span(name, save, tmp_path):
    documents = [*corpus(12), parsed("[[Oslo LOC] ORG] won.")]
    path = save("a.jsonl", "".join(WRITERS["jsonl"](documents)))
    run("convert", path, "--nested", "--to", name, "-o", tmp_path / "out")
    assert list(map(names, chaintag.read(tmp_path / "out", nested=True))) == list(
        map(names, documents)
    )


SPANS = st.lists(st.tuples(st.integers(0, 9), st.integers(1, 6), st.sampled_from("AB")), max_size=8)


@given(SPANS)
def test_levels_and_pieces_of_any_spans(spans):
    text = "abcdefghijklmnop"
    entities = [Entity(start, start + length, label) for start, length, label in spans]
    levels = levels_of(entities)
    assert not any(map(overlap, levels))
    for outer, inner in pairwise(levels):
        assert all(any(o.start <= e.start and e.end <= o.end for o in outer) for e in inner)
    for shown in (entities, [entity for level in levels for entity in level]):
        done, around, closed = "", [], set()
        for piece in pieces(text, shown, 0, len(text)):
            done += piece.text
            if piece.opens:
                assert piece.opens.start == len(done)
                around.append(piece.opens)
            elif piece.closes:
                assert (piece.closes, piece.closes.end) == (around.pop(), len(done))
                closed.add(piece.closes)
        assert (done, around) == (text, [])
    assert closed == set(shown)


@pytest.mark.parametrize(
    "content",
    [
        "The O O\nUniversity ORG O\nof ORG O\nOslo ORG LOC\nopens O O\n. O O\n",
        "<ORG>University of <LOC>Oslo</LOC></ORG> opens.",
    ],
)
def test_levels_of_bare_types(content, tmp_path):
    (tmp_path / "data").write_text(content)
    assert names(chaintag.read(tmp_path / "data", nested=True)[0]) == BOTH


def test_of_two_marks_on_one_span_the_first_is_the_outer(tmp_path):
    (tmp_path / "data").write_text("Then <ORG><LOC>Oslo</LOC></ORG> won.")
    assert names(chaintag.read(tmp_path / "data", nested=True)[0]) == [
        ("Oslo", "ORG"),
        ("Oslo", "LOC"),
    ]


@pytest.mark.parametrize("joint", "|+")
def test_joined_tags_are_not_taken_for_a_type(joint, tmp_path):
    (tmp_path / "data").write_text(f"University B-ORG\nOslo I-ORG{joint}B-LOC\nopens O\n")
    with pytest.raises(chaintag.ChaintagError, match=r"line 2.*several tags"):
        chaintag.read(tmp_path / "data", nested=True)


def test_a_list_of_inner_tags_is_noted_without_the_flag(tmp_path):
    record = {"tokens": WORDS, "ner_tags": OUTER, "nested_ner_tags": INNER}
    (tmp_path / "data").write_text(json.dumps(record))
    with pytest.warns(ChaintagWarning, match="nested_ner_tags.*--nested keeps"):
        assert names(chaintag.read(tmp_path / "data")[0]) == BOTH[:1]


def test_scoring_one_level_against_another_is_noted(tmp_path):
    (tmp_path / "data").write_text("".join(" ".join(row) + "\n" for row in ROWS))
    assert "look like levels of nested entities" in run("score", tmp_path / "data").stderr
