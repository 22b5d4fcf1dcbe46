"""The training algorithms, under CRFsuite's names and with its settings and stopping rules."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from chaintag.chain.inference import LinearChain
from chaintag.core.arrays import Floats
from chaintag.errors import ChaintagError
from chaintag.learning.lbfgs import Search, has_stalled, train_lbfgs
from chaintag.learning.losses import hamming_costs
from chaintag.learning.online import train_online
from chaintag.learning.problem import HINGE, Epoch, Problem
from chaintag.learning.steps import StepRule

_TOLERANCE = 1e-6
_ADAGRAD_START = 0.1


class Algorithm:
    """A dataclass of the parameters that an algorithm takes, with their defaults."""

    learns_from_unknown: ClassVar[bool] = False

    def run(self, problem: Problem, threads: int, seed: int) -> Iterator[Epoch]:
        raise NotImplementedError


@dataclass(frozen=True)
class Lbfgs(Search, Algorithm):
    learns_from_unknown = True

    def run(self, problem: Problem, threads: int, seed: int) -> Iterator[Epoch]:
        return train_lbfgs(problem, self, threads=threads)


@dataclass(frozen=True)
class Sgd(Algorithm):
    """Minimises loss + c2 |w|², with a step that shrinks from a calibrated start."""

    learns_from_unknown = True

    c2: float = 1.0
    max_iterations: int = 1000
    period: int = 10
    delta: float = 1e-6
    calibration_eta: float = 0.1
    calibration_rate: float = 2.0
    calibration_samples: int = 1000
    calibration_max_trials: int = 20

    def run(self, problem: Problem, threads: int, seed: int) -> Iterator[Epoch]:
        l2 = 2 * self.c2 / problem.sequences.sentences
        rule = self._calibrated(problem, StepRule(0.0, l2, 1, True, 0.0, _TOLERANCE), seed)
        losses: deque[float] = deque(maxlen=self.period + 1)
        epochs = train_online(problem, rule, epochs=self.max_iterations, average=False, seed=seed)
        for epoch in epochs:
            losses.append(epoch.loss + self.c2 * squared_norm(epoch.weights()))
            yield epoch._replace(loss=losses[-1])
            if has_stalled(losses, self.period, self.delta):
                return

    def _calibrated(self, problem: Problem, rule: StepRule, seed: int) -> StepRule:
        """Return the rule with the step that does best in one pass over a sample.

        The search tries larger steps, and then smaller ones, for as long as the loss falls.
        """
        order = np.random.default_rng(seed).permutation(problem.sequences.sentences)
        sample = problem.sequences.take(order[: self.calibration_samples])
        largest = 0.5 / rule.l2 if rule.l2 else math.inf  # a step must not flip the weights' sign

        def loss_at(step: float) -> float:
            trial = replace(problem, sequences=sample), rule._replace(step=step)
            with suppress(ChaintagError):  # it diverged
                return next(train_online(*trial, epochs=1, average=False, seed=seed)).loss
            return math.inf

        step = min(self.calibration_eta, largest)
        losses = {step: loss_at(step)}
        for factor in (self.calibration_rate, 1 / self.calibration_rate):
            while len(losses) < self.calibration_max_trials:
                trial = step * factor
                if trial > largest or trial in losses:
                    break
                losses[trial] = loss_at(trial)
                if losses[trial] >= losses[step] and (factor > 1 or losses[step] < math.inf):
                    break
                step = trial
        return rule._replace(step=step)


@dataclass(frozen=True)
class Perceptron(Algorithm):
    """The averaged perceptron, which is the hinge loss without a margin."""

    max_iterations: int = 100
    epsilon: float = 0.0  # stop when a sentence's share of wrong tokens is below this, on average

    def run(self, problem: Problem, threads: int, seed: int) -> Iterator[Epoch]:
        rule, problem = StepRule(1.0, 0.0, 1, False, 0.0, _TOLERANCE), replace(problem, loss=HINGE)
        for epoch in _averaged(problem, rule, self.max_iterations, seed):
            yield epoch
            if self.epsilon and _error_rate(problem, epoch.weights()) < self.epsilon:
                return


@dataclass(frozen=True)
class MaxMargin(Algorithm):
    """The hinge loss with a margin of 1 for each wrong label, by AdaGrad, averaged."""

    c2: float = 0.0
    max_iterations: int = 15
    step: float = 0.3

    def run(self, problem: Problem, threads: int, seed: int) -> Iterator[Epoch]:
        costs = hamming_costs(problem.sequences.label_sets, 1)
        l2 = min(2 * self.c2 / problem.sequences.sentences, 0.5 / self.step)
        rule = StepRule(float(self.step), l2, 1, False, _ADAGRAD_START, _TOLERANCE)
        problem = replace(problem, loss=HINGE, costs=costs)
        return _averaged(problem, rule, self.max_iterations, seed)


def _averaged(problem: Problem, rule: StepRule, epochs: int, seed: int) -> Iterator[Epoch]:
    return train_online(problem, rule, epochs=epochs, average=True, seed=seed, throughout=True)


def squared_norm(weights: Floats) -> float:
    return float(np.einsum("ij,ij->i", weights, weights).sum(dtype=np.float64))


def _error_rate(problem: Problem, weights: Floats) -> float:
    sequences, offsets = problem.sequences, problem.sequences.sentence_offsets
    path = LinearChain(problem.legal, weights).decode(sequences.features, offsets)
    is_wrong = path != sequences.labels
    lengths = np.diff(offsets)
    return float((is_wrong / np.repeat(lengths, lengths)).sum() / np.count_nonzero(lengths))
