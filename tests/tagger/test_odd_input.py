"""Whatever a caller passes, the answer is right or an error: no kernel sees it unchecked."""

import enum
from collections import UserList, deque
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import chaintag
from chaintag import ChaintagError, Document, Entity
from chaintag.errors import UsageError

WORDS, TAGS = ["Ada", "lives", "in", "Oslo"], ["B-PER", "O", "O", "B-LOC"]


class Boastful(list):
    def __len__(self):
        return super().__len__() + 1000


class LongText(str):
    def __len__(self):
        return 10**6


@pytest.mark.parametrize("rows", [1, 4])
def test_a_data_frame_is_no_sentence(tagger, rows):
    frame = pytest.importorskip("pandas").DataFrame({"word": WORDS, "tag": TAGS})[:rows]
    for call in (
        lambda: Document.from_tokens([frame[["word"]]]),
        lambda: Document.from_tokens([frame["word"]], [frame[["tag"]]]),
        lambda: tagger.predict([frame[["word"]]]),
        lambda: tagger.tag_many(frame),
        lambda: tagger.tag_many({"text": "Ada"}),
    ):
        with pytest.raises(UsageError):
            call()
    assert Document.from_tokens([frame["word"]], [frame["tag"]]).tags == [TAGS[:rows]]


@pytest.mark.parametrize(
    "edit",
    [
        lambda tokens: tokens.words.pop(),
        lambda tokens: tokens.words.append("more"),
        lambda tokens: tokens.words.__setitem__(3, "x" * 10**6),
        lambda tokens: tokens.words.__setitem__(0, "Eva"),
        lambda tokens: tokens.words.__setitem__(0, None),
        lambda tokens: tokens.starts.reverse(),
        lambda tokens: tokens.starts.__setitem__(0, -5),
        lambda tokens: tokens.starts.__setitem__(3, 2**63 - 1),
        lambda tokens: tokens.sentence_offsets.insert(1, 99),
        lambda tokens: tokens.sentence_offsets.clear(),
    ],
)
def test_edited_tokens_are_an_error(tagger, edit):
    document = Document.from_tokens([WORDS], [TAGS])
    edit(document.tokens)
    for call in (tagger.tag, tagger.nbest, tagger.evaluate, chaintag.train):
        with pytest.raises(ChaintagError, match="no longer fit"):
            call(document)
    with pytest.raises(ChaintagError, match=r"no longer fit|another text"):
        tagger.tag(document, fixed=[(0, 3, "PER")])


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_results_come_before_the_error_of_a_later_text(tagger, threads):
    results = []
    with pytest.raises(UsageError, match="position 5000"):
        results.extend(tagger.tag_many(["Ada lives."] * 5000 + [float("nan")], threads=threads))
    assert len(results) == 5000


def test_members_of_an_enumeration_are_their_values():
    Label = enum.Enum("Label", {"PER": "PER", "O": "O"}, type=str)
    spanned = Document("Ada lives", [Entity(0, 3, Label.PER)])
    tagged = Document.from_tokens([["Ada", "lives"]], [[Label.PER, Label.O]])
    for document in (spanned, tagged):
        assert chaintag.train(document).predict([["Ada", "lives"]]) == [["B-PER", "O"]]


@pytest.mark.parametrize("span", [(0, 2), (1, 3), (0, 6)])
def test_an_entity_with_an_edge_inside_a_given_token_is_refused(span):
    given = Document.from_tokens([WORDS])
    with pytest.raises(ChaintagError, match="does not lie on the given tokens"):
        chaintag.train(Document(given.text, [(*span, "PER")], tokens=given.tokens))


def _objects(items):
    array = np.empty(len(items), object)
    for position, item in enumerate(items):
        array[position] = item
    return array


def _keys(items):
    return dict.fromkeys(map(str, items))


CONTAINERS = st.sampled_from([list, tuple, deque, UserList, iter, Boastful, _objects, _keys])
LEAVES = st.sampled_from([*WORDS, "O", "B-X", "", LongText("Oslo"), None, 3, b"x", np.array(1.0)])
ODD = st.recursive(
    LEAVES,
    lambda inner: st.builds(
        lambda kind, items: kind(items), CONTAINERS, st.lists(inner, max_size=3)
    ),
)


@given(ODD, ODD)
def test_odd_containers_give_a_sound_answer_or_an_error(tagger, first, second):
    with suppress(ChaintagError):
        assert list(map(len, tagger.predict(first))) == [len(list(each)) for each in first]
    for call in (
        lambda: [tagger.tag(first)],
        lambda: list(tagger.tag_many(first)),
        lambda: [tagger.tag("Ada lives", fixed=first)],
        lambda: [tagger.tag(Document.from_tokens(first))],
        lambda: [tagger.tag(Document.from_tokens(first, second))],
    ):
        with suppress(ChaintagError):
            for document in call():
                assert all(document.text[e.start : e.end] == e.text for e in document.entities)


def test_the_call_path_without_checks_of_types_gives_the_same(tagger, split, monkeypatch):
    def answers():
        texts = [document.text for document in split[1]]
        tags = [tagger.predict(document.sentences) for document in split[1]]
        return list(tagger.tag_many(texts, threads=2)), tags, tagger.nbest(texts[0]), tagger.tag("")

    checked = answers()
    if chaintag.jit.IS_TUNED:
        monkeypatch.setattr(chaintag.jit.tuned, "checks_every_call", False)
    assert answers() == checked


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sentences", [[[*WORDS, ""]], [[""]], [["", ""], []]])
def test_an_empty_token_takes_a_recall_bias(tagger, sentences):
    assert list(map(len, tagger.predict(sentences, recall_bias=1))) == list(map(len, sentences))
