"""Plain records, in which nothing could be tokens, a list of texts or a wrapper of other records.

Most records are so, and need none of the closer looks, which take ten times as long.
"""

from collections.abc import Sequence
from functools import lru_cache
from operator import is_
from typing import Any

import numpy as np

from chaintag.core.strings import Strings
from chaintag.core.tables import Table, TextTable
from chaintag.formats.names import plain, spelled_like
from chaintag.formats.records.fields import TEXT_FIELDS, TOKEN_FIELDS, parsed
from chaintag.formats.source import Source
from chaintag.formats.token_rows.rows import MAX_COLUMNS


def plain_text_field(value: Any, given: str | None) -> str | None:
    """Return the key of a record's text, if the record is plain."""
    keys = _keys_to_check(tuple(value), given) if type(value) is dict else ()
    for key in keys:
        if type(cell := value[key]) is not str or parsed(cell) is not cell:
            return None
    return keys[0] if keys else None


def plain_table(
    records: Sequence[dict[str, Any] | None], first_line: int, source: Source
) -> TextTable | None:
    """Return the records of consecutive lines as a table, if all are plain and have equal keys."""
    found = list(filter(None, records))
    layouts = set(map(tuple, found))
    if len(found) < len(records) or len(layouts) != 1 or len(found[0]) > MAX_COLUMNS:
        return None
    keys = _keys_to_check(layouts.pop(), source.options.text_field)
    columns = {name: [record[name] for record in found] for name in found[0]}
    if not (keys and all(_are_plain_texts(columns[key]) for key in keys)):
        return None
    texts, lines = Strings.of(columns.pop(keys[0])), first_line + np.arange(len(found))
    return TextTable(texts, Table(columns, len(found)), lines, source.name)


def _are_plain_texts(cells: list[Any]) -> bool:
    return set(map(type, cells)) == {str} and all(map(is_, map(parsed, cells), cells))


@lru_cache(maxsize=256)
def _keys_to_check(keys: tuple[str, ...], given: str | None) -> list[str]:
    """Return the key that would hold the text, and then those that could hold it or tokens."""
    texts = [key for key in keys if key == given] if given else spelled_like(TEXT_FIELDS, keys)
    if not texts or plain(texts[0]) == "data":
        return []
    others = (key for key in keys if plain(key) in TEXT_FIELDS + TOKEN_FIELDS)
    return list(dict.fromkeys([texts[0], *others]))
