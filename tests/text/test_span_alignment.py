import warnings
from itertools import count, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from text.splitting import any_settings, any_text, split_many

from chaintag import ChaintagWarning, Document, Entity
from chaintag.text import TokenizerSettings, align

DEFAULTS = TokenizerSettings()


def aligned(document, settings=DEFAULTS):
    (result,) = align([document], settings, quiet=True)
    return result


def test_each_kind_of_change_is_made_and_counted_in_one_warning():
    documents = [
        Document("We met Ann Wu today", [(6, 14, "PER"), (2, 3, "PER")]),
        Document("flights toOslos", [(10, 14, "LOC")]),
        Document("See Panic! At Dawn. Go", [(4, 18, "ORG")]),
        Document("Bank of Ghana", [(8, 13, "LOC"), (0, 13, "ORG"), (0, 4, "ORG")]),
    ]
    with pytest.warns(ChaintagWarning) as notes:
        results = list(align(documents, DEFAULTS))
    assert [(result.sentences, result.tags) for result in results] == [
        ([["We", "met", "Ann", "Wu", "today"]], [["O", "O", "B-PER", "I-PER", "O"]]),
        ([["flights", "to", "Oslo", "s"]], [["O", "O", "B-LOC", "O"]]),
        (
            [["See", "Panic", "!", "At", "Dawn", "."], ["Go"]],
            [["O", "B-ORG", "I-ORG", "I-ORG", "I-ORG", "O"], ["O"]],
        ),
        ([["Bank", "of", "Ghana"]], [["B-ORG", "I-ORG", "I-ORG"]]),
    ]
    (note,) = notes
    for part in ["1 trimmed", "1 dropped as", "1 with an edge", "1 across", "2 dropped for"]:
        assert part in str(note.message)


def test_no_warning_when_quiet_or_when_nothing_changed():
    with warnings.catch_warnings(record=True, action="always") as notes:
        list(align([Document("In Oslo.", [(3, 7, "LOC")])], DEFAULTS))
        list(align([Document("In Oslo.", [(2, 5, "LOC")])], DEFAULTS, quiet=True))
    assert notes == []


def test_all_else_is_kept():
    entity = Entity(2, 7, "LOC", confidence=0.5)
    result = aligned(Document("In Oslo", [entity], meta={"id": 1}, source="a.jsonl", line=3))
    assert result.entities == [Entity(3, 7, "LOC", "Oslo", 0.5)]
    assert (result.meta, result.source, result.line) == ({"id": 1}, "a.jsonl", 3)


def test_given_tokens_pass_unchanged():
    document = Document.from_tokens([["New York's", "a.b"]], [["B-LOC", "O"]])
    assert aligned(document) is document


def test_documents_are_taken_as_needed():
    numbers = count()
    next(align((Document(str(number)) for number in numbers), DEFAULTS))
    assert next(numbers) == 1


@given(any_text.filter(bool), any_settings, st.data())
def test_any_spans_end_up_on_tokens_of_one_sentence(text, settings, data):
    edges = st.sets(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted)
    spans = [(*pair, "X") for pair in data.draw(st.lists(edges, max_size=5))]
    result = aligned(Document(text, spans), settings)
    (plain,) = split_many([text], settings)
    assert "".join(result.tokens.words) == "".join(map("".join, plain))
    for entity in result.entities:
        span = result.tokens.span(entity)
        assert result.tokens.entity(span, text) == entity
        assert not any(span.start < offset < span.end for offset in result.tokens.sentence_offsets)
    assert all(left.end <= right.start for left, right in pairwise(result.entities))
    for start, end, _ in spans:  # none is lost but to a rival, or for being white space
        has_heir = any(kept.start < end and start < kept.end for kept in result.entities)
        assert has_heir or split_many([text[start:end]], settings) == [[]]


@given(any_text, any_settings)
def test_spans_on_whole_tokens_leave_the_tokens_as_they_were(text, settings):
    tokens = aligned(Document(text), settings).tokens
    pairs = zip(tokens.starts, tokens.words, strict=True)
    spans = [(start, start + len(word), "X") for start, word in pairs]
    assert [aligned(Document(text, spans), settings).sentences] == split_many([text], settings)


def ewt_sentences(path):
    """Each raw sentence, with its entities as spans."""
    for block in path.read_text("utf-8").strip().split("\n\n"):
        text = block.partition("# text = ")[2].partition("\n")[0]
        spans, end = [], 0
        for _, word, tag, *_ in (row.split("\t") for row in block.split("\n") if row[0] != "#"):
            start = text.index(word, end)
            end = start + len(word)
            if tag != "O":
                spans.append((spans.pop()[0] if tag[0] == "I" else start, end, tag[2:]))
        yield Document(text, spans)


@pytest.mark.parametrize("split_hyphens", [True, False])
def test_real_entities_seldom_need_a_change_of_tokens(corpora, split_hyphens):
    settings = TokenizerSettings(split_hyphens=split_hyphens)
    documents = list(ewt_sentences(corpora / "uner_ewt" / "en_ewt-ud-dev.iob2"))
    plain = split_many([document.text for document in documents], settings)
    results = align(documents, settings, quiet=True)
    changed = sum(result.sentences != own for result, own in zip(results, plain, strict=True))
    assert sum(len(document.entities) for document in documents) == 966
    assert changed <= 5
