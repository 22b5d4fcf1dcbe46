"""Hive's partition columns, which stand in the names of folders and not in the files."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from chaintag.document import Document
from chaintag.formats.source import Source

_PARTITION = re.compile(r"[^=]+=[^=]*")
_NULL = "__HIVE_DEFAULT_PARTITION__"


def with_partitions(documents: Iterator[Document], source: Source) -> Iterator[Document]:
    """Return the documents with a field for each folder right above them such as year=2024."""
    folders = takewhile(_PARTITION.fullmatch, reversed(Path(source.name).parent.parts))
    pairs = (folder.split("=") for folder in reversed(list(folders)))
    cells = {unquote(name): None if value == _NULL else unquote(value) for name, value in pairs}
    if not cells:
        return documents
    return (replace(document, meta={**cells, **document.meta}) for document in documents)
