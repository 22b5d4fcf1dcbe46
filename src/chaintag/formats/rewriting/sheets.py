"""CSV and TSV, in which every character outside the changed cells stays as it was written."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

from chaintag.formats.column_names import is_column_name, is_usual_name
from chaintag.formats.names import plain
from chaintag.formats.records.text_rows import Sheet, WrittenRow, find_sheet, written_rows
from chaintag.formats.rewriting.nested import NAMES_FIELD
from chaintag.formats.rewriting.records import Record, Rewriting, byte_order_mark, no_such_field
from chaintag.formats.source import Source


def holds_no_tokens(source: Source) -> bool:
    """Return whether a table of short cells has a record a row, as a list of contacts does."""
    sheet = find_sheet(source)
    has_tags = any(re.match(r"[BI]-\w", cell) for row in sheet.rows for cell in row[1:])
    has_tokens = not {"word", "token"}.isdisjoint(map(plain, sheet.names))
    is_delimited = len(sheet.names) > 1 and sheet.dialect["delimiter"] in ",;"
    return (source.extension in (".csv", ".tsv") or is_delimited) and not (has_tags or has_tokens)


def rewriting(source: Source, fields: Sequence[str]) -> Rewriting:
    """Return a record for each row. Titles and the header go with the first."""
    sheet = find_sheet(source)
    rows = written_rows(sheet, source)
    records = row_records(rows, sheet, fields, source)
    extension = ".tsv" if sheet.dialect["delimiter"] == "\t" else ".csv"
    return Rewriting(records, partial(chain, [byte_order_mark(source)]), extension)


def row_records(
    rows: Iterable[WrittenRow], sheet: Sheet, fields: Sequence[str], source: Source
) -> Iterator[Record]:
    keys = sheet.keys
    if missing := [name for name in fields if name not in keys]:
        raise no_such_field(missing[0], keys, source)
    columns = [at for at, key in enumerate(keys) if key in fields or not fields]
    # What was taken for a header may be the first row of data, so only a sure name stays untagged.
    is_header = sheet.top and any(is_usual_name(key) for key in keys if key[:1].isalpha())
    is_name = [bool(is_header) and is_column_name(name.strip()) for name in sheet.names]
    shown = [key if is_name[at] else f"column {at + 1}" for at, key in enumerate(keys)]

    def chosen_cells(row: WrittenRow) -> Iterable[tuple[int, str]]:
        """Return the position and the field of each cell that is to be redacted."""
        if row.fields:
            return [(at, shown[at]) for at in columns if at < len(row.cells) and row.cells[at]]
        if row.cells == sheet.names:
            return [(at, NAMES_FIELD) for at in columns if not is_name[at]]
        return [(at, "titles") for at, cell in enumerate(row.cells) if cell]

    def record(group: list[WrittenRow]) -> Record:
        places = [(row, at, field) for row in group for at, field in chosen_cells(row)]
        texts = [row.cells[at] for row, at, _ in places]

        def rebuild(new_texts: Sequence[str]) -> str:
            cells = {row.line: list(row.cells) for row in group}
            for (row, at, _), text in zip(places, new_texts, strict=True):
                cells[row.line][at] = text
            return "".join([sheet.with_cells(row, cells[row.line]) for row in group])

        return Record(texts, [field for _, _, field in places], rebuild, group[-1].line)

    group: list[WrittenRow] = []
    for row in rows:
        if (absent := set(fields).intersection(row.absent)) and any(map(str.isalpha, row.written)):
            cause = f'this row ends before the column "{min(absent)}", so its words would stay'
            source.reject(
                source.error(cause, "Put texts that hold line breaks in quotes", row.line)
            )
            continue
        group.append(row)
        if row.fields:
            yield record(group)
            group = []
    if group:
        yield record(group)
