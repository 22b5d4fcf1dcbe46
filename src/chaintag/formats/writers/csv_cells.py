"""Cells as CSV, a batch of rows at a time: new tables, and a file's own rows with other cells."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from typing import Any

import numpy as np

from chaintag.core.arrays import Bytes, CodePoints, Flags, Offsets, offsets_of
from chaintag.core.strings import Strings
from chaintag.core.tables import Column
from chaintag.formats.writers.json_records import as_text
from chaintag.formats.writers.numbers import spelt
from chaintag.jit import direct_kernel, int64, routine
from chaintag.jit.strings import MOST_BYTES, packed, put_bytes, put_character, put_text

# What a spreadsheet would run. A signed number is only a number.
_FORMULA = re.compile(r"(?![+-](?:\d[\d.,]*|[.,]\d+)(?:[eE][+-]?\d+)?%?\Z)\s*[=+\-@]")
# Whether a formula can start with each character. The last entry is for all that follow it.
_MAY_OPEN_FORMULA = np.array([chr(c).isspace() or chr(c) in "=+-@" for c in range(0x3002)])
_QUOTE, _APOSTROPHE, _LF, _CR = map(ord, "\"'\n\r")
_LINE_END = b"\r\n"


def csv_of_columns(columns: Sequence[Column], delimiter: str) -> bytes:
    """Return a table as CSV, in which no cell is a formula."""
    cells = Strings.between(*packed(list(_as_strings(columns))))
    by_row = np.arange(cells.size).reshape(len(columns), -1).T.ravel()
    return _csv(cells.take(by_row), np.arange(0, cells.size + 1, len(columns)), delimiter)


def csv_of_rows(rows: Sequence[Sequence[str]], delimiter: str) -> bytes:
    """Do the same for rows, which need not be equally long."""
    return _csv(Strings.of(list(chain(*rows))), offsets_of(list(map(len, rows))), delimiter)


def _as_strings(columns: Sequence[Column]) -> Iterator[Strings]:
    """Lists that stand side by side are spelt together, since a table may have very many."""
    for are_lists, group in groupby(columns, lambda column: isinstance(column, list)):
        run: list[Any] = list(group)
        if are_lists:
            cells = chain.from_iterable(run)
            yield Strings.of(["" if cell is None else as_text(cell) for cell in cells])
        else:
            yield from (each if isinstance(each, Strings) else spelt(each) for each in run)


def _csv(cells: Strings, row_offsets: Offsets, delimiter: str) -> bytes:
    is_formula, lengths = np.zeros(cells.size, np.bool_), cells.lengths
    if len(cells.characters):
        firsts = cells.characters.take(cells.starts, mode="clip")
        for cell in np.flatnonzero(_MAY_OPEN_FORMULA.take(firsts, mode="clip")).tolist():
            is_formula[cell] = bool(_FORMULA.match(cells.at(cell)))
    out = np.empty(MOST_BYTES * (lengths.sum() + cells.size + len(row_offsets)), np.uint8)
    return out[: _write_rows(cells, row_offsets, is_formula, ord(delimiter), out)].tobytes()


@direct_kernel
def _write_rows(
    cells: Strings, row_offsets: Offsets, is_formula: Flags, delimiter: int, out: Bytes
) -> int:
    at = 0
    for row in range(len(row_offsets) - 1):
        first, stop = row_offsets[row], row_offsets[row + 1]
        for number in range(first, stop):
            cell = cells.characters[cells.starts[number] : cells.ends[number]]
            out[at], at = delimiter, at + (number > first)
            # A lone empty cell would be taken for a blank line.
            is_quoted = _needs_quotes(cell, delimiter) or (stop - first == 1 and len(cell) == 0)
            at = _put_cell(cell, is_quoted, is_formula[number], out, at)
        at = put_bytes(_LINE_END, out, at)
    return at


def with_cells(rows: Strings, old: Strings, new: Strings, delimiter: str, quotes: bool) -> bytes:
    """Return rows as they were written, but for some cells, which keep any quotes that they had.

    `old` says where those cells stand among the rows' characters. `quotes` is whether the dialect
    has any.
    """
    out = np.empty(MOST_BYTES * (rows.lengths.sum() + new.lengths.sum() + new.size), np.uint8)
    return out[: _rewrite_rows(rows, old, new, ord(delimiter), quotes, out)].tobytes()


@direct_kernel
def _rewrite_rows(
    rows: Strings, old: Strings, new: Strings, delimiter: int, quotes: bool, out: Bytes
) -> int:
    at = number = 0
    for row in range(len(rows.starts)):
        done = rows.starts[row]
        while number < len(old.starts) and old.starts[number] < rows.ends[row]:
            at = put_text(rows.characters[done : old.starts[number]], out, at)
            cell = new.characters[new.starts[number] : new.ends[number]]
            is_quoted = quotes and (
                rows.characters[old.starts[number]] == _QUOTE or _holds(cell, delimiter)
            )
            at = _put_cell(cell, is_quoted, False, out, at)
            done, number = old.ends[number], number + 1
        at = put_text(rows.characters[done : rows.ends[row]], out, at)
    return at


@routine
def _put_cell(cell: CodePoints, is_quoted: bool, is_formula: bool, out: Bytes, at: int) -> int:
    out[at], at = _QUOTE, at + is_quoted
    out[at], at = _APOSTROPHE, at + is_formula
    for k in range(len(cell)):
        at = put_character(int64(cell[k]), out, at)
        if is_quoted and cell[k] == _QUOTE:
            out[at], at = _QUOTE, at + 1
    out[at] = _QUOTE
    return at + is_quoted


@routine
def _needs_quotes(cell: CodePoints, delimiter: int) -> bool:
    found = False
    for k in range(len(cell)):
        found |= (cell[k] == delimiter) | (cell[k] == _QUOTE) | (cell[k] == _LF) | (cell[k] == _CR)
    return found


@routine
def _holds(cell: CodePoints, code: int) -> bool:
    found = False
    for k in range(len(cell)):
        found |= cell[k] == code
    return found
