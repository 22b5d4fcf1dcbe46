"""What every reading goes through, and that the advice in a refusal works."""

import re
import shlex

import pytest

from chaintag.document import Document
from chaintag.errors import DataError, UsageError
from chaintag.formats import ReadOptions, open_input, read, read_gold_and_predicted

TEXT = "Annabel Wu left Bergen today"
SPANS = [[0, 10, "PER"], [16, 22, "LOC"]]
ENTITIES = [("Annabel Wu", "PER"), ("Bergen", "LOC")]
WORDS, TAGS = TEXT.split(), ["B-PER", "I-PER", "O", "B-LOC", "O"]
GOOD = {"text": TEXT, "label": SPANS}
CONLL = "Annabel B-PER\nWu I-PER\nleft O\nBergen B-LOC\n"


def spans(*edges):
    return [[start, end, label] for (start, end), label in zip(edges, ["PER", "LOC"], strict=True)]


def region(target, start, end, label):
    return {"to_name": target, "value": {"start": start, "end": end, "labels": [label]}}


REFUSED = {
    "inclusive ends": [{"text": TEXT, "label": spans((0, 9), (16, 21))}],
    "tokens": [{"text": TEXT, "label": spans((0, 2), (3, 4))}],
    "inclusive tokens": [{"text": TEXT, "label": spans((0, 1), (3, 3))}],
    "graphemes": [{"text": "e\u0301e\u0301e\u0301 " + TEXT, "label": spans((4, 14), (20, 26))}],
    "characters beside tokens alone": [{"tokens": WORDS, "spans": SPANS}],
    "two texts": [{"page": TEXT, "copy": TEXT.upper()[:22], "label": SPANS}],
    "a nested text": [{"item": {"page": TEXT}, "label": SPANS}],
    "nested spans": [{"text": TEXT, "gold": {"first": SPANS}}],
    "tokens of another name": [{"pieces": WORDS, "tags": TAGS}],
    "a task with two texts": [
        {
            "data": {"a": TEXT, "b": "Oslo"},
            "annotations": [
                {"result": [region("b", 0, 4, "X"), *(region("a", *span) for span in SPANS)]}
            ],
        }
    ],
    "types without O": "word\tnote\nAnnabel Wu\tPER\nBergen\tLOC\n".replace("note", "pos"),
    "a bad record": [GOOD, {"text": "Ann", "label": [[0, 9, "PER"]]}],
    "a bad line": f"{CONLL}\nRome B-LOC x\n",
    "XML with a head": "<c><h>Notes</h><s><PER>Annabel Wu</PER> left <LOC>Bergen</LOC></s></c>",
    "two layers": "#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.Name|mood|kind\n\n\n"
    "1-1\t0-7\tAnnabel\tsad[1]\tPER[1]\n1-2\t8-10\tWu\tsad[1]\tPER[1]\n1-3\t11-17\tBergen\t*\tLOC\n",
}


@pytest.mark.filterwarnings("ignore::chaintag.errors.ChaintagWarning")
@pytest.mark.parametrize("content", REFUSED.values(), ids=list(REFUSED))
def test_what_a_refusal_advises_reads_the_file(entities, content):
    with pytest.raises(DataError) as caught:
        entities(content)
    flag, value = re.search(r"--([a-z-]+) (\S+?)\.?(?: |$)", caught.value.remedy).groups()
    option = {flag.replace("-", "_"): flag == "skip-bad" or shlex.split(value)[0]}
    assert entities(content, **option) == ENTITIES


@pytest.mark.parametrize(
    ("text", "span", "name"),
    [("क्षमा राम", [4, 6], "राम"), ("क्षमा राम", [3, 5], "राम"), ("👩‍👩‍👧🇳🇴 Oslo", [3, 7], "Oslo")],
    ids=["doccano's clusters", "Unicode's of today", "emoji"],
)
def test_graphemes(entities, text, span, name):
    assert entities([{"text": text, "label": [[*span, "X"]]}], offsets="graphemes") == [(name, "X")]


@pytest.mark.parametrize("key", ["entity", "text"])
def test_a_mention_shows_the_unit_where_words_have_no_edges(entities, key):
    span = {"start_idx": 2, "end_idx": 3, "type": "LOC", key: "北京"}
    records = [{"text": "我在北京住", "entities": [span]}]
    with pytest.raises(DataError, match="use --offsets inclusive"):
        entities(records)
    assert entities(records, offsets="inclusive") == [("北京", "LOC")]


@pytest.mark.parametrize(
    ("text", "span"),
    [("🇳🇴🇸🇪🇩🇰 Kristiansand", [4, 16]), ("we 🇳🇴🇸🇪 go", [4, 5]), ("👍🏽👍🏽 in Oslo now", [6, 10])],
    ids=["a word and a flag", "flags", "a word"],
)
@pytest.mark.parametrize("sound", [0, 20])
def test_a_guessed_unit_may_not_cut_words_or_flags(entities, text, span, sound):
    records = [*[GOOD] * sound, {"text": text, "label": [[*span, "X"]]}]
    with pytest.raises(DataError, match=rf"line {sound + 1}: 1 of .* use --offsets graphemes"):
        entities(records)


