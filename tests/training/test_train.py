import inspect
import logging
import random
from dataclasses import replace

import numpy as np
import pytest

import chaintag
from chaintag import ChaintagError, ChaintagWarning, Document, Entity
from chaintag.core.labels import Labels
from chaintag.errors import UsageError
from chaintag.schemes import spans_from_tags
from chaintag.training.data.examples import prepare
from chaintag.training.data.folds import sentences_without, split_documents
from chaintag.training.presets import recipe_for

RECIPES = [
    {},
    {"learner": "ssvm"},
    {"learner": "hmm"},
    {"preset": "classic"},
    {"preset": "classic", "learner": "ssvm", "average": True},
    {"optimizer": "sgd"},
    {"optimizer": "lbfgs", "epochs": 30},
    {"batch_size": 8, "l2": 1e-4},
]


def file_of(tagger):
    return tagger._model.to_record().to_bytes()


@pytest.mark.parametrize("options", RECIPES, ids=str)
def test_every_recipe_learns_and_repeats_bit_for_bit(split, options):
    tagger = chaintag.train(split[0], threads=1, **options)
    assert tagger.evaluate(split[1]).f1 > 0.6
    assert tagger.evaluate(split[1], strict=True).repairs == 0
    assert file_of(chaintag.train(split[0], threads=2, **options)) == file_of(tagger)


def test_the_seed_matters(split, tagger):
    other = chaintag.train(split[0], seed=1)._model.weights
    assert not np.array_equal(other, tagger._model.weights)


def test_classic_learns_no_transitions(split):
    model = chaintag.train(split[0], preset="classic")._model
    assert model.labels.scheme == "bio"
    assert not model.weights[model.space.rows :].any()


@pytest.mark.parametrize(("preset", "choose"), [("default", max), ("classic", lambda f1: f1[-1])])
def test_dev_chooses_the_epoch_and_the_temperature(split, caplog, preset, choose):
    caplog.set_level(logging.INFO, "chaintag")
    tagger = chaintag.train(split[0], dev=split[1], preset=preset, epochs=9)
    reported = [float(m.split()[-1]) for m in caplog.messages if m.startswith("Epoch")]
    assert len(reported) == 9
    assert round(100 * tagger.evaluate(split[1]).f1, 2) == choose(reported)
    assert tagger._model.temperature != recipe_for(preset=preset).temperature


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([], "no training sentences"),
        ([Document("")], "no training sentences"),
        ([Document("Rain fell.")], "no entities"),
        ([Document("Rain", [Entity(0, 4, "O")])], "label O"),
        ([Document("x", [Entity(0, 1, f"T{n}")]) for n in range(500)], "1,000 labels"),
        ([replace(Document.from_tokens([["ab", "c"]]), entities=[(1, 4, "X")])], "given tokens"),
    ],
)
def test_unusable_data(data, cause):
    with pytest.raises(ChaintagError, match=cause):
        chaintag.train(data)


@pytest.mark.parametrize(
    "options",
    [
        {"learner": "svm"},
        {"epochs": 0},
        {"epochs": 2.5},
        {"step": float("nan")},
        {"step": 0},
        {"l2": -1},
        {"l2": 10, "step": 1},
        {"seed": -1},
        {"folds": 1},
        {"learner": "hmm", "epochs": 3},
        {"learner": "ssvm", "optimizer": "lbfgs"},
        {"optimizer": "lbfgs", "step": 1},
        {"lexicon": ["no-file"]},
        {"lexicon": {"people": ["Ada"]}},
    ],
    ids=str,
)
def test_bad_options_are_refused_before_any_data_is_read(options):
    with pytest.raises(UsageError):
        chaintag.train("no such file", **options)


def test_many_types_use_bio():
    documents = [Document(f"to w{n} now", [Entity(3, 4 + len(str(n)), f"T{n}")]) for n in range(99)]
    tagger = chaintag.train(documents)
    assert tagger._model.labels.scheme == "bio"
    assert tagger.evaluate(documents).f1 > 0.95


def test_spans_on_raw_text_train_like_tokens(split):
    raw = [[Document(d.text, d.entities) for d in part] for part in split]
    assert chaintag.train(raw[0]).evaluate(raw[1]).f1 > 0.7


@pytest.mark.parametrize("options", [{"preset": "classic"}, {"use_columns": ["pos"]}], ids=str)
def test_a_model_that_needs_a_column_says_so(options):
    pos = [["NNP"], ["NN"]]
    document = Document.from_tokens([["bill"], ["bill"]], [["B-PER"], ["O"]], columns={"pos": pos})
    with pytest.warns(ChaintagWarning, match="conflicting"):
        tagger = chaintag.train([document], **options)
    assert tagger.predict(document.sentences, columns={"pos": pos}) == document.tags
    for call in (lambda: tagger.tag("bill"), lambda: tagger.predict([["bill"]])):
        with pytest.raises(ChaintagError, match="POS column"):
            call()


