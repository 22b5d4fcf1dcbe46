"""A model at work: documents to scores, paths and probabilities."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from chaintag.chain.inference import LinearChain
from chaintag.chain.posterior import Posterior
from chaintag.chain.votes import Votes
from chaintag.core.arrays import Floats, Ids, Offsets, gather_ranges
from chaintag.core.labels import Labels
from chaintag.core.nesting import in_order
from chaintag.core.token_batch import TokenBatch
from chaintag.document import Document, Entity
from chaintag.errors import DataError, warn
from chaintag.features.reading import Coded, Columns
from chaintag.features.scoring.scorer import Scorer
from chaintag.tagger.batches import (
    columns_of,
    in_batches,
    tokens_of,
    tokens_with_markup,
    with_entities,
)
from chaintag.tagger.constraints import (
    Match,
    Pin,
    constrain,
    enclose,
    fixed_spans,
    pin,
    pinned_tags,
    pinned_tokens,
    with_pinned,
)
from chaintag.tagger.entities import NO_CONFIDENCES, entities_on, spans_on
from chaintag.tagger.interiors import interiors
from chaintag.tagger.model import Model
from chaintag.tagger.recall import doubtful_tokens
from chaintag.tagger.word_lists import tag_lists
from chaintag.util.options import check_bias, check_confidence
from chaintag.util.parallel import ordered_map, thread_count

T = TypeVar("T")

# Characters times labels. Larger batches take less Python, and smaller ones share out better.
_BATCH_CELLS = 600_000


class Scored(NamedTuple):
    """A batch with its emissions, votes included, and its best path."""

    batch: TokenBatch
    emissions: Floats
    path: Ids
    pins: Sequence[Pin]
    inner_pins: Sequence[Pin] = ()  # those inside other entities, with a nested model
    matches: Sequence[Match] = ()  # of the rules, also those that lost to another

    @property
    def free_path(self) -> Ids:
        """The path with O at the pins: what the model itself has found."""
        if not self.pins:
            return self.path
        path = self.path.copy()
        path[pinned_tokens(self.pins)] = 0
        return path


class Level(NamedTuple):
    """One chain's pass, and the entities that the model itself found there in each document."""

    decoder: "Decoder"
    scored: Scored
    columns: Columns | None  # None: the documents' own
    entities: list[list[Entity]]


