"""The decoder: tokens → emissions → best path → spans, all as arrays.

`score_tokens` and `spans` are the core. The methods that take documents are its edge.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from chaintag.chain.inference import LinearChain
from chaintag.chain.posterior import Posterior
from chaintag.chain.votes import Votes
from chaintag.core.arrays import Doubles, Floats, Ids, Offsets, gather_ranges
from chaintag.core.labels import Labels
from chaintag.core.spans import Spans, Tagged, merged
from chaintag.core.tables import Item
from chaintag.core.token_batch import TokenBatch
from chaintag.document import Document, Entity
from chaintag.errors import DataError, warn
from chaintag.features.reading import Coded, Columns
from chaintag.features.scoring.scorer import Scorer
from chaintag.tagger.batches import (
    are_raw,
    columns_of,
    document_batches,
    tokens_of,
    tokens_with_markup,
    with_entities,
    with_tokens,
)
from chaintag.tagger.constraints import (
    Constraint,
    Match,
    constrain,
    constrained_tags,
    constrained_tokens,
    enclose,
    find_constraints,
    fixed_spans,
    with_constraints,
)
from chaintag.tagger.entities import entities_of
from chaintag.tagger.interiors import interiors
from chaintag.tagger.model import Model
from chaintag.tagger.options import DEFAULT_OPTIONS, TagOptions
from chaintag.tagger.recall import uncertain_tokens
from chaintag.tagger.spans import NO_CONFIDENCES, spans_on
from chaintag.tagger.word_lists import tag_lists
from chaintag.util.parallel import ordered_map, thread_count

T = TypeVar("T")

# Characters times labels. Larger batches take less Python, and smaller ones share out better.
_BATCH_CELLS = 600_000


class Scored(NamedTuple):
    """A batch with its emissions, votes included, and its best path."""

    batch: TokenBatch
    emissions: Floats
    path: Ids
    constraints: Sequence[Constraint]
    inner_constraints: Sequence[Constraint] = ()  # inside other entities, with a nested model
    matches: Sequence[Match] = ()  # of the rules, including those that lost to another

    @property
    def free_path(self) -> Ids:
        """The path with O at the constraints, which leaves what the model itself has found."""
        if not self.constraints:
            return self.path
        path = self.path.copy()
        path[constrained_tokens(self.constraints)] = 0
        return path

    def by_document(self) -> Iterator["Scored"]:
        """Yield the outer level of each document, as if it had been scored alone."""
        batch, starts = self.batch, [constraint.start for constraint in self.constraints]
        for number, (first, stop) in enumerate(pairwise(batch.document_offsets.tolist())):
            offsets = batch.sentence_offsets[first : stop + 1]
            low, high = int(offsets[0]), int(offsets[-1])
            origin, end = batch.text_offsets[number : number + 2]
            alone = TokenBatch(
                batch.characters[origin:end],
                np.array([0, end - origin]),
                batch.starts[low:high] - origin,
                batch.ends[low:high] - origin,
                offsets - low,
                np.array([0, stop - first]),
            )
            inside = self.constraints[bisect_left(starts, low) : bisect_left(starts, high)]
            moved = [c._replace(start=c.start - low, end=c.end - low) for c in inside]
            yield Scored(alone, self.emissions[low:high], self.path[low:high], moved)


class Level(NamedTuple):
    """One chain's pass over a batch, and the spans that the model itself found there."""

    decoder: "Decoder"
    scored: Scored
    columns: Columns | None  # None stands for those of the documents
    spans: Spans


