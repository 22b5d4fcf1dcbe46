"""From the epochs of a run to a model, and what it records of its training."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from chaintag.core.arrays import Floats, Offsets
from chaintag.document import Document
from chaintag.evaluation import f1_by_level
from chaintag.evaluation.levels import LEVELS
from chaintag.jit.memory import aligned_zeros
from chaintag.learning.problem import Epoch, diverged
from chaintag.tagger.decoder import Decoder
from chaintag.tagger.model import Model
from chaintag.training.data.examples import Examples
from chaintag.training.fitting import final_weights
from chaintag.training.presets import Recipe, suited

_log = logging.getLogger("chaintag")


def summary_of(examples: Examples, recipe: Recipe, last_stage: int) -> dict[str, Any]:
    """Return what the model records of its training, which is equal for two equal runs.

    `last_stage` counts the sentences that the final epochs went through.
    """
    sentences, settings = examples.sentences, asdict(recipe)
    names = ["learner", "preset", "seed"]
    if recipe.learner != "hmm":
        names += ["optimizer", "l2", "cost", "miss_cost"]
        names += ["step", "batch_size", "average"] if recipe.optimizer != "lbfgs" else []
    return {name: settings[name] for name in names} | {
        "epochs": suited(recipe, examples.kind).epochs_for(last_stage),
        "sentences": sentences,
        "tokens": int(examples.sequences.sentence_offsets[sentences]),
        "entities": sum(len(document.entities) for document in examples.documents),
    }


def kept_epoch(
    run: Iterable[Epoch], epochs: int, recipe: Recipe, examples: Examples, dev: Sequence[Document]
) -> tuple[Floats, dict[str, Any]]:
    """Log each epoch. Return the weights of the best or the last, and which it was."""
    kept, outcome = None, dict[str, Any]()
    for epoch in run:
        line = f"Epoch {epoch.number}/{epochs}: loss {epoch.loss:,.1f}"
        if dev:
            weights = epoch.weights()
            f1 = examples.f1(weights, dev)
            line += f", dev F1 {100 * f1:.2f}"
            if not recipe.keeps_best or f1 >= outcome.get("dev_f1", 0):
                kept, outcome = weights, {"kept_epoch": epoch.number, "dev_f1": f1}
        _log.info(line)
    if kept is None:
        return epoch.weights(), {}
    _log.info(f"Kept epoch {outcome['kept_epoch']}: dev F1 {100 * outcome['dev_f1']:.2f}")
    return kept, outcome


def model_of(
    examples: Examples, weights: Floats, temperature: float, summary: dict[str, Any]
) -> Model:
    """Return a model without the features whose weights are all zero."""
    if not np.isfinite(weights).all():
        raise diverged()
    features = len(examples.space.table)
    used = np.flatnonzero((weights[:features] != 0).view(np.uint64).any(axis=1))
    rows = np.append(used, np.arange(features, len(weights)))
    space, kept = examples.space.subset(used), aligned_zeros(len(rows), weights.shape[1])
    weights.take(rows, axis=0, out=kept, mode="clip")
    return Model(
        examples.labels,
        space,
        kept,
        examples.tokenizer,
        examples.vote_weight,
        temperature,
        summary,
    )


def trained_model(
    examples: Examples, recipe: Recipe, sentences: Offsets, threads: int = 1
) -> Model:
    """Learn from these sentences, and return a model that records nothing of it."""
    weights = final_weights(examples, recipe, sentences, threads)
    return model_of(examples, weights, recipe.temperature, {})


def with_dev_f1(model: Model, dev: Sequence[Document]) -> Model:
    """Record the score of a model with its rules and inner chain, which the epochs leave out."""
    scores = f1_by_level(dev, Decoder(model).tag_stream(dev, cached=True))
    _log.info(f"The whole model: dev F1 {in_percent(scores)}")
    kept = {k: v for k, v in model.training.items() if k not in ("dev_outer_f1", "dev_inner_f1")}
    return replace(model, training=kept | {f"dev_{name}": f1 for name, f1 in scores.items()})


def in_percent(scores: Mapping[str, float]) -> str:
    """Format the result of `f1_by_level` for a person."""
    apart = "".join(
        f", {level} {100 * scores[f'{level}_f1']:.2f}"
        for level in LEVELS
        if f"{level}_f1" in scores
    )
    return f"{100 * scores['f1']:.2f}{apart}"
