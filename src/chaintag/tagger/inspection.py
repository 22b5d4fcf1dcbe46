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
from chaintag.tagger.constraints import pinned_entities
from chaintag.tagger.decoder import Level
from chaintag.tagger.entities import spans_on
from chaintag.tagger.model import Model
from chaintag.tagger.tagger import Tagger, decoder_of
from chaintag.tagger.uncertainty import doubts


def describe(tagger: Tagger, top: int) -> dict[str, Any]:
    """How it was trained, its legal transitions, and the `top` strongest features of each label.

    A nested model has the same of its inner chain under "inner".
    """
    model = decoder_of(tagger).model
    space = model.space
    knowledge = {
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
        "knowledge": knowledge,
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
    """The SHA-256 of the file that it would save."""
    return hashlib.sha256(decoder_of(tagger).model.to_record().to_bytes()).hexdigest()


def certainties(tagger: Tagger, documents: Sequence[Document]) -> list[float]:
    """For each document, return the certainty of its least certain sentence.

    A model without weights has no other labelling to choose, yet knows nothing, so it has 0.
    """
    decoder = decoder_of(tagger)
    if not decoder.model.labels.types:
        return [0.0] * len(documents)
    rated = decoder.map_batches(partial(doubts, decoder), documents, 1)
    return [doubt.certainty for doubt in chain.from_iterable(rated)]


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

    decoder = decoder_of(tagger)
    unbiased = decoder.score([document])
    scored = decoder.biased(unbiased, recall_bias)
    reasons: dict[Key, dict[str, Any]] = {}
    for level in decoder.levels([document], scored, recall_bias):
        reasons = dict(_reasons(level, document, is_wanted)) | reasons
    if recall_bias:
        [plain] = decoder.all_entities([document], unbiased, needs_confidence=False)
        for added in reasons.keys() - map(key, plain):
            reasons[added]["needs_bias"] = True
    pins = [*scored.pins, *scored.inner_pins]
    for pin, (_, entity) in zip(pins, pinned_entities(pins, [document], scored.batch), strict=True):
        reasons[key(entity)] = {"rule": pin.rule, "score": None, "contributions": []}
    [found] = decoder.all_entities([document], scored, recall_bias)
    return [asdict(entity) | reasons[key(entity)] for entity in filter(is_wanted, found)]


def _reasons(
    level: Level, document: Document, is_wanted: Callable[[Entity], bool]
) -> Iterator[tuple[Key, dict[str, Any]]]:
    decoder, scored, columns, [entities] = level
    model, batch, path = decoder.model, scored.batch, scored.path
    columns = columns or columns_of([document], model.space.input_columns)
    features, _ = extract(model.space, batch, columns, cached=False)
    votes = scored.emissions - decoder.without_votes(batch, columns)[0]
    spans = spans_on(scored.free_path, model.labels, batch)
    for entity, first, last in zip(entities, spans.firsts, spans.lasts, strict=True):
        if not is_wanted(entity):
            continue
        is_first, is_last = np.isin([first, last + 1], batch.sentence_offsets)
        before, after = None if is_first else path[first - 1], None if is_last else path[last + 1]
        own = path[first : last + 1]
        score = _transitions(model, before, own, after) - _transitions(
            model, before, 0 * own, after
        )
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
    """The transitions into, within and out of a stretch; None is the sentence's edge."""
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
