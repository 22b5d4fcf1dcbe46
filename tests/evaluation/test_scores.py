import json
import re
from dataclasses import FrozenInstanceError

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaintag import ChaintagWarning, Document
from chaintag.errors import DataError, UsageError
from chaintag.evaluation import score, score_documents


def scored(gold, predicted, **options):
    return score([gold.split()], [predicted.split()], **options)


def counts(scores):
    return scores.gold, scores.predicted, scores.correct


def test_bare_type_names():
    scores = scored("PER O ORG", "PER O O")
    assert (scores.precision, scores.recall) == (1, 0.5)


@pytest.mark.parametrize("single", ["U-LOC", "S-LOC"])
def test_single_token_entities_in_both_spellings(single):
    assert scored(f"{single} {single}", f"{single} O").f1 == 2 / 3


def test_neighbours_merged_into_one():
    assert counts(scored("B-LOC E-LOC B-LOC E-LOC", "B-LOC I-LOC I-LOC E-LOC")) == (2, 1, 0)


def test_a_stray_inside_tag_is_repaired_unless_strict():
    lenient = scored("B-LOC I-LOC O", "I-LOC I-LOC O")
    assert (lenient.f1, lenient.repairs) == (1, 1)
    strict = scored("B-LOC I-LOC O", "I-LOC I-LOC O", strict=True)
    assert (strict.f1, counts(strict)) == (0, (1, 1, 0))


def test_an_unfinished_gold_entity_counts_with_a_note():
    with pytest.warns(ChaintagWarning, match="unfinished gold.*1"):
        scores = scored("B-PER L-PER B-ORG", "B-PER L-PER O")
    assert (scores.precision, scores.recall) == (1, 0.5)


def test_a_type_with_no_gold_has_a_row():
    scores = scored("B-PER O", "B-PER B-ORG")
    assert (scores.precision, scores.recall) == (0.5, 1)
    assert counts(scores.types["ORG"]) == (0, 1, 0)


@pytest.mark.parametrize("tags", [[["O", "O"]], [[]], []])
def test_no_entities_score_zero(tags):
    scores = score(tags, tags)
    assert (scores.precision, scores.recall, scores.f1, scores.types) == (0, 0, 0, {})


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ([["O"], ["O", "O"]], "sentence 2 has 3 gold tags but 2 predicted"),
        ([["O"]], "sentence 2 has 3 gold tags but no predicted"),
        ([["O"], [0, 1, 2]], "the prediction: sentence 2 has the tag 0"),
    ],
)
def test_tags_that_do_not_fit_name_the_sentence(predicted, message):
    with pytest.raises(DataError, match=message):
        score([["O"], ["O", "O", "O"]], predicted)


@pytest.mark.parametrize("tags", [["B-PER", "O"], "B-PER", None])
def test_a_wrong_call_shows_the_right_one(tags):
    with pytest.raises(UsageError, match=r"score\(\[\["):
        score(tags, tags)


def test_iob1_gold_is_read_leniently_without_a_note_even_when_strict(recwarn):
    scores = scored("I-LOC B-LOC O I-PER", "B-LOC B-LOC O B-PER", strict=True)
    assert (scores.f1, scores.repairs) == (1, 0)
    assert not recwarn


@pytest.mark.parametrize("first", ["B-PER I-PER", "I-PER E-PER"])
def test_strict_needs_both_ends_where_predictions_are_bioes(first):
    gold, predicted = "B-PER I-PER O B-LOC", f"{first} O S-LOC"
    assert scored(gold, predicted).correct == 2
    assert scored(gold, predicted, strict=True).correct == 1


def test_an_entity_never_crosses_sentences():
    assert counts(score([["B-LOC"], ["I-LOC"]], [["B-LOC"], ["B-LOC"]])) == (2, 2, 2)


def test_predictions_that_touch_unknown_tokens_are_not_counted():
    gold = [["B-PER", None, "O", None, "O"]]
    scores = score(gold, [["B-PER", "B-LOC", "I-LOC", "I-ORG", "B-LOC"]])
    assert (counts(scores), scores.repairs) == ((1, 2, 1), 0)


def test_a_span_that_starts_inside_an_unknown_token_is_not_counted():
    gold = Document.from_tokens([["anti-EU", "vote"]], [[None, "O"]])
    predicted = Document(gold.text, [(5, 7, "ORG"), (8, 12, "ORG")])
    assert score_documents([gold], [predicted]).predicted == 1


def test_no_type_in_common_warns():
    with pytest.warns(ChaintagWarning, match=r"\(PER\).*\(PERSON\).*no type in common"):
        scored("B-PER", "B-PERSON")


def test_spans_count_once_and_without_white_space_at_their_edges():
    gold = Document("in London now", [(2, 10, "LOC"), (3, 9, "LOC")])
    assert counts(score_documents([gold], [Document(gold.text, [(3, 9, "LOC")])])) == (1, 1, 1)


def test_the_json_object():
    six = {"precision": 1, "recall": 0.5, "f1": 2 / 3, "gold": 2, "predicted": 1, "correct": 1}
    scores = scored("B-PER B-PER", "B-PER O")
    assert json.loads(json.dumps(scores.to_dict())) == {**six, "types": {"PER": six}}
    with pytest.raises(FrozenInstanceError):
        scores.f1 = 1


TAG = st.sampled_from(["O", "B-A", "I-A", "B-B", "I-B"])


@pytest.mark.filterwarnings("ignore:.*no type in common")
@given(st.lists(st.lists(st.tuples(TAG, TAG), max_size=8), max_size=4), st.booleans())
def test_counts_equal_those_of_a_regular_expression(sentences, strict):
    def chunks(side, first="[BI]"):
        line = "|".join("".join(f"{tags[side]:3} " for tags in each) for each in sentences)
        matches = re.finditer(r"[BI]-(.) (I-\1 )*", line)
        return {(m.span(), m[1]) for m in matches if re.match(first, m[0])}

    gold, predicted = ([[tags[side] for tags in each] for each in sentences] for side in (0, 1))
    scores = score(gold, predicted, strict=strict)
    correct = chunks(0) & chunks(1, "B" if strict else "[BI]")
    assert counts(scores) == (len(chunks(0)), len(chunks(1)), len(correct))
    assert scores.repairs == len(chunks(1, "I"))


def test_scores_equal_conllevals(corpora):
    folder = corpora / "formats" / "conlleval"
    blocks = (folder / "output.txt").read_text().strip().split("\n\n")
    gold, predicted = (
        [[line.split()[column] for line in block.splitlines()] for block in blocks]
        for column in (-2, -1)
    )
    scores = score(gold, predicted)
    totals, overall, *types = (folder / "result.txt").read_text().splitlines()

    def figures(row):
        return [f"{100 * value:.2f}" for value in (row.precision, row.recall, row.f1)]

    assert counts(scores) == tuple(map(int, re.findall(r"\d+", totals)[1:]))
    assert figures(scores) == re.findall(r"\d+\.\d+", overall)[1:]
    assert {label: [*figures(row), str(row.predicted)] for label, row in scores.types.items()} == {
        line.split(":")[0].strip(): re.findall(r" (\d[\d.]*)", line) for line in types
    }
