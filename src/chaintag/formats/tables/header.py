"""Finding a table's header, and the titles above it."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from chaintag.formats.names import role_of
from chaintag.formats.source import Source
from chaintag.formats.tags import is_tag

_MAX_TITLE_ROWS = 30


class Header(NamedTuple):
    """The columns' names, and the last line before the data; any other lines there are titles."""

    names: list[str]
    line: int

    def count_titles(self, source: Source) -> None:
        """Without names below it, a title could be a token that lacks its tag."""
        if self.line and not self.names:
            source.count("lines passed over as a title", 1, self.line)


def find_header(rows: Sequence[list[str]], *, any_names: bool = False) -> Header:
    """The row among the first that names columns. With `any_names`, the names may be unknown.

    Comments must have been emptied.
    """
    for line, row in enumerate(rows[:_MAX_TITLE_ROWS], 1):
        if len(row) < 2:
            continue
        if any(map(is_tag, row)):
            break
        below = [cells for cells in rows[line:] if any(cells)][:10]
        if below and all(len(cells) != len(row) for cells in below):
            continue
        roles = {role_of(cell) for cell in row} - {None}
        is_above_tags = bool(below) and any(
            name and all(len(cells) > position and is_tag(cells[position]) for cells in below)
            for position, name in enumerate(row)
        )
        if ("word" in roles and len(roles) > 1) or (
            is_above_tags and (any_names or (roles and line == 1))
        ):
            return Header(row, line)
    # A spreadsheet's title fills one cell of a whole row, and an empty row follows it.
    titles = list(takewhile(lambda row: len(row) != 1 and not any(row[1:]), rows))
    is_titled = any(map(any, titles)) and not any(titles[-1]) and len(titles) < min(len(rows), 6)
    return Header([], len(titles) if is_titled else 0)
