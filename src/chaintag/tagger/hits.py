"""Everything that redaction may remove from a text: entities, rules' matches, personal data."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from chaintag.core.arrays import offsets_of
from chaintag.core.characters import UNSPACED, characters
from chaintag.core.spans import Spans, concatenated
from chaintag.core.strings import Strings
from chaintag.core.tables import Item, TextTable
from chaintag.document import Document
from chaintag.jit.strings import holding
from chaintag.rules.builtin import PERSONAL_LABELS, personal_data
from chaintag.rules.redaction import Hits
from chaintag.schemes import OUTSIDE
from chaintag.tagger.batches import are_raw
from chaintag.tagger.decoder import Decoder, Scored
from chaintag.tagger.options import TagOptions
from chaintag.tagger.tagger import Tagger
from chaintag.text.markup import markup_in
from chaintag.util.parallel import ordered_map

T = TypeVar("T")
Result = TypeVar("Result")

_ATTRIBUTE = re.compile(r"""\s(?P<name>[\w:-]++)\s*+=\s*+(["'])(?P<value>[^<>]+?)\2""")
_LARGEST_BATCH = 200_000  # characters
_LIKELY = 0.3  # the probability of being in an entity, from which a neighbour goes with one
_NEVER_TEXT = ("charset", "class", "face", "http-equiv", "lang", "style", "type")


class HitFinder:
    """Finds hits of every type, whatever the options say, since a Redaction chooses among them.

    With `cached`, an encoder's vectors are kept on disk.
    """

    def __init__(
        self, tagger: Tagger, options: TagOptions, threads: int | None = 1, *, cached: bool = False
    ) -> None:
        self._decoder, self._options = tagger._decoder, replace(options, types=None)
        self._threads, self._cached = threads, cached

    def in_batch(self, documents: Sequence[Document]) -> Hits:
        """Return the hits of some documents, decoding them all at once."""
        decoder, options = self._decoder, self._options
        scored = decoder.score(documents, fixed=options.fixed, cached=self._cached)
        batch, offsets = scored.batch, scored.batch.text_offsets
        personal = personal_data().matches(batch).tolist()
        matches = [(m.start, m.end, m.label, m.id) for m in scored.matches if m.label != OUTSIDE]
        matches += [(start, end, PERSONAL_LABELS[kind], None) for start, end, kind in personal]
        allowed = [
            (batch.starts[c.start], batch.ends[c.end - 1], OUTSIDE, None)
            for c in scored.constraints
            if c.label == OUTSIDE
        ]
        return Hits(
            batch.characters,
            offsets,
            decoder.tagged(documents, scored, options).spans,
            concatenated([Spans.of(matches, offsets), self._in_attributes(documents, scored)]),
            Spans.of(allowed, offsets),
            _fringes(decoder, scored) if options.recall_bias >= 0 else Spans.of([], offsets),
        )

    def in_texts(self, texts: Strings) -> Hits:
        """Return the hits of raw texts, which are decoded in several batches if they are long."""
        table = TextTable.of(texts)
        if texts.lengths.sum() <= _LARGEST_BATCH:
            return self.in_batch(table)
        parts = list(self.map_batches(self.in_batch, [table]))
        offsets = offsets_of(texts.lengths)
        origins = offsets_of([len(part.characters) for part in parts]).tolist()
        kinds = (
            concatenated([s.moved(at, offsets) for s, at in zip(kind, origins, strict=False)])
            for kind in zip(*(part[2:] for part in parts), strict=True)
        )
        return Hits(np.concatenate([part.characters for part in parts]), offsets, *kinds)

    def map_batches(
        self, work: Callable[[Sequence[Document]], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """Cut a stream into batches, and yield the result of `work` on each, in order."""
        return self._decoder.map_batches(work, items, self._threads)

    def map(self, work: Callable[[T], Result], batches: Iterable[T]) -> Iterator[Result]:
        """Do the same for batches that the caller has cut."""
        return ordered_map(work, batches, self._decoder.usable_threads(self._threads))

    def _in_attributes(self, documents: Sequence[Document], scored: Scored) -> Spans:
        """Return the entities in values that the tokeniser hides from the model: alt="Ada"."""
        batch, places = scored.batch, list[tuple[int, int]]()
        texts, offsets = Strings.between(batch.characters, batch.text_offsets), batch.text_offsets
        if self._decoder.model.tokenizer.skips_markup:
            is_raw = are_raw(documents)
            for n in (n for n in holding(texts, "<") if is_raw[n]):
                places += [(offsets[n] + a, offsets[n] + b) for a, b in _values_in(texts.at(n))]
        if not places:
            return Spans.of([], offsets)
        values = Strings(batch.characters, *np.array(places).T.copy())
        table, options = TextTable.of(values), replace(self._options, fixed=False)
        tagged = self._decoder.tagged(table, self._decoder.score(table), options)
        distances = values.starts - tagged.text_offsets[:-1]
        return tagged.spans.moved(distances[tagged.spans.documents], offsets)


def _fringes(decoder: Decoder, scored: Scored) -> Spans:
    """Return each word beside an entity that may well be a part of it, with that entity's edge.

    The best path often cuts a long name or an address short, and half a name still tells much.
    """
    batch, is_entity = scored.batch, scored.free_path > 0
    if not is_entity.any():
        return Spans.of([], batch.text_offsets)
    is_pair = is_entity[:-1] != is_entity[1:]
    bounds = batch.sentence_offsets
    is_pair[bounds[(bounds > 0) & (bounds < len(is_entity))] - 1] = False
    firsts = np.flatnonzero(is_pair)
    beside = firsts + is_entity[firsts]
    is_likely = decoder.posterior(scored, scored.path).outside[beside] < 1 - _LIKELY
    is_word = characters().kinds[batch.characters[batch.starts[beside]]] <= UNSPACED
    firsts = firsts[is_likely & is_word]
    edges = batch.starts[firsts], batch.ends[firsts + 1]
    return Spans.at(*edges, np.zeros_like(firsts), [OUTSIDE], batch.text_offsets)


def _values_in(text: str) -> Iterator[tuple[int, int]]:
    for tag in markup_in(text):
        for found in _ATTRIBUTE.finditer(text, *tag.span()):
            if found["name"].lower() not in _NEVER_TEXT and not found["value"].islower():
                yield found.span("value")
