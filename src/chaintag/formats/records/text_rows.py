"""CSV and TSV with a text a row, and any tags or spans of that text in a cell."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from chaintag.document import Document
from chaintag.formats.names import named, spelled_like
from chaintag.formats.records.documents import read_records
from chaintag.formats.records.entries import Value
from chaintag.formats.records.fields import (
    SPAN_FIELDS,
    TEXT_FIELDS,
    TOKEN_FIELDS,
    holds_tags,
    parsed,
    tags_in,
)
from chaintag.formats.records.span_lists import holds_spans
from chaintag.formats.source import Source
from chaintag.formats.tables.rows import check_width, fitted_to
from chaintag.formats.tables.signature import is_running_text, usual_width
from chaintag.formats.tags import is_tag

_SAMPLE = 200  # rows
# As keywords of csv.reader. In TSV a quote is as often the text's own.
_DIALECTS: list[dict[str, Any]] = [{"delimiter": delimiter} for delimiter in ",\t;|"]
_DIALECTS.append({"delimiter": "\t", "quotechar": None})
_QUOTING = 'Put cells that hold the delimiter in quotes, and write a " in them as ""'


class Sheet(NamedTuple):
    """How a file of texts is cut into cells, and what they are called."""

    dialect: dict[str, Any]
    names: list[str]  # from the header or --columns, or else the columns' numbers
    top: int  # the number of rows down to the header
    rows: list[list[str]]  # the first of the data; none if they are ragged, as prose would be


def sniff(source: Source) -> bool:
    """Whether cells hold many labels each, or the file's name or header says that it has cells."""
    sheet, options = find_sheet(source), source.options
    given = {options.text_field, options.spans_field} - {None}
    if given & {*sheet.names}:
        return True
    if not sheet.rows or not holds_texts(sheet.names, sheet.rows):
        return False
    # A sentence with commas is no header, as a space follows each.
    is_header = sheet.top and not re.search("[,;] ", source.sample[sheet.top - 1])
    is_named = bool(is_header and (given or spelled_like(TEXT_FIELDS + TOKEN_FIELDS, sheet.names)))
    signs = [is_named, len(sheet.names) > 1, source.extension in (".csv", ".tsv")]
    return sum(signs) > 1 or _has_label_cells(sheet.rows)


def holds_texts(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> bool:
    """Whether a table has a text a row, and not a token."""
    columns = [list(map(str, column)) for column in zip(*rows, strict=True)]
    for column in columns:
        has_several = any(" " in cell and holds_tags(cell) for cell in column)
        if not has_several and sum(is_tag(c) and "," not in c for c in column) > 0.6 * len(rows):
            return False
    if _has_label_cells(rows):
        return True
    if columns and (words := named("word", names)):
        columns = [columns[words[0]]]
        # A token may hold a space, but hardly under these names.
        if names[words[0]].casefold() in ("text", "tokens", "words"):
            return sum(" " in cell or is_running_text(cell) for cell in columns[0]) * 3 >= len(rows)
    return any(sum(map(is_running_text, column)) * 3 >= len(rows) for column in columns)


def _has_label_cells(rows: Iterable[Sequence[Any]]) -> bool:
    """Whether a cell beside another holds spans, or several tags."""
    cells = (parsed(cell) for row in rows if len(row) > 1 for cell in row)
    return any(
        holds_spans(cell) or (holds_tags(cell) and (isinstance(cell, list) or tags_in(cell)[1:]))
        for cell in cells
    )


def read(source: Source) -> Iterator[Document]:
    """A document for each row."""
    return read_records(read_cells(find_sheet(source), source), source, are_rows=True)


def find_sheet(source: Source) -> Sheet:
    """The dialect that cuts the most of the first rows evenly, and the header among them."""
    lines = [line + "\n" for line in source.sample]
    # A header shows whether a space follows each delimiter, and so is no part of the text.
    padding = {"skipinitialspace": bool(re.fullmatch(r"\w+([,;] \w+)+\n", lines[0]))}
    sheets = [_sheet(lines, d | padding, source.options.column_names()) for d in _DIALECTS]
    cut = (sheet for sheet in sheets if len(sheet.names) > 1 and sheet.rows)
    return max(
        cut,
        key=lambda s: (len(s.rows) + bool(s.top), s.dialect["delimiter"] == "\t"),
        default=sheets[0],
    )


def _sheet(lines: list[str], dialect: dict[str, Any], given: list[str]) -> Sheet:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # at the sample's end, or else reading will say so
        rows.extend(islice(csv.reader(lines, strict=True, **dialect), _SAMPLE))
    width = usual_width([row for row in rows if any(row)])
    full = (row for row in rows if len(row) == width and sum(map(bool, row)) >= min(width, 2))
    first = next(full, [])  # below any titles
    is_named = spelled_like(TEXT_FIELDS + TOKEN_FIELDS + SPAN_FIELDS, first)
    is_data = _has_label_cells([first]) or any(map(is_tag, first))
    is_header = first and not is_data and (is_named or not any(map(is_running_text, first)))
    top = rows.index(first) + 1 if is_header else 0
    names = (given or first[: top and width])[:width]
    names += map(str, range(len(names) + 1, width + 1))
    filled = [row for row in rows[top:] if any(row[1:]) or (any(row) and row[0][:2] != "# ")]
    even = [row for row in filled if len(row) == width]
    return Sheet(dialect, names, top, even * (len(even) >= 0.6 * len(filled)))


def read_cells(sheet: Sheet, source: Source) -> Iterator[Value]:
    """Each row's cells by name. They are kept as they are, since offsets count their spaces."""
    check_width(len(sheet.names), source)
    names = [name.strip() for name in sheet.names]
    reader, line = csv.reader(source.lines(verbatim=True), strict=True, **sheet.dialect), 1
    try:
        for number, cells in enumerate(reader, 1):
            is_data = number > sheet.top and "".join(cells).strip() and cells != sheet.names
            if is_data and any(cells[len(names) :]):
                cause = f"this row has {len(cells)} cells where the others have {len(names)}"
                source.reject(source.error(cause, _QUOTING, line))
            elif is_data:
                yield line, dict(zip(names, fitted_to(len(names), cells), strict=True))
            line = reader.line_num + 1
    except csv.Error as error:
        remedy = "Save it as JSONL or Parquet" if "limit" in str(error) else _QUOTING
        raise source.error(f"this is not valid CSV ({error})", remedy, line) from error
