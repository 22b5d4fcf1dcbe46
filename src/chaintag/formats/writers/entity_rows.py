"""Tagged documents as a table with a row for each entity."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from chaintag.document import Document
from chaintag.formats.token_rows.rows import MAX_COLUMNS
from chaintag.formats.writers import TABLE_WRITERS
from chaintag.formats.writers.tables import Columns, Row

# With their types in Arrow.
ENTITY_COLUMNS = {
    "row": "int64",
    "start": "int64",
    "end": "int64",
    "label": "string",
    "entity": "string",
    "confidence": "float64",
}


def entity_columns(has_ids: bool) -> dict[str, str]:
    """Return ENTITY_COLUMNS, and `id` if the terms of a rule have ids."""
    return ENTITY_COLUMNS | {"id": "string"} if has_ids else ENTITY_COLUMNS


def entity_cells(row: int, document: Document, columns: Columns) -> Iterator[Row]:
    """Yield the `entity_columns` of each entity."""
    for e in document.entities:
        cells = row, e.start, e.end, e.label, e.text, e.confidence, e.id
        yield dict(zip(columns, cells, strict=False))


def write_entity_rows(
    documents: Iterable[Document],
    to: str,
    types: Mapping[str, Any],
    *,
    keeps_all: bool = False,
    has_ids: bool = False,
) -> Iterator[str | bytes]:
    """Yield a table with a row for each entity, in the format `to`.

    Each document's `meta` has its "row" and its other cells. `types` has any known types.
    With `keeps_all`, a document without entities has a row too.
    """
    last = entity_columns(has_ids)
    columns: dict[str, Any] = dict(last)

    def rows() -> Iterator[Row]:
        for document in documents:
            if not document.meta.keys() <= columns.keys():
                columns.update({n: types.get(n) for n in document.meta if n not in columns})
                columns.update({name: columns.pop(name) for name in last})
                if len(columns) - len(last) > MAX_COLUMNS:
                    raise document.error(
                        f"the records' fields make more than the limit of {MAX_COLUMNS:,} columns",
                        "Write --to jsonl, or put fields whose names vary inside one object",
                    )
            if pages := document.pages():
                columns.setdefault("page", "int64")
            found = entity_cells(document.meta["row"], document, last)
            for number, cells in enumerate(found):
                yield {**document.meta, **cells, **({"page": pages[number]} if pages else {})}
            if keeps_all and not document.entities:
                yield document.meta

    return TABLE_WRITERS[to](rows(), columns)
