"""The accuracy that must not be lost, on real corpora."""

from statistics import mean

import pytest
from accuracy import (
    CORPORA,
    is_wholly_right,
    on_personal_data,
    on_raw_text,
    read,
    recased,
    sentence_by_sentence,
    trained,
)
from teachers import labelled_and_rest, rules_from

import chaintag
from chaintag.evaluation import calibration_error

pytestmark = [
    pytest.mark.usefixtures("corpora"),
    pytest.mark.filterwarnings("ignore::chaintag.ChaintagWarning"),
]


def f1(taggers, gold):
    return 100 * mean(tagger.evaluate(gold).f1 for tagger in taggers)


@pytest.mark.parametrize(
    ("name", "learner", "floors"),
    [
        ("CoNLL-2003", "crf", (93.6, 88.4)),
        ("CoNLL-2003", "ssvm", (93.0, 88.1)),
        ("CoNLL-2002 Spanish", "crf", (78.2, 81.0)),
        ("WNUT-17", "crf", (25.0, 19.5)),
    ],
)
def test_the_default_preset(name, learner, floors, tmp_path):
    train, dev, test = map(read, CORPORA[name])
    taggers = trained(train, learner=learner)
    assert f1(taggers, dev) >= floors[0]
    assert f1(taggers, test) >= floors[1]
    if name == "CoNLL-2003":
        assert calibration_error(test, taggers[0].tag_many(test)) <= 0.05
        taggers[0].save(tmp_path / "model")
        assert (tmp_path / "model").stat().st_size <= 15e6
        assert f1(taggers, recased(test, str.lower)) >= 75
        assert f1(taggers, sentence_by_sentence(dev)) >= 91.0
        assert f1(taggers, sentence_by_sentence(test)) >= 85.3


@pytest.mark.parametrize(("learner", "floor"), [("crf", 87.7), ("ssvm", 82.5)])
def test_the_classic_preset(learner, floor):
    train, dev, test = map(read, CORPORA["CoNLL-2003"])
    taggers = [chaintag.train(train, preset="classic", learner=learner, seed=n) for n in range(5)]
    assert f1(taggers, dev) >= floor
    assert mean(calibration_error(test, tagger.tag_many(test)) for tagger in taggers) <= 0.05


def test_raw_text_scores_like_given_tokens():
    taggers, test = trained(read("uner_ewt/en_ewt-ud-dev.iob2")), "uner_ewt/en_ewt-ud-test.iob2"
    given = f1(taggers, sentence_by_sentence(read(test)))
    assert f1(taggers, on_raw_text(test)) == pytest.approx(given, abs=1)


def test_poor_silver_labels_help():
    labelled, rest = labelled_and_rest(200)
    silver = list(rules_from("conll2003/lists", "PER LOC ORG MISC").tag_many(rest))
    assert f1([chaintag.train(labelled, silver=silver)], read("conll2003/eng.testa")) >= 72


def test_term_lists_and_their_student():
    terms, dev = rules_from("bc5cdr", "Chemical Disease"), read("bc5cdr/valid.conll.gz")
    student = chaintag.train(unlabelled=read("bc5cdr/train.conll.gz"), teacher=terms)
    assert f1([terms], dev) >= 73
    assert f1([student], dev) >= 78.5


def test_korean_with_no_options():
    assert f1([chaintag.train(read("korean/train.jsonl"))], read("korean/dev.jsonl")) >= 72


def test_addresses_with_no_options():
    taggers, test = trained(read("usaddress/train.xml")), read("usaddress/test.xml")
    assert mean(is_wholly_right(tagger, gold) for tagger in taggers for gold in test) >= 0.97


@pytest.mark.parametrize(("bias", "least", "most_else"), [(0, 0.95, 0.08), (2.5, 0.98, 0.12)])
def test_redaction_covers_personal_data(bias, least, most_else):
    test = read("presidio/test.json")
    shares = [tagger.evaluate(test, recall_bias=bias).coverage for tagger in on_personal_data()]
    assert mean(share.entities for share in shares) >= least
    assert mean(share.other_text for share in shares) <= most_else
