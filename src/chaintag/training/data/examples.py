"""Labelled documents as the arrays that learners take. Made once, they serve any number of runs."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from chaintag.chain.inference import LinearChain
from chaintag.chain.sequences import Sequences, emission_scores
from chaintag.chain.transitions import MAX_LABELS, barred_rows
from chaintag.chain.weights import blocks
from chaintag.core.arrays import Flags, Floats, Ids, Offsets, gather_ranges, offsets_of
from chaintag.core.labels import Labels
from chaintag.core.token_batch import TokenBatch
from chaintag.document import Document
from chaintag.errors import DataError
from chaintag.evaluation import score_documents
from chaintag.features.extraction import discover
from chaintag.features.space import FeatureSpace
from chaintag.schemes import OUTSIDE, Span, split_tag
from chaintag.tagger.batches import columns_of
from chaintag.tagger.decoder import Decoder, voted_path
from chaintag.tagger.given_tokens import batch_of_documents
from chaintag.tagger.model import Model
from chaintag.tagger.options import TagOptions
from chaintag.text import TokenizerSettings, align
from chaintag.training.data.lower_case import lower_case_copies
from chaintag.training.data.personal_data import masked
from chaintag.training.data.privacy import without_rare_features
from chaintag.training.presets import Recipe, suited
from chaintag.training.resources import Resources, new_space
from chaintag.training.tokenizer_options import TokenizerOptions

_DECODED_AT_ONCE = 5000  # sentences


class Silver(NamedTuple):
    """Documents with tokens, which another system has labelled with these types."""

    name: str
    documents: list[Document]
    types: Set[str]


@dataclass(frozen=True)
class Examples:
    """Training documents, with their features and labels.

    The sentences are the labelled documents', then the silver ones, then lower-cased copies.
    """

    documents: list[Document]  # the labelled ones, with tokens
    document_offsets: Offsets  # into sentences
    sequences: Sequences
    names: Ids  # of the tokens, for votes
    originals: Offsets  # for each copy, the sentence that it was made from
    labels: Labels
    space: FeatureSpace
    tokenizer: TokenizerSettings
    kind: str  # of data, for `presets.suited`
    vote_weight: float
    start_from: Floats | None = None

    @property
    def sentences(self) -> int:
        """The number of sentences in the labelled documents."""
        return int(self.document_offsets[-1])

    def relabelled(self, sentences: Offsets, path: Ids) -> "Examples":
        """Return the examples with new labels for these sentences and for their copies."""
        offsets, labels = self.sequences.sentence_offsets, self.sequences.labels.copy()
        labels[gather_ranges(offsets, sentences)[0]] = path
        copied = labels[gather_ranges(offsets, self.originals)[0]]
        labels[len(labels) - len(copied) :] = copied
        return replace(self, sequences=self.sequences._replace(labels=labels))

    def with_copies(self, sentences: Offsets) -> Offsets:
        """Return these sentences, followed by their lower-cased copies."""
        first_copy = self.sequences.sentences - len(self.originals)
        return np.append(sentences, first_copy + np.flatnonzero(np.isin(self.originals, sentences)))

    def sentences_of(self, documents: Sequence[int] | Offsets) -> Offsets:
        """Return the numbers of these documents' sentences."""
        return gather_ranges(self.document_offsets, np.asarray(documents, np.int64))[0]

    def predictions(self, weights: Floats, documents: Sequence[Document]) -> list[Document]:
        """Return any documents with the entities that a model of these weights finds."""
        model = Model(self.labels, self.space, weights, self.tokenizer, self.vote_weight, 1.0, {})
        return Decoder(model).tag_batch(documents, TagOptions(needs_confidence=False), cached=True)

    def f1(self, weights: Floats, gold: Sequence[Document]) -> float:
        """Return the F1 of these weights on held-out documents."""
        return score_documents(gold, self.predictions(weights, gold)).f1

    def best_path(self, weights: Floats, sentences: Offsets, *, keeps_known: bool = False) -> Ids:
        """Return the best labels of some sentences; with `keeps_known`, among those they allow."""
        linear, paths = LinearChain(self.labels.legal, weights), []
        for first in range(0, len(sentences), _DECODED_AT_ONCE):
            chosen = sentences[first : first + _DECODED_AT_ONCE]
            part = self.sequences.subset(chosen)
            emissions, offsets = emission_scores(part.features, weights), part.sentence_offsets
            if keeps_known:
                emissions += part.label_sets[part.labels]
            names = self.names[gather_ranges(self.sequences.sentence_offsets, chosen)[0]]
            names[names >= 0] = np.unique(names[names >= 0], return_inverse=True)[1]
            paths.append(
                voted_path(linear, self.labels, self.vote_weight, emissions, offsets, names)
            )
        return np.concatenate(paths).clip(min=0)


