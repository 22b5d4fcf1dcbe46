"""L-BFGS, which with an L1 term becomes OWL-QN (Andrew and Gao 2007).

SciPy has no OWL-QN, and one loop serves both.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np

from chaintag.core.arrays import Doubles
from chaintag.learning.objective import Objective
from chaintag.learning.problem import Epoch, Problem, diverged
from chaintag.util.progress import Progress

_SUFFICIENT_DECREASE = 1e-4
# A feature with values past this would make every step tiny, unless its weights take smaller ones.
_LARGE_VALUE = 100

Memory = deque[tuple[Doubles, Doubles, float]]  # steps: their shift, change of gradient, curvature


@dataclass(frozen=True)
class Search:
    """Minimise loss + c1 |w| + c2 |w|², with CRFsuite's names and stopping rules."""

    c1: float = 0.0
    c2: float = 1.0
    max_iterations: int | None = None
    epsilon: float = 1e-5  # stop when |gradient| / max(1, |w|) is this small
    delta: float = 1e-5  # or when `period` iterations gain less than this fraction
    period: int = 10
    num_memories: int = 6
    max_linesearch: int = 40


def train_lbfgs(
    problem: Problem,
    search: Search,
    *,
    threads: int,
    seed: int = 0,
    progress: Progress = lambda fraction: None,
) -> Iterator[Epoch]:
    """Yield each iteration, with the whole objective as its loss; always at least one."""
    problem.check_memory(copies=4, holds_dense=True)
    objective = Objective(problem, threads, seed)

    def evaluate(point: Doubles) -> tuple[float, Doubles]:
        loss, gradient = objective(point)
        penalty = search.c1 * float(np.abs(point).sum()) + search.c2 * _dot(point, point)
        return loss + penalty, gradient + 2 * search.c2 * point

    sizes = objective.value_sizes()
    damping = np.where(sizes > _LARGE_VALUE, sizes**-2, 1.0)
    point = objective.start
    value, gradient = evaluate(point)
    if not math.isfinite(value):
        raise diverged()
    slope = _steepest(point, gradient, search.c1)
    values = deque([value], maxlen=search.period + 1)
    memory: Memory = deque(maxlen=search.num_memories)
    for number in count(1):
        direction = _direction(slope, memory, damping)
        if search.c1:
            direction *= direction * slope < 0
        orthant = np.where(point == 0, -slope, point)

        # Backtrack until the objective falls enough. With L1, no weight may cross zero.
        step, moved = 1 if memory else 1 / max(_norm(direction), 1e-30), False
        for _ in range(search.max_linesearch):
            trial = point + step * direction
            if search.c1:
                trial *= trial * orthant > 0
            trial_value, trial_gradient = evaluate(trial)
            shift = trial - point
            if moved := trial_value <= value + _SUFFICIENT_DECREASE * _dot(shift, slope):
                change = trial_gradient - gradient
                if (curvature := _dot(shift, change)) > 0:
                    memory.append((shift, change, curvature))
                point, value, gradient = trial, trial_value, trial_gradient
                break
            step /= 2
        progress(number / (search.max_iterations or math.inf))
        yield Epoch(number, value, partial(objective.weights, point))

        slope = _steepest(point, gradient, search.c1)
        values.append(value)
        is_flat = _norm(slope) <= search.epsilon * max(1, _norm(point))
        is_slow = has_stalled(values, search.period, search.delta)
        if not moved or is_flat or is_slow or number == search.max_iterations:
            return


def has_stalled(values: Sequence[float], period: int, delta: float) -> bool:
    """Whether the last `period` iterations gained less than the fraction `delta`."""
    return 0 < period < len(values) and values[-1 - period] - values[-1] < delta * values[-1]


def _steepest(point: Doubles, gradient: Doubles, c1: float) -> Doubles:
    """The gradient with the L1 term; at zero, that of the side which leads down, if any."""
    if not c1:
        return gradient
    return gradient + np.where(point == 0, -gradient.clip(-c1, c1), np.copysign(c1, point))


def _direction(slope: Doubles, memory: Memory, damping: Doubles) -> Doubles:
    """The two-loop recursion: minus the slope, times the estimate of the inverse Hessian."""
    direction, shares = -slope, []
    for shift, change, curvature in reversed(memory):
        shares.append(_dot(shift, direction) / curvature)
        direction -= shares[-1] * change
    direction *= damping
    if memory:
        _, change, curvature = memory[-1]
        direction *= curvature / _dot(change * damping, change)
    for shift, change, curvature in memory:
        direction += (shares.pop() - _dot(change, direction) / curvature) * shift
    return direction


def _dot(a: Doubles, b: Doubles) -> float:
    """Without BLAS, whose sums depend on its threads, and whose threads would crowd out ours."""
    return float(np.einsum("i,i", a, b))


def _norm(vector: Doubles) -> float:
    return math.sqrt(_dot(vector, vector))
