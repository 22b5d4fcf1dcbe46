"""CoNLL-style files: a token a line, in columns that TABs or spaces separate."""

import re
from collections.abc import Iterable, Iterator

from chaintag.errors import DataError
from chaintag.formats.findings import Reading
from chaintag.formats.names import role_of
from chaintag.formats.source import Source
from chaintag.formats.tags import is_sure_tag, is_tag
from chaintag.formats.token_rows import DOCUMENT_MARK, SENTENCE_MARK
from chaintag.formats.token_rows.comments import DOCUMENT_ID, DocumentComments
from chaintag.formats.token_rows.documents import read_rows
from chaintag.formats.token_rows.header import find_header
from chaintag.formats.token_rows.plain_lines import UNUSUAL, Block, OnBlock, scan
from chaintag.formats.token_rows.rows import Break, PlainRun, Row, Rows, fitted_to
from chaintag.formats.token_rows.signature import (
    are_parts_of_speech,
    even_columns,
    has_tags,
    is_blind_table,
    may_be_table,
    unproven_table,
    usual_width,
)

_MOST_SPACED_COLUMNS = 200
_EXTENSIONS = (".conll", ".conllu", ".iob", ".iob2", ".bio")
_SURE_COMMENT = re.compile(r"# ?(newdoc\b|newpar\b|(begin|end) document\b|[\w.:]+( id)? = )")
_COLUMNS_COMMENT = "# global.columns ="  # CoNLL-U Plus
_LABEL_STUDIO_ROW = re.compile(r"(\S+) (-X-) (_) ([BI]-.+)")  # whose types may hold spaces
_TYPE_WORD = re.compile(r"[(]?[^\W\d_]+[).]?|[&/]")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def sniff(source: Source) -> bool:
    """Return whether each line is one token, with or without tags, or may be one."""
    dialect = ConllDialect(source)
    return _is_table(dialect, source) or may_be_table(dialect.sample, dialect.separator)


def _is_table(dialect: "ConllDialect", source: Source) -> bool:
    sample = dialect.sample
    if source.options.columns:
        return True
    if dialect.separator == " " and dialect.width > _MOST_SPACED_COLUMNS:
        return False  # running text, in which some word is bound to look like a tag
    if any(map(_is_mark, source.sample)) or has_tags(sample, source):
        return True
    is_likely = dialect.names() or (source.extension in _EXTENSIONS and len(sample) > 1)
    if is_likely and (even_columns(sample, 0.7) or not sample):
        return True
    return is_blind_table(sample)


def read(source: Source) -> Reading:
    """Read the documents of a column file."""
    return read_rows(rows(source), source)


def rows(source: Source, on_block: OnBlock | None = None) -> Rows:
    """Return the rows of a column file."""
    dialect = ConllDialect(source)
    if not source.options.format and not _is_table(dialect, source):
        raise unproven_table(source)
    dialect.header.count_titles(source)
    return Rows(dialect.rows(on_block), dialect.width, dialect.names(), dialect.faults)


def split_at_spaces(line: str) -> list[str]:
    """Split at spaces and TABs alone: other white space can be a token."""
    return [word for word in line.replace("\t", " ").split(" ") if word]


def _is_mark(line: str) -> bool:
    marks = (DOCUMENT_MARK, SENTENCE_MARK)
    cells = split_at_spaces(line) if line.lstrip(" \t").startswith(marks) else [""]
    return cells[0] in marks and len(cells) <= _MOST_SPACED_COLUMNS


def _has_quoted_cells(lines: Iterable[str]) -> bool:
    """Return whether TSV comes from a spreadsheet, which writes the token " as four of them."""
    quoted = [cell for line in lines if '"' in line for cell in line.split("\t") if '"' in cell]
    is_telling = any('""' in cell[1:-1] or is_tag(cell[1:-1]) for cell in quoted)
    return is_telling and all(map(_QUOTED.fullmatch, quoted))


