"""From a path of labels to the spans of its entities."""

import numpy as np

from chaintag.core.arrays import Doubles, Flags, Ids, Matrix, Offsets
from chaintag.core.labels import Labels
from chaintag.core.spans import ARRAYS, Spans
from chaintag.core.token_batch import TokenBatch
from chaintag.jit import python_kernel

NO_CONFIDENCES: Doubles = np.empty(0)


def spans_on(
    path: Ids, labels: Labels, batch: TokenBatch, confidences: Doubles = NO_CONFIDENCES
) -> Spans:
    """Return the entities on a path. `confidences` holds each one's at its last token."""
    fields, chosen = np.empty((ARRAYS - 1, len(path)), np.int64), np.empty(len(path))
    found = _find_spans(
        path, labels.continues, labels.type_numbers, batch, confidences, fields, chosen
    )
    return Spans._make([*fields[:, :found], chosen[:found], labels.types, ()])


@python_kernel
def _find_spans(
    path: Ids,
    continues: Flags,
    type_numbers: Ids,
    batch: TokenBatch,
    by_token: Doubles,
    fields: Matrix[Offsets],
    confidences: Doubles,
) -> int:
    """Fill in the arrays of Spans from a legal path, and return the number of entities."""
    documents, firsts, lasts = fields[0], fields[1], fields[2]
    starts, ends, types = fields[3], fields[4], fields[5]
    found = 0
    for document in range(len(batch.document_offsets) - 1):
        first, stop = batch.document_offsets[document], batch.document_offsets[document + 1]
        for t in range(batch.sentence_offsets[first], batch.sentence_offsets[stop]):
            if path[t] > 0:
                if not continues[path[t]]:
                    documents[found], firsts[found], starts[found] = document, t, batch.starts[t]
                    types[found] = type_numbers[path[t]]
                    found += 1
                lasts[found - 1], ends[found - 1] = t, batch.ends[t]
                confidences[found - 1] = by_token[t] if len(by_token) else -1.0
    return found
