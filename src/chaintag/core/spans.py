"""The entities of a batch as arrays, which is how they are found, filtered and written."""

from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import CodePoints, Doubles, Flags, Offsets, code_points, string_offsets
from chaintag.core.strings import Chosen, Strings
from chaintag.core.tables import TextTable
from chaintag.document import PAGE_BREAK, Document

ARRAYS = 7  # the fields of Spans that have a value for each span

Stretch = tuple[int, int, str, str | None]  # start, end, label and id


class Spans(NamedTuple):
    """The entities of a batch, with an array for each of their fields."""

    documents: Offsets
    firsts: Offsets  # tokens of the batch that the span's chain ran on, if any did
    lasts: Offsets
    starts: Offsets  # characters of the batch
    ends: Offsets
    types: Offsets  # into `names` and `ids`
    confidences: Doubles  # negative if they were not computed
    names: list[str]  # of the types; one may be repeated
    ids: Sequence[str | None] = ()  # of the terms that matched; may be shorter than `names`

    @classmethod
    def at(
        cls, starts: Offsets, ends: Offsets, types: Offsets, names: list[str], text_offsets: Offsets
    ) -> "Spans":
        """Return spans that are certain, given their places among the batch's characters."""
        documents, no_tokens = text_offsets.searchsorted(starts, "right") - 1, np.zeros_like(starts)
        return cls(documents, no_tokens, no_tokens, starts, ends, types, np.ones(len(ends)), names)

    @classmethod
    def of(cls, stretches: Iterable[Stretch], text_offsets: Offsets) -> "Spans":
        """Do the same for spans that come one by one."""
        kinds: dict[tuple[str, str | None], int] = {}
        rows = [(a, b, kinds.setdefault((label, id), len(kinds))) for a, b, label, id in stretches]
        starts, ends, types = np.array(rows, np.int64).reshape(-1, 3).T.copy()
        spans = cls.at(starts, ends, types, [label for label, _ in kinds], text_offsets)
        return spans._replace(ids=[id for _, id in kinds])

    @property
    def size(self) -> int:
        """The number of spans."""
        return len(self.starts)

    @property
    def type_ids(self) -> list[str | None]:
        """The id beside each of `names`."""
        return [*self.ids, *[None] * (len(self.names) - len(self.ids))]

    def take(self, chosen: Chosen) -> "Spans":
        """Return the spans that some indices or a mask choose."""
        arrays = [np.asarray(array)[chosen] for array in self[:ARRAYS]]
        return Spans._make([*arrays, self.names, self.ids])

    def has_type(self, names: Collection[str]) -> Flags:
        """Return whether each span has one of these types."""
        return np.array([name in names for name in self.names], np.bool_)[self.types]

    def filtered(self, min_confidence: float, types: Collection[str] | None) -> "Spans":
        """Return the spans that are confident enough and have one of the types, if any is named."""
        spans = self.take(self.confidences >= float(min_confidence)) if min_confidence else self
        return spans if types is None else spans.take(spans.has_type(types))

    def moved(self, distances: Offsets | int, text_offsets: Offsets) -> "Spans":
        """Return the spans at other places, in a batch whose texts start at these offsets."""
        starts, ends = self.starts + distances, self.ends + distances
        documents = text_offsets.searchsorted(starts, "right") - 1
        return self._replace(documents=documents, starts=starts, ends=ends)


def concatenated(parts: Sequence[Spans]) -> Spans:
    """Return sets of spans one after another."""
    filled = [part for part in parts if part.size] or parts[:1]
    if len(filled) == 1:
        return filled[0]
    shifts = accumulate((len(part.names) for part in filled), initial=0)
    shifted = [part._replace(types=part.types + n) for part, n in zip(filled, shifts, strict=False)]
    arrays = map(np.concatenate, zip(*(part[:ARRAYS] for part in shifted), strict=True))
    names = [name for part in filled for name in part.names]
    return Spans._make([*arrays, names, [id for part in filled for id in part.type_ids]])


def merged(parts: Sequence[Spans]) -> Spans:
    """Join sets of spans, by start and the longer first. Of repeats, the earliest part's stays."""
    spans = concatenated(parts)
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


class Tagged(NamedTuple):
    """A batch of documents beside their entities, which are in the order of the documents."""

    documents: Sequence[Document]  # whose own entities do not count
    characters: CodePoints  # their texts, end to end
    text_offsets: Offsets
    spans: Spans

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "Tagged":
        """Return the batch of documents that already have their entities."""
        texts = [document.text for document in documents]
        offsets, entities = string_offsets(texts), [e for d in documents for e in d.entities]
        stretches = (
            (origin + e.start, origin + e.end, e.label, e.id)
            for origin, document in zip(offsets.tolist(), documents, strict=False)
            for e in document.entities
        )
        confidences = np.array([-1.0 if e.confidence is None else e.confidence for e in entities])
        spans = Spans.of(stretches, offsets)._replace(confidences=confidences.astype(np.float64))
        return cls(documents, code_points("".join(texts)), offsets, spans)

    @property
    def entity_texts(self) -> Strings:
        return Strings(self.characters, self.spans.starts, self.spans.ends)

    def edges(self) -> tuple[Offsets, Offsets]:
        """Return where each entity starts and ends in its own text."""
        origins = self.text_offsets[self.spans.documents]
        return self.spans.starts - origins, self.spans.ends - origins

    def pages(self) -> list[int | None]:
        """Return the page of each entity, or an empty list if no entity is in a PDF."""
        documents = () if isinstance(self.documents, TextTable) else self.documents
        firsts = np.array([document.first_page or 0 for document in documents], np.int64)
        if not firsts.any() or not (firsts := firsts[self.spans.documents]).any():
            return []
        breaks = np.flatnonzero(self.characters == ord(PAGE_BREAK))
        before = breaks.searchsorted(self.text_offsets)[self.spans.documents]
        pages = (firsts + breaks.searchsorted(self.spans.starts) - before) * (firsts > 0)
        return [page or None for page in pages.tolist()]
