"""Detecting how a CSV or TSV file is cut into cells, whether a row holds a token or a text."""

import csv
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

from chaintag.formats.source import MAX_RECORD, Source
from chaintag.formats.token_rows.rows import fitted_to

Dialect = dict[str, Any]  # the keywords of csv.reader

SAMPLE_ROWS = 200  # that a table is judged by


def lift_cell_limit() -> None:
    """Let `csv` read long cells. The limit is the whole process's, so it is never lowered."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))


def ranked_dialects(
    source: Source, dialects: Iterable[Dialect]
) -> list[tuple[Dialect, list[list[str]]]]:
    """Return each dialect with the first rows that it gives, the best fit first.

    The best cuts the most rows into the same number of cells, less the rows that it leaves whole.
    In a tie TAB comes first, as it is seldom part of a text, and then the one that cuts more rows.
    """
    lift_cell_limit()
    lines = [line + "\n" for line in source.head_lines]

    def fit(cut: tuple[Dialect, list[list[str]]]) -> tuple[int, bool, int]:
        dialect, rows = cut
        widths = Counter(len(row) for row in rows if any(row) and not row[0].startswith("# "))
        uncut = widths.pop(1, 0)
        even = max(widths.values(), default=0)
        return even - uncut, dialect["delimiter"] == "\t", widths.total()

    cuts = [(dialect, _first_rows(lines, dialect, source)) for dialect in dialects]
    return sorted(cuts, key=fit, reverse=True)


def _first_rows(lines: list[str], dialect: Dialect, source: Source) -> list[list[str]]:
    """Return the rows in the file's head. One that goes on past it gets blanks for the rest."""
    rows: list[list[str]] = []
    reader = csv.reader(lines, **dialect)
    with suppress(csv.Error):  # at the head's end, or else reading will say so
        rows.extend(islice(reader, SAMPLE_ROWS))
    if source.is_head_cut and reader.line_num == len(lines):
        lenient: Dialect = {**dialect, "strict": False}
        *rows, last = csv.reader(lines, **lenient)
        rows.append(fitted_to(max(len(last), len(rows[-1]) if rows else 0), last))
    return rows
