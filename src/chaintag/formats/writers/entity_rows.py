"""Tagged batches as a table with a row for each entity."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from chaintag.core.arrays import Offsets
from chaintag.core.spans import Tagged
from chaintag.core.strings import Strings
from chaintag.core.tables import TABLE_BYTES, Column, Table, TextTable, as_list, slices
from chaintag.document import Document
from chaintag.formats.token_rows.rows import MAX_COLUMNS
from chaintag.formats.writers import TABLE_WRITERS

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


def entity_table(tagged: Tagged, has_ids: bool) -> Table:
    """Return the `entity_columns` of each entity, but for `row`."""
    spans, (starts, ends) = tagged.spans, tagged.edges()
    columns: dict[str, Column] = {
        "start": starts,
        "end": ends,
        "label": Strings.of(spans.names).take(spans.types),
        "entity": tagged.entity_texts,
        "confidence": spans.confidences,
    }
    if (spans.confidences < 0).any():
        columns["confidence"] = [c if c >= 0 else None for c in spans.confidences.tolist()]
    if has_ids:
        columns["id"] = list(map(spans.type_ids.__getitem__, spans.types.tolist()))
    if pages := tagged.pages():
        columns["page"] = pages
    return Table(columns, spans.size)


def write_entity_rows(
    batches: Iterable[Tagged],
    to: str,
    types: Mapping[str, Any],
    *,
    keeps_all: bool = False,
    has_ids: bool = False,
) -> Iterator[bytes]:
    """Yield a table with a row for each entity, in the format `to`.

    Each document's `meta` has its "row" and its other cells. `types` has any known types.
    With `keeps_all`, a document without entities has a row too.
    """
    last = entity_columns(has_ids)
    columns: dict[str, Any] = dict(last)

    def add_columns(names: Iterable[str], document: Document | None) -> None:
        columns.update({name: types.get(name) for name in names if name not in columns})
        columns.update({name: columns.pop(name) for name in last})
        if document and len(columns) - len(last) > MAX_COLUMNS:
            raise document.error(
                f"the records' fields make more than the limit of {MAX_COLUMNS:,} columns",
                "Write --to jsonl, or put fields whose names vary inside one object",
            )

    def other_cells(documents: Sequence[Document]) -> Table:
        if isinstance(documents, TextTable):
            add_columns(documents.others.columns, None)
            return documents.others
        for document in documents:
            if not document.meta.keys() <= columns.keys():
                add_columns(document.meta, document)
        return Table.of([document.meta for document in documents])

    def tables() -> Iterator[Table]:
        for tagged in batches:
            others, entities = other_cells(tagged.documents), entity_table(tagged, has_ids)
            if "page" in entities.columns:
                columns.setdefault("page", "int64")
            owners = tagged.spans.documents
            if keeps_all:
                owners, entities = _with_blanks(owners, entities, others.size)
            # A large cell is repeated for each entity of its text.
            for part in slices(others.row_bytes()[owners] + entities.row_bytes(), TABLE_BYTES):
                rows = np.arange(part.start, part.stop)
                cells = {**others.take(owners[part]).columns, **entities.take(rows).columns}
                yield Table(cells, len(rows))

    return TABLE_WRITERS[to](tables(), columns)


def _with_blanks(owners: Offsets, entities: Table, documents: int) -> tuple[Offsets, Table]:
    """Return the entities' documents and cells, with an empty row for a document that has none."""
    owners = np.append(owners, np.setdiff1d(np.arange(documents), owners))
    blanks, order = [None] * (len(owners) - entities.size), owners.argsort(kind="stable")
    columns = {name: as_list(cells) + blanks for name, cells in entities.columns.items()}
    return owners[order], Table(columns, len(owners)).take(order)
