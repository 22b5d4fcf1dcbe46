"""The entities of a batch as arrays, which is how the decoder finds, joins and filters them."""

from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import Doubles, Flags, Ids, Matrix, Offsets
from chaintag.core.labels import Labels
from chaintag.core.token_batch import TokenBatch
from chaintag.jit import python_kernel

NO_CONFIDENCES: Doubles = np.empty(0)

_ARRAYS = 7  # the fields of Spans that have a value for each span


class Spans(NamedTuple):
    """The entities of a batch, with an array for each of their fields."""

    documents: Offsets
    firsts: Offsets  # tokens of the batch that the span's chain ran on
    lasts: Offsets
    starts: Offsets  # characters of the batch
    ends: Offsets
    types: Offsets  # into `names` and `ids`
    confidences: Doubles  # negative if they were not computed
    names: list[str]  # of the types; one may be repeated
    ids: Sequence[str | None] = ()  # of the terms that matched; may be shorter than `names`

    def take(self, chosen: Offsets | Flags) -> "Spans":
        """Return the spans that some indices or a mask choose."""
        arrays = [np.asarray(array)[chosen] for array in self[:_ARRAYS]]
        return Spans._make([*arrays, self.names, self.ids])

    def has_type(self, names: Collection[str]) -> Flags:
        """Return whether each span has one of these types."""
        return np.array([name in names for name in self.names], np.bool_)[self.types]

    def filtered(self, min_confidence: float, types: Collection[str] | None) -> "Spans":
        """Return the spans that are confident enough and have one of the types, if any is named."""
        spans = self.take(self.confidences >= float(min_confidence)) if min_confidence else self
        return spans if types is None else spans.take(spans.has_type(types))


def merged(parts: Sequence[Spans]) -> Spans:
    """Join sets of spans, by start and the longer first. Of repeats, the earliest part's stays.

    Only the first part may have ids.
    """
    shifts = accumulate((len(part.names) for part in parts), initial=0)
    shifted = [part._replace(types=part.types + n) for part, n in zip(parts, shifts, strict=False)]
    arrays = map(np.concatenate, zip(*(part[:_ARRAYS] for part in shifted), strict=True))
    spans = Spans._make([*arrays, [name for part in parts for name in part.names], parts[0].ids])
    order = np.lexsort((-spans.ends, spans.starts, spans.documents))
    starts, ends = spans.starts[order], spans.ends[order]
    ties = np.flatnonzero((starts[1:] == starts[:-1]) & (ends[1:] == ends[:-1])).tolist()

    def key(rank: int) -> tuple[int, int, int, str]:
        span = order[rank]
        return spans.documents[span], starts[rank], ends[rank], spans.names[spans.types[span]]

    seen, repeats = set(), []
    for rank in ties:
        seen.add(key(rank))
        if key(rank + 1) in seen:
            repeats.append(rank + 1)
    return spans.take(np.delete(order, repeats) if repeats else order)


def spans_on(
    path: Ids, labels: Labels, batch: TokenBatch, confidences: Doubles = NO_CONFIDENCES
) -> Spans:
    """Return the entities on a path. `confidences` holds each one's at its last token."""
    fields, chosen = np.empty((_ARRAYS - 1, len(path)), np.int64), np.empty(len(path))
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
