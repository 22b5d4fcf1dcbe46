"""Our CSV kernels against the standard library's module, on any text."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chaintag.errors import DataError
from chaintag.formats import ReadOptions
from chaintag.formats.records import csv_rows as reading
from chaintag.formats.source import Source
from chaintag.formats.writers.csv_cells import csv_of_rows

TEXTS = st.text('ab ,,\t""\n\ré\U0001f600', max_size=40)
DIALECTS = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",\t"),
        "quotechar": st.sampled_from(['"', None]),
        "skipinitialspace": st.booleans(),
    }
)


def source_of(text, piece):
    data = text.encode()
    pieces = [data[at : at + piece] for at in range(0, len(data), piece)]
    return Source("a.csv", pieces, ReadOptions(encoding="utf-8"))


def by_the_module(text, dialect):
    """The line, the spelling and the cells of each row; None for the cells of a bad one."""
    lines = list(source_of(text, 1000).lines(verbatim=True))
    reader = csv.reader(lines, strict=True, **dialect)
    while (before := reader.line_num) < len(lines):
        try:
            cells = next(reader)
        except csv.Error:
            cells = None
        yield before + 1, "".join(lines[before : reader.line_num]), cells


@settings(max_examples=1000, deadline=None)
@given(TEXTS, DIALECTS, st.sampled_from([1, 7, 1000]), st.sampled_from([1, 3, 100]))
def test_rows_are_cut_as_the_module_cuts_them(text, dialect, piece, most):
    found = [
        (line, rows.written.at(row), None if rows.faults[row] else rows.cells_of(row))
        for rows in reading.csv_rows(source_of(text, piece), dialect, most)
        for row, line in enumerate(rows.lines)
    ]
    assert found == list(by_the_module(text, dialect))


def test_a_quote_that_never_closes_is_refused_at_the_limit(monkeypatch):
    monkeypatch.setattr(reading, "MAX_RECORD", 1000)
    endless = iter(lambda: b"more\n", None)
    source = Source("a.csv", (p for ps in ([b'a\n"'], endless) for p in ps), ReadOptions())
    with pytest.raises(DataError, match="longer than the limit") as raised:
        list(reading.csv_rows(source, {"delimiter": ",", "skipinitialspace": False}, 10))
    assert raised.value.line == 2


@settings(deadline=None)
@given(st.lists(st.lists(TEXTS, max_size=3), max_size=4), st.sampled_from(",\t"))
def test_rows_are_written_as_the_module_writes_them(rows, delimiter):
    expected = io.StringIO(newline="")
    csv.writer(expected, delimiter=delimiter).writerows(rows)
    assert csv_of_rows(rows, delimiter).decode() == expected.getvalue()
