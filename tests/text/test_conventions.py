import json
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st
from text.splitting import any_settings, any_text, split

from chaintag import Document
from chaintag.errors import DataError
from chaintag.text import TokenizerSettings, infer_settings
from chaintag.text.settings import VERSION


def learned_from(*sentences):
    return infer_settings([Document.from_tokens([line.split(" ") for line in sentences])])


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ("a London-based firm - big", "a London-based firm - big"),
        ("a London - based firm", "a London-based firm"),
        ("Ann 's dog is n't here", "Ann's dog isn't here"),
        ("Ann 's dog isn't here", "Ann's dog isn't here"),
        ("Ann's dog isn’t here", "Ann's dog isn’t here"),
        ("jusqu' à l' Europe", "jusqu'à l'Europe"),
        ("dans l'Europe", "dans l'Europe"),
        ("dün Ankara 'da", "dün Ankara'da"),
        ("see #Oslo @ ann", "see #Oslo @ann"),
        ("see # Oslo @ann", "see #Oslo @ann"),
        ("на ул. Мира", "на ул. Мира"),
        ("am 3. Oktober", "am 3. Oktober"),
        ("买 i P a d 2 0", "买iPad20"),
        ("买 iPad 吗", "买iPad吗"),
    ],
)
def test_text_is_split_as_the_corpus_was(tokens, text):
    assert split(text, learned_from(tokens, tokens)) == tokens


def test_stops_that_were_left_on_by_accident_make_no_abbreviations():
    lines = ["1. Go home.", "2. Stay home.", "so late. Yes", "a cat. a cat. a cat a cat"]
    assert learned_from(*lines).abbreviations == ""


def test_documents_without_tokens_give_the_defaults():
    documents = [Document("A long-term plan"), Document.from_tokens([[]])]
    assert infer_settings(documents) == TokenizerSettings()


@given(st.lists(st.lists(any_text.filter(bool), max_size=4), max_size=3))
def test_any_corpus_gives_settings_that_survive_json(sentences):
    settings = infer_settings([Document.from_tokens(sentences * 2)])
    record = json.loads(json.dumps(asdict(settings)))
    assert TokenizerSettings.from_record(record) == settings
    assert record == asdict(settings)


@given(any_settings, st.sampled_from(list(asdict(TokenizerSettings()))))
def test_a_missing_or_mistyped_field_is_refused(settings, name):
    record = asdict(settings) | {"version": VERSION}
    for damaged in ({**record, name: [1]}, {k: v for k, v in record.items() if k != name}):
        with pytest.raises(DataError, match="damaged"):
            TokenizerSettings.from_record(damaged)


@pytest.mark.parametrize("record", [None, [], {**asdict(TokenizerSettings()), "more": 1}])
def test_other_records_are_refused(record):
    with pytest.raises(DataError, match="damaged"):
        TokenizerSettings.from_record(record)


def test_a_newer_version_says_to_upgrade():
    with pytest.raises(DataError, match="upgrade"):
        TokenizerSettings.from_record({"version": VERSION + 1, "more": 1})
