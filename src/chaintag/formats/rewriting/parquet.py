"""Parquet, written anew: without its metadata, and with only the categories that are in use."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from chaintag.formats.column_names import is_column_name
from chaintag.formats.records import frames
from chaintag.formats.rewriting.nested import NAMES_FIELD, NestedStrings, distinct
from chaintag.formats.rewriting.records import Record, Rewriting, no_such_field
from chaintag.formats.source import Source
from chaintag.formats.writers.tables import arrow, parquet_file


def rewriting(source: Source, fields: Sequence[str]) -> Rewriting:
    """Return a record for the columns' names, and then one for each row."""
    stored, batches = frames.open_parquet(source)
    schema = arrow().schema(map(_bare_field, stored))
    with_text = [at for at, field in enumerate(schema) if _holds_text(field.type)]
    keys: list[str] = []
    for at in with_text:
        keys.append(distinct(schema.names[at], keys))
    for name in fields:
        if name not in keys and name.partition(".")[0] not in keys:
            raise no_such_field(name, keys, source)
    strings, held = NestedStrings(fields, changes_keys=False), deque[Any]()

    def records() -> Iterator[Record]:
        names = [name for name in schema.names if not (fields or is_column_name(name))]
        yield Record(
            names, [NAMES_FIELD] * len(names), lambda new: dict(zip(names, new, strict=True))
        )
        for batch in filter(len, batches):
            columns = [batch.column(at).to_pylist() for at in with_text]
            rows = [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]
            try:
                found = [strings.record(row, None) for row in rows or [{}] * len(batch)]
            except UnicodeDecodeError:
                cause = "a column holds bytes that are not text, and they may hide names"
                raise source.error(cause, "Drop it, or name the others with --text-field") from None
            if unseen := strings.unseen.difference(keys):
                raise no_such_field(min(unseen), keys, source)
            held.append(batch)
            yield from found

    def write(rebuilt: Iterator[Any]) -> Iterator[bytes]:
        new_names, names = next(rebuilt), list[str]()
        for name in schema.names:
            names.append(distinct(new_names[name], names) if name in new_names else name)
        renamed = arrow().schema(map(arrow().Field.with_name, schema, names))
        return parquet_file(renamed, (rewritten(first, rebuilt, renamed) for first in rebuilt))

    def rewritten(first: Any, rest: Iterator[Any], renamed: Any) -> Any:
        batch = held.popleft()
        rows, columns = [first, *islice(rest, len(batch) - 1)], batch.columns
        for at, key in zip(with_text, keys, strict=True):
            columns[at] = arrow().array([row[key] for row in rows], schema.field(at).type)
        return arrow().record_batch(
            [column.cast(field.type) for column, field in zip(columns, renamed, strict=True)],
            schema=renamed,
        )

    return Rewriting(records(), write, ".parquet")


def _holds_text(kind: Any) -> bool:
    types = arrow().types
    if types.is_dictionary(kind):
        return _holds_text(kind.value_type)
    inner = (kind.field(at).type for at in range(kind.num_fields))
    is_text = str(kind).removeprefix("large_").removesuffix("_view") in ("string", "binary")
    return is_text or any(map(_holds_text, inner))


def _bare_field(field: Any) -> Any:
    """Return a field without metadata at any depth. An extension type has some of its own."""
    pyarrow, kind = arrow(), getattr(field.type, "storage_type", field.type)
    if pyarrow.types.is_struct(kind):
        kind = pyarrow.struct(map(_bare_field, kind))
    elif pyarrow.types.is_map(kind):
        kind = pyarrow.map_(_bare_field(kind.key_field), _bare_field(kind.item_field))
    elif pyarrow.types.is_large_list(kind):
        kind = pyarrow.large_list(_bare_field(kind.value_field))
    elif hasattr(kind, "value_field"):
        kind = pyarrow.list_(_bare_field(kind.value_field), getattr(kind, "list_size", -1))
    return pyarrow.field(field.name, kind, field.nullable)
