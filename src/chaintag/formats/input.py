"""An input that is open for tagging."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from chaintag.core.tables import Item, Items
from chaintag.document import Document

if TYPE_CHECKING:
    from chaintag.formats.rewriting.records import Rewriting
    from chaintag.formats.source import Source
    from chaintag.formats.writers.echo import Echo


@dataclass(frozen=True)
class Input:
    """An open input. A column file has an `echo`, to be called before any document is read."""

    format: str
    items: Iterator[Item]  # its documents, alone or in tables
    echo: "Echo | None" = None
    # Whether the input may pause after this line, whose text then must not wait for a batch.
    is_latest: Callable[[int | None], bool] = lambda line: False
    source: "Source | None" = None
    rewriting: "Rewriting | None" = None  # which takes the place of the items
    column_types: Mapping[str, Any] = field(default_factory=dict)  # Arrow's, if the file has them

    @property
    def documents(self) -> Iterator[Document]:
        return iter(Items(self.items))
