"""CSV with a token a row, as spreadsheets and data frames save it."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from chaintag.errors import DataError
from chaintag.formats.delimited import Dialect, ranked_dialects
from chaintag.formats.findings import Reading
from chaintag.formats.source import Source
from chaintag.formats.tags import is_tag
from chaintag.formats.token_rows import DOCUMENT_MARK
from chaintag.formats.token_rows.comments import DOCUMENT_ID, DocumentComments
from chaintag.formats.token_rows.documents import read_rows
from chaintag.formats.token_rows.header import Header, find_header
from chaintag.formats.token_rows.rows import Break, Row, Rows, fitted_to
from chaintag.formats.token_rows.signature import (
    even_columns,
    has_tags,
    is_blind_table,
    may_be_table,
    unproven_table,
    usual_width,
)

QUOTING = 'Put cells that hold the delimiter in quotes, and write the token " as """"'
_DIALECTS = [{"delimiter": delimiter, "skipinitialspace": True} for delimiter in ",;|"]


class _Table(NamedTuple):
    dialect: Dialect
    header: Header
    sample: list[list[str]]  # the rows below the header that are not empty


def _parse(
    lines: Iterable[str], dialect: Dialect, source: Source
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader((line + "\n" for line in lines), **dialect)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip(" \t") for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise source.error(f"this is not valid CSV ({error})", QUOTING, line) from error


def _table(source: Source) -> _Table:
    dialect, _ = ranked_dialects(source, _DIALECTS)[0]
    rows: list[list[str]] = []
    with suppress(DataError):  # reading will say so
        rows.extend(cells for _, cells in _parse(source.sample, dialect, source))
    rows = [[] if row and _is_comment(row) else row for row in rows]
    header = find_header(rows, any_names=True)
    return _Table(dialect, header, list(filter(any, rows[header.line :])))


def _is_comment(cells: list[str]) -> bool:
    is_marked = cells[0].startswith("# ") or DOCUMENT_ID.match(cells[0])
    return bool(is_marked) and not any(map(is_tag, cells))


def sniff(source: Source) -> bool:
    """Return whether a delimiter cuts the lines evenly, into cells that are not prose."""
    _, header, rows = _table(source)
    if not rows:
        return bool(header.names)
    is_cut = sum(sum(map(bool, row)) > 1 for row in rows) * 2 > len(rows)
    if not (is_cut or header.names) or sum("\t" in line for line in source.sample) * 2 > len(rows):
        return False
    if header.names and even_columns(rows, 0.8):
        return True
    is_terse = source.extension == ".csv" or not any(" " in line for line in source.sample)
    return has_tags(rows, source) or (
        is_terse and (is_blind_table(rows) or may_be_table(rows, " "))
    )


def read(source: Source) -> Reading:
    """Read the documents of a CSV file."""
    return read_rows(rows(source), source)


def rows(source: Source) -> Rows:
    """Return the rows of a CSV file."""
    dialect, header, sample = _table(source)
    is_told = source.options.format or source.options.columns or header.names
    if not (is_told or has_tags(sample, source) or is_blind_table(sample)):
        raise unproven_table(source)
    width = len(header.names) or usual_width(sample)
    header.count_titles(source)
    faults: list[DataError] = []
    comments = DocumentComments()

    def cut() -> Iterator[Row]:
        for number, (line, cells) in enumerate(_parse(source.lines(), dialect, source), 1):
            if not any(cells):
                yield line, Break.SENTENCE
            elif DOCUMENT_MARK in cells or (
                _is_comment(cells) and comments.starts_document(cells[0])
            ):
                yield line, Break.DOCUMENT
            elif number > header.line and cells != header.names and not _is_comment(cells):
                if any(dialect["delimiter"] in cell.rpartition("\n")[0] for cell in cells):
                    raise source.error("a quote opens here and takes in other rows", QUOTING, line)
                if any(cells[width:]):
                    cause = f"this row has {len(cells)} cells where the others have {width}"
                    faults.append(source.error(cause, QUOTING, line))
                yield line, fitted_to(width, cells)

    return Rows(cut(), width, header.names, faults)
