"""A batch's arrays are written as its documents would be."""

import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chaintag import Document, Entity
from chaintag.core.spans import Tagged
from chaintag.core.strings import Strings
from chaintag.core.tables import TABLE_BYTES, Table, TextTable, slices
from chaintag.document import LinkedEntity
from chaintag.formats import WRITERS
from chaintag.formats.writers.entity_rows import write_entity_rows
from chaintag.formats.writers.json_batches import write_batches
from chaintag.formats.writers.numbers import spelt

ODD = '"\\\n\t\b\f\0\x1f\x7f\x85\u2028\u2029\ud800é€\U0001f600}, '
TEXT = st.lists(st.sampled_from(ODD) | st.characters(), max_size=12).map("".join)
VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)


@st.composite
def documents(draw):
    text, entities = draw(TEXT), []
    for start in sorted(draw(st.sets(st.integers(0, len(text) - 1), max_size=3))) if text else ():
        end, label = draw(st.integers(start + 1, len(text))), draw(TEXT.filter(bool))
        fields = start, end, label, "", draw(st.none() | st.floats(0.001, 1))
        term = draw(st.none() | TEXT)
        entities.append(Entity(*fields) if term is None else LinkedEntity(*fields, id=term))
    meta = draw(st.dictionaries(TEXT, VALUES, max_size=2))
    return Document(text, entities, meta=meta, first_page=draw(st.none() | st.integers(1, 9)))


@settings(max_examples=300, deadline=None)
@given(st.lists(documents(), min_size=1, max_size=3))
def test_jsonl_is_that_of_the_documents(batch):
    expected = "".join(WRITERS["jsonl"](batch)).encode()
    assert b"".join(write_batches([Tagged.of(batch)])) == expected


@settings(deadline=None)
@given(st.lists(st.tuples(TEXT, TEXT, TEXT, VALUES), min_size=1, max_size=3), TEXT, st.booleans())
def test_a_table_is_written_as_its_documents(rows, name, has_values):
    *strings, values = zip(*rows, strict=True)
    texts, one, other = map(Strings.of, strings)
    columns = {"id": one, f"x{name}": list(values) if has_values else other}
    table = TextTable.of(texts).with_others(columns)
    tagged = Tagged.of(list(table))._replace(documents=table)
    assert b"".join(write_batches([tagged])) == "".join(WRITERS["jsonl"](table)).encode()


@given(st.lists(st.floats(0, 1)))
def test_numbers_read_back_as_they_were(numbers):
    assert list(map(json.loads, spelt(np.array(numbers)).tolist())) == numbers


@pytest.mark.parametrize("to", ["csv", "tsv"])
def test_rows_that_came_before_a_column_get_a_blank_in_it(to):
    metas = [{"row": 0, "a": '=x\t,"\n'}, {"row": 1, "b": "late"}]
    batches = (Tagged.of([Document("Ann", [(0, 3, "PER")], meta=meta)]) for meta in metas)
    written = io.StringIO(b"".join(write_entity_rows(batches, to, {})).decode(), newline="")
    rows = csv.DictReader(written, delimiter="," if to == "csv" else "\t")
    assert [(row["a"], row["b"]) for row in rows] == [("'=x\t,\"\n", ""), ("", "late")]


def test_a_large_cell_is_not_held_once_for_each_entity():
    entities = [(start, start + 1, "X") for start in range(100)]
    document = Document("x" * 100, entities, meta={"row": 0, "blob": "y" * 100_000})
    pieces = list(write_entity_rows([Tagged.of([document])], "csv", {}))
    assert max(map(len, pieces)) < 2 * TABLE_BYTES < sum(map(len, pieces))


@given(st.lists(st.integers(0, 30)), st.integers(1, 40))
def test_slices_hold_each_item_once_and_keep_to_the_limit(sizes, limit):
    runs = [sizes[part] for part in slices(np.array(sizes, np.int64), limit)]
    assert [size for run in runs for size in run] == sizes
    assert all(run and sum(run) - max(run) <= limit for run in runs)


def test_a_table_without_columns_keeps_its_rows():
    assert Table.of([{}, {}]).take(np.array([1, 0, 1])).rows() == [{}] * 3
