"""The rows of a CSV file of texts, told apart as data, header, titles and faults."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

import numpy as np

from chaintag.core.arrays import Flags, Offsets
from chaintag.core.tables import Table
from chaintag.errors import DataError
from chaintag.formats.records.csv_rows import SOUND, TEXT_AFTER_QUOTE, Rows, csv_rows
from chaintag.formats.source import Source
from chaintag.formats.token_rows.rows import check_width

if TYPE_CHECKING:
    from chaintag.formats.records.text_rows import Sheet

DATA, HEADER, OTHER, _REJECTED = range(4)  # OTHER is a title or a blank line

_MOST_CELLS = 1 << 18  # in a block, with those that short rows lack
_QUOTING = 'Put cells that hold the delimiter in quotes, and write a " in them as ""'


def sheet_rows(
    sheet: "Sheet", source: Source, redacted: Collection[str] = ()
) -> Iterator[tuple[Rows, Offsets]]:
    """Yield the rows that are not rejected, a block at a time, with the kind of each.

    Cells keep their spaces, since offsets count them. A row must reach the `redacted` columns.
    """
    check_width(len(sheet.names), source)
    above = sheet.top
    for rows in csv_rows(source, sheet.dialect, _MOST_CELLS // max(len(sheet.names), 8)):
        kinds, stop = np.full(len(rows.lines), DATA), None
        is_unusual = _is_unusual(rows, sheet.names)
        is_unusual[:above] = True
        for row in np.flatnonzero(is_unusual).tolist():
            try:
                kinds[row] = _kind_of(rows, row, row < above, sheet, redacted, source)
            except DataError as fault:  # the rows before it still come first
                kinds[row:], stop = _REJECTED, fault
                break
        if (is_kept := kinds != _REJECTED).any():
            yield rows.take(is_kept), kinds[is_kept]
        if stop:
            raise stop
        above = max(above - len(kinds), 0)


def data_of(rows: Rows, kinds: Offsets, sheet: "Sheet") -> tuple[Offsets, Table]:
    """Return the lines and the cells of the rows that hold data."""
    data = rows.take(kinds == DATA)
    columns = {key: data.column(position) for position, key in enumerate(sheet.keys)}
    return data.lines, Table(columns, len(data.lines))


def _is_unusual(rows: Rows, names: list[str]) -> Flags:
    """Return whether each row could be anything but data with a cell in every column."""
    written, may_be_header = rows.written, np.ones(len(rows.lines), np.bool_)
    for position, name in list(enumerate(names))[:4]:
        cells = rows.column(position)
        may_be_header &= cells.lengths == len(name)
        if name:
            may_be_header &= cells.characters.take(cells.starts, mode="clip") == ord(name[0])
    may_be_blank = (rows.counts < 2) & (written.characters[written.starts] <= ord(" "))
    is_damaged: Flags = (rows.counts != len(names)) | (rows.faults != SOUND)
    return is_damaged | may_be_header | may_be_blank


def _kind_of(
    rows: Rows, row: int, is_above: bool, sheet: "Sheet", redacted: Collection[str], source: Source
) -> int:
    line, width = int(rows.lines[row]), len(sheet.names)
    if rows.faults[row] != SOUND:
        is_closed = rows.faults[row] == TEXT_AFTER_QUOTE
        problem = "a cell goes on after its closing quote" if is_closed else "a quote is not closed"
        fault = source.error(f"this is not valid CSV ({problem})", _QUOTING, line)
        if rows.line_counts[row] > 1:  # an open quote may have taken in any number of rows
            raise fault
        source.reject(fault)
        return _REJECTED
    written, cells = rows.written.at(row), rows.cells_of(row)
    if cells == sheet.names:
        return HEADER
    if is_above or not written.strip(" \r\n"):
        return OTHER
    if any(cells[width:]) and (not source.reads_labels or "".join(cells).strip()):
        cause = f"this row has {len(cells)} cells where the others have {width}"
        source.reject(source.error(cause, _QUOTING, line))
        return _REJECTED
    if len(cells) < width and not source.reads_labels:
        source.count("rows with too few cells, as after a line break outside quotes", line)
        absent = redacted and set(redacted).intersection(sheet.keys[len(cells) :])
        if absent and any(map(str.isalpha, written)):
            cause = f'this row ends before the column "{min(absent)}", so its words would stay'
            source.reject(source.error(cause, "Put texts that hold line breaks in quotes", line))
            return _REJECTED
    return DATA
