"""The temperature at which confidences mean what they say."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chaintag.document import Document
from chaintag.evaluation.matching import key
from chaintag.tagger.decoder import Decoder
from chaintag.tagger.model import Model
from chaintag.tagger.spans import spans_on

_WIDEST_FACTOR = 16
_ROUNDS = 12
_LEAST_CHANCE = 1e-6  # as near to certainty as float32 marginals can tell


def calibrated(model: Model, dev: Sequence[Document]) -> Model:
    """Return the model with the temperature that best predicts which entities are right."""
    decoder = Decoder(model)
    scored = decoder.score(dev, cached=True)
    path = scored.path
    lasts = spans_on(path, model.labels, scored.batch).lasts
    golds = [set(map(key, document.entities)) for document in dev]
    found = zip(golds, decoder.entities(dev, scored), strict=True)
    is_right = np.array([key(entity) in gold for gold, entities in found for entity in entities])

    def at(shift: float) -> Model:
        return replace(model, temperature=round(model.temperature * math.exp(shift), 4))

    def loss(shift: float) -> float:
        """Return the log loss, plus a weak pull toward the default for very small dev sets."""
        confidences = Decoder(at(shift)).posterior(scored, path).span_probabilities[lasts]
        chances = np.where(is_right, confidences, 1 - confidences).clip(min=_LEAST_CHANCE)
        return float(-np.log(chances).sum()) + shift**2

    low, high = -math.log(_WIDEST_FACTOR), math.log(_WIDEST_FACTOR)
    for _ in range(_ROUNDS):
        middle = (low + high) / 2
        low, high = (low, middle) if loss(middle - 0.01) < loss(middle + 0.01) else (middle, high)
    return at((low + high) / 2)