def prepare(
    documents: Sequence[Document],
    recipe: Recipe,
    resources: Resources | None = None,
    init: Model | None = None,
    *,
    tokenizer: TokenizerSettings | None = None,
    silver: Sequence[Silver] = (),
    min_documents: int = 1,
    is_raw: bool = False,
) -> Examples:
    """Tokenise what is raw, number the labels and extract the features.

    `is_raw` says that any tokens of the documents are the tokeniser's, and were not given.
    """
    tokenizer = tokenizer or (
        init.tokenizer if init else TokenizerOptions().settings_for(documents)
    )
    kind = "fields" if tokenizer.sentences == "none" else ""
    if tokenizer.by_character and (is_raw or not any(d.tokens for d in documents)):
        kind = "characters"
    labelled = list(align(documents, tokenizer))
    documents = [*labelled, *(document for part in silver for document in part.documents)]
    copies, originals = lower_case_copies(documents, recipe.lower_case_every)
    batch = batch_of_documents([*documents, *copies])
    spans = _spans(documents, batch)
    labels = _labels(documents, spans, recipe, init)
    gold, sets = _gold(documents, spans, labels, batch, recipe)
    first_tokens = batch.sentence_offsets[batch.document_offsets]
    bounds = first_tokens[len(labelled) + offsets_of([len(part.documents) for part in silver])]
    for part, (start, stop) in zip(silver, pairwise(bounds), strict=True):
        sets = _allow_unknown_types(gold[start:stop], sets, labels, part.types)
    gold = np.append(gold, gold[gather_ranges(batch.sentence_offsets, originals)[0]])

    if init:
        space = init.space.copy()
    else:
        space = new_space(suited(recipe, kind), resources or Resources(), documents, batch)
    columns = columns_of([*documents, *copies], space.input_columns)
    space, features, names = discover(space, batch, columns, recipe.least_count, masked(batch))
    if min_documents > 1:
        space, features = without_rare_features(
            space, features, batch, documents, originals, min_documents
        )
    sentence_weights = np.ones(len(batch.sentence_offsets) - 1, np.float32)
    sentence_weights[len(sentence_weights) - len(originals) :] = suited(
        recipe, kind
    ).lower_case_weight
    return Examples(
        labelled,
        batch.document_offsets[: len(labelled) + 1],
        Sequences(features, batch.sentence_offsets, gold, barred_rows(sets), sentence_weights),
        names,
        originals,
        labels,
        space,
        tokenizer,
        kind,
        recipe.vote_weight,
        _carried_over(init, space, labels) if init else None,
    )


def _gold(
    documents: Sequence[Document],
    spans: list[Span],
    labels: Labels,
    batch: TokenBatch,
    recipe: Recipe,
) -> tuple[Ids, Flags]:
    """Return the number of the set of labels that each token may have, and those sets."""
    tokens = [document.given_tokens() for document in documents]
    path = labels.path(sum(len(given.words) for given in tokens), spans)
    if not any(given.source_tags and None in given.source_tags for given in tokens):
        return path, np.eye(len(labels), dtype=np.bool_)
    if recipe.learner != "crf":
        cause = f"some tags are unknown, and the learner {recipe.learner} needs them all"
        raise DataError(cause, "Use the learner crf, which sums over them")
    tags = chain.from_iterable(
        given.source_tags or [OUTSIDE] * len(given.words) for given in tokens
    )
    sentence_offsets = batch.sentence_offsets[: batch.document_offsets[len(documents)] + 1]
    return labels.partly_known(path, list(tags), sentence_offsets)


