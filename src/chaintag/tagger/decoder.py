"""A model at work: documents to scores, paths and probabilities."""

import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from chaintag.arrays import Floats, Ids
from chaintag.chain.inference import LinearChain
from chaintag.chain.posterior import Posterior
from chaintag.chain.votes import Votes
from chaintag.document import Document, Entity
from chaintag.errors import DataError, UsageError, warn
from chaintag.features.reading import Columns
from chaintag.features.scoring.scorer import Scorer
from chaintag.options import check_confidence
from chaintag.parallel import ordered_map, thread_count
from chaintag.schemes import OUTSIDE, Span
from chaintag.tagger.batches import columns_of, in_batches, tokens_of, with_entities
from chaintag.tagger.entities import entities_on
from chaintag.tagger.model import Model
from chaintag.text import align
from chaintag.token_batch import TokenBatch, batch_of_documents

# Characters times labels. Larger batches take less Python, and smaller ones share out better.
_BATCH_CELLS = 600_000


class Scored(NamedTuple):
    """A batch with its emission emissions, votes included, and its best path."""

    batch: TokenBatch
    emissions: Floats
    path: Ids


class Decoder:
    """Runs a model on documents. Safe to share between threads."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.chain = LinearChain(model.labels.legal, model.weights, model.temperature)
        self._batch_characters = _BATCH_CELLS // max(model.weights.shape[1], 24)
        self._scorer = Scorer(model.space, model.weights)

    def without_votes(
        self, batch: TokenBatch, columns: Columns, *, cached: bool = False
    ) -> tuple[Floats, Ids]:
        return self._scorer.scores(batch, columns, cached=cached)

    def score_tokens(self, batch: TokenBatch, columns: Columns, *, cached: bool = False) -> Scored:
        emissions, names = self.without_votes(batch, columns, cached=cached)
        votes = Votes(names, self.model.labels.type_numbers, float(self.model.vote_weight))
        path = self.chain.best_paths(emissions, batch.sentence_offsets, votes)
        if len(path) and path[path.argmin()] < 0:
            raise DataError("the model's scores are not finite", "Train it with a smaller step")
        return Scored(batch, emissions, path)

    def score(self, documents: Sequence[Document], *, cached: bool = False) -> Scored:
        columns = columns_of(documents, self.model.space.input_columns)
        return self.score_tokens(tokens_of(documents, self.model.tokenizer), columns, cached=cached)

    def posterior(self, scored: Scored, path: Ids | None = None) -> Posterior:
        """Marginals, or with a path the probabilities of its entities alone."""
        offsets, continues = scored.batch.sentence_offsets, self.model.labels.continues
        return self.chain.posterior(scored.emissions, offsets, path, continues)

    def entities(self, documents: Sequence[Document], scored: Scored) -> list[list[Entity]]:
        path = scored.path
        confidences = self.posterior(scored, path).span_probabilities
        return entities_on(path, self.model.labels, documents, scored.batch, confidences)

    def tag_batch(
        self, documents: Sequence[Document], min_confidence: float = 0, *, cached: bool = False
    ) -> list[Document]:
        found = self.entities(documents, self.score(documents, cached=cached))
        return [
            with_entities(document, _confident(entities, min_confidence))
            for document, entities in zip(documents, found, strict=True)
        ]

    def tag_stream(
        self,
        documents: Iterable[Document],
        threads: int | None = 1,
        min_confidence: float = 0,
        *,
        cached: bool = False,
    ) -> Iterator[Document]:
        check_confidence(min_confidence)
        tag = partial(self.tag_batch, min_confidence=min_confidence, cached=cached)
        return chain.from_iterable(
            ordered_map(tag, in_batches(documents, self._batch_characters), thread_count(threads))
        )

    def predictions_for(
        self, gold: Sequence[Document], threads: int | None = 1, min_confidence: float = 0
    ) -> list[Document]:
        """Tag labelled documents, to score the result."""
        if not gold:
            raise DataError("there is nothing to evaluate on", "Give some labelled text")
        warn_of_unknown_types(gold, self.model.labels.types)
        return list(self.tag_stream(gold, threads, min_confidence, cached=True))

    def tag_around(
        self, document: Document, fixed: Sequence[Entity], min_confidence: float = 0
    ) -> Document:
        """Tag with these entities for certain. One whose type the model lacks counts as O."""
        labels = self.model.labels
        pinned = replace(document, entities=list(fixed))
        ordered = sorted(pinned.entities, key=lambda entity: entity.start)
        for first, second in pairwise(ordered):
            if second.start < first.end:
                raise UsageError(f"the fixed spans {first.text!r} and {second.text!r} overlap")
        [aligned] = align([pinned], self.model.tokenizer, quiet=True)
        columns = columns_of([aligned], self.model.space.input_columns)
        scored = self.score_tokens(batch_of_documents([aligned]), columns)
        for span in _whole_tokens(aligned):
            length = span.end - span.start
            known = [Span(0, length, span.label)] if span.label in labels.types else []
            scored.emissions[span.start : span.end] = -np.inf
            scored.emissions[np.arange(span.start, span.end), labels.path(length, known)] = 0
            scored.emissions[span.end : span.end + 1, labels.continues.nonzero()[0]] = -np.inf
        path = self.chain.best_paths(scored.emissions, scored.batch.sentence_offsets)
        [found] = self.entities([aligned], scored._replace(path=path))
        starts = {entity.start for entity in aligned.entities}
        entities = [entity for entity in found if entity.start not in starts]
        entities += [replace(e, confidence=1.0) for e in aligned.entities if e.label != OUTSIDE]
        entities.sort(key=lambda entity: entity.start)
        return with_entities(document, _confident(entities, min_confidence))

    def certainties(self, documents: Sequence[Document]) -> list[float]:
        """For each document, the log-probability of the labelling of its least certain sentence."""
        scored = self.score(documents)
        batch = scored.batch
        sentences = self.chain.log_probabilities(
            scored.emissions, batch.sentence_offsets, scored.path
        )
        return [float(sentences[a:b].min(initial=0)) for a, b in pairwise(batch.document_offsets)]

    def least_confident(
        self, documents: Iterable[Document], count: int, threads: int | None = 1
    ) -> list[Document]:
        """The documents most worth labelling, least certain first, not yet tagged."""

        def rate(batch: list[Document]) -> Iterator[tuple[float, Document]]:
            return zip(self.certainties(batch), batch, strict=True)

        rated = chain.from_iterable(
            ordered_map(rate, in_batches(documents, self._batch_characters), thread_count(threads))
        )
        return [document for _, document in heapq.nsmallest(count, rated, lambda pair: pair[0])]


def warn_of_unknown_types(gold: Iterable[Document], known: Sequence[str]) -> None:
    types = {entity.label for document in gold for entity in document.entities}
    if types and types.isdisjoint(known):
        warn(
            f"the data ({', '.join(sorted(types))}) and the model ({', '.join(known)}) "
            "have no type in common, so every entity counts as missed"
        )
    elif unknown := sorted(types.difference(known)):
        warn(f"types unseen in training count as missed: {', '.join(unknown)}")


def _confident(entities: list[Entity], least: float) -> list[Entity]:
    return [e for e in entities if (e.confidence or 0) >= least] if least else entities


def _whole_tokens(document: Document) -> Iterator[Span]:
    tokens = document.given_tokens()
    bounds = tokens.sentence_offsets
    for entity in document.entities:
        span = tokens.span(entity)
        crosses = bisect_right(bounds, span.start) < bisect_left(bounds, span.end)
        if (
            span.start == span.end
            or crosses
            or tokens.entity(span, document.text).text != entity.text
        ):
            raise UsageError(
                f"the fixed span {entity.text!r} must cover whole tokens of one sentence, "
                "because given tokens are always kept"
            )
        yield span