def test_no_offset_lies_inside_a_surrogate_pair(entities):
    with pytest.raises(DataError, match="does not lie in"):
        entities([{"text": "😀 Oslo", "label": [[1, 7, "X"]]}], offsets="utf16")


def test_gliners_spans_count_tokens_also_where_words_have_no_edges(entities):
    record = {"text": "王芳去南京了", "tokens": list("王芳去南京了"), "ner": spans((0, 1), (3, 4))}
    with pytest.warns(match="the end inclusive"):
        assert entities([record]) == [("王芳", "PER"), ("南京", "LOC")]


def test_a_texts_topics_are_no_tags(load):
    with pytest.raises(DataError, match="no labels"):
        load([{"text": "Ann left", "tags": ["e-commerce", "travel"]}])


def test_a_mention_may_be_a_normal_form(entities):
    span = {"start": 16, "end": 22, "entity": "LOC", "value": "BGO"}
    assert entities([{"text": TEXT, "entities": [span]}]) == [("Bergen", "LOC")]


def test_many_cut_words_are_refused_unless_the_user_or_a_quote_vouches(entities):
    records = [{"text": f"unhelpful {n}", "label": [[2, 6, "ROOT"]]} for n in range(5)]
    with pytest.raises(DataError, match=r"5 of 5 spans cut words.*--offsets codepoints"):
        entities(records)
    quoted = [{"start": 2, "end": 6, "label": "ROOT", "text": "help"}]
    with pytest.warns(match="inside a word, kept: 5"):
        assert entities(records, offsets="codepoints") == [("help", "ROOT")] * 5
        assert (
            entities([record | {"label": quoted} for record in records]) == [("help", "ROOT")] * 5
        )


@pytest.mark.parametrize(("text", "span"), [("민수는 간다", [0, 2]), ("בירושלים הוא", [1, 8])])
def test_a_name_with_a_particle_is_no_fault(entities, notes, text, span):
    assert len(entities([{"text": f"{text} {n}", "label": [[*span, "X"]]} for n in range(9)])) == 9
    assert not notes()


@pytest.mark.parametrize(
    "text", ["https://example.org/minutes.txt", "s3://bucket/a.txt", "upload/a.txt"]
)
def test_an_address_is_no_text(entities, text):
    with pytest.raises(DataError, match="only a path or a URL"):
        entities([{"text": text, "label": [[0, 2, "PER"]]}])
    assert entities([{"text": text, "label": [[0, len(text), "URL"]]}]) == [(text, "URL")]


@pytest.mark.parametrize(
    ("record", "unit"),
    [
        ({"tokenized_text": WORDS, "ner": spans((0, 1), (3, 3))}, "tokens, the end inclusive"),
        (
            {"sentences": [WORDS[:3], WORDS[3:]], "ner": [[s] for s in spans((0, 1), (3, 3))]},
            "incl",
        ),
        ({"tokens": WORDS, "entities": spans((0, 2), (3, 4))}, "tokens, a guess"),
        ({"text": TEXT, "tokens": WORDS, "spans": spans((0, 2), (3, 4))}, "tokens, a guess"),
        ({"tokens": ["", *WORDS], "ner": spans((1, 2), (4, 4))}, "tokens, the end inclusive"),
    ],
)
def test_spans_over_given_tokens(load, notes, record, unit):
    [document] = load([record])
    assert [(entity.text, entity.label) for entity in document.entities] == ENTITIES
    assert document.tokens.words == WORDS
    assert unit in notes()


