"""Rows of one token each, as the readers of such formats give them, and held as columns."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from itertools import compress
from math import inf
from typing import NamedTuple

from chaintag.errors import DataError
from chaintag.formats.source import Source

MAX_COLUMNS = 1000


class Break(IntEnum):
    """A row that separates tokens."""

    SENTENCE = 1
    DOCUMENT = 2


class PlainRun(NamedTuple):
    """Many rows at once, and the blank lines among them, which end sentences."""

    lines: list[int]
    cells: list[str]  # row after row
    blank_lines: list[int]


Row = tuple[int, list[str] | Break] | PlainRun  # a line's number and what it holds, or many


@dataclass
class Rows:
    """A file's rows, all of one width, and the names in its header if it has one."""

    rows: Iterator[Row]
    width: int
    header: Sequence[str] = ()
    faults: list[DataError] = field(default_factory=list)  # of the rows given so far


def fitted_to(width: int, cells: list[str]) -> list[str]:
    """Return a row cut or padded to a width."""
    return cells[:width] + [""] * (width - len(cells))


def check_width(width: int, source: Source) -> None:
    """Refuse a table that is wider than the limit."""
    if width > MAX_COLUMNS:
        cause = f"there are {width:,} columns, past the limit of {MAX_COLUMNS:,}"
        raise source.error(cause, "Leave out those that are not needed")


@dataclass
class HeldRows:
    """The rows that have been read and not yet made into documents."""

    columns: list[list[str]]
    lines: list[int] = field(default_factory=list)
    # The lines of breaks, which stay true when rows are taken out.
    breaks: dict[Break, list[int]] = field(default_factory=lambda: {kind: [] for kind in Break})

    def extend(self, rows: Iterator[Row], enough: float = inf, most: float = inf) -> bool:
        """Add rows up to the break after `enough` more, or to about `most`.

        Tell whether more may be left.
        """
        distinct: dict[str, str] = {}
        width, before = len(self.columns), len(self.lines)
        for row in rows:
            if isinstance(row, PlainRun):
                lines, cells, breaks, kind = *row, Break.SENTENCE
            elif isinstance(row[1], Break):
                lines, cells, breaks, kind = [], [], [row[0]], row[1]
            else:
                lines, cells, breaks, kind = [row[0]], row[1], [], Break.SENTENCE
            if most == inf:  # one object for each value saves most of a whole file's memory
                cells = list(map(distinct.setdefault, cells, cells))
            for position, column in enumerate(self.columns if cells else ()):
                column += cells[position::width]
            self.lines += lines
            self.breaks[kind] += breaks
            if len(self.lines) - before >= (enough if breaks[-1:] > lines[-1:] else most):
                return True
        return False

    def rows_after(self, kind: Break) -> set[int]:
        """Return the rows that follow a break."""
        return set(map(partial(bisect_left, self.lines), self.breaks[kind]))

    def keep(self, wanted: Sequence[object]) -> None:
        """Take out the rows whose place in `wanted` is false."""
        for column in self.columns:
            column[:] = compress(column, wanted)
        self.lines[:] = compress(self.lines, wanted)
        self.drop_first(0)

    def drop_first(self, count: int) -> None:
        """Take out some rows from the start, and the breaks before those that are left."""
        for values in self.columns:
            del values[:count]
        del self.lines[:count]
        first = self.lines[0] if self.lines else inf
        for lines in self.breaks.values():
            del lines[: bisect_left(lines, first)]
