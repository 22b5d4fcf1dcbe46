"""Cutting CSV into cells, as `csv.reader` does with `strict`, but for a block of rows at a time.

It is a kernel since that module holds the GIL, and does not say where in the file a cell stands.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import CodePoints, Matrix, Offsets, code_points, text_of
from chaintag.core.strings import Chosen, Strings
from chaintag.formats.delimited import Dialect
from chaintag.formats.source import MAX_RECORD, Source
from chaintag.jit import direct_kernel, routine

SOUND, TEXT_AFTER_QUOTE, OPEN_QUOTE = range(3)  # what a row may prove to be

_LF, _CR, _SPACE, _NO_QUOTE = *map(ord, "\n\r "), -1


class Rows(NamedTuple):
    """Rows of a file: as it spells them, and as cells."""

    written: Strings  # each row with its line end
    lines: Offsets  # on which each starts
    line_counts: Offsets
    faults: Offsets
    firsts: Offsets  # the first cell of each row
    counts: Offsets  # of its cells
    cells: Strings  # of all rows, and then a blank one
    written_cells: Strings  # with any quotes

    def take(self, rows: Chosen) -> "Rows":
        arrays = self.lines, self.line_counts, self.faults, self.firsts, self.counts
        taken = [array[rows] for array in arrays]
        return Rows._make([self.written.take(rows), *taken, self.cells, self.written_cells])

    def column(self, position: int) -> Strings:
        """Return the cell at this position in each row; a blank one, if the row ends before."""
        return self.cells.take(np.where(position < self.counts, self.firsts + position, -1))

    def cells_of(self, row: int) -> list[str]:
        first = self.firsts[row]
        return list(map(self.cells.at, range(first, first + self.counts[row])))


class _Syntax(NamedTuple):
    delimiter: int
    quote: int
    skips_spaces: bool


def csv_rows(source: Source, dialect: Dialect, most: int) -> Iterator[Rows]:
    """Yield the file's rows, at most so many at a time. Only the last can have an open quote."""
    quote = dialect.get("quotechar", '"')
    syntax = _Syntax(
        ord(dialect["delimiter"]), ord(quote) if quote else _NO_QUOTE, dialect["skipinitialspace"]
    )
    blocks, rest, line = source.verbatim_blocks(), "", 1
    while (text := _doubled(rest, blocks)) or rest:
        characters = code_points(text or rest)
        while len(characters):
            rows = _cut(characters, syntax, line, most)
            if is_unfinished := bool(text) and rows.faults[-1] == OPEN_QUOTE:
                rows = rows.take(slice(-1))
            if rows.written.size:
                yield rows
                characters = characters[rows.written.ends[-1] :]
                line = int(rows.lines[-1] + rows.line_counts[-1])
            if is_unfinished:
                break
        if len(rest := text_of(characters)) > MAX_RECORD:
            raise source.too_long("record", line)


def _doubled(rest: str, blocks: Iterator[str]) -> str:
    """Return a text with at least as much again, so that a long row is cut only a few times."""
    more, size = [], 0
    for block in blocks:
        more.append(block)
        if (size := size + len(block)) > min(len(rest), MAX_RECORD - len(rest)):
            break
    return "".join([rest, *more]) if more else ""


def _cut(text: CodePoints, syntax: _Syntax, line: int, most: int) -> Rows:
    by_row, by_cell = np.empty((4, most + 1), np.int64), np.empty((4, len(text) + 2), np.int64)
    unquoted = np.empty_like(text)
    rows, cells = _find_cells(text, syntax, unquoted, by_row, by_cell)
    edges, lines, offsets, faults = by_row[:, : rows + 1]
    starts, ends, written_starts, written_ends = by_cell[:, : cells + 1].copy()
    return Rows(
        Strings.between(text, edges),
        line + lines[:-1],
        np.diff(lines),
        faults[:-1],
        offsets[:-1],
        np.diff(offsets),
        Strings(unquoted, starts, ends),
        Strings(text, written_starts, written_ends),
    )


@direct_kernel
def _find_cells(
    text: CodePoints,
    syntax: _Syntax,
    unquoted: CodePoints,
    by_row: Matrix[Offsets],
    by_cell: Matrix[Offsets],
) -> tuple[int, int]:
    """Fill in the tables that `_cut` takes apart, and return the numbers of rows and cells."""
    at = size = line = row = cell = 0
    while True:
        by_row[0, row], by_row[1, row], by_row[2, row] = at, line, cell
        if at == len(text) or row == by_row.shape[1] - 1:
            by_cell[0, cell] = by_cell[1, cell] = size
            return row, cell
        fault, has_cell = SOUND, not _ends_line(text, at)
        while has_cell:
            while syntax.skips_spaces and at < len(text) and text[at] == _SPACE:
                at += 1
            by_cell[0, cell], by_cell[2, cell] = size, at
            if at < len(text) and text[at] == syntax.quote:
                at, size, breaks, fault = _unquote(text, at, unquoted, size)
                line += breaks
            else:
                while not _ends_line(text, at) and text[at] != syntax.delimiter:
                    unquoted[size], size, at = text[at], size + 1, at + 1
            by_cell[1, cell], by_cell[3, cell], cell = size, at, cell + 1
            has_cell = at < len(text) and text[at] == syntax.delimiter
            at += has_cell
        while not _ends_line(text, at):
            fault, at = TEXT_AFTER_QUOTE, at + 1
        by_row[3, row], row = fault, row + 1
        line += fault != OPEN_QUOTE or not _ends_line(text, at - 1)
        at = _after_line_end(text, at)


@routine
def _unquote(text: CodePoints, start: int, out: CodePoints, size: int) -> tuple[int, ...]:
    """Copy a quoted cell. Return where it ends, in the text and in `out`, its lines and fault."""
    quote, breaks, next_line, at = text[start], 0, start, start + 1
    while at < len(text):
        if text[at] == quote:
            at += 1
            if at == len(text) or text[at] != quote:
                return at, size, breaks, SOUND
        elif _ends_line(text, at) and at >= next_line:
            breaks, next_line = breaks + 1, _after_line_end(text, at)
        out[size], size, at = text[at], size + 1, at + 1
    return at, size, breaks, OPEN_QUOTE


@routine
def _ends_line(text: CodePoints, at: int) -> bool:
    return at == len(text) or (text[at] <= _CR and (text[at] == _LF or text[at] == _CR))


@routine
def _after_line_end(text: CodePoints, at: int) -> int:
    """Any number of CRs and then an LF are one line end, as Python's csv writes on Windows."""
    while at < len(text) and text[at] == _CR:
        at += 1
    return at + (at < len(text) and text[at] == _LF)
