"""CSV and TSV with a text a row, and any tags or spans of that text in a cell."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np

from chaintag.formats.delimited import Dialect, ranked_dialects
from chaintag.formats.findings import Reading
from chaintag.formats.names import named, spelled_like
from chaintag.formats.options import ReadOptions
from chaintag.formats.records.fields import (
    SPAN_FIELDS,
    TEXT_FIELDS,
    TOKEN_FIELDS,
    holds_tags,
    parsed,
    tags_in,
)
from chaintag.formats.records.partitions import with_partitions
from chaintag.formats.records.span_lists import holds_spans
from chaintag.formats.records.text_column import Block, read_table
from chaintag.formats.source import Source
from chaintag.formats.tags import is_tag
from chaintag.formats.token_rows.signature import is_running_text, usual_width

# In TSV a quote is as often the text's own.
_DIALECTS: list[Dialect] = [{"delimiter": delimiter} for delimiter in ",\t;|"]
_DIALECTS.append({"delimiter": "\t", "quotechar": None})


class Sheet(NamedTuple):
    """How a file of texts is cut into cells, and what they are called."""

    dialect: Dialect
    names: list[str]  # from the header or --columns, or else the columns' numbers
    top: int  # the number of rows down to the header
    rows: list[list[str]]  # the first of the data; none if they are ragged, as prose would be

    @property
    def keys(self) -> list[str]:
        """Return the names, each made distinct as pandas does it: a, a.1."""
        keys: dict[str, None] = {}
        for name in map(str.strip, self.names):
            spellings = chain([name], (f"{name}.{number}" for number in count(1)))
            keys[next(key for key in spellings if key not in keys)] = None
        return list(keys)


def sniff(source: Source) -> bool:
    """Return whether cells hold many labels each, or the name or header shows a table."""
    sheet, options = find_sheet(source), source.options
    given = {options.text_field, options.spans_field} - {None}
    if given & {*sheet.names}:
        return True
    if not sheet.rows or not holds_texts(sheet.names, sheet.rows):
        return False
    # A sentence with commas is no header, as a space follows each.
    is_header = sheet.top and not re.search("[,;] ", source.head_lines[sheet.top - 1])
    is_named = bool(is_header and (given or spelled_like(TEXT_FIELDS + TOKEN_FIELDS, sheet.names)))
    signs = [is_named, len(sheet.names) > 1, source.extension in (".csv", ".tsv")]
    has_names = bool(is_header) and _has_column_names(sheet)
    return sum(signs) > 1 or has_names or _has_label_cells(sheet.rows)


def _has_column_names(sheet: Sheet) -> bool:
    """Return whether a header names several columns, as in "id,Customer note"."""
    names = list(filter(None, map(str.strip, sheet.names)))  # pandas' index has none
    are_names = all(re.fullmatch(r"[^\W\d]\w*(?:[ .-]\w+)?", name) for name in names)
    return sheet.top == 1 and len(names) > 1 and len(sheet.rows) > 1 and are_names


def is_named_as_table(source: Source) -> bool:
    """Return whether a file that fits no format is still a table, by its ending and header."""
    if source.extension not in (".csv", ".tsv"):
        return False
    sheet = find_sheet(source)
    is_table = len(sheet.names) > 1 or holds_texts(sheet.names, sheet.rows)
    return bool(source.options.text_field or (sheet.top and is_table))


def holds_texts(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> bool:
    """Return whether a table has a text a row, and not a token."""
    cells = zip(*rows, strict=True)
    columns = [[str(cell) for cell in column if cell not in (None, "")] for column in cells]
    words = named("word", names) if columns else []
    # Beside texts that differ from row to row, a column like tags has grades or product codes.
    could_be_tokens = [columns[words[0]]] if words else columns
    if any(len(set(filter(is_running_text, c))) > 0.6 * len(rows) for c in could_be_tokens):
        return True
    for column in columns:
        has_several = any(" " in cell and holds_tags(cell) for cell in column)
        if not has_several and sum(is_tag(c) and "," not in c for c in column) > 0.6 * len(rows):
            return False
    if _has_label_cells(rows):
        return True
    # A token may hold a space, but hardly under these names.
    if words and names[words[0]].casefold() in ("text", "tokens", "words"):
        spaced = sum(" " in cell or is_running_text(cell) for cell in could_be_tokens[0])
        return spaced * 3 >= len(could_be_tokens[0])
    return any(sum(map(is_running_text, column)) * 3 >= len(rows) for column in could_be_tokens)


def _has_label_cells(rows: Iterable[Sequence[Any]]) -> bool:
    """Return whether a cell beside another holds spans, or several tags."""
    cells = (parsed(cell) for row in rows if len(row) > 1 for cell in row)
    return any(
        holds_spans(cell) or (holds_tags(cell) and (isinstance(cell, list) or tags_in(cell)[1:]))
        for cell in cells
    )


def read(source: Source) -> Reading:
    """Read a document from each row."""
    from chaintag.formats.records.sheet_rows import data_of, sheet_rows  # which imports Numba

    sheet = find_sheet(source)
    tables = (data_of(rows, kinds, sheet) for rows, kinds in sheet_rows(sheet, source))
    if source.reads_labels:  # an empty row has no labels, but it counts among those that are tagged
        tables = (_without_empty_rows(block) for block in tables)
    return with_partitions(read_table(tables, sheet.keys, source, may_be_text=True), source)


def _without_empty_rows(block: Block) -> Block:
    lines, table = block
    filled = np.flatnonzero([bool("".join(row.values()).strip()) for row in table.rows()])
    return lines[filled], table.take(filled)


def find_sheet(source: Source) -> Sheet:
    """Return the table that the best dialect gives, or one of commas if none gives a table."""
    # A header shows whether a space follows each delimiter, and so is no part of the text.
    is_padded = bool(re.fullmatch(r"\w+([,;] \w+)+", source.head_lines[0]))
    dialects = [each | {"skipinitialspace": is_padded, "strict": True} for each in _DIALECTS]
    sheets = {}
    for dialect, rows in ranked_dialects(source, dialects):
        sheets[dialect["delimiter"]] = sheet = _sheet(rows, dialect, source.options)
        if len(sheet.names) > 1 and sheet.rows:
            return sheet
    return sheets[","]


def _sheet(rows: list[list[str]], dialect: Dialect, options: ReadOptions) -> Sheet:
    width = usual_width([row for row in rows if any(row)])
    # pandas leaves the name of its index blank.
    full = (r for r in rows if len(r) == width and (sum(map(bool, r)) > 1 or r[-1]))
    first = next(full, [])  # below any titles
    is_named = spelled_like(TEXT_FIELDS + TOKEN_FIELDS + SPAN_FIELDS, first)
    is_data = _has_label_cells([first]) or any(map(is_tag, first))
    # Flags that name the columns suggest that no header does.
    expects_header = not (options.columns or str(options.text_field).isdecimal())
    is_terse = not any(map(is_running_text, first)) and (expects_header or _has_label_cells(rows))
    is_terse = is_terse or bool(first and _heads_numbers(first, rows))
    is_header = options.text_field in first and not str(options.text_field).isdecimal()
    is_header = is_header or bool(first and not is_data and (is_named or is_terse))
    top = rows.index(first) + 1 if is_header else 0
    names = (options.column_names() or first[: top and width])[:width]
    names += map(str, range(len(names) + 1, width + 1))
    filled = [row for row in rows[top:] if any(row[1:]) or (any(row) and row[0][:2] != "# ")]
    even = [row for row in filled if len(row) == width]
    return Sheet(dialect, names, top, even * (len(even) >= 0.6 * len(filled)))


def _heads_numbers(first: list[str], rows: list[list[str]]) -> bool:
    """Return whether a row has a word above a column of numbers or dates."""
    below = [row for row in rows[rows.index(first) + 1 :] if len(row) == len(first) and any(row)]
    return any(
        name and not re.search(r"\d", name) and all(cell[:1].isdecimal() for cell in cells)
        for name, *cells in zip(first, *below, strict=True)
        if cells
    )