def _width_down_to_tag(sample: list[list[str]]) -> int | None:
    """Return the number of columns if the last holds tags, whose types may have spaces."""
    if tagged := [cells for cells in sample if is_sure_tag(cells[-1])]:
        return usual_width(tagged)
    # With no O in the file, the words after B-Full are told from a column by what they are.
    ends = {next((at for at, c in enumerate(cells) if at and is_tag(c)), 0) + 1 for cells in sample}
    if len(ends) != 1 or (width := ends.pop()) == 1:
        return None
    rest = [cell for cells in sample for cell in cells[width:]]
    are_words = all(map(_TYPE_WORD.fullmatch, rest)) and not are_parts_of_speech(rest)
    return width if are_words and all(cells[width - 1] != "O" for cells in sample) else None


class ConllDialect:
    """How a file writes its columns, as its first lines show."""

    def __init__(self, source: Source) -> None:
        self._source, self._comments = source, DocumentComments()
        self.faults: list[DataError] = []
        lines = [line for line in source.sample if line.strip(" \t") and not _is_mark(line)]
        lines = [line for line in lines if not line.startswith(("#", '"#'))] or [
            line for line in lines if not _SURE_COMMENT.match(line)
        ]
        tabbed = sum("\t" in line.strip(" \t") for line in lines)
        self.separator = "\t" if tabbed * 2 >= len(lines) else " "
        self._is_quoted = _has_quoted_cells(lines)
        self.header = find_header(list(map(self._as_heading, source.sample)))
        titles = source.sample[: self.header.line]
        self.sample = [self.split(line) for line in lines if line not in titles]
        self._last_cells = {cells[-1] for cells in self.sample}
        if self.separator == " " and (width := _width_down_to_tag(self.sample)):
            self.sample = [self._with_whole_type(cells, width) for cells in self.sample]
        filled = {sum(map(bool, cells)) for cells in self.sample}
        if self.header.names:
            self.width = len(self.header.names)
        elif len(filled) == 1 and all(cells[0] for cells in self.sample):
            self.width = filled.pop()  # any empty cells are padding
            self.sample = [[cell for cell in cells if cell] for cells in self.sample]
        else:
            self.width = usual_width(self.sample)
        if self.width == 1:
            self.separator = "\t"  # so that a token may hold a space
        self._is_numbered = self.width > 2 and all(c[0][:1].isdecimal() for c in self.sample)

    def split(self, line: str) -> list[str]:
        """Return a line's cells, however many."""
        if self.separator == " " and (match := _LABEL_STUDIO_ROW.fullmatch(line.strip(" "))):
            return list(match.groups())
        if self.separator == " " or "\t" not in line:
            return split_at_spaces(line)
        cells = [cell.strip(" ") for cell in line.split("\t")]
        if self._is_quoted:
            return [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(c)) else c for c in cells]
        return cells

    def _as_heading(self, line: str) -> list[str]:
        """Return a line's cells for `find_header`: none for a comment, one for a TSV's title."""
        cells = [] if line[:1] == "#" and line[:2] != "#\t" else self.split(line)
        is_title = self.separator not in line and not any(is_tag(c) or role_of(c) for c in cells)
        return [line] if cells and is_title else cells

    def _with_whole_type(self, cells: list[str], width: int) -> list[str]:
        """Mend a tag such as B-Full Name, unless its first word is a tag of the file too."""
        tag = cells[width - 1] if 1 < width < len(cells) else "O"
        is_whole = tag == "O" or any(f"{prefix}{tag[1:]}" in self._last_cells for prefix in "BI")
        if is_whole or not is_tag(tag) or any(map(is_tag, cells[width:])):
            return cells
        return [*cells[: width - 1], " ".join(cells[width - 1 :])]

    def names(self) -> list[str]:
        """Return the columns' names, from a header or from a comment."""
        first = self._source.sample[0]
        if first.startswith(_COLUMNS_COMMENT):
            return first.removeprefix(_COLUMNS_COMMENT).split()
        return self.header.names

    def rows(self, on_block: OnBlock | None = None) -> Iterator[Row]:
        """Yield the file's rows.

        `on_block` is shown each block of lines before its rows are given.
        """
        in_sentence = False
        for block in self._blocks():
            if on_block:
                on_block(block)
            for part in block.parts(self.separator):
                if isinstance(part, PlainRun):
                    in_sentence = part.lines[-1:] > part.blank_lines[-1:]
                    yield part
                elif (number := part[0]) > self.header.line:
                    row = self._unusual_row(part[1], number, in_sentence)
                    in_sentence = isinstance(row, list)
                    if row:
                        yield number, row

    def _blocks(self) -> Iterator[Block]:
        openings = ["#", DOCUMENT_MARK, SENTENCE_MARK]
        if self.header.names:
            openings.append(self.separator.join(self.header.names) + "\n")  # as in joined files
        for number, text in self._source.blocks():
            block = scan(text, number, self.separator, self.width, openings, self._is_quoted)
            block.kinds[: max(self.header.line + 1 - number, 0)] = UNUSUAL
            yield block

    def _unusual_row(self, line: str, number: int, in_sentence: bool) -> list[str] | Break | None:
        if not line.strip():
            return Break.SENTENCE
        if _is_mark(line):
            return Break.DOCUMENT if DOCUMENT_MARK in line else Break.SENTENCE
        cells = self.split(line)
        if cells == self.header.names:
            return None
        if not any(cells):
            return Break.SENTENCE
        fitted = self._fit(line, cells)
        if cells[0][:1] == "#" and self._is_comment(line, fitted, in_sentence):
            return Break.DOCUMENT if self._comments.starts_document(line) else None
        if fitted:
            if self.separator == " " and " " in fitted[-1]:
                self._source.count("tags read with a space in their type", number)
            return fitted
        if self.separator == "\t" and "\t" in line and len(cells) < self.width:
            return fitted_to(self.width, cells)
        self.faults.append(self._source.error(*self._misfit(cells), number))
        return fitted_to(self.width, cells)

    def _misfit(self, cells: list[str]) -> tuple[str, str]:
        """Return the cause and the remedy for a line with too few or too many columns."""
        count = f"{len(cells)} column{'s' * (len(cells) != 1)}"
        cause = f"this line has {count} where the others have {self.width}"
        if len(cells) < self.width:
            return cause, "Add what is missing"
        if self.width > 1 and all(map(is_tag, filter(None, cells[self.width - 1 :]))):
            return (
                f"{cause}, since it has extra tags",
                "Keep one; for nested entities, give every line a tag for each level",
            )
        hint = "; if tokens hold spaces, separate the columns by TABs" * (self.separator == " ")
        return cause, f"Remove what is extra{hint}"

    def _fit(self, line: str, cells: list[str]) -> list[str] | None:
        """Return the line's cells, if some way of splitting it gives the usual number."""
        by_tab = [cell for cell in (cell.strip(" ") for cell in line.split("\t")) if cell]
        if len(cells) >= self.width and not any(cells[self.width :]):
            return cells[: self.width]
        if self.separator == line[0] == " " and len(cells) == self.width - 1 and is_tag(cells[-1]):
            return ["", *cells]  # the token is a space
        if self.width == 1 and any(map(is_tag, cells[1:])):
            return None  # tags that start late must not become part of the word
        ways = [by_tab, split_at_spaces(line)]
        if self.separator == " ":
            ways.append(self._with_whole_type(cells, self.width))
        return next((way for way in ways if len(way) == self.width), None)

    def _is_comment(self, line: str, cells: list[str] | None, in_sentence: bool) -> bool:
        """Tell comments from the tokens # and #hashtag."""
        has_tag = cells is not None and any(map(is_tag, cells[1:]))
        is_sure = _SURE_COMMENT.match(line) or (DOCUMENT_ID.match(line) and not has_tag)
        if self._is_numbered or (is_sure and not (has_tag and "\t" in line)):
            return True
        if cells is None:
            return not in_sentence or line[1:2] in " \t"
        if has_tag or cells[0] != "#":
            return not has_tag and bool(re.match(r"#+\s", cells[0]))
        return not (in_sentence or cells[-1] in (*self._last_cells, "#"))
