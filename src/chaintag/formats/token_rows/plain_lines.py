"""Finding a column file's plain lines, which are nearly all, without Python looking at each.

A plain line has the file's number of cells, none empty, with one separator between them.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import Bytes, Offsets
from chaintag.formats.token_rows.rows import PlainRun

BLANK, PLAIN, UNUSUAL = range(3)

_LONGEST_RUN = 2000  # lines, whose cells stay in the processor's cache
_WIDE_SPACES = "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)


class Block(NamedTuple):
    """Whole lines of a file."""

    first_line: int
    data: bytes  # UTF-8
    offsets: Offsets  # [lines + 1] into data
    kinds: Bytes  # [lines]

    def text(self, start: int, stop: int) -> str:
        """Return some of the lines, with their ends."""
        return self.data[self.offsets[start] : self.offsets[stop]].decode("utf-8", "surrogatepass")

    def parts(self, separator: str) -> Iterator[PlainRun | tuple[int, str]]:
        """Yield the runs of plain and blank lines, and each unusual line with its number."""
        done = 0
        for stop in [*np.flatnonzero(self.kinds == UNUSUAL).tolist(), len(self.kinds)]:
            while done < stop:
                start, done = done, self._end_of_run(done, stop)
                yield self._run(start, done, separator)
            if stop < len(self.kinds):
                yield self.first_line + stop, self.text(stop, stop + 1)[:-1]
            done = stop + 1

    def _end_of_run(self, start: int, stop: int) -> int:
        """Return where a run ends, which is with a sentence where it can be."""
        if stop - start <= _LONGEST_RUN:
            return stop
        blanks = np.flatnonzero(self.kinds[start : start + _LONGEST_RUN] == BLANK)
        return start + (int(blanks[-1]) + 1 if len(blanks) else _LONGEST_RUN)

    def _run(self, start: int, stop: int, separator: str) -> PlainRun:
        text, kinds, first = self.text(start, stop), self.kinds[start:stop], self.first_line + start
        if text.isascii():
            cells = text.split()
        else:  # where other white space may be part of a token
            cells = list(filter(None, text.replace("\n", separator).split(separator)))
        lines, blanks = (first + (kinds == kind).nonzero()[0] for kind in (PLAIN, BLANK))
        return PlainRun(lines.tolist(), cells, blanks.tolist())


OnBlock = Callable[[Block], None]


def scan(
    text: str, first_line: int, separator: str, width: int, openings: Sequence[str], quotes: bool
) -> Block:
    """Sort some whole lines. None is plain that has one of the `openings`, or `quotes` if told."""
    data = text.encode("utf-8", "surrogatepass")
    codes = np.frombuffer(data, np.uint8)
    is_gap = codes <= ord(" ")
    gaps = np.flatnonzero(is_gap | (codes == ord('"')) if quotes else is_gap)
    fillers = codes[gaps]
    last_gaps = np.flatnonzero(fillers == ord("\n"))  # of each line
    offsets = np.append(0, gaps[last_gaps] + 1)
    kinds = np.where(np.diff(last_gaps, prepend=-1) == width, PLAIN, UNUSUAL).astype(np.uint8)

    ends_empty_cell = np.diff(gaps, prepend=-1) == 1
    is_foreign = (fillers != ord(separator)) & (fillers != ord("\n"))
    kinds[last_gaps.searchsorted(np.flatnonzero(ends_empty_cell | is_foreign))] = UNUSUAL
    kinds[np.diff(offsets) == 1] = BLANK

    starts = tuple(each.encode("utf-8", "surrogatepass") for each in [*openings, *_WIDE_SPACES])
    may_open = np.zeros(256, np.bool_)
    may_open[[start[0] for start in starts]] = True
    for line in np.flatnonzero(may_open[codes[offsets[:-1]]]).tolist():
        if data.startswith(starts, offsets[line]):
            kinds[line] = UNUSUAL
    return Block(first_line, data, offsets, kinds)
