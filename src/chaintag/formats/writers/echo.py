"""Column files given back line for line, each token with its predicted tag."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from chaintag.document import Document
from chaintag.errors import UsageError
from chaintag.formats.source import Source
from chaintag.formats.tables.conll import ConllDialect
from chaintag.formats.tables.documents import read_rows_with_lines
from chaintag.formats.tables.rows import Rows
from chaintag.schemes import OUTSIDE


class Echo:
    """Reads a column file, and holds the lines of the documents that are away being tagged."""

    def __init__(self, source: Source, rows: Callable[[Source, Iterable[str]], Rows]) -> None:
        self._source, self._dialect = source, ConllDialect(source)
        self._is_holding = self._has_begun = False
        self._lines: deque[str] = deque()
        self._token_lines: deque[list[int]] = deque()
        self._rows = rows(source, self._held_lines())

    def _held_lines(self) -> Iterator[str]:
        self._has_begun = True
        for line in self._source.lines():
            if self._is_holding:
                self._lines.append(line)
            yield line

    def documents(self) -> Iterator[Document]:
        """The file's documents."""
        for document, lines in read_rows_with_lines(self._rows, self._source):
            if self._is_holding:
                self._token_lines.append(lines)
            yield document

    def __call__(self, tagged: Iterable[Document]) -> Iterator[str]:
        """The file's lines with the tags of these documents, which are `documents()` tagged."""
        if self._has_begun:
            raise UsageError("ask for the echo before reading documents: lines are held only then")
        self._is_holding = True
        return self._echo(tagged)

    def _echo(self, tagged: Iterable[Document]) -> Iterator[str]:
        done = 0
        for document in tagged:
            tags = dict(zip(self._token_lines.popleft(), chain(*document.tags), strict=True))
            numbers = range(done + 1, max(tags) + 1)
            yield "".join([self._next_line(number, tags.get(number)) for number in numbers])
            done = max(tags)
        numbers = range(done + 1, done + 1 + len(self._lines))
        yield "".join([self._next_line(number, None) for number in numbers])

    def _next_line(self, number: int, tag: str | None) -> str:
        line, dialect = self._lines.popleft(), self._dialect
        filler = ""
        if tag is None:
            if number == dialect.header.line:
                tag = "predicted"
            elif not line.strip() or line.startswith("#") or number < dialect.header.line:
                return line + "\n"
            else:
                tag = filler = OUTSIDE  # conlleval wants every column on -DOCSTART- lines too
        line = line.rstrip(" \t")
        missing = max(dialect.width - len(dialect.split(line)), 0) if dialect.width > 1 else 0
        tag = " ".join(tag.split()) if dialect.separator == "\t" else "_".join(tag.split())
        return dialect.separator.join([line, *[filler] * missing, tag]) + "\n"
