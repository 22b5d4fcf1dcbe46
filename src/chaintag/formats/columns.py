"""CoNLL-style files: a token a line, in columns that TABs or spaces separate."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from chaintag.formats.header import find_header
from chaintag.formats.source import Source
from chaintag.formats.table import DOCUMENT_MARK, Break, Row, Rows
from chaintag.formats.tags import is_tag

_SENTENCE_MARK = "-X-"  # conlleval's
_KEY_AND_VALUE = re.compile(r"# ?(newdoc\b|newpar\b|[\w.]+( id)? = )")
_DOCUMENT_COMMENT = re.compile(r"# ?(newdoc|begin document)\b")
_COLUMNS_COMMENT = "# global.columns ="  # CoNLL-U Plus
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def _words(line: str) -> list[str]:
    """Split at spaces and TABs alone: other white space can be a token."""
    return [word for word in line.replace("\t", " ").split(" ") if word]


def _most_common(numbers: Iterable[int]) -> int:
    counts = Counter(numbers)
    return max(counts, key=lambda number: (counts[number], number), default=1)


class Dialect:
    """How a file writes its columns, as its first lines show."""

    def __init__(self, source: Source) -> None:
        self._source = source
        lines = [line for line in source.sample if line.strip(" \t") and not _is_mark(line)]
        lines = [line for line in lines if line[0] != "#"] or [
            line for line in lines if not _KEY_AND_VALUE.match(line)
        ]
        tabbed = sum("\t" in line.strip(" \t") for line in lines)
        self.separator = "\t" if tabbed * 2 >= len(lines) else " "
        quoted = [cell for line in lines if '"' in line for cell in line.split("\t") if '"' in cell]
        self._is_quoted = all(map(_QUOTED.fullmatch, quoted)) and any(
            '""' in cell[1:-1] or is_tag(cell[1:-1]) for cell in quoted
        )
        self.header = find_header(
            [[] if _KEY_AND_VALUE.match(line) else self.split(line) for line in source.sample[:50]]
        )
        titles = set(source.sample[: self.header.line])
        self.sample = [self.split(line) for line in lines if line not in titles]
        self._last_cells = {cells[-1] for cells in self.sample}
        self._is_numbered = all(cells[0][:1].isdecimal() for cells in self.sample)
        filled = {sum(map(bool, cells)) for cells in self.sample}
        if self.header.names:
            self.width = len(self.header.names)
        elif len(filled) == 1:
            self.width = filled.pop()  # any empty cells are padding
        else:
            self.width = _most_common(map(len, self.sample))
        if self.width == 1:
            self.separator = "\t"

    def split(self, line: str) -> list[str]:
        """A line's cells, however many."""
        if self.separator == " " or "\t" not in line:
            return _words(line)
        cells = [cell.strip(" ") for cell in line.split("\t")]
        if self._is_quoted:
            return [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(c)) else c for c in cells]
        return cells

    def names(self) -> list[str]:
        """The columns' names, from a header or from a comment."""
        first = self._source.sample[0]
        if first.startswith(_COLUMNS_COMMENT):
            return first.removeprefix(_COLUMNS_COMMENT).split()
        return self.header.names

    def rows(self, lines: Iterable[str]) -> Iterator[Row]:
        """The rows in a file's lines."""
        separator, width, header = self.separator, self.width, self.header
        other_space = " " if separator == "\t" else "\t"
        needs_care = self._is_quoted or bool(header.names)
        last_token_line = -1
        for number, line in enumerate(lines, 1):
            cells = line.split(separator)
            if (
                len(cells) != width
                or "" in cells
                or line[0] in "#-"
                or other_space in line
                or needs_care
            ):
                row = self._unusual_row(line, number, last_token_line == number - 1)
                if not isinstance(row, list):
                    if row:
                        yield number, row
                    continue
                cells = row
            last_token_line = number
            yield number, cells

    def _unusual_row(self, line: str, number: int, in_sentence: bool) -> list[str] | Break | None:
        if not line.strip(" \t") or (line.isspace() and self.width > 1):
            return Break.SENTENCE
        if _is_mark(line):
            return Break.DOCUMENT if DOCUMENT_MARK in line else Break.SENTENCE
        cells = self.split(line)
        if number <= self.header.line or cells == self.header.names:
            return None
        if not any(cells):
            return Break.SENTENCE
        fitted = self._fit(line, cells)
        if line[0] == "#" and self._is_comment(line, fitted, in_sentence):
            return Break.DOCUMENT if _DOCUMENT_COMMENT.match(line) else None
        if fitted:
            return fitted
        if self.separator == "\t" and len(cells) < self.width and "\t" in line:
            return cells + [""] * (self.width - len(cells))
        raise self._source.error(
            f"this line has {len(cells)} column{'s' * (len(cells) != 1)} "
            f"where the others have {self.width}",
            "Add what is missing"
            if len(cells) < self.width
            else "Remove what is extra; if tokens hold spaces, separate the columns by TABs",
            number,
        )

    def _fit(self, line: str, cells: list[str]) -> list[str] | None:
        """The line's cells, if any way of splitting it gives as many as the other lines have."""
        if len(cells) >= self.width and not any(cells[self.width :]):
            return cells[: self.width]
        if line[0] in " \t" and len(cells) == self.width - 1 and is_tag(cells[-1]):
            return ["", *cells]  # the token is a space
        by_tab = [cell for cell in (cell.strip(" ") for cell in line.split("\t")) if cell]
        ways = [by_tab] if self.width == 1 and any(map(is_tag, cells[1:])) is False else []
        if self.width > 1:
            ways = [by_tab, _words(line)]
        return next((way for way in ways if len(way) == self.width), None)

    def _is_comment(self, line: str, cells: list[str] | None, in_sentence: bool) -> bool:
        """Tell comments from the tokens # and #hashtag."""
        if cells and any(map(is_tag, cells[1:])) and "\t" in line:
            return False
        if _KEY_AND_VALUE.match(line) or _DOCUMENT_COMMENT.match(line):
            return True
        if cells is None:
            return not in_sentence or line[1:2] in " \t"
        if any(map(is_tag, cells[1:])):
            return False
        if self.width == 1:
            return line.startswith("# ") and bool(line[1:].strip())
        is_like_others = cells[-1] in self._last_cells or cells[-1] == "#"
        return self._is_numbered or not (in_sentence or is_like_others or cells[0] != "#")


def _is_mark(line: str) -> bool:
    if not line.lstrip(" ").startswith((DOCUMENT_MARK, _SENTENCE_MARK)):
        return False
    return _words(line)[0] in (DOCUMENT_MARK, _SENTENCE_MARK)


def sniff(source: Source) -> bool:
    return True


def rows(source: Source, lines: Iterable[str]) -> Rows:
    """The rows of a column file."""
    dialect = Dialect(source)
    return Rows(dialect.rows(lines), dialect.width, dialect.names())
