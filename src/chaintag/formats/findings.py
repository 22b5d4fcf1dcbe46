"""What a reader returns: an input's documents, and what it found out about the input."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

from chaintag.document import Document


class TagColumns(NamedTuple):
    """Where a table has its tags, which tells them from the columns that a tagger adds to it."""

    width: int
    positions: list[int]
    digest: int | None  # of the tags, if they alone show whether another table is a copy
    passed_over: int | None  # the last column of tags, if it was not the one that was read


@dataclass(frozen=True)
class Reading:
    """The documents of one input, which may be read only as they are iterated over."""

    documents: Iterable[Document]
    _: KW_ONLY
    has_labels: bool = False
    description: str = ""  # which columns or fields were used
    advice: str = ""  # how labels might be read, if none were found
    unread_labels: str = ""  # a field or column that looks like labels, but is not understood
    tag_columns: TagColumns | None = None
    column_types: Mapping[str, Any] = field(default_factory=dict)  # Arrow's, if the file has them
