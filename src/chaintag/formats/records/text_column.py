"""Which column of a table holds the texts to tag."""

import logging
import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from chaintag.core.arrays import Offsets
from chaintag.core.strings import Strings
from chaintag.core.tables import Item, Items, Table, TextTable
from chaintag.document import Document
from chaintag.errors import DataError
from chaintag.formats.delimited import SAMPLE_ROWS
from chaintag.formats.findings import Reading
from chaintag.formats.names import plain, spelled_like
from chaintag.formats.records.documents import read_records
from chaintag.formats.records.entries import unpacked
from chaintag.formats.records.fields import (
    TEXT_FIELDS,
    Fields,
    at_path,
    holds_tags,
    is_null,
    joined_texts,
    parsed,
    token_field,
)
from chaintag.formats.source import Source
from chaintag.formats.token_rows.signature import is_running_text
from chaintag.util.batches import in_batches

Block = tuple[Offsets, Table]  # rows, with the line of each


def read_table(
    blocks: Iterable[Block], names: Sequence[str], source: Source, *, may_be_text: bool = False
) -> Reading:
    """Read a document from each row: with its labels if they are wanted, else with its other cells.

    `may_be_text` says that the file could be plain text which was mistaken for a table.
    """
    if source.reads_labels:
        return read_records(numbered_rows(blocks), source, are_rows=True)
    return Reading(Items(_texts(blocks, names, source, may_be_text)))


def sampled(blocks: Iterable[Block]) -> tuple[list[dict[str, Any]], Iterator[Block]]:
    """Return the first rows, which a table is judged by, and all the blocks."""
    read, rest = list[Block](), iter(blocks)

    def rows() -> Iterator[dict[str, Any]]:
        for lines, table in rest:
            read.append((lines, table))
            yield from table.take(np.arange(min(table.size, SAMPLE_ROWS))).rows()

    return next(in_batches(rows(), SAMPLE_ROWS), []), chain(iter(read), rest)


def numbered_rows(blocks: Iterable[Block]) -> Iterator[tuple[int, dict[str, Any]]]:
    for lines, table in blocks:
        yield from zip(lines.tolist(), table.rows(), strict=True)


def _texts(
    blocks: Iterable[Block], names: Sequence[str], source: Source, may_be_text: bool
) -> Iterator[Item]:
    sample, blocks = sampled(blocks)
    if _is_structured(names, sample, source):
        yield from read_records(numbered_rows(blocks), source).documents
        return
    column = text_column(names, sample, source, may_be_text=may_be_text)
    for lines, table in blocks:
        others = dict(table.columns)
        texts = others.pop(column, None)
        if isinstance(texts, list) and all(type(text) is str or text is None for text in texts):
            texts = Strings.of([text or "" for text in texts])
        if table.size and isinstance(texts, Strings):
            yield TextTable(texts, Table(others, table.size), lines, source.name)
            continue
        for line, fields in numbered_rows([(lines, table)]):
            if document := source.attempt(_row_document, fields, column, line, source):
                yield document


def _is_structured(names: Sequence[str], rows: Sequence[Fields], source: Source) -> bool:
    """Return whether what is to be tagged is a list of tokens, or lies inside a cell."""
    given = source.options.text_field
    if given and given not in names:
        return any(at_path(row, given) is not None for row in rows)
    keys = {token_field(unpacked(row, source), source) for row in rows} - {None}
    return given in keys if given else bool(keys)


def text_column(
    names: Sequence[str], rows: Sequence[Fields], source: Source, *, may_be_text: bool = False
) -> str:
    """Return the column that the user names, or is called "text", or alone holds running text."""

    def unclear(cause: str, likely: Sequence[str]) -> DataError:
        example = shlex.quote(likely[-1]) if likely else "NAME"
        return source.error(
            f"{cause} (its columns: {', '.join(names)[:1000]})",
            f"Name the one to tag, as in --text-field {example} (text_field= in Python)"
            + ", or use --format text for plain text" * may_be_text,
        )

    if given := source.options.text_field:
        if given in names:
            return given
        raise unclear(f'there is no column "{given}"', _running(names, rows))
    found = [name for name in names if plain(name) == "text"] or _running(names, rows)
    found = found or spelled_like(TEXT_FIELDS, names) or list(names) * (len(names) == 1)
    if len(found) != 1:
        cause = "several columns hold running text" if found else "no column holds running text"
        raise unclear(cause, found)
    logging.getLogger("chaintag").info(
        f'Read {source.name} as a table with its texts in "{found[0]}". To choose, use --text-field'
    )
    return found[0]


def _running(names: Sequence[str], rows: Sequence[Fields]) -> list[str]:
    columns = {name: [row[name] for row in rows if _is_filled(row[name])] for name in names}
    return [n for n, cells in columns.items() if sum(map(_is_prose, cells)) * 3 >= len(cells) > 0]


def _is_filled(cell: Any) -> bool:
    return not is_null(cell) and bool(not isinstance(cell, str) or cell.strip())


def _is_prose(cell: Any) -> bool:
    """Return whether a cell holds running text.

    Dates, lists and tags have spaces too.
    """
    if not isinstance(cell, str) or not is_running_text(cell):
        return False
    has_words = sum(map(str.isalpha, cell)) * 3 > len(cell)
    return has_words and parsed(cell) is cell and not holds_tags(cell)


def _row_document(fields: Fields, column: str, line: int | None, source: Source) -> Document:
    others = {name: cell for name, cell in fields.items() if name != column}
    text = cell_text(fields[column], column, line, source)
    return Document(text, meta=others, source=source.name, line=line)


def cell_text(cell: Any, column: str, line: int | None, source: Source) -> str:
    """Return a cell as the text to tag.

    A null is the empty text, and a number its digits, as both would be in CSV.
    """
    if isinstance(cell, str):
        return cell
    if is_null(cell) or isinstance(cell, int | float):
        return "" if is_null(cell) else str(cell)
    if (joined := joined_texts(cell)) is not None:
        return joined
    cause = f'"{column}" holds a value of the type {type(cell).__name__}, not a text'
    raise source.error(cause, "Name a column of strings with --text-field", line)
