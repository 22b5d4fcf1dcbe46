"""Alternatives to the best path: each token's marginals, and the n best labellings."""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from chaintag.document import Document, Entity
from chaintag.errors import UsageError
from chaintag.schemes import all_tags
from chaintag.tagger.constraints import constrained_tags
from chaintag.tagger.decoder import Decoder, Scored
from chaintag.tagger.options import TagOptions


@dataclass(frozen=True)
class TokenMarginals:
    """A token, and the probability of each IOB2 tag there."""

    start: int
    end: int
    text: str
    probabilities: dict[str, float]


@dataclass(frozen=True)
class Labelling:
    """One way to label a whole text: its entities, and IOB2 tags for each sentence."""

    entities: list[Entity]
    tags: list[list[str]]
    probability: float
    log_probability: float  # finite even where a long text's probability rounds to 0


def marginals(decoder: Decoder, document: Document, scored: Scored) -> list[TokenMarginals]:
    """Return each token of a scored document, with the probability of each IOB2 tag."""
    labels = decoder.model.labels
    by_label = decoder.posterior(scored).marginals[:, : len(labels)].astype(np.float64)
    tags = list(dict.fromkeys([*labels.iob2, *all_tags(decoder.model.types, "bio")]))
    members = [[name == tag for name in labels.iob2] for tag in tags]
    by_tag = np.stack([by_label[:, chosen].sum(axis=1) for chosen in members], axis=1)
    by_tag /= by_tag.sum(axis=1, keepdims=True)
    for token, tag in constrained_tags(scored.constraints).items():
        by_tag[token] = [name == tag for name in tags]
    rows = zip(
        scored.batch.starts.tolist(), scored.batch.ends.tolist(), by_tag.tolist(), strict=True
    )
    return [
        TokenMarginals(start, end, document.text[start:end], dict(zip(tags, row, strict=True)))
        for start, end, row in rows
    ]


def best_labellings(
    decoder: Decoder, document: Document, scored: Scored, n: int
) -> list[Labelling]:
    """Return the n most probable labellings of a scored document, the best first."""
    if not hasattr(n, "__index__") or n < 1:
        raise UsageError(f"n is a whole number from 1 up, not {n!r}")
    sentences = list(pairwise(scored.batch.sentence_offsets.tolist()))

    # Sentences are independent. A choice is a linked list: (the earlier choices, this path).
    best: list[tuple[float, Any]] = [(0.0, None)]
    for start, stop in sentences:
        paths = decoder.chain.n_best(scored.emissions[start:stop], n)
        joined = (
            (total + score, (choice, path))
            for rank, (total, choice) in enumerate(best, 1)
            for path, score in paths[: n // rank]
        )
        best = heapq.nlargest(n, joined, key=lambda candidate: candidate[0])

    labellings = []
    for log_probability, choice in best:
        path = np.empty_like(scored.path)
        for start, stop in reversed(sentences):
            choice, path[start:stop] = choice
        other = scored._replace(path=path)
        [entities], tags = decoder.entities([document], other), decoder.tags(other)
        labellings.append(Labelling(entities, tags, math.exp(log_probability), log_probability))
    return labellings


def tag_with_alternatives(
    decoder: Decoder,
    options: TagOptions,
    adds_marginals: bool,
    n_best: int | None,
    documents: Sequence[Document],
) -> Iterator[Document]:
    """Tag a batch, and add "marginals" and "nbest" to each `meta`, all from the same scores.

    They are large, so those of a document are made only when it is asked for.
    """

    def extended(document: Document, alone: Scored) -> Document:
        meta = dict(document.meta)
        if adds_marginals:
            meta["marginals"] = list(map(asdict, marginals(decoder, document, alone)))
        if n_best:
            meta["nbest"] = list(map(asdict, best_labellings(decoder, document, alone, n_best)))
        return replace(document, meta=meta)

    scored = decoder.score(documents)
    return map(extended, decoder.documents(documents, scored, options), scored.by_document())
