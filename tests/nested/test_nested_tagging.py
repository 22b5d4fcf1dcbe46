"""A nested model needs no flag, and each way in and out holds all its entities."""

import csv
import json

import pytest
from commands import run
from nested_text import FOUND, TEXT, corpus, names, parsed

import chaintag
from chaintag import ChaintagError, Document, Entity
from chaintag.cli.terminal import highlighted
from chaintag.core.nesting import levels_of, without_crossings
from chaintag.formats import WRITERS
from chaintag.tagger.inspection import explain

WORDS = TEXT.replace(".", " .").split()
MARKED = "We met [the dean of the [University of [Oslo LOC] ORG] PER] in [Lima LOC]."


def span(text, label):
    return Entity(TEXT.index(text), TEXT.index(text) + len(text), label)


def test_an_inner_entity_is_less_sure_than_the_one_around_it(nested):
    document = nested.tag(TEXT)
    person, university, town, _ = (entity.confidence for entity in document.entities)
    assert names(document) == FOUND and 1 > person > university > town > 0.5
    kept = nested.tag(TEXT, min_confidence=university)
    assert FOUND[1] in names(kept) and FOUND[2] not in names(kept)


def test_batches_and_threads_change_nothing(nested):
    texts = ["", *(document.text for document in corpus(40, seed=3)), " ", "Nothing here."]
    assert list(nested.tag_many(texts, threads=2)) == list(map(nested.tag, texts))


def test_tags_marginals_and_labellings_are_of_the_outer_level(nested):
    tags = ["O", "O", "B-PER", *["I-PER"] * 6, "O", "B-LOC", "O"]
    assert nested.predict([WORDS]) == [tags] == nested.nbest(TEXT, 2)[0].tags
    assert names(nested.nbest(TEXT, 2)[0]) == [FOUND[0], FOUND[3]]
    assert [max(m.probabilities, key=m.probabilities.get) for m in nested.marginals(TEXT)] == tags


@pytest.mark.parametrize("bias", [-50, 15])
def test_a_recall_bias_reaches_the_inner_level(nested, bias):
    fixed = [span(*FOUND[0])]
    found = nested.tag(TEXT, fixed=fixed, recall_bias=bias).entities
    assert found == without_crossings(found)
    inner = sum(e.end - e.start for level in levels_of(found)[1:] for e in level)
    assert inner == 0 if bias < 0 else inner > len("University of Oslo" + "Oslo")


@pytest.mark.parametrize(
    ("fixed", "expected"),
    [
        ([FOUND[0]], FOUND),
        ([FOUND[2]], FOUND),
        (FOUND, FOUND),
        ([("Oslo", "TOWN")], [*FOUND[:2], ("Oslo", "TOWN"), FOUND[3]]),
        ([FOUND[0], ("Oslo", "O")], [FOUND[0], FOUND[3]]),
        (
            [("dean of the University", "X")],
            [FOUND[0], ("dean of the University", "X"), *FOUND[2:]],
        ),
        ([("Lima", "B"), ("Lima", "A")], [*FOUND[:3], ("Lima", "B"), ("Lima", "A")]),
    ],
)
def test_fixed_spans_are_kept_at_any_level(nested, fixed, expected):
    document = nested.tag(TEXT, fixed=[span(*pair) for pair in fixed])
    assert names(document) == expected
    assert all(e.confidence == 1 for e in document.entities if (e.text, e.label) in fixed)


def test_fixed_spans_may_not_cross_nor_nest_in_a_flat_model(nested, files):
    for spans in ([FOUND[1], ("Oslo in", "X")], [(FOUND[1][0], "O"), FOUND[2]]):
        with pytest.raises(ChaintagError, match=r"overlap$"):
            nested.tag(TEXT, fixed=[span(*pair) for pair in spans])
    with pytest.raises(ChaintagError, match="--nested"):
        chaintag.load(files / "flat").tag(TEXT, fixed=[span(*pair) for pair in FOUND])


def test_a_rule_does_not_break_up_the_entity_around_its_match(nested):
    ruled = chaintag.train(init=nested, rule={"TOWN": "re:Oslo|Lima"})
    assert names(ruled.tag(TEXT)) == [*FOUND[:2], ("Oslo", "TOWN"), ("Lima", "TOWN")]
    assert ruled.predict([WORDS])[0][-4:] == ["I-PER", "O", "B-TOWN", "O"]
    assert ["rule" in e for e in explain(ruled, Document(TEXT))] == [False, False, True, True]


def test_every_entity_is_explained(nested, files):
    explained = explain(nested, Document(TEXT))
    assert [(e["text"], e["label"]) for e in explained] == FOUND
    for entity in explained:
        total = sum(part["contribution"] for part in entity["contributions"])
        assert total == pytest.approx(entity["score"], abs=1e-3) and total > 0
    assert "outer_type" in str(explained[2]) and "outer_type" not in str(explained[3])
    shown = run("inspect", files / "nested").stdout
    assert "levels: 3" in shown and "outer_type" in shown.partition("The inner chain")[2]


