"""Rows held as columns, so that a file's rows pass from reader to writer a batch at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chaintag.core.arrays import Offsets
from chaintag.core.strings import Strings
from chaintag.document import Document, unchecked_document
from chaintag.util.batches import size_of

Column = Strings | NDArray[Any] | list[Any]  # an array holds numbers
Row = Mapping[str, Any]

TABLE_BYTES = 1 << 19  # what a table of a stream holds; as code points it takes four times that

_CELL_BYTES, _SMALL = 8, {int, float, bool, type(None)}


@dataclass(frozen=True)
class Table:
    """Named columns, each with a cell for every row."""

    columns: Mapping[str, Column]
    size: int  # the number of rows

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Table":
        """Return the table of some rows. A cell that a row lacks is None."""
        names = dict.fromkeys(chain.from_iterable(rows))
        columns: dict[str, list[Any]] = {name: [None] * len(rows) for name in names}
        for number, row in enumerate(rows):
            for name, cell in row.items():
                columns[name][number] = cell
        return cls(columns, len(rows))

    def rows(self) -> list[dict[str, Any]]:
        columns = [as_list(column) for column in self.columns.values()]
        rows = zip(*columns, strict=True) if columns else [()] * self.size
        return [dict(zip(self.columns, row, strict=True)) for row in rows]

    def take(self, rows: Offsets) -> "Table":
        """Return the rows with these numbers, of which any may be repeated."""
        numbers = rows.tolist()
        columns = {
            name: [cells[row] for row in numbers] if isinstance(cells, list) else cells.take(rows)
            for name, cells in self.columns.items()
        }
        return Table(columns, len(rows))

    def row_bytes(self) -> Offsets:
        """Return roughly how many bytes each row holds."""
        sizes = np.full(self.size, _CELL_BYTES * len(self.columns))
        for cells in self.columns.values():
            if isinstance(cells, Strings):
                sizes += cells.lengths
            elif isinstance(cells, list) and not _SMALL.issuperset(map(type, cells)):
                sizes += [0 if cell is None else size_of(cell) for cell in cells]
        return sizes


def as_list(column: Column) -> list[Any]:
    """Return a column's cells as Python's objects."""
    return column if isinstance(column, list) else column.tolist()


def slices(sizes: Offsets, limit: int) -> list[slice]:
    """Cut items of these sizes into even runs that are no larger than `limit`, but for one item."""
    ends = sizes.cumsum()
    total = int(ends[-1]) if len(ends) else 0
    step = -(-total // max(-(-total // limit), 1))
    cuts = ends.searchsorted(np.arange(step, total, step or 1)) + 1
    stops = sorted({*cuts.tolist(), len(sizes)} - {0})
    return list(map(slice, [0, *stops], stops))


@dataclass(frozen=True)
class TextTable(Sequence[Document]):
    """Raw texts with their rows' other cells. Their Documents are made only if they are read."""

    texts: Strings
    others: Table
    lines: Offsets  # on which each row starts
    source: str

    @classmethod
    def of(cls, texts: Strings) -> "TextTable":
        """Return a table of texts that come from no file."""
        return cls(texts, Table({}, texts.size), np.zeros(texts.size, np.int64), "")

    def __len__(self) -> int:
        return self.texts.size

    def __getitem__(self, index: Any) -> Any:
        return self._documents[index]

    def __iter__(self) -> Iterator[Document]:
        return iter(self._documents)

    @cached_property
    def _documents(self) -> list[Document]:
        rows = zip(self.texts.tolist(), self.others.rows(), self.lines.tolist(), strict=True)
        return [
            unchecked_document(text, [], None, False, meta, self.source, line or None)
            for text, meta, line in rows
        ]

    @property
    def line(self) -> int:
        """The line of the last row."""
        return int(self.lines[-1])

    def with_others(self, columns: Mapping[str, Column]) -> "TextTable":
        return replace(self, others=Table(columns, len(self)))

    def part(self, rows: slice) -> "TextTable":
        others = self.others.take(np.arange(rows.start, rows.stop))
        return replace(self, texts=self.texts.take(rows), others=others, lines=self.lines[rows])


Item = Document | TextTable  # of a stream that is to be tagged


@dataclass(frozen=True)
class Items(Iterable[Document]):
    """A stream of documents, which whoever can use tables may read as its `items` instead."""

    items: Iterable[Item]

    def __iter__(self) -> Iterator[Document]:
        for item in self.items:
            if isinstance(item, TextTable):
                yield from item
            else:
                yield item


def items_of(documents: Iterable[Document]) -> Iterable[Item]:
    """Return a stream's documents, in tables if it has them so."""
    return documents.items if isinstance(documents, Items) else documents
