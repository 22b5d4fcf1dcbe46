"""The entities on a path: first as arrays, then as objects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import Doubles, Flags, Ids, Matrix, Offsets
from chaintag.core.labels import Labels
from chaintag.core.token_batch import TokenBatch
from chaintag.document import Document, Entity
from chaintag.jit import objects, python_kernel

NO_CONFIDENCES: Doubles = np.empty(0)


class Spans(NamedTuple):
    """The entities on a path, an array for each field."""

    counts: Offsets  # [documents]: how many each has
    firsts: Offsets  # tokens of the batch
    lasts: Offsets
    starts: Offsets  # characters of the document
    ends: Offsets
    types: Offsets


class _Constants(NamedTuple):
    """The ids of Entity, of None, and of the fields' names."""

    entity: int
    none: int
    start: int
    end: int
    label: int
    text: int
    confidence: int


_CONSTANTS = _Constants(id(Entity), id(None), **{name: id(name) for name in Entity.__slots__})


def spans_on(path: Ids, labels: Labels, batch: TokenBatch) -> Spans:
    counts = np.empty(len(batch.document_offsets) - 1, np.int64)
    fields = np.empty((len(Spans._fields) - 1, len(path)), np.int64)
    found = _find_spans(path, labels.continues, labels.type_numbers, batch, counts, fields)
    return Spans(counts, *fields[:, :found])


def entities_on(
    path: Ids,
    labels: Labels,
    documents: Sequence[Document],
    batch: TokenBatch,
    confidences: Doubles = NO_CONFIDENCES,
) -> list[list[Entity]]:
    """Each document's entities. `confidences` holds each one's at its last token."""
    spans, texts = spans_on(path, labels, batch), [document.text for document in documents]
    lists: list[list[Entity]] = [[] for _ in texts]
    if not _make_entities(spans, confidences, _CONSTANTS, id(texts), id(labels.types), id(lists)):
        raise MemoryError
    return lists


@python_kernel
def _find_spans(
    path: Ids,
    continues: Flags,
    types: Ids,
    batch: TokenBatch,
    counts: Offsets,
    fields: Matrix[Offsets],
) -> int:
    """Fill in the arrays of Spans from a legal path, and return the number of entities."""
    firsts, lasts, starts, ends, own_types = fields[0], fields[1], fields[2], fields[3], fields[4]
    found = 0
    for document in range(len(counts)):
        first, stop = batch.document_offsets[document], batch.document_offsets[document + 1]
        origin, before = batch.text_offsets[document], found
        for t in range(batch.sentence_offsets[first], batch.sentence_offsets[stop]):
            if path[t] > 0:
                if not continues[path[t]]:
                    firsts[found], starts[found] = t, batch.starts[t] - origin
                    own_types[found] = types[path[t]]
                    found += 1
                lasts[found - 1], ends[found - 1] = t, batch.ends[t] - origin
        counts[document] = found - before
    return found


@python_kernel
def _make_entities(
    spans: Spans, confidences: Doubles, ids: _Constants, texts: int, types: int, lists: int
) -> bool:
    """Add each document's entities to its list. Other threads wait for this, so it is a kernel."""
    stop = 0
    for document in range(len(spans.counts)):
        text, own = objects.list_item(texts, document), objects.list_item(lists, document)
        first, stop = stop, stop + spans.counts[document]
        for span in range(first, stop):
            start, end = spans.starts[span], spans.ends[span]
            label = objects.list_item(types, spans.types[span])
            entity = objects.new_instance(ids.entity, 0)
            if not (
                objects.append(own, entity)
                and objects.set_field(entity, ids.start, objects.new_integer(start))
                and objects.set_field(entity, ids.end, objects.new_integer(end))
                and objects.set_field(entity, ids.label, objects.new_reference(label))
                and objects.set_field(entity, ids.text, objects.new_substring(text, start, end))
                and objects.set_field(
                    entity,
                    ids.confidence,
                    objects.new_float(confidences[spans.lasts[span]])
                    if len(confidences)
                    else objects.new_reference(ids.none),
                )
            ):
                objects.clear_error()
                return False
            objects.untrack(entity)
    return True
