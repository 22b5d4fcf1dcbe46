"""Rows of one token each, as the readers of such formats give them, and held as columns."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from itertools import compress
from math import inf

from chaintag.errors import DataError
from chaintag.formats.source import Source

DOCUMENT_MARK = "-DOCSTART-"
_MAX_COLUMNS = 1000


class Break(IntEnum):
    """A row that separates tokens."""

    SENTENCE = 1
    DOCUMENT = 2


# A line's number and its cells, which those of the next lines may follow in the same list.
Row = tuple[int, list[str] | Break]


@dataclass
class Rows:
    """A file's rows, all of one width, and the names in its header if it has one."""

    rows: Iterator[Row]
    width: int
    header: Sequence[str] = ()
    faults: list[DataError] = field(default_factory=list)  # of the rows given so far


def fitted_to(width: int, cells: list[str]) -> list[str]:
    """A row cut or padded to a width."""
    return cells[:width] + [""] * (width - len(cells))


def check_width(width: int, source: Source) -> None:
    """Refuse a table that is wider than the limit."""
    if width > _MAX_COLUMNS:
        cause = f"there are {width:,} columns, past the limit of {_MAX_COLUMNS:,}"
        raise source.error(cause, "Leave out those that are not needed")


@dataclass
class HeldRows:
    """The rows that have been read and not yet made into documents."""

    columns: list[list[str]]
    lines: list[int] = field(default_factory=list)
    # The lines of breaks, which stay true when rows are taken out.
    breaks: dict[Break, list[int]] = field(default_factory=lambda: {kind: [] for kind in Break})

    def extend(self, rows: Iterator[Row], limit: float = inf) -> bool:
        """Add rows up to about a limit, and tell whether more may be left."""
        cells: list[str] = []
        distinct: dict[str, str] = {}  # one object for each value saves most of the memory
        width = len(self.columns)
        for line, row in rows:
            if isinstance(row, list):
                cells += map(distinct.setdefault, row, row)
                self.lines += range(line, line + len(row) // width)
                if len(cells) >= limit * width:
                    break
            else:
                self.breaks[row].append(line)
        for position, column in enumerate(self.columns):
            column += cells[position::width]
        return len(cells) >= limit * width

    def rows_after(self, kind: Break) -> set[int]:
        """The rows that follow a break."""
        return set(map(partial(bisect_left, self.lines), self.breaks[kind]))

    def keep(self, wanted: Sequence[object]) -> None:
        """Take out the rows whose place in `wanted` is false."""
        for column in self.columns:
            column[:] = compress(column, wanted)
        self.lines[:] = compress(self.lines, wanted)
        first = self.lines[0] if self.lines else inf
        for lines in self.breaks.values():
            del lines[: bisect_left(lines, first)]
