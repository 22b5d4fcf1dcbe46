"""What a model has learned, and why it found each entity, as plain records."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from chaintag.chain.sequences import Features
from chaintag.chain.weights import blocks
from chaintag.core.arrays import Flags, Floats, Ids
from chaintag.document import Document, Entity
from chaintag.evaluation.matching import Key, key
from chaintag.features.extraction import extract
from chaintag.features.naming import name_feature
from chaintag.tagger.batches import columns_of
from chaintag.tagger.constraints import constrained_entities
from chaintag.tagger.decoder import Level
from chaintag.tagger.entities import entities_of
from chaintag.tagger.model import Model
from chaintag.tagger.options import TagOptions
from chaintag.tagger.tagger import Tagger, model_of
from chaintag.tagger.uncertainty import least_certain_sentences


def describe(tagger: Tagger, top: int) -> dict[str, Any]:
    """Return how a model was trained, its transitions, and each label's `top` strongest features.

    A nested model has the same of its inner chain under "inner".
    """
    model = model_of(tagger)
    space = model.space
    resources = {
        "columns": space.input_columns,
        "lexicons": list(space.lexicons),
        "patterns": [f"{name}={pattern.source}" for name, pattern in space.patterns.items()],
        "rules": [rule.name for rule in model.rules.rules],
        "word_vectors": len(space.vectors.vocabulary) if space.vectors else 0,
        "encoder": space.encoding and space.encoding.name,
    }
    return {
        "training": dict(model.training),
        "types": model.types,
        "tokenizer": asdict(model.tokenizer),
        "knowledge": resources,
        **_chain(model, top),
        **({"inner": _chain(model.inner, top)} if model.inner else {}),
    }


def _chain(model: Model, top: int) -> dict[str, Any]:
    space, names = model.space, model.labels.names
    learned, legal = blocks(model.weights, len(names)), blocks(model.labels.legal, len(names))

    def allowed(weights: Floats, is_legal: Flags) -> dict[str, float]:
        return {names[label]: float(weights[label]) for label in np.flatnonzero(is_legal)}

    transitions = dict(zip(names, map(allowed, learned.between, legal.between), strict=True))
    transitions["(start)"] = allowed(learned.start, legal.start)
    for name, weight in allowed(learned.end, legal.end).items():
        transitions[name]["(end)"] = weight

    def strongest(label: int) -> list[dict[str, Any]]:
        weights = model.weights[: len(space.table), label]
        return [
            {"feature": name_feature(space, feature), "weight": float(weights[feature])}
            for feature in np.argsort(-weights, kind="stable")[:top].tolist()
            if weights[feature] > 0
        ]

    return {
        "labels": names,
        "temperature": model.temperature,
        "features": len(space.table),
        "transitions": transitions,
        "strongest": {name: strongest(label) for label, name in enumerate(names)},
    }


def fingerprint(tagger: Tagger) -> str:
    """Return the SHA-256 of the file that a tagger would save."""
    return hashlib.sha256(model_of(tagger).to_record().to_bytes()).hexdigest()


def certainties(tagger: Tagger, documents: Sequence[Document]) -> list[float]:
    """For each document, return the certainty of its least certain sentence.

    A model without weights has no other labelling to choose, yet knows nothing, so it has 0.
    """
    decoder = tagger._decoder
    if not decoder.model.labels.types:
        return [0.0] * len(documents)
    rated = decoder.map_batches(partial(least_certain_sentences, decoder), documents, 1)
    return [sentence.certainty for sentence in chain.from_iterable(rated)]


def explain(
    tagger: Tagger, document: Document, recall_bias: float = 0, span: tuple[int, int] | None = None
) -> list[dict[str, Any]]:
    """Return each entity with its score, and the contributions that add up to it, largest first.

    The score is how much the sentence would lose if the entity's tokens were labelled O. An
    entity that a rule found has that rule's name instead. The recall bias is no part of a score,
    so an entity that is found only with it has "needs_bias". `span` keeps only the entities that
    have this start and end.
    """

    def is_wanted(entity: Entity) -> bool:
        return span in (None, (entity.start, entity.end))

    decoder = tagger._decoder
    scored = decoder.score([document])

    def entities(bias: float) -> list[Entity]:
        return decoder.documents([document], scored, TagOptions(recall_bias=bias))[0].entities

    reasons: dict[Key, dict[str, Any]] = {}
    for level in decoder.levels(scored, recall_bias):
        reasons = dict(_reasons(level, document, is_wanted)) | reasons
    if recall_bias:
        for added in reasons.keys() - map(key, entities(0)):
            reasons[added]["needs_bias"] = True
    constraints = [*scored.constraints, *scored.inner_constraints]
    given = constrained_entities(constraints, [document], scored.batch)
    for constraint, (_, entity) in zip(constraints, given, strict=True):
        reasons[key(entity)] = {"rule": constraint.rule, "score": None, "contributions": []}
    return [asdict(e) | reasons[key(e)] for e in filter(is_wanted, entities(recall_bias))]


def _reasons(
    level: Level, document: Document, is_wanted: Callable[[Entity], bool]
) -> Iterator[tuple[Key, dict[str, Any]]]:
    decoder, scored, columns, spans = level
    model, batch, path = decoder.model, scored.batch, scored.path
    columns = columns or columns_of([document], model.input_columns)
    features, _ = extract(model.space, batch, columns, cached=False)
    votes = scored.emissions - decoder.without_votes(batch, columns)[0]
    [entities] = entities_of(spans, [document], batch.text_offsets)
    for entity, first, last in zip(entities, spans.firsts, spans.lasts, strict=True):
        if not is_wanted(entity):
            continue
        is_first, is_last = np.isin([first, last + 1], batch.sentence_offsets)
        before, after = None if is_first else path[first - 1], None if is_last else path[last + 1]
        inside = path[first : last + 1]
        score = _transitions(model, before, inside, after)
        score -= _transitions(model, before, 0 * inside, after)
        parts = [(entity.text, "transitions between labels", score)]
        for token in range(first, last + 1):
            score += float(scored.emissions[token, path[token]] - scored.emissions[token, 0])
            word = document.text[batch.starts[token] : batch.ends[token]]
            parts += [(word, *part) for part in _token_parts(model, features, token, path[token])]
            parts.append((word, "votes of its other mentions", float(votes[token, path[token]])))
        contributions = [
            {"token": word, "feature": name, "contribution": amount}
            for word, name, amount in sorted(parts, key=lambda part: -abs(part[2]))
            if amount
        ]
        yield key(entity), {"score": score, "contributions": contributions}


def _transitions(model: Model, before: int | None, path: Ids, after: int | None) -> float:
    """Sum the transitions into, within and out of a stretch; None is the sentence's edge."""
    _, _, between, start, end = blocks(model.weights, len(model.labels))
    entering = start[path[0]] if before is None else between[before, path[0]]
    leaving = end[path[-1]] if after is None else between[path[-1], after]
    return float(np.append(entering, between[path[:-1], path[1:]]).sum() + leaving)


def _token_parts(
    model: Model, features: Features, token: int, label: int
) -> Iterator[tuple[str, float]]:
    space, weights = model.space, model.weights
    for feature in features.ids[features.offsets[token] : features.offsets[token + 1]].tolist():
        yield name_feature(space, feature), float(weights[feature, label] - weights[feature, 0])
    if features.dense.shape[1]:
        rows = weights[features.sparse_rows : space.rows]
        terms = features.dense[np.array([token])][0] * (rows[:, label] - rows[:, 0])
        from_vectors, from_encoder = np.split(terms, [space.encoder_row - features.sparse_rows])
        yield "word vectors", float(from_vectors.sum())
        yield "encoder", float(from_encoder.sum())
