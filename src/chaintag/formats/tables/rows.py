"""Rows of one token each to Documents: what all formats with columns share."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import compress, pairwise
from math import inf

from chaintag.document import Document, document_of_words
from chaintag.formats.source import Source
from chaintag.formats.tables.roles import ColumnRoles, find_layout
from chaintag.formats.tags import read_tags

DOCUMENT_MARK = "-DOCSTART-"
_MAX_COLUMNS = 1000
_ARTIFICIAL_SENTENCES = 12
_MAX_DOCUMENT = 50_000  # tokens after which the next sentence starts another document
_BATCH = 120_000  # rows held at a time when labels are not read


class Break(Enum):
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


@dataclass
class _HeldRows:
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
        return {bisect_left(self.lines, line) for line in self.breaks[kind]}

    def keep(self, wanted: Sequence[object]) -> None:
        """Take out the rows whose place in `wanted` is false."""
        for column in self.columns:
            column[:] = compress(column, wanted)
        self.lines[:] = compress(self.lines, wanted)
        first = self.lines[0] if self.lines else inf
        for lines in self.breaks.values():
            del lines[: bisect_left(lines, first)]


def read_rows(rows: Rows, source: Source) -> Iterator[Document]:
    """The documents in a file's rows."""
    return (document for document, _ in read_rows_with_lines(rows, source))


def read_rows_with_lines(rows: Rows, source: Source) -> Iterator[tuple[Document, list[int]]]:
    """Each document, with the line that each of its tokens stands on."""
    table, layout, has_marks = _empty_table(rows, source), None, False
    has_more = True
    while has_more:
        has_more = table.extend(rows.rows, inf if source.reads_labels else _BATCH)
        if not table.lines:
            continue
        layout = layout or _settle_layout(table, table.columns, rows.header, source)
        has_marks = has_marks or bool(table.breaks[Break.DOCUMENT])
        documents = _cut(table, layout, has_marks, source)
        if has_more and len(documents) > 1:
            documents.pop()  # it may go on in the next batch
        tags = _tags(table, layout.tag, source)
        for offsets in documents:
            document = _document(table, layout, offsets, tags, has_marks, source)
            yield document, table.lines[offsets[0] : offsets[-1]]
        if has_more:
            done = documents[-1][-1] if documents else 0
            table.keep([False] * done + [True] * (len(table.lines) - done))


def read_two_taggings(rows: Rows, source: Source) -> tuple[list[Document], list[Document]]:
    """The documents with the file's own tags, and again with the tags of its last column."""
    table = _empty_table(rows, source)
    table.extend(rows.rows)
    layout = None
    if table.lines and rows.width > 2:
        layout = _settle_layout(table, table.columns[:-1], rows.header, source)
    if layout is None or layout.tag is None:
        raise source.error(
            "there are not two columns of tags",
            "Give one file whose last columns are the gold and the predicted tag, or two files",
        )
    has_marks = bool(table.breaks[Break.DOCUMENT])
    documents = _cut(table, layout, has_marks, source)
    gold, predicted = (
        [_document(table, layout, offsets, tags, has_marks, source) for offsets in documents]
        for tags in (_tags(table, layout.tag, source), _tags(table, rows.width - 1, source))
    )
    return gold, predicted


def _empty_table(rows: Rows, source: Source) -> _HeldRows:
    if rows.width > _MAX_COLUMNS:
        cause = f"there are {rows.width:,} columns, past the limit of {_MAX_COLUMNS:,}"
        raise source.error(cause, "Give one token a line; for plain text, use --format text")
    return _HeldRows([[] for _ in range(rows.width)])


def _settle_layout(
    table: _HeldRows, columns: list[list[str]], header: Sequence[str], source: Source
) -> ColumnRoles:
    sentences = len({0} | table.rows_after(Break.SENTENCE) - {len(table.lines)})
    layout = find_layout(columns, header, sentences, source)
    words = columns[layout.word][:1000]
    if layout.tag is None and sum(word.count(" ") > 1 for word in words) * 2 > len(words):
        raise source.error(
            f"column {layout.word + 1} holds running text, not one token a row",
            'Save the texts as JSONL with a "text" field, or one a line for tag --lines',
            table.lines[0],
        )
    source.has_labels, source.description = layout.tag is not None, layout.describe()
    return layout


def _tags(table: _HeldRows, column: int | None, source: Source) -> Sequence[str | None] | None:
    if column is None or not source.reads_labels:
        return None
    return read_tags(table.columns[column], source, table.lines.__getitem__)


def _changes(ids: list[str]) -> set[int]:
    """The rows where an id changes; a blank cell repeats the one above."""
    filled = [(0, ""), *((row, value) for row, value in enumerate(ids) if value)]
    return {row for (_, before), (row, value) in pairwise(filled) if value != before}


def _drop_empty_words(table: _HeldRows, layout: ColumnRoles, source: Source) -> None:
    words = list(table.columns[layout.word])
    for row, word in enumerate(words):
        if not word:
            source.count("rows without a token left out", table.lines[row])
            for ids in (
                table.columns[at] for at in (layout.sentence, layout.document) if at is not None
            ):
                if row + 1 < len(ids):
                    ids[row + 1] = ids[row + 1] or ids[row]
    table.keep(words)


def _cut(table: _HeldRows, layout: ColumnRoles, has_marks: bool, source: Source) -> list[list[int]]:
    """For each document, the rows where its sentences start and then the row after its last."""
    if "" in table.columns[layout.word]:
        _drop_empty_words(table, layout, source)
    size = len(table.lines)
    openings = table.rows_after(Break.DOCUMENT)
    if layout.document is not None:
        openings |= _changes(table.columns[layout.document])
    starts = table.rows_after(Break.SENTENCE)
    if layout.sentence is not None:
        starts = _changes(table.columns[layout.sentence])  # so empty rows mean nothing
    elif layout.index is not None:
        numbers = table.columns[layout.index]
        starts |= {row for row, number in enumerate(numbers) if number == numbers[0]}
    is_real = has_marks or layout.document is not None
    documents: list[list[int]] = []
    for start, end in pairwise(sorted(starts | openings | {0, size})):
        if (
            not documents
            or start in openings
            or start - documents[-1][0] > _MAX_DOCUMENT
            or (not is_real and len(documents[-1]) > _ARTIFICIAL_SENTENCES)
        ):
            documents.append([start])
        documents[-1].append(end)
    return documents


def _document(
    table: _HeldRows,
    layout: ColumnRoles,
    offsets: list[int],
    tags: Sequence[str | None] | None,
    has_marks: bool,
    source: Source,
) -> Document:
    rows = slice(offsets[0], offsets[-1])
    return document_of_words(
        table.columns[layout.word][rows],
        [offset - offsets[0] for offset in offsets],
        None if tags is None else tags[rows],
        {name: table.columns[at][rows] for name, at in layout.others.items()},
        artificial=not has_marks and layout.document is None,
        source=source.name,
        line=table.lines[offsets[0]],
    )
