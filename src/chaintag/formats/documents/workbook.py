"""Excel workbooks. Each sheet is spelt as CSV, and then read as such a table is."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from chaintag.document import Document
from chaintag.formats.column_names import is_usual_name
from chaintag.formats.documents.extraction import (
    MAX_FILE,
    checked_archive,
    content_of,
    has_part,
    library,
    reading_as,
    too_large,
)
from chaintag.formats.names import plain
from chaintag.formats.records import text_rows
from chaintag.formats.source import Source

MAX_CELLS = 20_000_000  # of a sheet, from its first row and column to its last

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?\br=["\']([A-Z]+)(\d+)["\'][^<>]*(?<!/)>')
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si\b")
_USE_OF_STRING = re.compile(rb'\bt=["\']s["\'][^<>]*>\s*<(?:\w+:)?v>(\d+)<')


def sniff(source: Source) -> bool:
    """Return whether a file is a zip as Excel writes it."""
    return has_part(source, "xl/", (".xlsx", ".xlsm"))


def read(source: Source) -> Iterator[Document]:
    """Yield a document for each row, which names its `sheet`.

    Its text is the column that the user names, or that is called "text"; else all of its cells.
    """
    wanted = source.options.text_field
    for name, table in sheets(source, [wanted] if wanted else []):
        sheet = text_rows.find_sheet(table)
        has_text = wanted or "text" in map(plain, sheet.keys)
        for document in text_rows.read(table).documents if has_text else _whole_rows(sheet, table):
            yield replace(document, meta={"sheet": name, **document.meta}, source=source.name)


def _whole_rows(sheet: text_rows.Sheet, table: Source) -> Iterator[Document]:
    from chaintag.formats.records.sheet_rows import DATA, sheet_rows  # which imports Numba

    keys = sheet.keys
    for rows, kinds in sheet_rows(sheet, table):
        for row, line in enumerate(rows.lines.tolist()):
            cells = rows.cells_of(row)
            if any(cells) and not (cells == sheet.names and all(map(is_usual_name, cells))):
                fields = dict(zip(keys, cells, strict=False)) if kinds[row] == DATA else {}
                yield Document("\t".join(cells).rstrip("\t"), meta=fields, line=line)


def sheets(source: Source, columns: Sequence[str]) -> Iterator[tuple[str, Source]]:
    """Yield the name and the values of each sheet that has these columns, hidden sheets too."""
    calamine, content = library("python_calamine", source), content_of(source)
    with reading_as("a workbook", source), checked_archive(content, source) as archive:
        _check_size(archive, source)
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    options, lacking = replace(source.options, encoding="utf-8", format="csv"), list[str]()
    has_any = False
    for name in workbook.sheet_names:
        with reading_as("a workbook", source):
            spelt = _as_csv(workbook.get_sheet_by_name(name))
        table = Source(f"{source.name}, sheet {name}", [spelt], options)
        if spelt and set(columns) <= set(keys := text_rows.find_sheet(table).keys):
            has_any = True
            yield name, table
        elif spelt:
            lacking.append(f"{name} ({', '.join(keys)[:300]})")
    if lacking and not has_any:
        cause = f'no sheet has "{", ".join(columns)}". They are: {"; ".join(lacking)}'
        raise source.error(cause, "Correct --text-field, or leave it out")
    if lacking:
        source.warn(f"sheets without {', '.join(columns)} are left out: {'; '.join(lacking)}")


def _as_csv(sheet: Any) -> bytes:
    """Blank lines stand for the empty rows at the top, so that a line's number is its row's."""
    spelt, rows = io.StringIO(newline=""), sheet.to_python()
    above: list[list[str]] = [[]] * (sheet.start[0] if rows else 0)
    values = (list(map(_cell_text, row)) for row in rows)
    csv.writer(spelt, quoting=csv.QUOTE_ALL).writerows(chain(above, values))
    return spelt.getvalue().encode(errors="replace")


def _cell_text(value: object) -> str:
    """Excel keeps whole numbers as floats. Dates and times come out in ISO form."""
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e20
    return f"{value:.0f}" if is_whole else str(value)


def _check_size(archive: zipfile.ZipFile, source: Source) -> None:
    """The library fills in a sheet's whole rectangle, with a copy of a string for each use."""
    names = archive.namelist()
    shared = b"".join(archive.read(name) for name in names if name.endswith("sharedStrings.xml"))
    lengths = dict(enumerate(map(len, _SHARED_STRING.split(shared)[1:])))
    for name in (name for name in names if "worksheets/" in name and name.endswith(".xml")):
        content, letters, rows = archive.read(name), set[bytes](), set[bytes]()
        for cell in _FILLED_CELL.finditer(content):
            letters.add(cell[1])
            rows.add(cell[2])
        width = max(map(_column_number, letters), default=0)
        if width * max(map(int, rows), default=0) > MAX_CELLS:
            raise too_large("a sheet spans more than", MAX_CELLS, "cells", source)
        if sum(lengths.get(int(use[1]), 0) for use in _USE_OF_STRING.finditer(content)) > MAX_FILE:
            raise too_large("a sheet's texts add up to more than", MAX_FILE, "bytes", source)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