def _allow_unknown_types(gold: Ids, sets: Flags, labels: Labels, known: Set[str]) -> Flags:
    """Where a system knows only some types, its O means O or any other type. Add that set."""
    if known >= set(labels.types):
        return sets
    gold[gold == 0] = len(sets)
    return np.vstack([sets, [split_tag(name)[1] not in known for name in labels.names]])


def _spans(documents: Sequence[Document], batch: TokenBatch) -> list[Span]:
    """Return the entities as spans of the batch's tokens."""
    entities = [(number, entity) for number, d in enumerate(documents) for entity in d.entities]
    edges = np.array([(number, e.start, e.end) for number, e in entities], np.int64).reshape(-1, 3)
    edges = edges[:, 1:] + batch.text_offsets[edges[:, :1]]
    order = np.argsort(edges[:, 0], kind="stable")
    firsts, stops = batch.starts.searchsorted(edges[order]).T
    sentences = batch.sentence_offsets.searchsorted([firsts, stops - 1], side="right")
    is_sound = (sentences[0] == sentences[1]) & (firsts < stops)
    is_sound &= np.append(batch.starts, -1)[firsts] == edges[order, 0]
    is_sound &= np.append(batch.ends, -1)[stops - 1] == edges[order, 1]
    is_sound[1:] &= stops[:-1] <= firsts[1:]
    if not is_sound.all():
        number, entity = entities[order[is_sound.argmin()]]
        raise documents[number].error(
            f"the entity {entity.text!r} overlaps another, or does not lie on the "
            "given tokens of one sentence",
            "Correct it, give the document as text and spans alone, or train with --nested",
        )
    labels = [entities[number][1].label for number in order.tolist()]
    return list(map(Span, firsts.tolist(), stops.tolist(), labels))


def _labels(
    documents: Sequence[Document], spans: list[Span], recipe: Recipe, init: Model | None
) -> Labels:
    source = ", ".join(dict.fromkeys(d.source for d in documents if d.source))
    if not any(document.given_tokens().words for document in documents):
        raise DataError("there are no training sentences", "Give some labelled text", source)
    if not spans:
        raise DataError(
            "the training data has no entities",
            "Label some, name the column that holds the tags with --columns, or check the teacher",
            source,
        )
    types = sorted({span.label for span in spans}.union(init.labels.types if init else ()))
    if OUTSIDE in types:
        raise DataError("some spans have the label O, which means no entity", "Remove them", source)
    scheme = init.labels.scheme if init else "bioes" if len(types) <= recipe.bioes_up_to else "bio"
    if 1 + len(types) * (4 if scheme == "bioes" else 2) > MAX_LABELS:
        raise DataError(
            f"{len(types):,} entity types need more than the {MAX_LABELS:,} labels of a model"
            + " (init keeps its model's four labels a type)" * (scheme == "bioes"),
            "Merge rare types, or check with --columns that the right column is read as the tags",
            source,
        )
    return Labels(types, scheme)


def _carried_over(init: Model, space: FeatureSpace, labels: Labels) -> Floats:
    """Return an earlier model's weights, laid out for a model with more features and labels.

    A new type starts as the mean of the old ones, so that at first it wins nowhere.
    """
    old = init.labels
    blend = np.array(
        [[a == b if b in old.numbers else a[0] == b[0] for b in labels.names] for a in old.names],
        np.float32,
    )
    blend /= blend.sum(axis=0)
    earlier, known = blocks(init.weights[:, : len(old)] @ blend, len(old)), len(init.space.table)
    return np.vstack(
        [
            earlier.emissions[:known],
            np.zeros((len(space.table) - known, len(labels)), np.float32),
            earlier.emissions[known:],
            blend.T @ earlier.between,
            earlier.start,
            earlier.end,
        ]
    )
