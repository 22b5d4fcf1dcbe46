import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import chaintag
from chaintag import ChaintagError, ChaintagWarning, Document, Entity

spacy = pytest.importorskip("spacy")

SAMPLE = Path(chaintag.__file__).parent / "data" / "sample.conll"
TEXT = "Ada Lovelace lived in London. She left Paris."
EXPECTED = [("Ada Lovelace", "PER"), ("London", "LOC"), ("Paris", "LOC")]
SENTENCES = {
    "Ada Lovelace lived in London .": "B-PER I-PER O O B-LOC O",
    "She left Paris .": "O O B-LOC O",
    "She left Paris , London .": "O O B-LOC O B-LOC O",
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "ner.chaintag"
    taught = [Document.from_tokens([s.split()], [t.split()]) for s, t in SENTENCES.items()]
    chaintag.train([SAMPLE, *taught * 10]).save(path)
    return path


def pipeline(model, *before, **config):
    nlp = spacy.blank("en")
    for name in before:
        nlp.add_pipe(name)
    nlp.add_pipe("chaintag", config={"model": str(model), **config})
    return nlp


def found(doc):
    return [(span.text, span.label_) for span in doc.ents]


def test_the_entry_point_is_found_and_costs_no_numba(model):
    script = f"""
import sys, spacy
nlp = spacy.blank("en")
assert nlp.has_factory("chaintag") and "numba" not in sys.modules
nlp.add_pipe("chaintag", config={{"model": {str(model)!r}}})
print([(s.text, s.label_) for s in nlp({TEXT!r}).ents])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == f"{EXPECTED}\n"


@pytest.mark.parametrize(("before", "processes"), [([], 1), (["sentencizer"], 1), ([], 2)])
def test_entities_are_the_taggers_widened_to_tokens(model, before, processes):
    texts = [document.text for document in chaintag.read(SAMPLE)][:20]
    texts += ["", " ", "\n\n", "  Ada  Lovelace\nlived in\tLondon. \n", "👩‍🔬 Ada\xa0Lovelace"]
    tagger, nlp = chaintag.load(model), pipeline(model, *before)
    for text, doc in zip(texts, nlp.pipe(texts, batch_size=7, n_process=processes), strict=True):
        entities = tagger.tag(text).entities
        spans = [doc.char_span(e.start, e.end, e.label, alignment_mode="expand") for e in entities]
        assert list(doc.ents) == spans
        assert doc.has_annotation("ENT_IOB", require_complete=True)


def test_an_entity_inside_a_token_is_widened_and_a_second_is_told(model):
    nlp = pipeline(model)
    doc = spacy.tokens.Doc(nlp.vocab, ["She", "left", "Paris, London."])
    with pytest.warns(ChaintagWarning, match=r"left out.*: 1 \(first 'London'\)"):
        assert found(nlp(doc)) == [("Paris, London.", "LOC")]


@pytest.mark.filterwarnings("error::chaintag.ChaintagWarning")
@pytest.mark.parametrize("label", ["ORG", "UNKNOWN_TO_THE_MODEL"])
@pytest.mark.parametrize("phrase", ["London", "London. She", "London. She \n"])
def test_a_rules_entities_are_kept(model, label, phrase):
    nlp = pipeline(model)
    text = TEXT.replace("She ", "She \n")
    doc, start = nlp.make_doc(text), text.index(phrase)
    doc.ents = [doc.char_span(start, start + len(phrase), label, kb_id="Q84", span_id="rule")]
    first, ruled, last = nlp.pipe([TEXT, doc, TEXT])
    assert found(first) == found(last) == EXPECTED
    assert found(ruled) == [EXPECTED[0], (phrase, label), EXPECTED[2]]
    assert (ruled.ents[1].kb_id_, ruled.ents[1].id_) == ("Q84", "rule")


def test_the_model_decodes_around_a_ruler(model):
    nlp = pipeline(model, "entity_ruler")
    nlp.get_pipe("entity_ruler").add_patterns([{"label": "ORG", "pattern": "Ada", "id": "ada"}])
    around = chaintag.load(model).tag(TEXT, fixed=[Entity(0, 3, "ORG")])
    assert found(nlp(TEXT)) == [(entity.text, entity.label) for entity in around.entities]
    assert nlp(TEXT)[0].ent_id_ == "ada"


def test_blocked_tokens_stay_blocked(model):
    nlp = pipeline(model)
    doc = nlp.make_doc(TEXT)
    doc.set_ents([], blocked=[doc[4:5]], default="unmodified")
    assert found(nlp(doc)) == [EXPECTED[0], EXPECTED[2]]
    assert doc[4].ent_iob_ == "B"


@pytest.mark.parametrize("original", ["gone", "replaced"])
def test_a_saved_pipeline_holds_its_model(model, tmp_path, original):
    path = Path(shutil.copy(model, tmp_path))
    nlp = pipeline(path)
    path.unlink()
    if original == "replaced":
        path.write_text("something else")
    nlp.to_disk(tmp_path / "nlp")
    rebuilt = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for copy in (spacy.load(tmp_path / "nlp"), rebuilt, pickle.loads(pickle.dumps(nlp))):
        assert found(copy(TEXT)) == EXPECTED
        assert copy.pipe_labels["chaintag"] == chaintag.load(model).types


def test_a_missing_or_damaged_model_is_named(tmp_path):
    (tmp_path / "damaged").write_text("no model")
    for name in ("missing", "damaged"):
        with pytest.raises(ChaintagError, match=f"{name}: "):
            pipeline(tmp_path / name)(TEXT)
    nlp = spacy.blank("en")
    nlp.add_pipe("chaintag")
    with pytest.raises(ChaintagError, match="name a model"):
        nlp(TEXT)


def test_min_confidence(model):
    entities = chaintag.load(model).tag(TEXT).entities
    best = max(entities, key=lambda entity: entity.confidence)
    assert found(pipeline(model, min_confidence=best.confidence)(TEXT)) == [(best.text, best.label)]


def test_evaluate_scores_the_entities(model):
    nlp = pipeline(model)
    example = spacy.training.Example.from_dict(nlp.make_doc(TEXT), {"entities": [(0, 12, "PER")]})
    scores = nlp.evaluate([example])
    assert (scores["ents_p"], scores["ents_r"]) == pytest.approx((1 / 3, 1))


@pytest.mark.filterwarnings("ignore:duplicate sentences")
def test_a_model_with_pos_reads_the_tags(tmp_path):
    words = ["we", "saw", "it"]
    cases = {"NNP": "B-PER", "PRP": "O"}
    documents = [
        Document.from_tokens([words], [["O", "O", tag]], columns={"pos": [["PRP", "VBD", pos]]})
        for pos, tag in cases.items()
    ]
    chaintag.train(documents * 20, preset="classic").save(tmp_path / "pos.chaintag")
    nlp = pipeline(tmp_path / "pos.chaintag")
    for pos, expected in [("NNP", [("it", "PER")]), ("PRP", [])]:
        doc = spacy.tokens.Doc(nlp.vocab, [" ", *words], tags=["_SP", "PRP", "VBD", pos])
        assert found(nlp(doc)) == expected
    assert found(nlp("")) == found(nlp(" \n")) == []
    with pytest.raises(ChaintagError, match=r"token\.tag_"):
        nlp("we saw it")


def test_what_a_release_saved_loads():
    models, text = Path(__file__).parent.parent / "models", "Ada Lovelace lived in London."
    nlp = spacy.load(models / "format-1-spacy", exclude=["tokenizer", "vocab"])
    component = pickle.loads((models / "format-1-component.pickle").read_bytes())
    assert found(nlp(text)) == found(next(component.pipe([nlp.make_doc(text)]))) == EXPECTED[:2]


def test_a_doc_that_fails_goes_to_the_error_handler(tmp_path):
    needs_pos = Document.from_tokens([["Ada"]], [["B-PER"]], columns={"pos": [["NNP"]]})
    chaintag.train(needs_pos, use_columns=["pos"]).save(tmp_path / "model")
    nlp, failed = pipeline(tmp_path / "model"), []

    def docs():
        good = [spacy.tokens.Doc(nlp.vocab, ["Ada"], tags=["NNP"]) for _ in range(2)]
        return [good[0], nlp.make_doc("untagged"), good[1]]

    with pytest.raises(ChaintagError, match="POS"):
        list(nlp.pipe(docs()))
    nlp.set_error_handler(lambda name, _, docs, error: failed.append((name, docs[0].text)))
    assert list(map(found, nlp.pipe(docs()))) == [[("Ada", "PER")]] * 2
    assert failed == [("chaintag", "untagged")]
