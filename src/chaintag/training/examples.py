"""Labelled documents as the arrays that learners take. Made once, they serve any number of runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from chaintag.arrays import Floats, Ids, Offsets, gather_ranges
from chaintag.chain.inference import LinearChain
from chaintag.chain.sequences import Features, Sequences
from chaintag.chain.transitions import MAX_LABELS, barred_rows
from chaintag.chain.votes import Votes
from chaintag.chain.weights import blocks
from chaintag.document import Document
from chaintag.errors import DataError
from chaintag.features.extraction import discover, extract
from chaintag.features.space import FeatureSpace
from chaintag.labels import Labels
from chaintag.schemes import OUTSIDE, Span
from chaintag.tagger.batches import columns_of, tokens_of, with_entities
from chaintag.tagger.entities import entities_on
from chaintag.tagger.model import Model
from chaintag.text import TokenizerSettings, align, infer_settings
from chaintag.token_batch import TokenBatch, batch_of_documents
from chaintag.training.knowledge import Knowledge, new_space
from chaintag.training.presets import Recipe


@dataclass(frozen=True)
class Examples:
    """Training documents, with their features and gold labels."""

    documents: list[Document]  # with tokens
    document_offsets: Offsets  # into sentences
    sequences: Sequences
    labels: Labels
    space: FeatureSpace
    tokenizer: TokenizerSettings
    vote_weight: float
    start_from: Floats | None = None

    def sentences_of(self, documents: Sequence[int] | Offsets) -> Offsets:
        """The numbers of these documents' sentences."""
        return gather_ranges(self.document_offsets, np.asarray(documents, np.int64))[0]


@dataclass(frozen=True)
class HeldOut:
    """Documents to score while training, with their features."""

    documents: Sequence[Document]
    batch: TokenBatch
    features: Features
    names: Ids
    labels: Labels
    vote_weight: float

    @classmethod
    def of(cls, documents: Sequence[Document], examples: Examples) -> "HeldOut":
        batch = tokens_of(documents, examples.tokenizer)
        columns = columns_of(documents, examples.space.input_columns)
        features, names = extract(examples.space, batch, columns, cached=True)
        return cls(documents, batch, features, names, examples.labels, examples.vote_weight)

    def predictions(self, weights: Floats) -> list[Document]:
        votes = Votes(self.names, self.labels.type_numbers, self.vote_weight)
        offsets = self.batch.sentence_offsets
        path = LinearChain(self.labels.legal, weights).decode(self.features, offsets, votes)
        found = entities_on(path.clip(min=0), self.labels, self.documents, self.batch)
        return list(map(with_entities, self.documents, found))


def prepare(
    documents: Sequence[Document],
    recipe: Recipe,
    knowledge: Knowledge | None = None,
    init: Model | None = None,
) -> Examples:
    """Tokenise what is raw, number the labels and extract the features."""
    batch = batch_of_documents([d for d in documents if d.tokens])  # first, since it checks them
    tokenizer = init.tokenizer if init else infer_settings(documents)
    documents = list(align(documents, tokenizer))
    if len(batch.text_offsets) <= len(documents):
        batch = batch_of_documents(documents)
    spans = _spans(documents, batch)
    labels = _labels(documents, spans, recipe, init)
    path, sets = labels.path(len(batch.starts), spans), np.eye(len(labels), dtype=np.bool_)
    tags = [document.given_tokens().source_tags for document in documents]
    if any(given and None in given for given in tags):
        if recipe.learner != "crf":
            cause = f"some tags are unknown, and the learner {recipe.learner} needs them all"
            raise DataError(cause, "Use the learner crf, which sums over them")
        known = (
            given or ["O"] * len(d.given_tokens().words)
            for given, d in zip(tags, documents, strict=True)
        )
        path, sets = labels.partly_known(path, list(chain(*known)), batch.sentence_offsets)

    space = (
        init.space.copy() if init else new_space(recipe, knowledge or Knowledge(), documents, batch)
    )
    columns = columns_of(documents, space.input_columns)
    space, features = discover(space, batch, columns, recipe.least_count)
    sentence_weights = np.ones(len(batch.sentence_offsets) - 1, np.float32)
    sequences = Sequences(
        features, batch.sentence_offsets, path, barred_rows(sets), sentence_weights
    )
    start_from = _carried_over(init, space, labels) if init else None
    return Examples(
        documents,
        batch.document_offsets,
        sequences,
        labels,
        space,
        tokenizer,
        recipe.vote_weight,
        start_from,
    )


def _spans(documents: Sequence[Document], batch: TokenBatch) -> list[Span]:
    """The entities in the batch's token positions."""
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
            "Correct it, or give the document as text and spans alone",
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
            "Label some, or name the column that holds the tags with --columns",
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
    """An earlier model's weights, in the rows and columns of a model that has more of both.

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
