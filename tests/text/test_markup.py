"""Markup is in no token, and a mark that the training data keeps in words stays there."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import chaintag
from chaintag import Document, Entity
from chaintag.text import TokenizerSettings, align, infer_settings


def split(text, settings=None):
    [document] = align([Document(text)], settings or TokenizerSettings())
    return " | ".join(map(" ".join, document.sentences))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<b>Maria Lopez</b>&nbsp;left", "Maria Lopez left"),
        ("\x1b[1;31mMaria\x1b[0m left&#33;&#x21;", "Maria left"),
        ('<FONT face="Times New Roman"\nsize=2>Oslo</FONT><o:p></o:p>', "Oslo"),
        ("<ul><li>Paris</li><li class=x>Berlin<br />Rome</ul>", "Paris | Berlin | Rome"),
        ("<!DOCTYPE html><style>p {font: Arial}</style>Oslo", "Oslo"),
        ("Jo <jo@example.org>", "Jo < jo@example.org >"),
        ("<https://example.org/?a=b>", "< https://example.org/?a=b >"),
        ("<Maria Lopez> <Mark> <IBM>", "< Maria Lopez > < Mark > < IBM >"),
        ("if a <b and c> d, Holt&Berg;", "if a < b and c > d , Holt & Berg ;"),
    ],
)
def test_markup_is_in_no_token(text, expected):
    assert split(text) == expected


def test_a_saved_model_keeps_its_tokeniser():
    record = dict(vars(TokenizerSettings(version=2)))
    del record["skips_markup"], record["inner_marks"]
    assert split("<b>Oslo", TokenizerSettings.from_record(record)) == "< b > Oslo"


def test_rules_see_all_of_the_text(tmp_path):
    (tmp_path / "terms").write_text("Halden Works\nLund")
    tagger = chaintag.train(rule={"MAIL": "builtin:email", "TERM": tmp_path / "terms"})
    texts = ['<a href="mailto:jo@example.org">Halden&nbsp;Works</a>', "", '<img alt="Lund">']
    found = [[entity.text for entity in tagged.entities] for tagged in tagger.tag_many(texts)]
    assert found == [["jo@example.org", "Halden&nbsp;Works"], [], ["Lund"]]


PIECES = st.lists(st.sampled_from(["<b>", "<p>", "&amp;", "Oslo", "to", " ", ". "]), max_size=8)


@given(PIECES.map("".join).filter(str.strip), st.data())
def test_any_span_can_be_fixed_in_or_across_markup(tagger, text, data):
    visible = [at for at, character in enumerate(text) if character != " "]
    start, last = sorted(data.draw(st.sampled_from(visible)) for _ in "ab")
    fixed = Entity(start, last + 1, "X", text[start : last + 1], 1.0)
    _, tagged, after = tagger.tag_many(["<p>", text, "Ada Lovelace"], fixed=[[], [fixed], []])
    assert fixed in tagged.entities
    assert after == tagger.tag("Ada Lovelace")


def test_data_whose_entities_lie_in_markup_keeps_it():
    documents = [
        Document(f'<img alt="{town}"> here', [(10, 14, "LOC")]) for town in ["Oslo", "Lund"]
    ]
    assert [e.text for e in chaintag.train(documents).tag('<img alt="Oslo">').entities] == ["Oslo"]


def test_a_mark_that_the_data_keeps_inside_words_stays_there():
    sentence = ['"', "אמר", '"', 'ארה"ב', 'צה"ל', "a", "/", "b"]
    settings = infer_settings([Document.from_tokens([sentence])])
    assert split('"ארה"ב" a/b 5"x', settings) == '" ארה"ב " a / b 5 " x'
    assert split('ארה"ב') == 'ארה " ב'
