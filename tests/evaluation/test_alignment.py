import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaintag import Document
from chaintag.errors import DataError
from chaintag.evaluation import score_documents

SENTENCES = [["Ada", "left", "San Remo"], ["Oslo", "waits"], ["Lima"]]
TAGS = [["B-PER", "O", "B-LOC"], ["B-LOC", "O"], ["B-LOC"]]
GOLD = [Document.from_tokens(SENTENCES, TAGS, source="gold.conll", line=1)]


def counts(gold, predicted, **options):
    scores = score_documents(gold, predicted, **options)
    return scores.gold, scores.predicted, scores.correct


WORD = st.tuples(
    st.sampled_from(["a", "bc", "d e", "\xa0", "😀"]), st.sampled_from(["O", "B-A", "I-A"])
)


@given(st.lists(st.lists(WORD, max_size=4), min_size=1, max_size=5), st.data(), st.booleans())
def test_document_marks_do_not_change_the_scores(sentences, data, strict):
    def document(part):
        return Document.from_tokens(*([[row[i] for row in each] for each in part] for i in (0, 1)))

    def cut():
        at = data.draw(st.integers(0, len(sentences)))
        return [document(sentences[:at]), document(sentences[at:])]

    whole = [document(sentences)]
    expected = score_documents(whole, whole, strict=strict)
    assert score_documents(cut(), cut(), strict=strict) == expected


def test_spans_over_the_same_words_are_scored_against_tokens():
    predicted = [
        Document("  Ada left\r\nSan  Remo Oslo", [(2, 5, "PER"), (12, 21, "LOC"), (22, 25, "LOC")]),
        Document("waits Lima\n", [(6, 10, "LOC")]),
    ]
    assert counts(GOLD, predicted) == (4, 4, 3)
    assert counts(predicted, GOLD) == (4, 4, 3)


def test_a_prediction_across_two_gold_documents_is_wrong():
    gold = [Document("to Oslo", [(3, 7, "LOC")]), Document("Lima", [(0, 4, "LOC")])]
    assert counts(gold, [Document("to Oslo Lima", [(3, 12, "LOC")])]) == (2, 1, 0)


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        (
            [["Oslo", "sleeps"], ["Lima"]],
            r"sentence 2 .* token 2: gold.conll \(from line 1\) has 'waits' "
            r"where out.conll \(from line 5\) has 'sleeps'",
        ),
        ([["Oslo"], ["waits", "Lima"]], "sentence 2 .* has 'waits' where .* ends the sentence"),
        (SENTENCES[1:2], "sentence 3 .* has 'Lima' where out.conll has ended"),
        ([*SENTENCES[1:], ["Rome"]], "sentence 4 .* gold.conll has ended where .* has 'Rome'"),
    ],
)
def test_tokens_that_do_not_line_up_are_refused(rest, message):
    predicted = [
        Document.from_tokens(SENTENCES[:1], source="out.conll", line=1),
        Document.from_tokens(rest, source="out.conll", line=5),
    ]
    with pytest.raises(DataError, match=message):
        score_documents(GOLD, predicted)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["Ada left", "Rome"], r"gold.conll .*San Remo.* out.jsonl \(from line 2\) has 'Rome'"),
        (["Ada left San Remo"], "Oslo.* where out.jsonl has ended"),
    ],
)
def test_other_texts_are_refused(texts, message):
    predicted = [Document(text, source="out.jsonl", line=n) for n, text in enumerate(texts, 1)]
    with pytest.raises(DataError, match=message):
        score_documents(GOLD, predicted)
