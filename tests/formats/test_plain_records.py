"""Plain JSON records take short ways, which must give what the closer looks give."""

import json
from unittest.mock import patch

import pytest
from commands import run_here
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chaintag.core.tables import TextTable
from chaintag.errors import DataError
from chaintag.formats import ReadOptions, decoding, open_input
from chaintag.formats.records import plain

KEYS = st.sampled_from(["text", "Text", "body", "data", "tokens", "tags", "id", "entities", "a.b"])
TEXTS = st.sampled_from(["Ann left", "", "[1] Ann", "{x}", '["Ann", "left"]', "B-PER O", "\ud800"])
OTHERS = st.sampled_from([None, 7, 2**70, 0.5, [], ["Ann", "left"], ["B-PER", "O"], {"b": "Ann"}])


@st.composite
def records(draw):
    keys = draw(st.lists(KEYS, min_size=1, max_size=3, unique=True))
    alike = st.fixed_dictionaries(dict.fromkeys(keys, TEXTS | TEXTS | OTHERS))
    return draw(st.lists(alike | alike | st.dictionaries(KEYS, TEXTS), min_size=1, max_size=3))


def outcome(path, options):
    found = []
    try:
        for d in open_input(path, options).documents:
            found.append((d.text, d.tokens, list(d.meta.items()), d.line))
    except DataError as error:
        found.append(str(error))
    return found


@settings(max_examples=500, deadline=None, suppress_health_check=list(HealthCheck))
@given(records(), st.sampled_from([None, "body", "a.b"]))
@pytest.mark.filterwarnings("ignore")
def test_the_short_ways_change_nothing(save, records, field):
    path, options = save(records), ReadOptions(format="json", text_field=field)
    with patch.object(plain, "_keys_to_check", return_value=[]):
        expected = outcome(path, options)
    assert outcome(path, options) == expected


def test_only_the_block_with_an_odd_record_is_read_a_record_at_a_time(save, monkeypatch):
    monkeypatch.setattr(decoding, "PIECE", 1 << 16)
    rows = [{"id": n, "text": None if n == 20_000 else f"[{n}] Ann left"} for n in range(30_000)]
    items = list(open_input(save(rows), ReadOptions()).items)
    assert sum(len(item) for item in items if isinstance(item, TextTable)) > 25_000
    documents = open_input(save(rows), ReadOptions()).documents
    expected = [(row["text"] or "", {"id": row["id"]}, row["id"] + 1) for row in rows]
    assert [(d.text, d.meta, d.line) for d in documents] == expected


def test_the_other_fields_come_back_as_they_were(model, save, tmp_path):
    values = [2**70, 1e-7, None, True, 'a "b"\u2028', [1, {"c": []}], {}]
    rows = [{"before": value, "text": "Ann left.", "after": value} for value in values]
    run_here("tag", model, save(rows, "in.jsonl"), "-o", tmp_path / "out.jsonl")
    written = list(map(json.loads, (tmp_path / "out.jsonl").read_text("utf-8").splitlines()))
    assert [{key: record[key] for key in rows[0]} for record in written] == rows
