import hashlib
import random
import textwrap

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from text.splitting import PIECES, VARIANTS, any_settings, any_text, split, split_many

from chaintag.core.characters import INVISIBLE, SPACE, characters
from chaintag.text import TokenizerSettings, segment
from chaintag.text.sentences import LONGEST_SENTENCE
from chaintag.text.tables import tables_for
from chaintag.text.tokens import LONGEST_TOKEN

TOKENS = {
    "Mr. J. R. Smith Jr. of Acme Inc., St. Louis": "Mr. J. R. Smith Jr. of Acme Inc. , St. Louis",
    "a Ph.D. and B.Sc. by 9 a.m. in the U.S.": "a Ph.D. and B.Sc. by 9 a.m. in the U.S.",
    "Dr.Watson and J.K.Rowling": "Dr. Watson and J.K. Rowling",
    "No. 10 said no.": "No. 10 said no .",
    "Ada's and Bo’s can't, DON’T": "Ada 's and Bo ’s ca n't , DO N’T",
    "the Smiths' dog, O'Brien, 'single'": "the Smiths ' dog , O'Brien , ' single '",
    "l'Europe et d’Italie": "l' Europe et d’ Italie",
    "a U.S.-based long-term deal--or not": "a U.S. - based long - term deal -- or not",
    "$3,000.50 (5%) at 10:30 on 2024-01-02": "$ 3,000.50 ( 5 % ) at 10:30 on 2024-01-02",
    "AT&T, Ann&Bo, and/or snake_case": "AT&T , Ann & Bo , and / or snake_case",
    "(https://a.org/x_(y)?z=1), a.org/b.": "( https://a.org/x_(y)?z=1 ) , a.org/b .",
    "<a.b-c+d@x-y.co.uk> a@b.org.": "< a.b-c+d@x-y.co.uk > a@b.org .",
    "#Oslo @ann :-) so?!": "# Oslo @ ann :-) so ?!",
    "Oslo👨‍👩‍👧👍🏽🇳🇴🇸🇪❤️": "Oslo 👨‍👩‍👧 👍🏽 🇳🇴 🇸🇪 ❤️",
    "Jose\u0301, co\u00adop \u200eAda": "Jose\u0301 , co\u00adop Ada",
    "\ufeffa\u00a0b\x00c \ud800": "a b c \ud800",
    "北京iPhone15です น้ำ 서울에서": "北 京 iPhone15 で す น้ ำ 서울에서",
}

SENTENCES = {
    "It rained. Ann left! Why? Nobody knows.": "It rained . | Ann left ! | Why ? | Nobody knows .",
    "She left the U.S. The U.S. Army stayed.": "She left the U.S. | The U.S. Army stayed .",
    "Try plan B. It works in Mass. towns.": "Try plan B . | It works in Mass. towns .",
    "It has mass. Ann said so.": "It has mass . | Ann said so .",
    'Bo said "Go." "Why?" he asked.': 'Bo said " Go . " | " Why ? " he asked .',
    "(It is “late.”) Ann left.[1] Bo too": "( It is “ late . ” ) | Ann left . [ 1 ] | Bo too",
    "« Oui. » Il part.": "« Oui . » | Il part .",
    "went to paris. loved it! go": "went to paris . | loved it ! | go",
    "Take 5 tbsp. sugar": "Take 5 tbsp . sugar",
    "Well... Ann left... The end": "Well ... Ann left ... | The end",
    "Yahoo! Inc. rose.It fell": "Yahoo ! Inc. rose . | It fell",
    "你好。“好！”他说?对": "你 好 。 | “ 好 ！ ” | 他 说 ? | 对",
    "迈克尔.乔丹": "迈 克 尔 . 乔 丹",
    "राम आया। वह गया। هل؟ نعم": "राम आया । | वह गया । | هل ؟ | نعم",
    "He moved to New\nYork City and never came back.": (
        "He moved to New York City and never came back ."
    ),
    "Ann met Barack\r\nObama in\rBerlin": "Ann met Barack Obama in Berlin",
    "one\n\ntwo\r\n \r\nthree\r\rfour\u2029five": "one | two | three | four | five",
    "Ann Wu\nOslo Office\nCall us": "Ann Wu | Oslo Office | Call us",
    "Wu visits Oslo\nNorway gave a warm welcome to its guest on Monday": (
        "Wu visits Oslo | Norway gave a warm welcome to its guest on Monday"
    ),
    "Buy:\n- red wine\n* tea\n1. Milk\n2) eggs": "Buy : | - red wine | * tea | 1 . Milk | 2 ) eggs",
    "Offices:\nLondon\nParis\nNew York": "Offices : | London | Paris | New York",
    "Regards,\nAnn Wu\nHead of Sales\nAcme Ltd.\nann@acme.org": (
        "Regards , Ann Wu | Head of Sales | Acme Ltd. | ann@acme.org"
    ),
    "Peter Miller\tJohn Carter met\n\tAnn": "Peter Miller | John Carter met Ann",
    "Berlin–Madrid, 1990–95 – so": "Berlin | – | Madrid , 1990 – 95 – so",
    "## Our plan\nsell more\n----\nsoon": "## Our plan | sell more | ---- | soon",
}


