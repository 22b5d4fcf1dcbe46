"""Hive's partition columns, which stand in the names of folders and not in the files."""

import re
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from chaintag.core.tables import Item, Items, Row, items_of
from chaintag.document import Document
from chaintag.formats.findings import Reading
from chaintag.formats.source import Source

_PARTITION = re.compile(r"[^=]+=[^=]*")
_NULL = "__HIVE_DEFAULT_PARTITION__"


def with_partitions(reading: Reading, source: Source) -> Reading:
    """Give the documents a field for each folder right above them such as year=2024."""
    folders = takewhile(_PARTITION.fullmatch, reversed(Path(source.name).parent.parts))
    pairs = (folder.split("=") for folder in reversed(list(folders)))
    cells = {unquote(name): None if value == _NULL else unquote(value) for name, value in pairs}
    if not cells:
        return reading
    items = (_with_cells(item, cells) for item in items_of(reading.documents))
    return replace(reading, documents=Items(items))


def _with_cells(item: Item, cells: Row) -> Item:
    if isinstance(item, Document):
        return replace(item, meta={**cells, **item.meta})
    columns = {name: [cell] * len(item) for name, cell in cells.items()}
    return item.with_others({**columns, **item.others.columns})
