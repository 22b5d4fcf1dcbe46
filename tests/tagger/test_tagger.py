import json
import math
import pickle
import sys
from collections import deque
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import FrozenInstanceError, astuple, replace
from itertools import count, islice
from multiprocessing import get_context
from operator import attrgetter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import chaintag
from chaintag import ChaintagError, ChaintagWarning, Document, Entity
from chaintag.evaluation.matching import key
from chaintag.tagger.inspection import describe, explain

TEXT = "Ada Lovelace lived in London."


def spans(entities):
    return [(entity.text, entity.label) for entity in entities]


@pytest.fixture(scope="module", params=["crf", "ssvm", "hmm", "classic"])
def any_tagger(request, split):
    options = {"preset" if request.param == "classic" else "learner": request.param}
    return chaintag.train(split[0], **options)


def test_raw_text(any_tagger):
    assert spans(any_tagger.tag(TEXT).entities) == [("Ada Lovelace", "PER"), ("London", "LOC")]
    assert any_tagger.tag(TEXT).tokens is None


@given(
    st.lists(st.sampled_from(["London", "Ada", " ", "\r\n", "’s", "😀", "\ud800", "."]) | st.text())
)
def test_offsets_are_exact_in_any_text(tagger, pieces):
    text = "".join(pieces)
    for entity in tagger.tag(text).entities:
        assert text[entity.start : entity.end] == entity.text
        assert 0 <= entity.confidence <= 1


def test_predict_agrees_with_tag(any_tagger, split):
    for document in split[1]:
        assert any_tagger.predict(document.sentences) == any_tagger.tag(document).tags


def test_tokens_may_hold_anything(tagger):
    odd = [["in", "a\0b", "", "a b", "London"], ["\0"]]
    assert [len(tags) for tags in tagger.predict(odd)] == [5, 1]
    assert tagger.predict(odd)[0][-1] == "B-LOC"


def test_sentences_may_be_any_sequences(tagger):
    sentences = [["Ada", "Lovelace", "lived", "in", "London"], ["Zürich", "😀", "slept"]]
    expected = tagger.tag(Document.from_tokens(sentences)).tags
    for convert in (tuple, np.array, deque):
        assert tagger.predict(list(map(convert, sentences))) == expected
    assert tagger.predict(tuple(sentences)) == expected

    class Backwards(list):
        def __iter__(self):
            return reversed(self)

    assert tagger.predict([Backwards(sentence[::-1]) for sentence in sentences]) == expected
    assert tagger.predict(Backwards(sentences[::-1])) == expected


@pytest.mark.parametrize("tokens", [1_999, 2_000, 2_001, 60_000])
@pytest.mark.parametrize("word", ["to", "Copenhagen"])
def test_predict_takes_a_document_of_any_size(tagger, tokens, word):
    sentences = [[word] * (tokens - 3), ["Ada", "in", "London"]]
    assert tagger.predict(sentences) == tagger.tag(Document.from_tokens(sentences)).tags


def test_predict_leaves_reference_counts_alone(tagger):
    sentences = [["We", "saw", "London"]] * 50
    watched = [sentences, sentences[0], sentences[0][2], tagger.predict(sentences)[0][2]]
    before = list(map(sys.getrefcount, watched))
    tags = tagger.predict(sentences)
    assert sys.getrefcount(watched[3]) >= before[3] + 49
    assert sys.getrefcount(tags[0]) == sys.getrefcount([[]][0]) + 1
    del tags
    assert list(map(sys.getrefcount, watched)) == before


def test_a_tagged_document_is_like_one_made_by_hand(tagger):
    first, second = tagger.tag_many(["😀 " + TEXT, ""])
    made = Document(first.text, [Entity(*astuple(entity)) for entity in first.entities])
    assert (first, hash(first), len(made.entities)) == (made, hash(made), 2)
    assert (astuple(second), repr(second)) == (astuple(Document("")), repr(Document("")))
    assert first.meta is not second.meta
    assert pickle.loads(pickle.dumps(first)) == made
    for frozen in first, first.entities[0]:
        with pytest.raises(FrozenInstanceError):
            frozen.text = "another"


