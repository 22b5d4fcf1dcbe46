"""Parquet files, the data frames that Narwhals knows, and Hugging Face data sets."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from operator import methodcaller
from typing import Any

import numpy as np

from chaintag.core.tables import TABLE_BYTES, Item, Items, Table, as_list, items_of
from chaintag.errors import DataError, missing_extra
from chaintag.formats.findings import Reading
from chaintag.formats.names import named
from chaintag.formats.records.fields import Fields, at_path
from chaintag.formats.records.partitions import with_partitions
from chaintag.formats.records.text_column import Block, numbered_rows, read_table, sampled
from chaintag.formats.records.text_rows import holds_texts
from chaintag.formats.source import MAX_RECORD, Source
from chaintag.formats.token_rows.documents import read_rows
from chaintag.formats.token_rows.rows import Break, Rows, check_width
from chaintag.formats.writers.tables import arrow
from chaintag.util.batches import BATCH_BYTES, in_batches

# The rows of a Parquet file that are read at a time. They are few, since the file's own sizes
# count a value that repeats only once, and do not show where the long ones are.
_BATCH = 32


def sniff(source: Source) -> bool:
    """Return whether a file starts as Parquet does."""
    return source.magic.startswith(b"PAR1\x15")


def read(source: Source) -> Reading:
    """Read the documents of a Parquet file, with the names that Hugging Face gave its labels."""
    schema, batches = open_parquet(source)
    with _as_damage(source):
        details = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
        groups = in_batches(
            batches, size=methodcaller("get_total_buffer_size"), limit=TABLE_BYTES, is_stream=True
        )
        tables = (
            Table(arrow().Table.from_batches(group).to_pydict(), sum(map(len, group)))
            for group in groups
        )
        features = at_path(details, "info.features")
        reading = with_partitions(_read(tables, features, source, schema.names), source)

    def items() -> Iterator[Item]:
        with _as_damage(source):
            yield from items_of(reading.documents)

    types = dict(zip(schema.names, schema.types, strict=True))
    return replace(reading, documents=Items(items()), column_types=types)


def open_parquet(source: Source) -> tuple[Any, Iterator[Any]]:
    """Return a file's schema, and its rows as small record batches of Arrow."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise missing_extra("parquet", f"{source.name}: reading Parquet") from None

    def parts() -> Iterator[Any]:
        with source.binary_file() as content, _as_damage(source):
            # Without a buffer, a whole row group is read at once.
            file = pyarrow.parquet.ParquetFile(content, buffer_size=1 << 20, pre_buffer=False)
            schema, done = file.schema_arrow, 0
            check_width(len(schema), source)
            name, index = _range_index(schema, file.metadata.num_rows)
            yield schema.append(pyarrow.field(name, "int64")) if name else schema
            for batch in file.iter_batches(_batch_rows(file.metadata), use_threads=False):
                numbers, done = index[done : done + len(batch)], done + len(batch)
                yield batch.append_column(name, pyarrow.array(numbers, "int64")) if name else batch

    rest = parts()
    return next(rest), rest


def _batch_rows(metadata: Any) -> int:
    """Return how many rows to read at a time: fewer where they are large on average."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    fitting = (BATCH_BYTES * g.num_rows // max(g.total_byte_size, 1) for g in groups if g.num_rows)
    return max(min([_BATCH, *fitting]), 1)


def _range_index(schema: Any, rows: int) -> tuple[str | None, range]:
    """Return the name and the values of a RangeIndex, which pandas saves only as metadata."""
    match schema.pandas_metadata:
        case {"index_columns": [{"name": name, "start": int(a), "stop": int(b), "step": int(c)}]}:
            # A tool that filters rows may leave the metadata as it was.
            if name is not None and str(name) not in schema.names and len(range(a, b, c)) == rows:
                return str(name), range(a, b, c)
    return None, range(0)


@contextmanager
def _as_damage(source: Source) -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (DataError, MemoryError):
        raise
    except (ArrowException, OSError, ValueError, OverflowError) as error:
        cause = f"this is not a whole Parquet file ({str(error)[:100]})"
        raise source.error(cause, "Export or copy it again") from error


def is_frame(data: Any) -> bool:
    """Return whether an object is a Dataset, or a table of pandas, Polars or PyArrow."""
    if isinstance(data, list | tuple):  # the usual paths and documents are spared the import
        return False
    from narwhals.dependencies import is_into_dataframe

    return _is_dataset(data) or is_into_dataframe(data)


def _is_dataset(data: Any) -> bool:
    return hasattr(type(data), "features") and hasattr(type(data), "with_format")


def read_frame(native: Any, source: Source) -> Reading:
    """Read such an object. A row's number stands in for a line in messages."""
    if _is_dataset(native):
        tables = map(Table.of, in_batches(native.with_format(None)))
        return _read(tables, native.features and native.features.to_dict(), source)
    import narwhals

    try:
        frame = narwhals.from_native(with_named_index(native), eager_only=True)
    except narwhals.exceptions.DuplicateError as error:
        raise source.error("some columns have the same name", "Rename them") from error
    columns = dict(zip(map(str, frame.columns), map(cells_of, frame.iter_columns()), strict=True))
    return _read([Table(columns, len(frame))] * bool(len(frame)), None, source)


