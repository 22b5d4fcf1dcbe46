"""What each template means, read back through the features' names."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaintag import Document
from chaintag.errors import DataError
from chaintag.features.extraction import discover
from chaintag.features.lexicon import POSITIONS, Lexicons
from chaintag.features.naming import name_feature
from chaintag.features.space import FeatureSpace, unpack
from chaintag.features.tables import ABSENT, KeyTable
from chaintag.features.templates import ANCHORS, Layout
from chaintag.tagger.given_tokens import batch_of_documents
from chaintag.tagger.word_lists import batch_of_sentences


def extracted(template, *documents, least_count=1):
    batch = batch_of_documents(
        [Document.from_tokens([line.split() for line in text.split("\n")]) for text in documents]
    )
    return discover(FeatureSpace(Layout([template])), batch, {}, least_count)[:2]


def values(template, *documents, least_count=1):
    return first_symbols(*extracted(template, *documents, least_count=least_count))


def first_symbols(space, features):
    """For each token, the first symbol of each of its features."""
    symbols = [space.symbols[s].replace("\0edge", "|") for s in unpack(space.table.keys)[1]]
    return [[symbols[f] for f in ids] for ids in np.split(features.ids, features.offsets[1:-1])]


@pytest.mark.parametrize(
    ("template", "word", "expected"),
    [
        ("word[0]", "O’Neil", ["O'Neil"]),
        ("word[0]", "Ma\u0301la\u00adga", ["Málaga"]),
        ("lower[0]", "ΑΘΗΝΑ-2004", ["αθηνα-0000"]),
        ("shape[0]", "McCoy's-2", ["XxXxx'x-d"]),
        ("short_shape[0]", "McCoy's-22", ["XxXx'x-d"]),
        ("short_shape[0]", "भारत", ["L"]),
        ("casing[0]", "iPhone", ["xX"]),
        ("casing[0]", "U.S.", ["X"]),
        ("casing[0]", "東京", ["Z"]),
        ("capital[0]", "Oslo", ["X"]),
        ("capital[0]", "oslo", []),
        ("name[0]", "oslo", []),
        ("word.prefix2[0]", "Oslo", ["Os"]),
        ("lower.suffix3[0]", "OSLO", ["slo"]),
        ("lower.suffix3[0]", "at", []),
        ("name.gram4[0]", "Berlin", ["berl", "erli", "rlin"]),
        ("word[0]", "\u200d", []),
    ],
)
def test_forms(template, word, expected):
    assert values(template, word) == [expected]


def test_windows_stop_at_the_sentence():
    assert values("word[-1]", "a b\nc") == [["|"], ["a"], ["|"]]
    assert values("word[1..2]", "a b c d\ne") == [["b", "c"], ["c", "d"], ["d"], [], []]


def test_anchors():
    text = "the New York Times said"
    assert values("names: word[run_end]", text) == [[], ["Times"], ["Times"], ["Times"], []]
    assert values("names: word[run_start-1]", text) == [[], ["the"], ["the"], ["the"], []]
    assert values("word[document_start]", "a\nb", "c") == [["a"], ["a"], ["c"]]


def test_other_mentions_are_sought_in_the_document_alone():
    found = values("elsewhere: word[-1]", "Mr Li\nby LI\nby Li", "to Li")
    assert found == [[], ["by"], [], ["Mr", "by"], [], ["by", "Mr"], [], []]


def by_definition(scope, anchor, offset, document):
    """For each token of one document, what `word[anchor+offset]` reads in a scope."""
    spots = [(sentence, at) for sentence in document for at in range(len(sentence))]
    words = [sentence[at] for sentence, at in spots]

    def reads(t):
        sentence, at = spots[0] if anchor == "document_start" else spots[t]
        step = {"run_start": -1, "run_end": 1}.get(anchor)
        while step and 0 <= at + step < len(sentence) and sentence[at + step].isupper():
            at += step
        at = {"sentence_start": 0, "sentence_end": len(sentence) - 1}.get(anchor, at) + offset
        return sentence[at] if 0 <= at < len(sentence) else "|"

    def sources(t):
        same = [other for other, word in enumerate(words) if word.lower() == words[t].lower()]
        place = same.index(t)
        return same[:place][::-1][:5] + same[place + 1 :][:5] if scope == "elsewhere: " else [t]

    return [
        list(dict.fromkeys(map(reads, sources(t)))) if word.isupper() or not scope else []
        for t, word in enumerate(words)
    ]


@given(
    st.sampled_from(["", "names: ", "elsewhere: "]),
    st.sampled_from(ANCHORS),
    st.integers(-4, 4),
    st.lists(st.lists(st.lists(st.sampled_from("aAAbBc"), max_size=9), max_size=5), max_size=3),
)
def test_every_scope_and_anchor_meets_its_definition(scope, anchor, offset, documents):
    documents = [[["a"]], *documents]
    batch = batch_of_documents(list(map(Document.from_tokens, documents)))
    layout = Layout([f"{scope}word[{anchor}{offset:+}]"])
    assert first_symbols(*discover(FeatureSpace(layout), batch, {}, 1)[:2]) == [
        found for document in documents for found in by_definition(scope, anchor, offset, document)
    ]


def test_only_compound_features_need_to_repeat():
    assert values("word[0]", "a b a b c", least_count=2) == [[word] for word in "ababc"]
    assert values("word[0] word[1]", "a b a b c", least_count=2) == [["a"], [], ["a"], [], []]


def test_features_have_readable_names():
    space, _ = extracted("lower[-1] shape[0]", "Mr. Li")
    assert (
        name_feature(space, 1)
        == 'the word before in lower case is "mr." and shape of the word is "Xx"'
        " (a capital, then a small letter)"
    )


@pytest.mark.parametrize("template", ["sound[0]", "word", "word[middle]", "often: word[0]"])
def test_an_unknown_template_says_to_upgrade(template):
    with pytest.raises(DataError, match="Upgrade"):
        Layout([template])


def test_a_table_numbers_keys_as_they_arrive():
    keys = np.random.default_rng(0).integers(20_000, size=50_000) << 20
    numbers = {}
    expected = [numbers.setdefault(key, len(numbers)) for key in keys.tolist()]
    table = KeyTable()
    assert table.look_up(keys, grow=True).tolist() == expected
    assert table.look_up(np.array([1, keys[0]])).tolist() == [-1, 0]


@given(st.lists(st.integers(ABSENT, 300), max_size=400), st.integers(0, 40))
def test_a_small_table_fills_up_and_grows(keys, room):
    known = [key for key in dict.fromkeys(keys) if key != ABSENT]
    table, asked = KeyTable(room=room), np.arange(ABSENT, 301)
    table.look_up(np.array(keys, np.int64), grow=True)
    expected = [known.index(key) if key in known else ABSENT for key in asked]
    assert table.look_up(asked).tolist() == expected


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("in NEW YORK City .", "- first inner last -"),
        ("New York cafe", "first last -"),
        ("New Jersey", "- -"),
        ("Winston-Salem", "whole"),
        ("Winston - Salem", "first inner last"),
        ("Ne w York", "- - -"),
        ("去 北 京", "- first last"),
        ("L’Aquila", "whole"),
    ],
)
def test_lexicons_match_the_longest_phrase(sentence, expected):
    lexicon = Lexicons(["York", "New York\n  New  York City \n\nWinston-Salem\n北京\nL'Aquila"])
    words = sentence.split()
    found = lexicon.positions(batch_of_sentences([words]))[1]
    assert [[*POSITIONS, "-"][place] for place in found] == expected.split()


def test_a_phrase_never_crosses_sentences():
    assert Lexicons(["New York"]).positions(batch_of_sentences([["New"], ["York"]])).max() == -1