@pytest.mark.parametrize(("text", "expected"), [*TOKENS.items(), *SENTENCES.items()], ids=ascii)
def test_default_splitting(text, expected):
    assert split(text) == expected


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        ({"split_hyphens": False}, "U.S.-based ex-U.S. aide-", "U.S.-based ex-U.S. aide -"),
        ({"clitics": "'da"}, "Ankara’da isn't Bo's", "Ankara ’da isn't Bo's"),
        ({"word_signs": "# @"}, "#Oslo, @_ann_ C# a@b.org", "#Oslo , @_ann_ C # a@b.org"),
        ({"abbreviations": "Ул. 0."}, "Ул. Мира am 3. Mai", "Ул. Мира am 3. Mai"),
        ({"by_whitespace": True}, "St., O'Hare (IL) 3.", "St., O'Hare (IL) 3."),
        ({"sentences": "lines"}, "One. Two\tthree\nfour", "One . Two three | four"),
        ({"sentences": "none"}, "One. Two\n\nThree", "One . Two Three"),
        ({"dashes_separate": False}, "Bose–Einstein", "Bose – Einstein"),
        ({"by_character": True}, "买Pe\u0301 3.5。好", "买 P e\u0301 3 . 5 。 | 好"),
    ],
)
def test_each_setting(options, text, expected):
    assert split(text, TokenizerSettings(**options)) == expected


@pytest.mark.parametrize("width", range(30, 100, 7))
def test_wrapping_changes_nothing(width):
    text = (
        "Ada Lovelace wrote to Mr. Charles Babbage from New South Wales in 1843. The Royal Bank of "
        "Scotland Group and J. P. Morgan paid for it, said Mary Ann Evans of the New York Times."
    )
    assert split(textwrap.fill(text, width)) == split(text)


def test_empty_texts_have_no_sentences():
    assert split_many(["", "Hi", " \n"], TokenizerSettings()) == [[], [["Hi"]], []]
    assert split_many([], TokenizerSettings()) == []


@settings(max_examples=500)
@given(any_text, any_settings)
def test_tokens_cover_all_but_white_space(text, chosen):
    (sentences,) = split_many([text], chosen)
    words = [word for sentence in sentences for word in sentence]
    assert all(sentences)
    assert all(words)
    blank = (SPACE, INVISIBLE) if chosen.version > 1 else (SPACE,)
    kinds = characters().kinds
    assert all(kinds[ord(edge)] not in blank for word in words for edge in (word[0], word[-1]))
    assert [c for c in "".join(words) if kinds[ord(c)] not in blank] == [
        c for c in text if kinds[ord(c)] not in blank
    ]


@given(st.lists(any_text, max_size=4), any_settings)
def test_texts_do_not_affect_each_other(texts, chosen):
    assert split_many(texts, chosen) == [split_many([text], chosen)[0] for text in texts]


@pytest.mark.parametrize("chosen", VARIANTS)
def test_tokens_and_sentences_are_bounded(chosen):
    units = [*PIECES, "a ", "a.", "a-", "a'", "a+", "a@", "a://", "A. ", "👩\u200d"]
    batch = segment([unit * 2000 for unit in units], chosen)
    assert (batch.ends - batch.starts).max() == LONGEST_TOKEN
    assert np.diff(batch.sentence_offsets).max() == LONGEST_SENTENCE


def test_version_1_never_changes():
    """Saved models rely on it. New behaviour belongs under a new version, not a new digest."""
    draw = random.Random(0).random
    text = "".join(PIECES[int(draw() * len(PIECES))] for _ in range(200_000))
    digest = hashlib.sha256()
    for chosen in VARIANTS[:3]:
        batch, tables = segment([text], chosen), tables_for(chosen)
        words = np.sort(tables.lexicon[tables.lexicon != 0])
        for array in (batch.starts, batch.ends, batch.sentence_offsets, tables.roles, words):
            digest.update(array.astype("<i8").tobytes())
    assert digest.hexdigest()[:16] == "6b74d1e0a1beeb03"


@pytest.mark.parametrize(
    ("version", "expected"), [(2, "b692386ca1b1e3b5"), (3, "5eb0e21cfd9bfc5b")]
)
def test_later_versions_never_change(version, expected):
    markup = ["<b>", "</P>", '<a href="x">', "<", ">", "&amp;", "&x;", "\x1b[0m", '"']
    text = "".join(random.Random(0).choices([*PIECES, *markup], k=100_000))
    batch = segment([text], TokenizerSettings(version=version, inner_marks='"' * (version > 2)))
    edges = np.concatenate([batch.starts, batch.ends, batch.sentence_offsets]).astype("<i8")
    assert hashlib.sha256(edges.tobytes()).hexdigest()[:16] == expected
