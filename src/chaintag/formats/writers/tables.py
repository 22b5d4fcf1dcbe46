"""Rows of named cells as CSV, TSV, JSONL or Parquet."""

import csv
import io
import pickle
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from typing import Any

from chaintag.errors import missing_extra, warn
from chaintag.formats.writers.json_records import to_json

Row = Mapping[str, Any]
# Each column's Arrow type, or None where its cells must show it. It may grow as rows are made.
Columns = Mapping[str, Any]
TableWriter = Callable[[Iterable[Row], Columns], Iterator[str | bytes]]

_BATCH = 5000  # rows
# What a spreadsheet would run. A signed number is only a number.
_FORMULA = re.compile(r"(?![+-](?:\d[\d.,]*|[.,]\d+)(?:[eE][+-]?\d+)?%?\Z)\s*[=+\-@]")


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    rest = iter(rows)
    return iter(lambda: list(islice(rest, _BATCH)), [])


def write_csv(rows: Iterable[Row], columns: Columns, delimiter: str = ",") -> Iterator[str]:
    """With the columns that are known after the first rows. No cell is a formula."""
    batches = _batches(rows)
    first = next(batches, [])
    header = list(columns)
    yield _csv_lines([header], delimiter)
    for batch in chain([first], batches):
        yield _csv_lines((map(row.get, header) for row in batch), delimiter)
    if late := [name for name in columns if name not in header]:
        warn(
            f"fields left out, since they first occur after the header was written: "
            f"{', '.join(late)}. JSONL and Parquet keep them"
        )


def _csv_lines(rows: Iterable[Iterable[Any]], delimiter: str) -> str:
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=delimiter).writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(cell: Any) -> Any:
    if cell is None or isinstance(cell, int):
        return cell
    text = to_json(cell) if isinstance(cell, list | dict) else str(cell)
    return f"'{text}" if _FORMULA.match(text) else text


def arrow() -> Any:
    """PyArrow, with its Parquet module."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise missing_extra("parquet", "writing Parquet") from None
    return pyarrow


def write_parquet(rows: Iterable[Row], columns: Columns) -> Iterator[bytes]:
    """A column's type may depend on the last row, so the rows wait on disk until then."""
    from tempfile import TemporaryFile

    found: dict[str, set[Any]] = defaultdict(set)
    pyarrow = arrow()
    with TemporaryFile() as waiting:
        count = 0
        for batch in _batches(rows):
            for name, known in columns.items():
                found[name].add(_type_of([row.get(name) for row in batch], known))
            pickle.dump(batch, waiting)
            count += 1
        waiting.seek(0)
        schema = pyarrow.schema(
            (name, _widest(found[name] or {_type_of([], known)})) for name, known in columns.items()
        )
        batches = (pickle.load(waiting) for _ in range(count))
        yield from parquet_file(schema, (_record_batch(b, schema) for b in batches))


def parquet_file(schema: Any, batches: Iterable[Any]) -> Iterator[bytes]:
    """Arrow's record batches as a file, a row group at a time."""
    written = io.BytesIO()
    with arrow().parquet.ParquetWriter(written, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
            yield written.getvalue()
            written.seek(0)
            written.truncate()
    yield written.getvalue()


def _type_of(cells: list[Any], known: Any) -> Any:
    """Cells of mixed types are written as text, and so are JSON's lists and objects."""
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


def _record_batch(rows: list[Row], schema: Any) -> Any:
    pyarrow = arrow()
    columns = [[row.get(field.name) for row in rows] for field in schema]
    for cells, field in zip(columns, schema, strict=True):
        if field.type == pyarrow.string():
            cells[:] = map(_as_text, cells)
    return pyarrow.record_batch(columns, schema=schema)


def _as_text(cell: Any) -> bytes | None:
    if cell is None:
        return None
    text = to_json(cell) if isinstance(cell, list | dict) else str(cell)
    return text.encode("utf-8", "backslashreplace")


TABLE_WRITERS: dict[str, TableWriter] = {
    "csv": write_csv,
    "tsv": partial(write_csv, delimiter="\t"),
    "jsonl": lambda rows, _: (to_json(row) + "\n" for row in rows),
    "parquet": write_parquet,
}
