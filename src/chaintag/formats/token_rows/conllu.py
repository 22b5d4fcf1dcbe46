"""CoNLL-U, with entities in the MISC column."""

import re
from collections.abc import Iterable, Iterator

from chaintag.formats.findings import Reading
from chaintag.formats.source import Source
from chaintag.formats.token_rows.conll import ConllDialect
from chaintag.formats.token_rows.documents import read_rows
from chaintag.formats.token_rows.plain_lines import OnBlock
from chaintag.formats.token_rows.rows import Break, PlainRun, Row, Rows

_NAMES = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_MISC = _NAMES.index("misc")
_WORD_LINE = re.compile(r"[0-9]+([-.][0-9]+)?(\t[^\t]+){5}\t([0-9]+|_)(\t[^\t]+){3}")
_ENTITY = re.compile(
    r"(?:^|[| ])(?:(?i:ner?|name|ner_?tag)=((?:(?! \w+=)[^|])+)"
    r"|(?i:entity=|tag=|label=)?(O|[BIESLU]-[^|=]+)(?![^|]))"
)


def sniff(source: Source) -> bool:
    """Return whether the first word's line has CoNLL-U's ten columns."""
    lines = (line for line in source.sample if line.strip() and not line.startswith("#"))
    return bool(_WORD_LINE.match(next(lines, "")))


def read(source: Source) -> Reading:
    """Read the documents of a CoNLL-U file."""
    return read_rows(rows(source), source)


def rows(source: Source, on_block: OnBlock | None = None) -> Rows:
    """Return the words' rows, with MISC reduced to its entity tag."""
    dialect = ConllDialect(source)
    if dialect.width < len(_NAMES):
        cause = f"CoNLL-U has {len(_NAMES)} columns, but this file has {dialect.width}"
        raise source.error(cause, "Leave out --format")
    return Rows(
        _words(dialect.rows(on_block), dialect.width), dialect.width, _NAMES, dialect.faults
    )


def _words(rows: Iterable[Row], width: int) -> Iterator[Row]:
    for row in rows:
        if isinstance(row, PlainRun):
            yield _word_run(row, width)
        else:
            line, cells = row
            yield row if isinstance(cells, Break) else _word_run(PlainRun([line], cells, []), width)


def _word_run(run: PlainRun, width: int) -> PlainRun:
    words = PlainRun([], [], run.blank_lines)
    for line, start in zip(run.lines, range(0, len(run.cells), width), strict=True):
        row = run.cells[start : start + width]
        if row[0].isdecimal():  # not a range such as 2-3, nor an empty node such as 5.1
            match = _ENTITY.search(row[_MISC])
            row[_MISC] = (match[1] or match[2]) if match else "_"
            words.lines.append(line)
            words.cells.extend(row)
    return words
