"""One run of a learner on prepared examples."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from chaintag.chain.sequences import Dropout
from chaintag.core.arrays import Floats, Offsets
from chaintag.features.space import FeatureSpace
from chaintag.features.templates import DOCUMENT_START, ELSEWHERE
from chaintag.learning.hmm import count_hmm
from chaintag.learning.lbfgs import Search, train_lbfgs
from chaintag.learning.losses import hamming_costs
from chaintag.learning.objective import seen_pairs
from chaintag.learning.online import train_online
from chaintag.learning.problem import HINGE, SOFTMAX_MARGIN, Epoch, Problem
from chaintag.learning.steps import StepRule
from chaintag.training.data.examples import Examples
from chaintag.training.presets import Recipe, suited
from chaintag.util.progress import Progress

_ADAGRAD_START = 0.1
_LBFGS_C2 = 1.0
_SMALLEST_COMPACT_WEIGHT = 0.15


def fit(
    examples: Examples,
    recipe: Recipe,
    sentences: Offsets | None = None,
    *,
    threads: int = 1,
    progress: Progress = lambda fraction: None,
) -> Iterator[Epoch]:
    """Learn from the labelled sentences, or from those given. Yield each epoch as it ends."""
    sentences = np.arange(examples.sentences) if sentences is None else sentences
    problem, count = _problem(examples, recipe, examples.with_copies(sentences)), len(sentences)
    if recipe.learner == "hmm":
        yield Epoch(1, 0.0, partial(count_hmm, problem))
        return
    if recipe.optimizer == "lbfgs":
        # l2 is for one sentence's loss, as in the online optimisers; c2 is for their sum.
        c2 = _LBFGS_C2 if recipe.l2 is None else recipe.l2 * count / 2
        search = Search(c2=c2, max_iterations=recipe.epochs)
        problem = replace(problem, trainable=seen_pairs(problem))
        epochs = train_lbfgs(problem, search, threads=threads, seed=recipe.seed, progress=progress)
    else:
        start = _ADAGRAD_START if recipe.optimizer == "adagrad" else 0.0
        rule = StepRule(
            recipe.step, recipe.l2 or 0.0, recipe.batch_size, False, start, recipe.tolerance
        )
        epochs = train_online(
            problem,
            rule,
            epochs=suited(recipe, examples.kind).epochs_for(count),
            average=recipe.average,
            seed=recipe.seed,
            threads=threads,
            progress=progress,
        )
    features = len(examples.space.table)
    for epoch in epochs:
        yield epoch._replace(weights=partial(_pruned, epoch, features, recipe))


def final_weights(
    examples: Examples, recipe: Recipe, sentences: Offsets, threads: int = 1
) -> Floats:
    """Return the weights after the last epoch of `fit`."""
    return deque(fit(examples, recipe, sentences, threads=threads), maxlen=1)[0].weights()


def _problem(examples: Examples, recipe: Recipe, sentences: Offsets) -> Problem:
    sequences = examples.sequences.subset(sentences)
    costs = hamming_costs(sequences.label_sets, recipe.cost)
    costs[sequences.label_sets[:, 0] < 0, 0] += recipe.miss_cost
    shares = recipe.shares_types and recipe.optimizer != "lbfgs" and examples.labels.scheme != "bio"
    return Problem(
        sequences,
        examples.labels.legal,
        HINGE if recipe.learner == "ssvm" else SOFTMAX_MARGIN,
        costs,
        recipe.learns_transitions,
        start_from=examples.start_from,
        dropout=_dropout(examples.space, recipe.context_dropout),
        shared=examples.labels.type_numbers if shares else None,
    )


def _dropout(space: FeatureSpace, rate: float) -> Dropout | None:
    """Return the dropout of context features, without which a model fails on lone sentences."""
    if not rate:
        return None
    is_context = [
        template.scope == ELSEWHERE or any(part.anchor == DOCUMENT_START for part in template.parts)
        for template in space.layout.templates
    ]
    return Dropout(np.array(is_context)[space.template_numbers()], rate)


def _pruned(epoch: Epoch, features: int, recipe: Recipe) -> Floats:
    weights, smallest = epoch.weights(), recipe.smallest_weight
    if smallest:
        for block in np.array_split(weights[:features], 1 + features // 8192):
            block *= np.abs(block) >= smallest
    if 0 < recipe.most_features < features:
        _compact(weights, features, recipe.most_features)
    return weights


def _compact(weights: Floats, features: int, most: int) -> None:
    """Keep the strongest features, with their larger weights alone, in half the precision.

    A student of millions of tokens then takes a third of the room, and scores nearly the same.
    """
    strengths = np.maximum(weights[:features].max(axis=1), -weights[:features].min(axis=1))
    if np.count_nonzero(strengths) > most:
        weights[np.argsort(-strengths, kind="stable")[most:]] = 0
        weights[:features] *= np.abs(weights[:features]) >= _SMALLEST_COMPACT_WEIGHT
        weights[:] = weights.astype(np.float16)