def test_entities_own_their_fields_and_no_more(tagger):
    text = "\n" * 300 + TEXT  # small integers are shared
    label = tagger.tag(text).entities[0].label
    before = sys.getrefcount(label), sys.getrefcount(text)
    found = tagger.tag(text).entities
    made = [Entity(*json.loads(json.dumps(astuple(entity)))) for entity in found]

    def counts(entities):
        fields = attrgetter("start", "end", "text", "confidence")
        return [list(map(sys.getrefcount, [entity, *fields(entity)])) for entity in entities]

    assert counts(found) == counts(made) != []
    del found
    assert (sys.getrefcount(label), sys.getrefcount(text)) == before


def test_other_mentions_vote_on_a_name(tagger):
    sentences = [["Zorbik", "won", "."], *[["He", "sailed", "to", "Zorbik", "."]] * 4]
    document = Document.from_tokens(sentences)
    silent = chaintag.Tagger(replace(tagger._model, vote_weight=0))
    with_votes, without = (
        t.marginals(document)[0].probabilities["B-LOC"] for t in (tagger, silent)
    )
    assert with_votes > without + 0.05


@pytest.mark.parametrize("weight", [3e38, np.nan])
def test_scores_that_overflow_are_an_error(tagger, weight):
    weights = tagger._model.weights.copy()
    weights[: len(tagger._model.space.table)] = weight
    broken = chaintag.Tagger(replace(tagger._model, weights=weights))
    with pytest.raises(ChaintagError, match="not finite"):
        broken.predict([["Ada", "met", "Ada"], ["Ada"]])


def test_empty_inputs_keep_their_place(tagger):
    assert [len(d.entities) for d in tagger.tag_many(["", TEXT, " \n", TEXT])] == [0, 2, 0, 2]
    assert tagger.predict([[], ["London"], []]) == [[], ["B-LOC"], []]
    assert tagger.predict([]) == tagger.marginals("") == tagger.tag("").entities == []
    assert [(best.entities, best.probability) for best in tagger.nbest("")] == [([], 1)]


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda tagger: tagger.tag_many("text"), r'tag_many\(\["text"\]\)'),
        (lambda tagger: tagger.predict(["Ada", "lives"]), r'predict\(\[\["Ada", "lives"\]\]\)'),
        (lambda tagger: tagger.predict([["Ada", 3]]), "sentence 1"),
        (lambda tagger: tagger.predict([["Ada"], [b"Bo", "is"], []]), "sentence 2"),
        (lambda tagger: tagger.predict([["Ada"], None]), "a list of sentences"),
        (lambda tagger: tagger.predict(iter([["Ada"]])), "a list of sentences"),
        (lambda tagger: tagger.tag(["Ada", "lives"]), "predict"),
        (lambda t: t.tag(replace(Document.from_tokens([["Adam"]]), text="A")), "another text"),
        (lambda tagger: tagger.tag_many([], threads=0), "threads"),
        (lambda tagger: tagger.nbest(TEXT, n=0), "from 1"),
        (lambda tagger: tagger.tag(TEXT, min_confidence=50), "0 to 1"),
        (lambda tagger: tagger.tag(TEXT, fixed=[(0, 5, "PER"), (4, 8, "PER")]), "overlap"),
        (lambda tagger: tagger.tag(TEXT, fixed=[(0, 99, "PER")]), "29 characters"),
        (lambda t: t.tag(Document.from_tokens([["Adam"]]), fixed=[(0, 3, "PER")]), "whole tokens"),
    ],
)
def test_wrong_calls_show_the_right_one(tagger, call, advice):
    with pytest.raises(ChaintagError, match=advice):
        call(tagger)


def test_a_result_depends_on_its_document_alone(model, split):
    inputs = [*split[1], *(document.text for document in split[1])] * 3
    alone = [chaintag.load(model).tag(text) for text in inputs[: len(inputs) // 3]] * 3
    tagger = chaintag.load(model)
    assert list(tagger.tag_many(inputs)) == alone
    assert list(tagger.tag_many(inputs[::-1], threads=3)) == alone[::-1]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tagger.tag, inputs)) == alone


def test_tag_many_is_lazy(tagger):
    endless = (f"Day {number} in London." for number in count())
    assert [d.text[:5] for d in islice(tagger.tag_many(endless, threads=2), 2)] == [
        "Day 0",
        "Day 1",
    ]


def test_pickling_to_a_worker(tagger):
    assert pickle.loads(pickle.dumps(tagger)).training == tagger.training
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert pool.submit(tagger.tag, TEXT).result() == tagger.tag(TEXT)


