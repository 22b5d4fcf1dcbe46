"""Rows of named cells as an Excel workbook, in which text stays text."""

import datetime
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from chaintag.errors import ChaintagError, missing_extra
from chaintag.formats.writers.json_records import as_text

MAX_ROWS = 1_048_575  # below a sheet's header; more go on in the next sheet
_LONGEST_CELL = 32_767  # characters
_EXACT = 10**15  # Excel rounds longer whole numbers
_WIDTHS = range(10, 61)  # of a column, in characters
_MEASURED_ROWS = 200


def xlsxwriter() -> Any:
    """Return the library that writes workbooks."""
    try:
        import xlsxwriter
    except ImportError:
        raise missing_extra("documents", "writing an Excel file") from None
    return xlsxwriter


def workbook_of(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    """Return the file. The same rows always give the same bytes."""
    written, rest = io.BytesIO(), iter(rows)
    with xlsxwriter().Workbook(written, {"constant_memory": True, "use_zip64": True}) as workbook:
        workbook.set_properties({"created": datetime.datetime(2000, 1, 1)})
        first = list(islice(rest, _MEASURED_ROWS))
        while first or not workbook.worksheets():
            _add_sheet(workbook, header, first, islice(rest, MAX_ROWS - len(first)))
            first = list(islice(rest, _MEASURED_ROWS))
    return written.getvalue()


def _add_sheet(
    workbook: Any, header: Sequence[str], first: list[Sequence[Any]], rest: Iterator[Sequence[Any]]
) -> None:
    sheet, bold = workbook.add_worksheet(), workbook.add_format({"bold": True})
    for column, sample in enumerate(zip(header, *first, strict=True)):
        width = max(len(str(cell)) + 4 for cell in sample if not isinstance(cell, float))
        sheet.set_column(column, column, min(max(width, _WIDTHS[0]), _WIDTHS[-1]))
    for row, cells in enumerate(chain([header], first, rest)):
        for column, cell in enumerate(cells):
            if type(cell) in (int, float) and abs(cell) < _EXACT:
                sheet.write_number(row, column, cell)
            elif cell is not None:
                _write_text(
                    sheet, row, column, _fitting_text(cell, header[column]), None if row else bold
                )
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, row, len(header) - 1)


def _fitting_text(cell: Any, column: str) -> str:
    text = as_text(cell)
    if len(text) > _LONGEST_CELL:
        raise ChaintagError(
            f'a cell of "{column}" is longer than the {_LONGEST_CELL:,} characters that Excel '
            "holds. Write CSV or Parquet"
        )
    return text.encode("utf-8", "backslashreplace").decode()


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    """Write a cell as plain text.

    `write` would make formulas and links, and even `write_string` takes <r>...</r> for XML.
    """
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text, style)