def test_redaction_replaces_the_outermost_of_the_chosen_types(nested):
    assert nested.redact(TEXT) == "We met [PER] in [LOC]."
    assert nested.redact(TEXT, types=["LOC", "ORG"]) == "We met the dean of the [ORG] in [LOC]."


def test_brackets_nest_on_the_terminal(nested, files):
    assert run("tag", files / "nested", "--text", TEXT, "--to", "text").stdout == f"{MARKED}\n"
    document = parsed("[Bank of [Oslo LOC] ORG]")
    [line] = highlighted([document], ["ORG", "LOC"], False)
    cyan, yellow, plain = "\x1b[36m\x1b[1m", "\x1b[33m\x1b[1m", "\x1b[0m"
    assert line == f"{cyan}[Bank of {plain}{yellow}[Oslo LOC]{plain}{cyan} ORG]{plain}\n"


@pytest.mark.parametrize("form", [*WRITERS, "csv"])
def test_each_output_holds_every_entity(form, files, tmp_path):
    run("tag", files / "nested", "--text", TEXT, "--to", form, "-o", tmp_path / "out")
    written = (tmp_path / "out").read_text("utf-8")
    if form == "csv":
        found = [(row["entity"], row["label"]) for row in csv.DictReader(written.splitlines())]
    elif form == "label-studio":
        regions = json.loads(written)[0]["predictions"][0]["result"]
        found = [(r["value"]["text"], *r["value"]["labels"]) for r in regions]
    else:
        found = names(chaintag.read(tmp_path / "out", nested=True)[0])
    assert found == FOUND


def test_a_column_file_gains_a_column_for_each_level(files, tmp_path):
    rows = ["word\tid", "-DOCSTART-", "", *(f"{word}\t{n}" for n, word in enumerate(WORDS))]
    (tmp_path / "a.conll").write_text("\n".join(rows) + "\n")
    lines = run("tag", files / "nested", tmp_path / "a.conll", "--to", "conll").stdout.splitlines()
    assert lines[0] == "word\tid\tpredicted\tpredicted_2\tpredicted_3"
    assert lines[1:4] == ["-DOCSTART-\tO\tO\tO\tO", "", "We\t0\tO\tO\tO"]
    assert lines[11:14:2] == ["Oslo\t8\tI-PER\tI-ORG\tB-LOC", "Lima\t10\tB-LOC\tO\tO"]


def test_fixed_input_is_read_whole_and_columns_count_what_they_cannot_hold(files, tmp_path):
    deep = parsed("See [a [b [c [d D] C] B] A] here.")
    (tmp_path / "a.jsonl").write_text("".join(WRITERS["jsonl"]([deep])))
    tag = ("tag", files / "nested", tmp_path / "a.jsonl", "--fixed")
    found = {(e["text"], e["label"]) for e in json.loads(run(*tag).stdout)["entities"]}
    assert found >= set(names(deep))
    assert "deeper than 3 levels left out" in run(*tag, "--to", "conll").stderr


def test_the_flag_does_not_make_a_flat_model_nested(files):
    assert "is flat" in run("tag", files / "flat", "--nested", "--text", TEXT).stderr


def test_spacy_gets_all_in_spans_and_the_outer_in_ents(files):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    nlp.add_pipe("chaintag", config={"model": str(files / "nested")})
    doc = nlp(TEXT)
    assert [(s.text, s.label_) for s in doc.spans["sc"]] == FOUND
    assert [(s.text, s.label_) for s in doc.ents] == [FOUND[0], FOUND[3]]
    assert [(s.text, s.label_) for s in nlp(doc).spans["sc"]] == FOUND

    nlp.replace_pipe(
        "chaintag", "chaintag", config={"model": str(files / "nested"), "spans_key": "k"}
    )
    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "TOWN", "pattern": "Oslo"}])
    doc = nlp(TEXT)
    assert [s.label_ for s in doc.spans["k"]] == ["PER", "ORG", "TOWN", "LOC"]
    assert [s.label_ for s in doc.ents] == ["TOWN", "LOC"]


def test_the_service_tags_and_learns_inner_entities(files, tmp_path):
    from service import serving

    new = parsed("We met [the dean of the [[Rilke NAME] Institute ORG] PER] in [Cork LOC].")
    (tmp_path / "a.jsonl").write_text("".join(WRITERS["jsonl"]([new])))
    with serving(files / "nested", "--learn", tmp_path) as service:
        assert service.learned()["entities"] == {"PER": 1, "ORG": 1, "NAME": 1, "LOC": 1}
        assert service.found(new.text) == names(new) and service.found(TEXT) == FOUND
        assert len(service.ask("/explain", text=TEXT)["entities"]) == len(FOUND)
