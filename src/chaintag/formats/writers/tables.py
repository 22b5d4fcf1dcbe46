"""Rows of named cells as CSV, TSV, JSONL, Parquet or XLSX."""

import csv
import io
import pickle
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from chaintag.errors import missing_extra
from chaintag.formats.writers.json_records import to_json
from chaintag.formats.writers.workbooks import workbook_of
from chaintag.util.batches import BATCH_BYTES, in_batches

Row = Mapping[str, Any]
# Each column's Arrow type, or None where its cells must show it. It may grow as rows are made.
Columns = Mapping[str, Any]

_BATCH = 5000  # rows
_GROUP = 500  # record batches in a row group
# What a spreadsheet would run. A signed number is only a number.
_FORMULA = re.compile(r"(?![+-](?:\d[\d.,]*|[.,]\d+)(?:[eE][+-]?\d+)?%?\Z)\s*[=+\-@]")


def _spooled(batches: Iterable[list[Row]]) -> Iterator[list[Row]]:
    """Yield the batches only once the last is made. Until then they wait in a temporary file."""
    from tempfile import SpooledTemporaryFile

    with SpooledTemporaryFile(BATCH_BYTES) as waiting:
        count = 0
        for batch in batches:
            pickle.dump(batch, waiting)
            count += 1
        waiting.seek(0)
        for _ in range(count):
            yield pickle.load(waiting)


def write_csv(rows: Iterable[Row], columns: Columns, delimiter: str = ",") -> Iterator[str]:
    """Yield the table after its last row, which may add a column. No cell is a formula."""
    batches = _spooled(in_batches(rows, _BATCH))
    first = next(batches, [])
    yield csv_lines([columns], delimiter)
    for batch in chain([first], batches):
        yield csv_lines((map(row.get, columns) for row in batch), delimiter)


def csv_lines(rows: Iterable[Iterable[Any]], delimiter: str) -> str:
    """Return rows as CSV, in which no cell is a formula."""
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=delimiter).writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(cell: Any) -> Any:
    if cell is None or isinstance(cell, int):
        return cell
    text = to_json(cell) if isinstance(cell, (list, dict)) else str(cell)
    return f"'{text}" if _FORMULA.match(text) else text


def write_xlsx(rows: Iterable[Row], columns: Columns) -> Iterator[bytes]:
    """Yield the workbook after its last row, which may add a column."""
    batches = _spooled(in_batches(rows, _BATCH))
    every = chain(next(batches, []), chain.from_iterable(batches))
    yield workbook_of(list(columns), (list(map(row.get, columns)) for row in every))


def arrow() -> Any:
    """Return PyArrow, with its Parquet module."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise missing_extra("parquet", "writing Parquet") from None
    return pyarrow


def write_parquet(rows: Iterable[Row], columns: Columns) -> Iterator[bytes]:
    """Yield the file once all rows are made, as a column's type may depend on the last."""
    pyarrow = arrow()
    found: dict[str, set[Any]] = defaultdict(set)

    def with_types_noted(batch: list[Row]) -> list[Row]:
        for name, cells in _by_column(batch).items():
            found[name].add(_type_of(list(cells.values()), columns.get(name)))
        return batch

    batches = _spooled(map(with_types_noted, in_batches(rows, _BATCH)))
    first = list(islice(batches, 1))
    schema = pyarrow.schema(
        (name, _widest(found[name] or {_type_of([], known)})) for name, known in columns.items()
    )
    yield from parquet_file(schema, (_record_batch(b, schema) for b in chain(first, batches)))


def parquet_file(schema: Any, batches: Iterable[Any]) -> Iterator[bytes]:
    """Yield Arrow's record batches as a file, with the small ones joined in row groups."""
    pyarrow, written = arrow(), io.BytesIO()
    with pyarrow.parquet.ParquetWriter(written, schema) as writer:
        for group in in_batches(batches, _GROUP, lambda batch: batch.get_total_buffer_size()):
            writer.write_table(pyarrow.Table.from_batches(group, schema))
            yield written.getvalue()
            written.seek(0)
            written.truncate()
    yield written.getvalue()


def _type_of(cells: list[Any], known: Any) -> Any:
    """Return the Arrow type of a column's cells.

    Cells of mixed types are written as text, and so are JSON's lists and objects.
    """
    pyarrow = arrow()
    if known is None and any(isinstance(cell, list | dict) for cell in cells):
        return pyarrow.string()
    try:
        return pyarrow.array(cells, known).type
    except (pyarrow.ArrowException, TypeError, ValueError, OverflowError):
        return pyarrow.string()


def _widest(types: set[Any]) -> Any:
    pyarrow = arrow()
    filled = types - {pyarrow.null()}
    if filled == {pyarrow.int64(), pyarrow.float64()}:
        return pyarrow.float64()
    return filled.pop() if len(filled) == 1 else pyarrow.string()


def _by_column(rows: list[Row]) -> dict[str, dict[int, Any]]:
    """Return each column's cells by their rows. Rows that lack a column cost it nothing."""
    columns: dict[str, dict[int, Any]] = defaultdict(dict)
    for at, row in enumerate(rows):
        for name, cell in row.items():
            columns[name][at] = cell
    return columns


def _record_batch(rows: list[Row], schema: Any) -> Any:
    pyarrow, filled = arrow(), _by_column(rows)

    def column(field: Any) -> Any:
        cells: list[Any] = [None] * len(rows)
        is_text = field.type == pyarrow.string()
        for at, cell in filled[field.name].items():
            cells[at] = _as_text(cell) if is_text else cell
        return pyarrow.array(cells, field.type)

    return pyarrow.record_batch(list(map(column, schema)), schema=schema)


def _as_text(cell: Any) -> bytes | None:
    if cell is None:
        return None
    text = to_json(cell) if isinstance(cell, list | dict) else str(cell)
    return text.encode("utf-8", "backslashreplace")


def write_json_rows(rows: Iterable[Row], columns: Columns) -> Iterator[str]:
    """Yield a line of JSON for each row, which names its own columns."""
    return (to_json(row) + "\n" for row in rows)