class Decoder:
    """Runs a model. It is safe to share between threads.

    With `cached`, a method keeps an encoder's vectors on disk, for text that will be seen again.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.chain = LinearChain(model.labels.legal, model.weights, model.temperature)
        self._batch_characters = _BATCH_CELLS // max(model.weights.shape[1], 24)
        self._scorer = Scorer(model.space, model.weights)
        self._inner = model.inner and Decoder(model.inner)

    def without_votes(
        self, batch: TokenBatch, columns: Columns, *, cached: bool = False
    ) -> tuple[Floats, Ids]:
        """Return the emissions before votes, and the number of the name at each token."""
        return self._scorer.scores(batch, columns, cached=cached)

    def score_tokens(
        self,
        batch: TokenBatch,
        columns: Columns,
        constraints: Sequence[Constraint] = (),
        *,
        cached: bool = False,
    ) -> Scored:
        """Return the emissions of a batch, and its best path under the constraints."""
        emissions, names = self.without_votes(batch, columns, cached=cached)
        model, offsets = self.model, batch.sentence_offsets
        path = voted_path(self.chain, model.labels, model.vote_weight, emissions, offsets, names)
        inner = list[Constraint]()
        if constraints:
            starts = [constraint.start for constraint in constraints]
            sentences = np.unique(offsets.searchsorted(starts, "right") - 1)
            if self._inner:
                constraints, inner = enclose(emissions, constraints, self.model.labels, path)
            constrain(emissions, constraints, self.model.labels)
            tokens, their_offsets = gather_ranges(offsets, sentences)
            path[tokens] = self.chain.best_paths(emissions[tokens], their_offsets)
        if len(path) and path[path.argmin()] < 0:
            raise DataError("the model's scores are not finite", "Train it with a smaller step")
        return Scored(batch, emissions, path, constraints, inner)

    def biased(self, scored: Scored, recall_bias: float) -> Scored:
        """Return the scores with the best path when O is less likely, or more if below 0.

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
            is_uncertain = uncertain_tokens(batch, in_entity, float(recall_bias))
            emissions[(scored.path > 0) | is_uncertain, 0] = -np.inf
        return scored._replace(path=self.chain.best_paths(emissions, batch.sentence_offsets))

    def posterior(self, scored: Scored, path: Ids | None = None) -> Posterior:
        """Return the marginals or, given a path, only the probabilities of its entities."""
        offsets, continues = scored.batch.sentence_offsets, self.model.labels.continues
        return self.chain.posterior(scored.emissions, offsets, path, continues)

    def spans(self, scored: Scored, options: TagOptions = DEFAULT_OPTIONS) -> Spans:
        """Return the spans of every level and the constraints, by start and the longer first."""
        if self._inner:
            levels = [level.spans for level in self.levels(scored, options.recall_bias)]
            has_inner = any(len(spans.starts) for spans in levels[1:])
            found = merged(levels) if has_inner else levels[0]
        else:
            needs_confidence = options.needs_confidence or options.min_confidence > 0
            found = self._outer_spans(self.biased(scored, options.recall_bias), needs_confidence)
        constraints = [*scored.constraints, *scored.inner_constraints]
        found = with_constraints(found, constraints, scored.batch)
        return found.filtered(options.min_confidence, options.types)

    def _outer_spans(self, scored: Scored, needs_confidence: bool = True) -> Spans:
        confidences = self._confidences(scored) if needs_confidence else NO_CONFIDENCES
        return spans_on(scored.free_path, self.model.labels, scored.batch, confidences)

    def _confidences(self, scored: Scored) -> Doubles:
        return self.posterior(scored, scored.path).span_probabilities

    def levels(self, scored: Scored, recall_bias: float = 0) -> Iterator[Level]:
        """Yield the outer chain's pass, then the inner chain's inside the entities of each before.

        P(inner entity) = P(outer entity) P(inner entity | outer entity)
        """
        scored, labels = self.biased(scored, recall_bias), self.model.labels
        confidences = self._confidences(scored)
        yield Level(
            self, scored, None, spans_on(scored.free_path, labels, scored.batch, confidences)
        )
        if not (inner := self._inner):
            return
        outer = spans_on(scored.path, labels, scored.batch, confidences)  # constraints too
        for _ in range(self.model.levels - 1):
            if not len(outer.firsts):
                return
            stops, types = outer.lasts + 1, Coded(outer.names, outer.types)
            batch, columns = interiors(scored.batch, outer.firsts, stops, types)
            scored = inner.biased(inner.score_tokens(batch, columns), recall_bias)
            around = np.repeat(outer.confidences, stops - outer.firsts)
            confidences = around * inner._confidences(scored)
            outer = spans_on(scored.path, inner.model.labels, batch, confidences)
            yield Level(inner, scored, columns, outer)

    def tags(self, scored: Scored) -> list[list[str]]:
        """Return the IOB2 tags of each sentence, at the outer level."""
        offsets = scored.batch.sentence_offsets
        tags = tag_lists(scored.path, offsets, self.model.labels.iob2)
        if scored.constraints:
            bounds = offsets.tolist()
            for token, tag in constrained_tags(scored.constraints).items():
                sentence = bisect_right(bounds, token) - 1
                tags[sentence][token - bounds[sentence]] = tag
        return tags

    def score(
        self, documents: Sequence[Document], *, fixed: bool = False, cached: bool = False
    ) -> Scored:
        """Tokenise and score documents. With `fixed`, their entities are constraints."""
        model = self.model
        columns = columns_of(documents, model.input_columns)
        batch = tokens_of(documents, model.tokenizer)
        if not (fixed or model.rules):
            return self.score_tokens(batch, columns, cached=cached)
        spans = fixed_spans(documents, model.tokenizer, bool(model.inner)) if fixed else []
        with_markup = tokens_with_markup(documents, batch, model.tokenizer) if model.rules else None
        batch, constraints, matches = find_constraints(
            batch, are_raw(documents), model.rules, spans, with_markup
        )
        scored = self.score_tokens(batch, columns, constraints, cached=cached)
        return scored._replace(matches=matches)

    def entities(self, documents: Sequence[Document], scored: Scored) -> list[list[Entity]]:
        """Return the entities of each document at the outer level, constraints included."""
        spans = with_constraints(self._outer_spans(scored), scored.constraints, scored.batch)
        return entities_of(spans, documents, scored.batch.text_offsets)

    def tagged(self, documents: Sequence[Document], scored: Scored, options: TagOptions) -> Tagged:
        """Return the documents that were scored, beside the spans that the options ask for."""
        batch = scored.batch
        return Tagged(documents, batch.characters, batch.text_offsets, self.spans(scored, options))

    def documents(
        self, documents: Sequence[Document], scored: Scored, options: TagOptions = DEFAULT_OPTIONS
    ) -> list[Document]:
        """Return the documents that were scored, with the entities that the options ask for."""
        found = entities_of(self.spans(scored, options), documents, scored.batch.text_offsets)
        if options.needs_tokens and not (scored.constraints or scored.inner_constraints):
            documents = with_tokens(documents, scored.batch)
        return list(map(with_entities, documents, found))

    def tag_batch(
        self,
        documents: Sequence[Document],
        options: TagOptions = DEFAULT_OPTIONS,
        *,
        cached: bool = False,
    ) -> list[Document]:
        """Return the documents with their entities, decoding them all at once."""
        scored = self.score(documents, fixed=options.fixed, cached=cached)
        return self.documents(documents, scored, options)

    def tag_stream(
        self,
        documents: Iterable[Item],
        options: TagOptions = DEFAULT_OPTIONS,
        threads: int | None = 1,
        *,
        cached: bool = False,
    ) -> Iterator[Document]:
        """Yield the documents with their entities, lazily and in order."""
        tag = partial(self.tag_batch, options=options, cached=cached)
        return chain.from_iterable(self.map_batches(tag, documents, threads))

    def map_batches(
        self,
        work: Callable[[Sequence[Document]], T],
        items: Iterable[Item],
        threads: int | None,
        scale: int = 1,
    ) -> Iterator[T]:
        """Cut a stream into batches, and yield the result of `work` on each, in order.

        The batches are `scale` times the usual size.
        """
        return ordered_map(work, self._batches(items, scale), self.usable_threads(threads))

    def _batches(self, items: Iterable[Item], scale: int) -> Iterator[Sequence[Document]]:
        return document_batches(items, scale * self._batch_characters)

    def usable_threads(self, threads: int | None) -> int:
        """Return how many threads may run this decoder, given the number that was asked for."""
        return thread_count(threads)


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
    """Warn of the types in gold data that a model cannot find."""
    types = {entity.label for document in gold for entity in document.entities}
    if types and types.isdisjoint(known):
        warn(
            f"the data ({', '.join(sorted(types))}) and the model ({', '.join(known)}) "
            "have no type in common, so every entity counts as missed"
        )
    elif unknown := sorted(types.difference(known)):
        warn(f"types unseen in training count as missed: {', '.join(unknown)}")
