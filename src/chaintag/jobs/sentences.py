"""A sentence in its document, which is what a person checks or labels at a time."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from chaintag.document import Document, Entity, Tokens
from chaintag.schemes import Span


class Sentence(NamedTuple):
    """One sentence of a document that has tokens, and whose entities are in the text's order."""

    document: Document
    number: int

    @property
    def bounds(self) -> tuple[int, int]:
        """The number of its first token in the document, and that of the token after its last."""
        offsets = self.document.given_tokens().sentence_offsets
        return offsets[self.number], offsets[self.number + 1]

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(self.document.given_tokens().words[slice(*self.bounds)])

    @property
    def text(self) -> str:
        return self.document.text[slice(*_edges(self.document, *self.bounds))]

    @property
    def line(self) -> int | None:
        """The line of its first token in a file of columns, or else that of its record."""
        lines = self.document.given_tokens().lines
        return lines[self.bounds[0]] if len(lines) else self.document.line

    @property
    def spans(self) -> list[Span]:
        """Its entities, with tokens counted from the start of the sentence."""
        tokens, (first, stop) = self.document.given_tokens(), self.bounds
        spans = map(tokens.span, _entities_in(self.document, first, stop))
        return [Span(start - first, end - first, label) for start, end, label in spans]

    def entity(self, span: Span) -> Entity:
        """Return the document's entity for a span of this sentence's tokens."""
        first = self.bounds[0]
        moved = Span(first + span.start, first + span.end, span.label)
        return self.document.given_tokens().entity(moved, self.document.text)

    def neighbours(self, reach: int) -> tuple[list["Sentence"], list["Sentence"]]:
        """Return up to `reach` sentences before it, and up to that many after it."""
        count = len(self.document.given_tokens().sentence_offsets) - 1
        before = range(max(self.number - reach, 0), self.number)
        after = range(self.number + 1, min(self.number + 1 + reach, count))
        return [self._replace(number=n) for n in before], [self._replace(number=n) for n in after]

    def excerpt(self, reach: int = 0) -> "Sentence":
        """Return it in a document that has only `reach` sentences on each side of it."""
        tokens, low = self.document.given_tokens(), max(self.number - reach, 0)
        offsets = tokens.sentence_offsets[low : self.number + reach + 2]
        first, stop = offsets[0], offsets[-1]
        origin, end = _edges(self.document, first, stop)
        kept = Tokens(
            tokens.words[first:stop],
            [start - origin for start in tokens.starts[first:stop]],
            [offset - first for offset in offsets],
            {name: values[first:stop] for name, values in tokens.columns.items()},
            tokens.source_tags and tokens.source_tags[first:stop],
        )
        entities = [
            Entity(entity.start - origin, entity.end - origin, entity.label, entity.text)
            for entity in _entities_in(self.document, first, stop)
        ]
        cut = Document(self.document.text[origin:end], entities, tokens=kept)
        return Sentence(cut, self.number - low)


def sentences_in(documents: Iterable[Document]) -> Iterator[Sentence]:
    """Yield the sentences of documents that have tokens, but for those that are empty."""
    for document in documents:
        for number, (first, stop) in enumerate(pairwise(document.given_tokens().sentence_offsets)):
            if first < stop:
                yield Sentence(document, number)


def _edges(document: Document, first: int, stop: int) -> tuple[int, int]:
    """Return where a run of tokens starts and ends in the text."""
    tokens = document.given_tokens()
    if first == stop:
        return 0, 0
    return tokens.starts[first], tokens.starts[stop - 1] + len(tokens.words[stop - 1])


def _entities_in(document: Document, first: int, stop: int) -> list[Entity]:
    entities = document.entities
    low, high = (
        bisect_left(entities, edge, key=lambda entity: entity.start)
        for edge in _edges(document, first, stop)
    )
    return entities[low:high]
