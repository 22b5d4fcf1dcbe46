"""How often each name is mentioned, and in how many documents: the work of `tag --counts`."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from chaintag.document import Document, Entity
from chaintag.rules.mentions import is_person

# With their types in Arrow.
COUNT_COLUMNS = {"entity": "string", "label": "string", "mentions": "int64", "documents": "int64"}


@dataclass(slots=True)
class _Name:
    spellings: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    documents: int = 0
    id: str | None = None


def count_names(tagged: Iterable[Document]) -> list[dict[str, Any]]:
    """Return a row for each name, the most mentioned first, with its usual spelling and type."""
    names: dict[str, _Name] = defaultdict(_Name)
    for entities in _by_document(tagged):
        people, mentioned = _full_names(entities), set()
        for entity in entities:
            key = _key(entity.text)
            full = people.get(key) if is_person(entity.label) and entity.id is None else None
            name = names[full or key]
            name.spellings[" ".join(entity.text.split())] += full is None
            name.labels[entity.label] += 1
            name.id = name.id or entity.id
            mentioned.add(full or key)
        for key in mentioned:
            names[key].documents += 1
    rows = list(map(_row, names.values()))
    return sorted(rows, key=lambda row: (-row["mentions"], -row["documents"], row["entity"]))


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", "".join(name.split()).casefold())


def _full_names(entities: Iterable[Entity]) -> dict[str, str]:
    """Return the key of the full name for each surname that only one of these people has."""
    by_surname: dict[str, set[str]] = defaultdict(set)
    for entity in entities:
        if len(words := entity.text.split()) > 1 and is_person(entity.label):
            by_surname[_key(words[-1])].add(_key(entity.text))
    return {surname: min(keys) for surname, keys in by_surname.items() if len(keys) == 1}


def _row(name: _Name) -> dict[str, Any]:
    def merit(spelling: str) -> tuple[int, bool]:
        return name.spellings[spelling], not (spelling.isupper() or spelling.islower())

    [(label, _)] = name.labels.most_common(1)
    cells = max(name.spellings, key=merit), label, name.labels.total(), name.documents
    return dict(zip(COUNT_COLUMNS, cells, strict=True)) | ({"id": name.id} if name.id else {})


def _by_document(tagged: Iterable[Document]) -> Iterator[list[Entity]]:
    """The parts of a long text are one document, and so are the named fields of a record."""
    entities, before = list[Entity](), None
    for document in tagged:
        if before and not _continues(before, document):
            yield entities
            entities = []
        entities += document.entities
        before = document
    yield entities


def _continues(before: Document, document: Document) -> bool:
    if before.source != document.source:
        return False
    offset, fields = before.meta.get("offset"), [d.meta.get("field") for d in (before, document)]
    is_next_part = type(offset) is int and document.meta.get("offset") == offset + len(before.text)
    return is_next_part or (before.line == document.line and fields[0] != fields[1])