def cells_of(column: Any) -> list[Any]:
    """Return the values of a Narwhals series, with None for each of pandas' kinds of null."""
    pairs = zip(column.to_list(), column.is_null().to_list(), strict=True)
    return [None if is_null else cell for cell, is_null in pairs]


def with_named_index(frame: Any) -> Any:
    """Return a frame with pandas' index as columns where it has names, as it is the rows' key."""
    if not hasattr(frame, "iterrows"):
        return frame
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if not levels:
        return frame
    flat = frame.reset_index(drop=True)
    for at, name in enumerate(levels):
        # `reset_index` would infer a new type, and fail on a lone surrogate.
        values = frame.index.get_level_values(name)
        flat.insert(at, name, type(frame)({name: values}, dtype=values.dtype)[name])
    return flat


def _read(
    tables: Iterable[Table], features: Any, source: Source, stated: Sequence[str] = ()
) -> Reading:
    first, blocks = sampled(_blocks(tables, features if isinstance(features, dict) else {}, source))
    names = list(first[0] if first else dict.fromkeys(stated))
    if not _holds_tokens(names, first, source):
        return read_table(blocks, names, source)
    cells = (
        (line, ["" if row.get(name) is None else str(row[name]) for name in names])
        for line, row in numbered_rows(blocks)
    )
    table = ((line, row if any(row) else Break.SENTENCE) for line, row in cells)
    return read_rows(Rows(table, len(names), names), source)


def _holds_tokens(names: list[str], rows: Sequence[Fields], source: Source) -> bool:
    """Return whether a table has a token a row, as its columns' names say."""
    options = source.options
    cells = [[row.get(name) for name in names] for row in rows]
    has_lists = any(isinstance(cell, list | dict) for row in cells for cell in row)
    if has_lists or options.text_field or options.spans_field or holds_texts(names, cells):
        return False
    words = [names[at].casefold() for at in named("word", names)]
    return bool(options.columns or (words and (words != ["text"] or named("tag", names))))


def _blocks(tables: Iterable[Table], features: Fields, source: Source) -> Iterator[Block]:
    """Yield the tables with their cells in Python's types, and with their rows' numbers."""
    line = 1
    for table in tables:
        columns = {}
        for name, column in table.columns.items():
            cells, feature = as_list(column), features.get(name)
            kinds = set(map(type, cells)) - {type(None)}
            is_plain = kinds <= {str} or (kinds == {int} and not feature)
            columns[name] = cells = cells if is_plain else [_plain(cell, feature) for cell in cells]
            for row, cell in enumerate(cells if str in kinds else (), line):
                if type(cell) is str and len(cell) > MAX_RECORD:
                    raise source.too_long("record", row)
        yield np.arange(line, line + table.size), Table(columns, table.size)
        line += table.size


def _plain(value: Any, feature: Any) -> Any:
    """Return a value in Python's types, with the name of each class that a feature describes."""
    while isinstance(feature, list) or (
        isinstance(feature, dict) and "feature" in feature and "_type" in feature
    ):
        feature = next(iter(feature), None) if isinstance(feature, list) else feature["feature"]
    details = feature if isinstance(feature, dict) else {}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item, details.get(key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, feature) for item in value]
    if isinstance(value, float) and math.isnan(value):  # a null, which JSON could not spell
        return None
    names = details.get("names") if details.get("_type") == "ClassLabel" else None
    return names[value] if names and isinstance(value, int) and 0 <= value < len(names) else value