def test_a_column_that_the_data_lacks(split):
    with pytest.raises(ChaintagError, match="no column 'pos'"):
        chaintag.train(split[0], use_columns="pos")


def test_nothing_to_score_on_is_an_error(split, tagger):
    with pytest.raises(ChaintagError, match="empty"):
        chaintag.train(split[0], dev=[])
    with pytest.raises(ChaintagError, match="nothing to evaluate"):
        tagger.evaluate([])


def test_warnings_about_the_data(split, tagger):
    with pytest.warns(ChaintagWarning, match="already seen"):
        chaintag.train(split[0], init=tagger, folds=2, epochs=1)
    with pytest.warns(ChaintagWarning, match="8 of 8 dev sentences repeat"):
        chaintag.train(split[0], dev=split[0][:1], epochs=1)
    with pytest.warns(ChaintagWarning, match="13 documents in a row"):
        chaintag.train(split[0] + [Document(d.text) for d in split[1]], epochs=1)


def test_init_keeps_what_was_learned_and_adds_types(split, tagger):
    before, new = file_of(tagger), [Document("She plays the oboe.", [Entity(14, 18, "A-THING")])]
    barely = chaintag.train(new, init=tagger, step=1e-9, epochs=1)
    assert barely.evaluate(split[1]).f1 == pytest.approx(tagger.evaluate(split[1]).f1, abs=0.02)
    further = chaintag.train(new + split[0][:9], init=tagger)
    assert further.evaluate(new).f1 == 1
    assert further.evaluate(split[1]).f1 > 0.7
    assert file_of(tagger) == before


def test_init_ignores_the_settings_that_its_model_records(split, tagger):
    """A trusted teacher's student records other costs than it used, so they must not carry over."""
    record = {**tagger.training, "cost": 9, "miss_cost": 1, "step": 0.5}
    other = chaintag.Tagger(replace(tagger._model, training=record, temperature=3.6))
    first, second = (chaintag.train(split[1], init=init, epochs=1) for init in (tagger, other))
    assert file_of(first) == file_of(second)


def test_help_explains_every_keyword():
    for name in inspect.signature(chaintag.train).parameters:
        assert f"{name}: " in chaintag.train.__doc__


def test_unknown_tags_are_not_taken_as_o(split):
    def hidden(filler):
        chance = random.Random(0)
        for document in split[0]:
            tags = [[tag if chance.random() < 0.5 else filler for tag in s] for s in document.tags]
            yield Document.from_tokens(document.sentences, tags)

    summed, as_o = (chaintag.train(hidden(tag)).evaluate(split[1]).f1 for tag in (None, "O"))
    assert summed > as_o + 0.15
    with pytest.raises(ChaintagError, match="crf"):
        chaintag.train(hidden(None), learner="ssvm")


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (["B-X", None], {"B-X", "S-X"}),
        (["S-X", None], {"S-X"}),
        ([None, "B-X"], {"S-X"}),
        ([None, "I-X"], {"S-X", "E-X"}),
        ([None, "I-X", None], {"B-X", "S-X", "I-X", "E-X"}),
    ],
)
def test_an_entity_may_reach_into_unknown_neighbours(tags, expected):
    labels = Labels("X", "bioes")
    path = labels.path(len(tags), spans_from_tags(tags))
    rows, sets = labels.partly_known(path, tags, np.array([0, len(tags)]))
    for tag, allowed in zip(tags, sets[rows], strict=True):
        assert set(np.array(labels.names)[allowed]) == (expected if tag else set(labels.names))


def test_duplicates_do_not_flatter_cross_validation(split):
    once, twice = (chaintag.train(split[0] * n, folds=3).training for n in (1, 2))
    low, high = once["cross_validation"]["interval"]
    assert low < once["cross_validation"]["f1"] < high < 0.9
    assert twice["cross_validation"]["f1"] < high


def test_folds_keep_copies_together_and_share_no_sentence(split):
    documents = [*split[0], *split[0]]
    folds = split_documents(documents, 4, seed=0)
    assert sorted(number for fold in folds for number in fold) == list(range(len(documents)))
    assert all((number + len(split[0])) % len(documents) in f for f in folds for number in f)
    assert folds != split_documents(documents, 4, seed=1)
    examples = prepare(documents, recipe_for())
    assert len(sentences_without(examples, [0])) == examples.sentences - 16


def test_folds_leave_the_final_model_as_it_is(split, tagger):
    assert np.array_equal(chaintag.train(split[0], folds=2)._model.weights, tagger._model.weights)
    with pytest.raises(ChaintagError, match="fewer folds"):
        chaintag.train(split[0][:2], folds=3)
