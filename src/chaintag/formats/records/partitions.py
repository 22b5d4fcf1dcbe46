"""Hive's partition columns, which stand in the names of folders and not in the files."""

import re
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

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
    documents = (replace(each, meta={**cells, **each.meta}) for each in reading.documents)
    return replace(reading, documents=documents)
