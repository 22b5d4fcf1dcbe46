"""Rows of named cells as CSV, TSV, JSONL, Parquet or XLSX. They come alone, or many in a Table."""

import csv
import io
import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import Any, TypeVar

from chaintag.core.strings import Strings
from chaintag.core.tables import TABLE_BYTES, Row, Table, as_list
from chaintag.errors import missing_extra
from chaintag.formats.delimited import lift_cell_limit
from chaintag.formats.writers.json_records import as_text, to_json
from chaintag.formats.writers.workbooks import workbook_of
from chaintag.util.batches import BATCH_BYTES, as_batches, in_batches
from chaintag.util.files import encoded

T = TypeVar("T")

# Each column's Arrow type, or None where its cells must show it. It may grow as rows are made.
Columns = Mapping[str, Any]

_GROUP = 500  # record batches in a row group


def _tables(rows: Iterable[Row | Table]) -> Iterator[Table]:
    return as_batches(rows, Table, lambda run: map(Table.of, in_batches(run, limit=TABLE_BYTES)))


def _spooled(batches: Iterable[T]) -> Iterator[T]:
    """Make all the batches, and then return them. Meanwhile they wait in a temporary file."""
    from tempfile import SpooledTemporaryFile

    def there_and_back() -> Iterator[T]:
        with SpooledTemporaryFile(BATCH_BYTES) as waiting:
            count = 0
            for batch in batches:
                pickle.dump(batch, waiting)
                count += 1
            waiting.seek(0)
            for _ in range(count):
                yield pickle.load(waiting)

    rest = there_and_back()
    return chain(list(islice(rest, 1)), rest)


def write_csv(
    rows: Iterable[Row | Table], columns: Columns, delimiter: str = ","
) -> Iterator[bytes]:
    """Yield the table after its last row, which may add a column. No cell is a formula."""
    from chaintag.formats.writers.csv_cells import csv_of_columns, csv_of_rows

    def written(table: Table) -> tuple[list[str], bytes]:
        cells = [table.columns.get(name, [None] * table.size) for name in columns]
        return list(columns), csv_of_columns(cells, delimiter)

    batches = _spooled(map(written, _tables(rows)))
    yield csv_of_rows([list(columns)], delimiter)
    for names, lines in batches:
        if names == list(columns):
            yield lines
        else:  # they were written before a later column was known
            lift_cell_limit()
            early = csv.DictReader(
                io.StringIO(lines.decode(), newline=""), names, delimiter=delimiter
            )
            yield csv_of_rows([[row.get(name, "") for name in columns] for row in early], delimiter)


def write_xlsx(rows: Iterable[Row | Table], columns: Columns) -> Iterator[bytes]:
    """Yield the workbook after its last row, which may add a column."""
    every = chain.from_iterable(_spooled(map(Table.rows, _tables(rows))))
    yield workbook_of(list(columns), (list(map(row.get, columns)) for row in every))


def arrow() -> Any:
    """Return PyArrow, with its Parquet module."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise missing_extra("parquet", "writing Parquet") from None
    return pyarrow


def write_parquet(rows: Iterable[Row | Table], columns: Columns) -> Iterator[bytes]:
    """Yield the file once all rows are made, as a column's type may depend on the last."""
    pyarrow = arrow()
    found: dict[str, set[Any]] = defaultdict(set)

    def with_types_noted(table: Table) -> Table:
        cells = dict[str, Any]()
        for name, column in table.columns.items():
            if isinstance(column, list) and column.count(None) == table.size:
                continue
            cells[name] = column.tolist() if isinstance(column, Strings) else column
            is_text = isinstance(column, Strings) and columns.get(name) in (None, "string")
            found[name].add(
                pyarrow.string() if is_text else _type_of(cells[name], columns.get(name))
            )
        return Table(cells, table.size)

    tables = _spooled(map(with_types_noted, _tables(rows)))
    schema = pyarrow.schema(
        (name, _widest(found[name] or {_type_of([], known)})) for name, known in columns.items()
    )
    yield from parquet_file(schema, (_record_batch(table, schema) for table in tables))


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


def _type_of(cells: Any, known: Any) -> Any:
    """Return the Arrow type of a column's cells.

    Cells of mixed types are written as text, and so are JSON's lists and objects.
    """
    pyarrow = arrow()
    if known is None and any(issubclass(kind, list | dict) for kind in set(map(type, cells))):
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


def _record_batch(table: Table, schema: Any) -> Any:
    pyarrow = arrow()

    def column(field: Any) -> Any:
        if (cells := table.columns.get(field.name)) is None:
            return pyarrow.nulls(table.size, field.type)
        if field.type != pyarrow.string():
            return pyarrow.array(cells, field.type)
        texts = [
            cell if cell is None or type(cell) is str else as_text(cell) for cell in as_list(cells)
        ]
        with suppress(UnicodeEncodeError):  # at a lone surrogate
            return pyarrow.array(texts, field.type)
        return pyarrow.array([text and encoded(text) for text in texts], field.type)

    return pyarrow.record_batch(list(map(column, schema)), schema=schema)


def write_json_rows(rows: Iterable[Row], columns: Columns) -> Iterator[bytes]:
    """Yield a line of JSON for each row, which names its own columns."""
    return (encoded(to_json(row) + "\n") for row in rows)