def test_confidences_and_marginals_equal_the_sums_over_all_labellings(any_tagger):
    text = "Lovelace Bank\n\nNew Lovelace"
    everything = any_tagger.nbest(text, n=1000)
    assert len({str(labelling.tags) for labelling in everything}) == len(everything) == 29**2
    probabilities = [labelling.probability for labelling in everything]
    assert probabilities == sorted(probabilities, reverse=True)
    assert sum(probabilities) == pytest.approx(1, abs=1e-5)
    assert everything[0].entities == any_tagger.tag(text).entities != []
    assert [best.probability for best in any_tagger.nbest(text, n=7)] == probabilities[:7]
    for entity in everything[0].entities + everything[1].entities:
        holders = [one for one in everything if key(entity) in map(key, one.entities)]
        assert entity.confidence == pytest.approx(sum(o.probability for o in holders), abs=1e-5)
    for position, token in enumerate(any_tagger.marginals(text)):
        for tag, probability in token.probabilities.items():
            holders = [one for one in everything if one.tags[position // 2][position % 2] == tag]
            assert probability == pytest.approx(sum(o.probability for o in holders), abs=1e-5)


def test_a_sentence_of_100_000_tokens(tagger):
    document = Document.from_tokens([["Ada", "lived", "in", "London"] * 25_000])
    sums = [sum(token.probabilities.values()) for token in tagger.marginals(document)]
    np.testing.assert_allclose(sums, np.ones(100_000))
    assert math.isfinite(tagger.nbest(document, n=1)[0].log_probability)


@pytest.mark.parametrize(
    ("fixed", "expected"),
    [
        (Entity(22, 28, "ORG"), [("Ada Lovelace", "PER"), ("London", "ORG")]),
        (Entity(22, 28, "O"), [("Ada Lovelace", "PER")]),
        (Entity(0, 18, "MISC"), [("Ada Lovelace lived", "MISC"), ("London", "LOC")]),
    ],
)
def test_fixed_spans(any_tagger, fixed, expected):
    assert spans(any_tagger.tag(TEXT, fixed=[fixed]).entities) == expected


def test_a_fixed_span_may_have_a_type_that_the_model_lacks(tagger):
    assert tagger.tag(TEXT, fixed=[(0, 3, "CAT")]).entities[0] == Entity(0, 3, "CAT", "Ada", 1.0)


def test_a_fixed_span_is_certain_and_never_extended(any_tagger):
    for end in (2, 3):
        entity = any_tagger.tag(TEXT, fixed=[Entity(0, end, "PER")]).entities[0]
        assert entity == Entity(0, end, "PER", TEXT[:end], 1.0)


def test_min_confidence_filters(tagger, split):
    text = split[1][0].text
    everything = tagger.tag(text).entities
    kept = tagger.tag(text, min_confidence=0.7).entities
    assert [] != kept == [entity for entity in everything if entity.confidence >= 0.7] != everything


def test_types_that_the_model_lacks_are_missed_with_a_warning(tagger):
    gold = Document(TEXT, [Entity(0, 12, "POET"), Entity(22, 28, "LOC")])
    with pytest.warns(ChaintagWarning, match="POET"):
        assert tagger.evaluate([gold]).recall == 0.5
    with pytest.warns(ChaintagWarning, match="no type in common"):
        assert tagger.evaluate([Document(TEXT, [Entity(0, 12, "POET")])]).f1 == 0


def test_gold_spans_do_not_help_the_tokeniser(tagger):
    gold = Document("He lived in Londontown.", [Entity(12, 18, "LOC")])
    assert tagger.evaluate([gold]).correct == 0


def test_contributions_add_up_to_the_odds_against_no_entity(any_tagger):
    text = "London and London"
    labellings = any_tagger.nbest(text, n=9999)
    explained = explain(any_tagger, Document(text))
    assert explained
    for number, entity in enumerate(explained):
        total = sum(part["contribution"] for part in entity["contributions"])
        assert total == pytest.approx(entity["score"], abs=1e-3)
        rest = [e for other, e in enumerate(labellings[0].entities) if other != number]
        [without] = [one for one in labellings if one.entities == rest]
        odds = labellings[0].log_probability - without.log_probability
        assert entity["score"] == pytest.approx(odds * any_tagger._model.temperature, abs=1e-3)


def test_a_description_lists_only_legal_transitions(tagger):
    described = describe(tagger, top=3)
    assert set(described["transitions"]["B-PER"]) == {"I-PER", "E-PER"}
    assert [len(features) for features in described["strongest"].values()] == [3] * 17
