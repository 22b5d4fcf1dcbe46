"""A workbook's values, as CSV. The file itself could hide names in comments, formulas and more."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from chaintag.core.strings import Strings
from chaintag.formats.column_names import is_usual_name
from chaintag.formats.documents import workbook
from chaintag.formats.records.text_rows import find_sheet
from chaintag.formats.rewriting import sheets
from chaintag.formats.rewriting.records import Record, Records, Rewriting
from chaintag.formats.source import Source
from chaintag.formats.writers.csv_cells import csv_of_rows


def rewriting(source: Source, fields: Sequence[str]) -> Rewriting:
    """Return a record for each row. A blank line and its name come before each later sheet."""

    def records() -> Iterator[Record | Records]:
        for number, (name, table) in enumerate(workbook.sheets(source, fields)):
            if number:
                texts = [] if is_usual_name(name) else [name]
                yield Record(texts, ["names of sheets"] * len(texts), partial(_heading, name))
            for batch in sheets.sheet_records(find_sheet(table), fields, table):
                yield batch._replace(rebuild=partial(_rows, batch.rebuild))

    return Rewriting(records(), iter, ".csv")


def _heading(name: str, redacted: Sequence[str]) -> bytes:
    return csv_of_rows([[], redacted or [name]], ",")


def _rows(rebuild: Callable[[Strings], Iterable[bytes]], texts: Strings) -> list[bytes]:
    """Spell the rows as our other tables are, so that a text does not become a formula."""
    written = io.StringIO(b"".join(rebuild(texts)).decode(), newline="")
    return [csv_of_rows(list(csv.reader(written)), ",")]
