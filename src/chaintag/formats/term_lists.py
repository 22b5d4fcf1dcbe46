"""Lists of terms: a term a line, or a table as a spreadsheet saves it."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import PurePath

from chaintag.core.characters import INVISIBLE, SPACE, characters
from chaintag.errors import DataError, warn
from chaintag.formats.decoding import read_text
from chaintag.formats.names import plain

Row = tuple[int, list[str]]  # with its line

_TERM_COLUMNS, _ID_COLUMN = ("term", "name"), "id"
_DELIMITERS = "\t;,"
_TITLE_ROWS = 10  # that may stand above a header
_QUOTING = "Put terms that hold the delimiter in quotes, or save them as .txt, one a line"


def read_lines(path: str, encoding: str | None) -> str:
    """Return the text of a list, with LF for each line's end."""
    text = "".join(read_text(path, path, encoding)).replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        raise DataError("the list is empty", "Write one term on each line", path)
    return text


def read_terms(path: str, encoding: str | None) -> dict[str, str]:
    """Return each term of a list with its id, which is empty if the list gives none."""
    if path.lower().endswith((".xlsx", ".xls", ".ods")):
        raise DataError("a list of terms cannot be a workbook", "Save its sheet as CSV", path)
    text = read_lines(path, encoding)
    delimiter = _delimiter(text, PurePath(path.lower().removesuffix(".gz")).suffix)
    pairs = _in_table(text, delimiter, path) if delimiter else ((t, "") for t in text.split("\n"))
    terms, ids, ambiguous = dict[str, str](), dict[str, str](), list[str]()
    for written, identifier in pairs:
        if _is_visible(term := " ".join(written.split())):
            terms[term] = terms.get(term) or identifier
            if identifier and ids.setdefault(term.casefold(), identifier) != identifier:
                ambiguous.append(term)
    if not terms:
        raise DataError("the table has no terms", "Put them in the column 'term'", path)
    if ambiguous:
        warn(
            f"{path}: terms with several ids, of which the first is used: {len(ambiguous):,} "
            f"(such as {ambiguous[0]!r})"
        )
    return terms


def _is_visible(term: str) -> bool:
    kinds = characters().kinds.data
    return any(kinds[ord(character)] not in (SPACE, INVISIBLE) for character in term)


def _delimiter(text: str, extension: str) -> str | None:
    """Return None for plain lines, in which a comma is part of a term."""
    top = text.split("\n", _TITLE_ROWS)[:_TITLE_ROWS]
    is_table = extension in (".csv", ".tsv")
    for delimiter in _DELIMITERS:
        rows = ([cell.strip('" ') for cell in line.split(delimiter)] for line in top)
        if any(len(row) > 1 and _is_header(row) for row in islice(rows, None if is_table else 1)):
            return delimiter
    if extension == ".tsv" or re.search(r"\S *\t[ \t]*\S", text):
        return "\t"
    is_cut_by_semicolons = 2 * sum(";" in line for line in top) > sum(map(bool, top))
    return (";" if is_cut_by_semicolons else ",") if is_table else None


def _is_header(cells: list[str]) -> bool:
    return any(plain(cell) in (*_TERM_COLUMNS, _ID_COLUMN) for cell in cells)


def _rows(text: str, delimiter: str, path: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        return [(reader.line_num, cells) for cells in reader if "".join(cells).strip()]
    except csv.Error as error:
        cause = f"this is not a valid table ({error})"
        raise DataError(cause, _QUOTING, path, reader.line_num) from error


def _in_table(text: str, delimiter: str, path: str) -> Iterable[tuple[str, str]]:
    rows = _rows(text, delimiter, path)
    # Below the first row, a lone "Name" is a term.
    tops = (n for n, (_, cells) in enumerate(rows[:_TITLE_ROWS]) if n == 0 or any(cells[1:]))
    top = next((number for number in tops if _is_header(rows[number][1])), None)
    if top is None and rows and not rows[0][1][0]:  # pandas leaves the name of its index blank
        top = 0
    names = [] if top is None else list(map(plain, rows[top][1]))
    body = rows if top is None else rows[top + 1 :]
    widths = Counter(len(cells) for _, cells in body)
    width = len(names) or max(sorted(widths), key=widths.__getitem__, default=1)
    others = (at for at, name in enumerate(names) if name and name != _ID_COLUMN)
    term = next((names.index(name) for name in _TERM_COLUMNS if name in names), next(others, 0))
    if width > 1 and not set(_TERM_COLUMNS) & set(names):
        logging.getLogger("chaintag").info(
            f"{path} has no column 'term' or 'name', so the terms are those of column {term + 1}"
        )
    for line, cells in body:
        if any(cells[width:]):
            cause = f"this row has {len(cells)} cells where the others have {width}"
            raise DataError(cause, _QUOTING, path, line)
        cells += [""] * (width - len(cells))
        identifier = cells[names.index(_ID_COLUMN)] if _ID_COLUMN in names else ""
        yield cells[term], " ".join(identifier.split())