class Decoder:
    """Runs a model on documents. Safe to share between threads."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.chain = LinearChain(model.labels.legal, model.weights, model.temperature)
        self._batch_characters = _BATCH_CELLS // max(model.weights.shape[1], 24)
        self._scorer = Scorer(model.space, model.weights)
        self._inner = model.inner and Decoder(model.inner)

    def without_votes(
        self, batch: TokenBatch, columns: Columns, *, cached: bool = False
    ) -> tuple[Floats, Ids]:
        return self._scorer.scores(batch, columns, cached=cached)

    def score_tokens(
        self, batch: TokenBatch, columns: Columns, pins: Sequence[Pin] = (), *, cached: bool = False
    ) -> Scored:
        emissions, names = self.without_votes(batch, columns, cached=cached)
        model, offsets = self.model, batch.sentence_offsets
        path = voted_path(self.chain, model.labels, model.vote_weight, emissions, offsets, names)
        inner_pins = list[Pin]()
        if pins:
            sentences = np.unique(offsets.searchsorted([pin.start for pin in pins], "right") - 1)
            if self._inner:
                pins, inner_pins = enclose(emissions, pins, self.model.labels, path)
            constrain(emissions, pins, self.model.labels)
            tokens, own_offsets = gather_ranges(offsets, sentences)
            path[tokens] = self.chain.best_paths(emissions[tokens], own_offsets)
        if len(path) and path[path.argmin()] < 0:
            raise DataError("the model's scores are not finite", "Train it with a smaller step")
        return Scored(batch, emissions, path, pins, inner_pins)

    def score(
        self, documents: Sequence[Document], *, fixed: bool = False, cached: bool = False
    ) -> Scored:
        """With `fixed`, the documents' own entities are kept, and the rest tagged around them."""
        model = self.model
        columns = columns_of(documents, model.space.input_columns)
        batch = tokens_of(documents, model.tokenizer)
        if not (fixed or model.rules):
            return self.score_tokens(batch, columns, cached=cached)
        is_raw = np.array([document.tokens is None for document in documents])
        spans = fixed_spans(documents, model.tokenizer, bool(model.inner)) if fixed else []
        with_markup = tokens_with_markup(documents, model.tokenizer) if model.rules else None
        batch, pins, matches = pin(batch, is_raw, model.rules, spans, with_markup)
        return self.score_tokens(batch, columns, pins, cached=cached)._replace(matches=matches)

    def biased(self, scored: Scored, recall_bias: float) -> Scored:
        """With the best path when O is less likely, or for a negative bias more.

        The emissions stay as they were, and so do the confidences that come from them.
        """
        if not recall_bias:
            return scored
        emissions, batch = scored.emissions.copy(), scored.batch
        if recall_bias < 0:
            emissions[:, 0] -= float(recall_bias)
        else:
            marginals = self.posterior(scored).marginals
            in_entity = marginals[:, 1 : len(self.model.labels)].sum(axis=1, dtype=np.float64)
            is_doubtful = doubtful_tokens(batch, in_entity, float(recall_bias))
            emissions[(scored.path > 0) | is_doubtful, 0] = -np.inf
        return scored._replace(path=self.chain.best_paths(emissions, batch.sentence_offsets))

    def posterior(self, scored: Scored, path: Ids | None = None) -> Posterior:
        """Marginals, or with a path the probabilities of its entities alone."""
        offsets, continues = scored.batch.sentence_offsets, self.model.labels.continues
        return self.chain.posterior(scored.emissions, offsets, path, continues)

    def entities(
        self, documents: Sequence[Document], scored: Scored, needs_confidence: bool = True
    ) -> list[list[Entity]]:
        """Each document's at the outer level: those on the path, and the pinned ones."""
        labels, confidences = self.model.labels, NO_CONFIDENCES
        if needs_confidence:
            confidences = self.posterior(scored, scored.path).span_probabilities
        found = entities_on(scored.free_path, labels, documents, scored.batch, confidences)
        return with_pinned(found, scored.pins, documents, scored.batch)

    def all_entities(
        self,
        documents: Sequence[Document],
        scored: Scored,
        recall_bias: float = 0,
        needs_confidence: bool = True,
    ) -> list[list[Entity]]:
        """Each document's at every level, by start and the longer first."""
        if not self._inner:
            return self.entities(documents, scored, needs_confidence)
        levels = [level.entities for level in self.levels(documents, scored, recall_bias)]
        found = [
            in_order(chain(*own)) if any(own[1:]) else own[0] for own in zip(*levels, strict=True)
        ]
        return with_pinned(found, [*scored.pins, *scored.inner_pins], documents, scored.batch)

    def levels(
        self, documents: Sequence[Document], scored: Scored, recall_bias: float = 0
    ) -> Iterator[Level]:
        """The outer chain's pass, then the inner chain's inside the entities of each pass before.

        P(inner entity) = P(outer entity) P(inner entity | outer entity)
        """
        labels = self.model.labels
        confidences = self.posterior(scored, scored.path).span_probabilities
        found = entities_on(scored.free_path, labels, documents, scored.batch, confidences)
        yield Level(self, scored, None, found)
        for inner in [self._inner] * (self.model.levels - 1) if self._inner else ():
            _, firsts, lasts, _, _, types = spans_on(scored.path, labels, scored.batch)
            if not len(firsts):
                return
            batch, columns = interiors(scored.batch, firsts, lasts + 1, Coded(labels.types, types))
            scored = inner.biased(inner.score_tokens(batch, columns), recall_bias)
            labels, around = inner.model.labels, np.repeat(confidences[lasts], lasts + 1 - firsts)
            confidences = around * inner.posterior(scored, scored.path).span_probabilities
            found = entities_on(scored.path, labels, documents, batch, confidences)
            yield Level(inner, scored, columns, found)

    def tags(self, scored: Scored) -> list[list[str]]:
        """The IOB2 tags of each sentence."""
        offsets = scored.batch.sentence_offsets
        tags = tag_lists(scored.path, offsets, self.model.labels.iob2)
        if scored.pins:
            bounds = offsets.tolist()
            for token, tag in pinned_tags(scored.pins).items():
                sentence = bisect_right(bounds, token) - 1
                tags[sentence][token - bounds[sentence]] = tag
        return tags

    def tag_batch(
        self,
        documents: Sequence[Document],
        min_confidence: float = 0,
        *,
        recall_bias: float = 0,
        fixed: bool = False,
        cached: bool = False,
        needs_confidence: bool = True,
    ) -> list[Document]:
        scored = self.biased(self.score(documents, fixed=fixed, cached=cached), recall_bias)
        return self.documents(documents, scored, min_confidence, recall_bias, needs_confidence)

    def documents(
        self,
        documents: Sequence[Document],
        scored: Scored,
        min_confidence: float = 0,
        recall_bias: float = 0,
        needs_confidence: bool = True,
    ) -> list[Document]:
        """Return the documents with the entities that are confident enough, at every level."""
        found = self.all_entities(documents, scored, recall_bias, needs_confidence)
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
        recall_bias: float = 0,
        fixed: bool = False,
        cached: bool = False,
        needs_confidence: bool = True,
    ) -> Iterator[Document]:
        check_confidence(min_confidence)
        check_bias(recall_bias)
        tag = partial(
            self.tag_batch,
            min_confidence=min_confidence,
            recall_bias=recall_bias,
            fixed=fixed,
            cached=cached,
            needs_confidence=needs_confidence or min_confidence > 0,
        )
        return chain.from_iterable(self.map_batches(tag, documents, threads))

    def map_batches(
        self,
        work: Callable[[list[Document]], T],
        documents: Iterable[Document],
        threads: int | None,
    ) -> Iterator[T]:
        batches = in_batches(documents, self._batch_characters)
        return ordered_map(work, batches, thread_count(threads))


def voted_path(
    linear: LinearChain,
    labels: Labels,
    vote_weight: float,
    emissions: Floats,
    sentence_offsets: Offsets,
    names: Ids,
) -> Ids:
    """Return the best label of each token, once the mentions of each name have voted on its type.

    The votes are added to `emissions`. A sentence whose scores are not finite gets -1 throughout.
    """
    votes = Votes(names, labels.type_numbers, float(vote_weight))
    return linear.best_paths(emissions, sentence_offsets, votes)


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
