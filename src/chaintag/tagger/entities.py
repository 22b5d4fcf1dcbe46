"""The edge where arrays become objects: a batch's spans as the entities of each document."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import Doubles, Offsets
from chaintag.core.spans import Spans
from chaintag.document import Document, Entity, LinkedEntity
from chaintag.jit import objects, python_kernel


class _Constants(NamedTuple):
    """The addresses of Entity, of None, and of the names of an entity's fields."""

    entity: int
    none: int
    start: int
    end: int
    label: int
    text: int
    confidence: int


_CONSTANTS = _Constants(id(Entity), id(None), **{name: id(name) for name in Entity.__slots__})


def entities_of(
    spans: Spans, documents: Sequence[Document], text_offsets: Offsets
) -> list[list[Entity]]:
    """Return the entities of each document. The spans must be in the order of their documents."""
    texts = [document.text for document in documents]
    lists: list[list[Entity]] = [[] for _ in texts]
    arrays = spans.documents, spans.starts, spans.ends, spans.types, spans.confidences
    addresses = _CONSTANTS, id(texts), id(spans.names), id(lists)
    if not _make_entities(*arrays, text_offsets, *addresses):
        raise MemoryError
    if any(term is not None for term in spans.ids):
        _add_ids(spans, lists)
    return lists


def _add_ids(spans: Spans, lists: list[list[Entity]]) -> None:
    chosen = np.flatnonzero(spans.types < len(spans.ids))
    documents = spans.documents[chosen]
    places = chosen - spans.documents.searchsorted(documents)
    rows = zip(documents.tolist(), places.tolist(), spans.types[chosen].tolist(), strict=True)
    for document, place, number in rows:
        if (term := spans.ids[number]) is not None:
            e = lists[document][place]
            linked = LinkedEntity(e.start, e.end, e.label, e.text, e.confidence, id=term)
            lists[document][place] = linked


@python_kernel
def _make_entities(
    documents: Offsets,
    starts: Offsets,
    ends: Offsets,
    types: Offsets,
    confidences: Doubles,
    text_offsets: Offsets,
    ids: _Constants,
    texts: int,
    names: int,
    lists: int,
) -> bool:
    """Add each entity to its document's list. Other threads wait for this, so it is a kernel."""
    for span in range(len(documents)):
        document = documents[span]
        text, entities = objects.list_item(texts, document), objects.list_item(lists, document)
        start, end = starts[span] - text_offsets[document], ends[span] - text_offsets[document]
        label = objects.list_item(names, types[span])
        entity = objects.new_instance(ids.entity, 0)
        if not (
            objects.append(entities, entity)
            and objects.set_field(entity, ids.start, objects.new_integer(start))
            and objects.set_field(entity, ids.end, objects.new_integer(end))
            and objects.set_field(entity, ids.label, objects.new_reference(label))
            and objects.set_field(entity, ids.text, objects.new_substring(text, start, end))
            and objects.set_field(
                entity,
                ids.confidence,
                objects.new_reference(ids.none)
                if confidences[span] < 0
                else objects.new_float(confidences[span]),
            )
        ):
            objects.clear_error()
            return False
        objects.untrack(entity)
    return True
