"""CSV and TSV, in which every character outside the changed cells stays as it was written."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np

from chaintag.core.arrays import Offsets, offsets_of
from chaintag.core.strings import Strings
from chaintag.core.tables import slices
from chaintag.formats.column_names import is_column_name, is_usual_name
from chaintag.formats.names import plain
from chaintag.formats.records.csv_rows import Rows
from chaintag.formats.records.sheet_rows import DATA, HEADER, OTHER, sheet_rows
from chaintag.formats.records.text_rows import Sheet, find_sheet
from chaintag.formats.rewriting.nested import NAMES_FIELD
from chaintag.formats.rewriting.records import (
    BATCH_CHARACTERS,
    Records,
    Rewriting,
    byte_order_mark,
    no_such_field,
)
from chaintag.formats.source import Source
from chaintag.formats.writers.csv_cells import with_cells

_UNCHANGED = -1


def holds_no_tokens(source: Source) -> bool:
    """Return whether a table of short cells has a record a row, as a list of contacts does."""
    sheet = find_sheet(source)
    has_tags = any(re.match(r"[BI]-\w", cell) for row in sheet.rows for cell in row[1:])
    has_tokens = not {"word", "token"}.isdisjoint(map(plain, sheet.names))
    is_delimited = len(sheet.names) > 1 and sheet.dialect["delimiter"] in ",;"
    return (source.extension in (".csv", ".tsv") or is_delimited) and not (has_tags or has_tokens)


def rewriting(source: Source, fields: Sequence[str]) -> Rewriting:
    """Return a record for each row. Titles and the header go with the first."""
    sheet = find_sheet(source)
    extension = ".tsv" if sheet.dialect["delimiter"] == "\t" else ".csv"
    write = partial(chain, [byte_order_mark(source)])
    return Rewriting(sheet_records(sheet, fields, source), write, extension)


def sheet_records(sheet: Sheet, fields: Sequence[str], source: Source) -> Iterator[Records]:
    """Yield the rows in batches, each of which is rebuilt as one piece of UTF-8."""
    keys, width = sheet.keys, len(sheet.keys)
    if missing := [name for name in fields if name not in keys]:
        raise no_such_field(missing[0], keys, source)
    # What was taken for a header may be the first row of data, so only a sure name stays untagged.
    is_header = sheet.top and any(is_usual_name(key) for key in keys if key[:1].isalpha())
    is_name = [bool(is_header) and is_column_name(name.strip()) for name in sheet.names]
    shown = [key if is_name[at] else f"column {at + 1}" for at, key in enumerate(keys)]

    # The field of a cell, by its row's kind and its column. The last is for those past the others.
    field_names, field_of = [*shown, NAMES_FIELD, "titles"], np.full((3, width + 1), _UNCHANGED)
    for at in (at for at, key in enumerate(keys) if key in fields or not fields):
        field_of[DATA, at], field_of[HEADER, at] = at, _UNCHANGED if is_name[at] else width
    field_of[OTHER] = width + 1
    dialect = sheet.dialect["delimiter"], sheet.dialect.get("quotechar", '"') is not None

    def records(rows: Rows, kinds: Offsets) -> Records:
        owners = np.repeat(np.arange(len(kinds)), rows.counts)
        columns = np.arange(len(owners)) - offsets_of(rows.counts)[owners]
        cells, numbers = (
            rows.firsts[owners] + columns,
            field_of[kinds[owners], columns.clip(0, width)],
        )
        is_chosen = (numbers != _UNCHANGED) & (rows.cells.ends[cells] > rows.cells.starts[cells])
        cells, stops = cells[is_chosen], np.flatnonzero(kinds[:-1] == DATA) + 1
        offsets = owners[is_chosen].searchsorted(np.concatenate([[0], stops, [len(kinds)]]))

        def rebuild(new: Strings) -> list[bytes]:
            return [with_cells(rows.written, rows.written_cells.take(cells), new, *dialect)]

        texts, line = rows.cells.take(cells), int(rows.lines[-1])
        return Records(texts, offsets, numbers[is_chosen], field_names, rebuild, line)

    for rows, kinds in sheet_rows(sheet, source, fields):
        for part in slices(rows.written.lengths, BATCH_CHARACTERS):
            yield records(rows.take(part), kinds[part])
