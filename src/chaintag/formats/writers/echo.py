"""Column files given back line for line, each token with its predicted tag."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from chaintag.document import Document
from chaintag.errors import UsageError
from chaintag.formats.findings import Reading
from chaintag.formats.source import Source
from chaintag.formats.token_rows.conll import ConllDialect
from chaintag.formats.token_rows.documents import read_rows
from chaintag.formats.token_rows.plain_lines import BLANK, PLAIN, UNUSUAL, Block, OnBlock
from chaintag.formats.token_rows.rows import Rows
from chaintag.formats.writers.columns import LineEndings
from chaintag.schemes import OUTSIDE


class Echo:
    """Reads a column file, and holds the lines of the documents that are away being tagged."""

    def __init__(self, source: Source, rows: Callable[[Source, OnBlock], Rows]) -> None:
        self._dialect = ConllDialect(source)
        self._is_holding = self._has_begun = False
        self._blocks: deque[Block] = deque()
        self._token_lines: deque[list[int]] = deque()
        # For each line of the held blocks. An unusual line has "" until it proves to be a token.
        self._endings: list[str] = []
        self._unusual_lines: deque[int] = deque()
        self._rows = rows(source, self._hold)

    def read(self, source: Source) -> Reading:
        """Read the file that this echo was made for."""
        return read_rows(self._rows, source, self._hold_token_lines)

    def __call__(self, tagged: Iterable[Document], levels: int = 1) -> Iterator[str]:
        """Yield the file's lines with the tags of `tagged`, which are the documents of `read`."""
        if self._has_begun:
            raise UsageError("ask for the echo before reading documents: lines are held only then")
        self._is_holding = True
        self._tags = LineEndings(levels, self._dialect.separator, self._cell)
        return self._echo(tagged)

    def _hold(self, block: Block) -> None:
        self._has_begun = True
        if self._is_holding:
            self._blocks.append(block)
            by_kind = np.full(3, "", object)
            by_kind[BLANK], by_kind[PLAIN] = "\n", self._tags.outside
            self._endings += by_kind[block.kinds].tolist()
            self._unusual_lines += _unusual_lines(block)

    def _hold_token_lines(self, lines: list[int]) -> None:
        if self._is_holding:
            self._token_lines.append(lines)

    def _echo(self, tagged: Iterable[Document]) -> Iterator[str]:
        blocks = self._blocks
        for document in tagged:
            lines = self._token_lines.popleft()
            self._put_tags(document, lines)
            while blocks and blocks[0].first_line + len(blocks[0].kinds) <= lines[-1] + 1:
                yield self._written(blocks.popleft())
        while blocks:
            yield self._written(blocks.popleft())
        self._tags.warn_of_deeper()

    def _put_tags(self, document: Document, lines: list[int]) -> None:
        endings, first_line = self._endings, self._blocks[0].first_line
        while self._unusual_lines and self._unusual_lines[0] <= lines[-1]:
            line = self._unusual_lines.popleft()
            if lines[bisect_left(lines, line)] == line:
                endings[line - first_line] = self._tags.outside
        self._tags.put_tags(document, endings, lines, first_line, may_nest=self._tags.levels > 1)

    def _cell(self, tag: str) -> str:
        return (" " if self._dialect.separator == "\t" else "_").join(tag.split())

    def _written(self, block: Block) -> str:
        count, pieces, done = len(block.kinds), [], 0
        endings = self._endings[:count]
        del self._endings[:count]
        for number in _unusual_lines(block):
            at = number - block.first_line
            pieces.append(_with_endings(block.text(done, at), endings[done:at]))
            pieces += self._unusual_line(block.text(at, at + 1)[:-1], number, endings[at])
            done = at + 1
        return "".join([*pieces, _with_endings(block.text(done, count), endings[done:])])

    def _unusual_line(self, line: str, number: int, ending: str) -> tuple[str, str]:
        """Return the line with any cells that it lacks, and its ending."""
        dialect, filler = self._dialect, ""
        if not ending:
            if number == dialect.header.line:
                deeper = (f"predicted_{level}" for level in range(2, self._tags.levels + 1))
                ending = self._tags.of(["predicted", *deeper])
            elif not line.strip() or line.startswith("#") or number < dialect.header.line:
                return line, "\n"
            else:  # conlleval wants every column on -DOCSTART- lines too
                ending, filler = self._tags.outside, OUTSIDE
        line = line.rstrip(" \t")
        missing = max(dialect.width - len(dialect.split(line)), 0) if dialect.width > 1 else 0
        return dialect.separator.join([line, *[filler] * missing]), ending


def _unusual_lines(block: Block) -> list[int]:
    return list((block.first_line + np.flatnonzero(block.kinds == UNUSUAL)).tolist())


def _with_endings(lines: str, endings: list[str]) -> str:
    """Return lines with their endings. Formatting spares making a string of each line."""
    return lines.replace("%", "%%").replace("\n", "%s") % tuple(endings)