@pytest.mark.parametrize(
    ("record", "text", "labels"),
    [
        ({"a": [{"b": TEXT}], "c": [{"d": span} for span in ([s] for s in SPANS)]}, "a.0.b", "c.d"),
        ({"t": [{"w": w, "n": n} for w, n in zip(WORDS, TAGS, strict=True)]}, "t.w", "t.n"),
        ({"a.b": TEXT, "text": "Other", "label": [[0, 5, "X"]], "c": SPANS}, "a.b", "c"),
        (
            {"data": {"x": TEXT}, "predictions": [{"result": [region("x", *s) for s in SPANS]}]},
            "data.x",
            "predictions.result.value",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::chaintag.errors.ChaintagWarning")
def test_paths_map_any_record(entities, record, text, labels):
    assert entities([record], text_field=text, spans_field=labels) == ENTITIES


def test_a_field_that_is_not_there_is_an_error(save):
    with pytest.raises(DataError, match=r'no record has labels in "tags".*--spans-field label'):
        read(save([GOOD]), spans_field="tags")
    with pytest.raises(DataError, match=r'no text in "body".*--text-field text'):
        read(save([GOOD]), text_field="body")


def test_a_text_of_any_name_is_taken_if_the_labels_prove_it(entities, notes):
    assert entities([{"id": "a7", "report": TEXT, "gold": {"ents": SPANS}}]) == ENTITIES
    assert 'text read from "report"' in notes()
    assert 'labels read from "gold.ents"' in notes()


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ([GOOD, {"text": "Ann", "label": [[0, 9, "PER"]]}, {"label": []}, 7], 2),
        ('{"text": "An\n' * 3 + str(GOOD).replace("'", '"'), 1),
        ([{"tokens": WORDS, "tags": tags} for tags in (TAGS, TAGS[1:], ["X"] * 2, 7)], 2),
        (f"a O\nb O y\nc x\n\n{CONLL}\nd\n\ne x\nf O\n", 2),
        ("sent,word,tag\n1,a,O,x\n1,b,O\n2,Annabel Wu,B-PER\n2,Bergen,B-LOC\n3,c,\n4,d,X\n", 2),
        ("text,tags\na b,O\nAnnabel Wu Bergen,B-PER I-PER B-LOC\nc,O,O\nd e f,O O\n", 2),
        ("Annabel|B-PER Wu|I-PER Bergen|B-LOC a|O b|O c|O d|O\ne|O f\ng|X\nh|Y i|O\n", 2),
    ],
    ids=["spans", "not JSON", "tags", "columns", "csv", "rows", "piped"],
)
def test_bad_records_are_left_out_only_if_asked(entities, notes, content, line):
    with pytest.raises(DataError, match="--skip-bad leaves out this record and the 2 other"):
        entities(content, "a.jsonl" if "{" in content else "a")
    assert entities(content, "a.jsonl" if "{" in content else "a", skip_bad=True) == ENTITIES
    assert f"bad records left out: 3 (first on line {line}: " in notes()


@pytest.mark.parametrize("skip_bad", [False, True])
def test_skipping_is_not_advised_if_nothing_would_be_left(load, skip_bad):
    with pytest.raises(DataError, match="--tag-names") as caught:
        load([{"tokens": ["Ann"], "tags": [1]}] * 3, skip_bad=skip_bad)
    assert "--skip-bad" not in str(caught.value)


def test_a_stream_skips_bad_records_too(save, notes):
    path = save('{"text": "a"}\n{"text": \n{"id": 1}\n{"text": "b"}\n')
    with pytest.raises(DataError, match="line 2"):
        list(open_input(path, ReadOptions()).documents)
    assert [d.text for d in open_input(path, ReadOptions(skip_bad=True)).documents] == ["a", "b"]
    assert "bad records left out: 2" in notes()


def test_types_are_merged_and_dropped(load, notes):
    content = "Ann I-PER\nRome I-LOC\nOslo I-GPE\nleft O\n"
    [document] = load(content, map_type={"GPE": "LOC", "PER": "O", "Person": "PER"})
    assert document.tags == [["O", "B-LOC", "B-LOC", "O"]]
    assert document.tokens.source_tags == ["O", "I-LOC", "B-LOC", "O"]
    assert "left out by --map-type: 1" in notes()
    assert "no entity has: Person" in notes()
    assert read(Document("Ann", [(0, 3, "A")]), map_type="A=B")[0].entities[0].label == "B"


@pytest.mark.filterwarnings("ignore::chaintag.errors.ChaintagWarning")
def test_a_dropped_type_hides_no_other(entities):
    record = {"text": TEXT, "label": [[0, 22, "EVENT"], *SPANS]}
    assert entities([record], map_type=["EVENT=O"]) == ENTITIES


def test_gold_and_predicted_types_are_both_renamed(save):
    both = read_gold_and_predicted(save("Ann B-A B-A\nleft O O\n"), ReadOptions(map_type="A=B"))
    assert [document.tags for [document] in both] == [[["B-B", "O"]]] * 2


@pytest.mark.parametrize("map_type", ["PER", ["=A"], ["A=B", "A=C"], {"A": None}])
def test_a_wrong_map_is_bad_usage(map_type):
    with pytest.raises(UsageError, match="--map-type"):
        ReadOptions(map_type=map_type)


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("".join(f"w{n} O\n" for n in range(1200)), "one sentence has 1,200 of the 1,200 tokens"),
        ([GOOD, GOOD], "1 of 2 texts or sentences are duplicates"),
        (f"{CONLL}\n{CONLL}", "1 of 2 texts or sentences are duplicates"),
        (CONLL + "x B-null\ny B-?\n", "missing values, but are kept: ?, null"),
    ],
    ids=["one sentence", "records twice", "sentences twice", "no types"],
)
def test_oddities_get_a_note(load, notes, content, note):
    load(content)
    assert note in notes()
