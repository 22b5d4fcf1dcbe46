"""A workbook's values, as CSV. The file itself could hide names in comments, formulas and more."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from chaintag.formats.column_names import is_usual_name
from chaintag.formats.documents import workbook
from chaintag.formats.rewriting import sheets
from chaintag.formats.rewriting.records import Record, Rewriting
from chaintag.formats.source import Source
from chaintag.formats.writers.tables import csv_lines


def rewriting(source: Source, fields: Sequence[str]) -> Rewriting:
    """Return a record for each row. A blank line and its name come before each later sheet."""

    def records() -> Iterator[Record]:
        for number, (name, table) in enumerate(workbook.sheets(source, fields)):
            if number:
                texts = [] if is_usual_name(name) else [name]
                yield Record(texts, ["names of sheets"] * len(texts), partial(_heading, name))
            for record in sheets.rewriting(table, fields).records:
                yield record._replace(rebuild=partial(_rows, record.rebuild))

    return Rewriting(records(), iter, ".csv")


def _heading(name: str, redacted: Sequence[str]) -> str:
    return csv_lines([[], redacted or [name]], ",")


def _rows(rebuild: Callable[[Sequence[str]], str], texts: Sequence[str]) -> str:
    """Spell the rows as our other tables are, so that a text does not become a formula."""
    return csv_lines(csv.reader(io.StringIO(rebuild(texts), newline="")), ",")
