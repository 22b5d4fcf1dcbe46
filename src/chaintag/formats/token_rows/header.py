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
        """Count the lines that were taken for a title, unless a header follows them.

        Without names below it, a title could be a token that lacks its tag.
        """
        if self.line and not self.names:
            source.count("lines passed over as a title", 1, self.line)


def find_header(rows: Sequence[list[str]], *, any_names: bool = False) -> Header:
    """Return the row among the first that names columns.

    With `any_names`, the names may be unknown.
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
        is_named = "word" in roles or (line == 1 and all(map(role_of, row)))
        if (is_named and len(roles) > 1) or (
            is_above_tags and (any_names or (roles and line == 1))
        ):
            return Header(row, line)
    # A title fills one cell. It has several words, or a spreadsheet's empty row below it.
    top = list(takewhile(lambda row: not any(row[1:]), rows))
    titles = [row[0] for row in top if any(row)]
    if not titles or len(top) >= min(len(rows), 6):
        return Header([], 0)
    is_set_off = len(top[-1]) > 1 and not any(top[-1])
    return Header([], len(top) if is_set_off or all(" " in title for title in titles) else 0)
