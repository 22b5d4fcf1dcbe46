from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaintag import Document
from chaintag.evaluation import pair_up, score_pairs
from chaintag.evaluation.outcomes import confusion, outcomes

pytestmark = pytest.mark.filterwarnings("ignore:.*no type in common")


def kinds(gold, predicted, strict=False):
    words = [["w"] * len(gold.split())]
    sides = ([Document.from_tokens(words, [tags.split()])] for tags in (gold, predicted))
    return [outcome.kind for outcome in outcomes(pair_up(*sides, strict=strict)[0])]


@pytest.mark.parametrize(
    ("gold", "predicted", "expected"),
    [
        ("B-A I-A", "B-A I-A", ["correct"]),
        ("B-A I-A", "B-B I-B", ["wrong type"]),
        ("B-A I-A", "B-A O", ["wrong boundary"]),
        ("B-A I-A", "O B-B", ["wrong boundary"]),
        ("B-A O", "O B-A", ["missed", "spurious"]),
        ("B-A I-A I-A", "B-A I-A B-A", ["wrong boundary", "spurious"]),
        ("B-A B-A I-A", "B-A I-A I-A", ["missed", "wrong boundary"]),
        ("B-A B-B I-B", "B-A I-A I-A", ["wrong boundary", "missed"]),
    ],
)
def test_kinds_of_error(gold, predicted, expected):
    assert Counter(kinds(gold, predicted)) == Counter(expected)


def test_strictly_an_ill_formed_entity_has_a_wrong_boundary():
    assert kinds("B-A", "I-A", strict=True) == ["wrong boundary"]


SPANS = st.lists(
    st.builds(
        lambda start, length, label: (start, start + length, label),
        st.integers(0, 8),
        st.integers(1, 4),
        st.sampled_from("AB"),
    )
)


@given(SPANS, SPANS)
def test_every_entity_is_accounted_for_once(gold, predicted):
    (pair,) = pair_up([Document("x" * 12, gold)], [Document("x" * 12, predicted)])
    found = outcomes(pair)
    assert Counter(each.gold for each in found if each.gold) == Counter(pair.gold)
    assert Counter(each.predicted for each in found if each.predicted) == Counter(pair.predicted)
    for missed in (each for each in found if each.kind == "missed"):
        for spurious in (each for each in found if each.kind == "spurious"):
            assert missed.end <= spurious.start or spurious.end <= missed.start

    matrix = confusion(found)
    rows, columns = Counter(), Counter()
    for (label, _), count in (matrix.same_span + matrix.gold_only).items():
        rows[label] += count
    for (_, label), count in matrix.same_span.items():
        columns[label] += count
    for (label, _), count in matrix.predicted_only.items():
        columns[label] += count
    for label, row in score_pairs([pair]).types.items():
        expected = row.gold, row.predicted, row.correct
        assert (rows[label], columns[label], matrix.same_span[label, label]) == expected
