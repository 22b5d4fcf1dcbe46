"""Finding a table's header, and what its names mean."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from chaintag.formats.tags import is_tag

# Each role's names, the surest first.
_NAMES = {
    "word": "word words token tokens form wordform tok char character text",
    "tag": "predicted ner nertag nertags nerlabel ne netag label labels tag tags bio biotag iob"
    " iobtag iob2 entity entitytag entitytype gold",
    "pos": "pos postag postags upos upostag partofspeech",
    "sentence": "sentenceid sentid sentence sent sentenceno sentencenumber sentencenum sentenceidx"
    " sentenceindex sentno sentidx sid",
    "document": "documentid docid document doc",
    "other": "id index idx tokenid wordid lemma xpos feats head deprel deps chunk chunktag",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_MAX_TITLE_ROWS = 30


class Header(NamedTuple):
    """The columns' names, and their line; any lines above it are titles."""

    names: list[str]
    line: int


NO_HEADER = Header([], 0)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def role_of(name: str) -> str | None:
    """What a column or field of this name holds, in any letter case or punctuation."""
    return _ROLES.get(_key(name))


def named(role: str, names: Sequence[str]) -> list[int]:
    """The positions of the names that mean a role, the surest first."""
    keys = [_key(name) for name in names]
    return [keys.index(name) for name in _NAMES[role].split() if name in keys]


def find_header(rows: Sequence[list[str]], *, any_names: bool = False) -> Header:
    """The row among the first that names columns. With `any_names`, the names may be unknown."""
    for line, row in enumerate(rows[:_MAX_TITLE_ROWS], 1):
        if len(row) > 1 and any(map(is_tag, row)):
            break
        below = [cells for cells in rows[line : line + 10] if any(cells)]
        roles = {role_of(cell) for cell in row} - {None}
        fits = len(row) > 1 and (any(len(cells) == len(row) for cells in below) or not below)
        is_above_tags = bool(below) and any(
            name and all(len(cells) > position and is_tag(cells[position]) for cells in below)
            for position, name in enumerate(row)
        )
        if ("word" in roles and len(roles) > 1 and fits) or (
            is_above_tags and fits and (any_names or (roles and line == 1))
        ):
            return Header(row, line)
    return NO_HEADER
