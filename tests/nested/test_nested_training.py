"""Each option of training works with nesting, or is refused by name."""

import pickle

import pytest
from commands import run
from nested_text import FOUND, TEXT, corpus, names, parsed

import chaintag
from chaintag import ChaintagError, ChaintagWarning
from chaintag.core.nesting import outer_level
from chaintag.tagger.inspection import describe

pytestmark = pytest.mark.filterwarnings("ignore:.*(repeat|duplicate):chaintag.ChaintagWarning")
DATA, DEV = corpus(150), corpus(30, seed=1)


def inner_record(tagger):
    return tagger._model.inner.to_record().to_bytes()


@pytest.mark.parametrize(
    "options",
    [
        {"learner": "ssvm"},
        {"optimizer": "lbfgs", "epochs": 30},
        {"epochs": 3, "step": 0.3},
        {"min_documents": 8},
        {"tokens": "characters"},
        {"pattern": {"bank": "Savings Bank|Oslo"}},
    ],
    ids=str,
)
def test_options_reach_both_chains(options, nested):
    tagger = chaintag.train(DATA, nested=True, **options)
    assert names(pickle.loads(pickle.dumps(tagger)).tag(TEXT)) == FOUND
    assert inner_record(tagger) != inner_record(nested)


def test_the_inner_chain_shares_lexicons_and_vectors_which_are_stored_once(tmp_path):
    (tmp_path / "towns").write_text("Oslo\nLima\nCork\nGraz\nPune\nKyoto\nAccra\nNew Delhi\n")
    words = sorted({word for document in DATA for word in document.text.split()})
    rows = (f"{word} {len(word)} {word.istitle():d} {n % 7}\n" for n, word in enumerate(words))
    (tmp_path / "vectors.txt").write_text("".join(rows))
    knowledge = {"lexicon": {"towns": tmp_path / "towns"}, "vectors": tmp_path / "vectors.txt"}
    tagger = chaintag.train(DATA, nested=True, **knowledge)
    record = tagger._model.to_record()
    assert not [name for name in record.arrays if name.startswith(("inner.vec", "inner.lex"))]
    loaded = chaintag.load(record.to_bytes())
    assert loaded.tag(TEXT) == tagger.tag(TEXT) and names(loaded.tag(TEXT)) == FOUND
    assert loaded._model.inner.space.vectors is loaded._model.space.vectors
    assert "towns" in str(describe(loaded, 50)["inner"]["strongest"])
    further = chaintag.train(DEV, init=loaded)
    assert names(chaintag.load(further._model.to_record().to_bytes()).tag(TEXT)) == FOUND


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"learner": "hmm"}, "--learner hmm"),
        ({"preset": "classic"}, "--preset classic"),
        ({"data": None, "rule": {"LOC": "re:Oslo"}}, "--rule"),
        ({"data": None, "silver": DATA}, "--silver"),
    ],
)
def test_what_cannot_nest_is_refused_by_name(options, named):
    with pytest.raises(ChaintagError, match=f"--nested .*{named}"):
        chaintag.train(**{"data": DATA, "nested": True} | options)


def test_the_study_refuses_it():
    with pytest.raises(ChaintagError, match="--nested"):
        chaintag.compare(DATA, DEV, nested=True)


def test_flat_data_gives_a_flat_model():
    with pytest.warns(ChaintagWarning, match="the model is flat"):
        tagger = chaintag.train(outer_level(DATA), nested=True)
    assert names(tagger.tag(TEXT)) == [FOUND[0], FOUND[3]]


def test_what_is_too_deep_is_counted():
    deep = parsed("It was [a [b [c [d [e E] D] C] B] A] again.")
    with pytest.warns(ChaintagWarning, match="deeper than 4 levels.*: 1"):
        tagger = chaintag.train([deep], nested=True)
    assert [entity.label for entity in tagger.tag(deep.text).entities] == list("ABCD")


def test_two_types_on_one_span_are_learned():
    document = parsed("Then [[Cork ORG] LOC] beat [Graz LOC] at home.")
    assert names(chaintag.train([document], nested=True).tag(document.text)) == names(document)


def test_init_goes_on_with_both_chains_without_the_flag(nested):
    new = parsed("We met [the dean of the [[Rilke NAME] Institute ORG] PER] in [Cork LOC].")
    tagger = chaintag.train([new], init=nested)
    assert names(tagger.tag(new.text)) == names(new)
    assert names(tagger.tag(TEXT)) == FOUND
    with pytest.warns(ChaintagWarning, match="stays as it was"):
        kept = chaintag.train([parsed("It rained in [Bonn LOC].")], init=nested)
    assert inner_record(kept) == inner_record(nested)
    ruled = chaintag.train(init=nested, rule={"DAY": "re:Monday"}, dev=DEV)
    assert names(ruled.tag(TEXT)) == FOUND and ruled.training["dev_inner_f1"] > 0.95


def test_init_makes_a_flat_model_nested(files):
    assert names(chaintag.train(DATA, init=files / "flat", nested=True).tag(TEXT)) == FOUND


def test_a_teacher_and_silver_labels_teach_the_outer_level(files, tmp_path):
    (tmp_path / "raw.txt").write_text("\n".join(document.text for document in corpus(40, seed=2)))
    done = run(
        *("train", files / "train.jsonl", "--nested", "--dev", files / "gold.jsonl"),
        *("--teacher", files / "nested", "--unlabelled", tmp_path / "raw.txt"),
        *("--silver", files / "gold.jsonl", "--folds", 2, "-o", tmp_path / "model"),
    )
    assert "outer dev F1" in done.stdout and "and of the inner ones" in done.stdout
    assert "--silver teaches the outer level" in done.stderr and "keeps those" not in done.stderr
    tagger = chaintag.load(tmp_path / "model")
    assert names(tagger.tag(TEXT)) == FOUND and tagger.training["teacher_dev_f1"] > 0.95


def test_dev_scores_are_those_of_evaluate():
    dev = [*DEV, parsed("[The [Tarn LOC] Choir ORG] sang for [[Vik PER] and Sons ORG].")]
    tagger = chaintag.train(DATA, nested=True, dev=dev)
    scores = tagger.evaluate(dev)
    recorded = [tagger.training[f"dev_{name}f1"] for name in ("", "outer_", "inner_")]
    assert recorded == [scores.f1, scores.outer.f1, scores.inner.f1]
    assert tagger.training["entities"] == sum(len(document.entities) for document in DATA)


def test_folds_hide_a_held_out_sentence_from_the_inner_chain_wherever_it_stands():
    shared = "[University of [Oslo LOC] ORG] won."
    data = [
        parsed(f"{shared} In week {n} of that long year [Team {n} ORG] lost. Round {n} then ended.")
        for n in range(6)
    ]
    estimate = chaintag.train(data, nested=True, folds=2).training["cross_validation"]
    assert estimate["inner_f1"] == 0 < estimate["outer_f1"]


@pytest.mark.parametrize(
    "change",
    [{"levels": 1}, {"levels": 99}, {"levels": 2.0}, {"inner": None}, {"inner": {"types": []}}],
)
def test_a_wrong_inner_chain_is_refused(nested, change):
    record = nested._model.to_record()
    record.settings |= change
    with pytest.raises(ChaintagError, match="damaged"):
        chaintag.load(record.to_bytes())
