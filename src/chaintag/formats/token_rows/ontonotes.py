"""OntoNotes in CoNLL-2012's columns, where brackets mark the entities: (PERSON* ... *)."""

import re
from collections.abc import Iterator

from chaintag.errors import DataError
from chaintag.formats.findings import Reading
from chaintag.formats.source import Source
from chaintag.formats.token_rows.documents import read_rows
from chaintag.formats.token_rows.rows import Break, Row, Rows
from chaintag.schemes import OUTSIDE

_WORD, _POS, _ENTITY = 3, 4, 10
_BRACKETS = re.compile(r"(?:\(([\w.-]+)\*?|\*)(\))?")


def _brackets(cells: list[str]) -> re.Match[str] | None:
    is_token = len(cells) > _ENTITY and cells[1].isdecimal() and cells[2].isdecimal()
    return _BRACKETS.fullmatch(cells[_ENTITY]) if is_token else None


def sniff(source: Source) -> bool:
    """Return whether the first token's line has two numbers, and brackets in column 11."""
    lines = (line for line in source.sample if line.strip() and not line.startswith("#"))
    return _brackets(next(lines, "").split(maxsplit=_ENTITY + 1)) is not None


def read(source: Source) -> Reading:
    """Read the documents of such a file.

    The later columns, whose number varies, are passed over.
    """
    faults: list[DataError] = []

    def cut() -> Iterator[Row]:
        inside = OUTSIDE
        for number, line in enumerate(source.lines(), 1):
            if not (cells := line.split()) or line.startswith("#"):
                inside = OUTSIDE
                yield number, Break.DOCUMENT if line.startswith("#begin") else Break.SENTENCE
            elif match := _brackets(cells):
                label, closes = match.groups()
                yield number, [cells[_WORD], cells[_POS], f"B-{label}" if label else inside]
                inside = OUTSIDE if closes else f"I-{label}" if label else inside
            else:
                cause = f"column {_ENTITY + 1} has no brackets such as (PERSON*, * or *)"
                faults.append(source.error(cause, "Correct the line", number))
                yield number, [cells[0], "_", OUTSIDE]

    return read_rows(Rows(cut(), 3, ["word", "pos", "tag"], faults), source)
