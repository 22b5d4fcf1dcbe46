"""What every kind of teacher has in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Set
from typing import Literal

from chaintag.document import Document, Entity

Answer = list[Entity] | None  # None leaves a passage unlabelled, which is not "no entity"


class Teacher(ABC):
    """A system that labels passages, which are raw text or have given tokens."""

    name: str
    key: str | None = None  # equal only for teachers that answer alike; None if that is unknown
    types: Set[str] | None = None  # None if only its labels show them
    # Only a teacher that is known never to truncate gets whole documents.
    reads: Literal["documents", "passages", "sentences"] = "documents"

    @abstractmethod
    def label(self, documents: Sequence[Document]) -> Sequence[Answer]:
        """Return the entities of each document."""
