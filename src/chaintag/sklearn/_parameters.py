"""Checking an estimator's parameters. As scikit-learn asks, this happens in `fit`."""

import math
from dataclasses import fields
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from chaintag.errors import UsageError
from chaintag.sklearn._algorithms import Algorithm, Lbfgs, Perceptron, Sgd
from chaintag.util.parallel import thread_count

_ALGORITHMS: dict[str, type[Algorithm]] = {"lbfgs": Lbfgs, "l2sgd": Sgd, "ap": Perceptron}
_ALIASES = {"averaged-perceptron": "ap", "passive-aggressive": "pa"}

_INSTEAD_OF_PA = "The nearest is StructuredSVM, or algorithm='ap'"
_INSTEAD_OF_AROW = "The nearest is StructuredSVM, whose steps also adapt to each feature"
_UNSUPPORTED_ALGORITHMS = {"pa": _INSTEAD_OF_PA, "arow": _INSTEAD_OF_AROW}
_UNSUPPORTED = {
    **dict.fromkeys(["pa_type", "c", "error_sensitive", "averaging"], _INSTEAD_OF_PA),
    **dict.fromkeys(["variance", "gamma"], _INSTEAD_OF_AROW),
    "calibration_candidates": "The nearest is calibration_max_trials",
    "linesearch": "Leave it out: the search backtracks, and reaches the same optimum",
    "trainer_cls": "Use verbose=True, or read training_log_ after fit",
}
# CRFsuite's default, and what chaintag does.
_HARMLESS = [("linesearch", "MoreThuente"), ("linesearch", "Backtracking")]

# Other numbers are real, from 0 up.
_WHOLE_FROM = {
    "max_iterations": 0,
    "period": 0,
    "num_memories": 1,
    "max_linesearch": 1,
    "calibration_samples": 1,
    "calibration_max_trials": 1,
}
_ABOVE = {"step": 0, "calibration_eta": 0, "calibration_rate": 1}


def crf_algorithm(parameters: dict[str, Any]) -> Algorithm:
    """Return the algorithm that a CRF's parameters describe. None is silently ignored."""
    chosen = "lbfgs" if parameters["algorithm"] is None else str(parameters["algorithm"]).lower()
    chosen = _ALIASES.get(chosen, chosen)
    if chosen not in _ALGORITHMS:
        remedy = _UNSUPPORTED_ALGORITHMS.get(chosen, "Use 'lbfgs', 'l2sgd' or 'ap'")
        raise UsageError(f"algorithm={parameters['algorithm']!r} is not supported. {remedy}")
    for name, value in parameters.items():
        takers = [key for key, kind in _ALGORITHMS.items() if name in _names(kind)]
        if value is not None and name in _UNSUPPORTED and (name, value) not in _HARMLESS:
            raise UsageError(f"{name}={value!r} is not supported. {_UNSUPPORTED[name]}")
        if value is not None and takers and chosen not in takers:
            raise UsageError(
                f"algorithm={chosen!r} does not take {name}. "
                f"Leave it out, or use algorithm={takers[0]!r}"
            )
    return configured(_ALGORITHMS[chosen], parameters)


def configured(kind: type[Algorithm], parameters: dict[str, Any]) -> Algorithm:
    """Return an algorithm with those of its parameters that are set."""
    given = [name for name in _names(kind) if parameters[name] is not None]
    numbers = {name: number(name, parameters[name]) for name in given}
    if numbers.get("max_iterations") == 0:  # to CRFsuite's L-BFGS, 0 is no limit
        if kind is not Lbfgs:
            raise UsageError("max_iterations must be a whole number from 1 up, not 0")
        del numbers["max_iterations"]
    return kind(**numbers)


def _names(kind: Any) -> list[str]:
    return [field.name for field in fields(kind)]


def number(name: str, value: Any) -> float:
    """Return a parameter as a Python number, or refuse it if it is out of range."""
    real = float(value) if isinstance(value, Real) and math.isfinite(value) else math.nan
    if name in _WHOLE_FROM:
        if real.is_integer() and real >= _WHOLE_FROM[name]:
            return int(real)
        wanted = f"a whole number from {_WHOLE_FROM[name]} up"
    elif real > _ABOVE[name] if name in _ABOVE else real >= 0:
        return real
    else:
        wanted = f"a number above {_ABOVE[name]}" if name in _ABOVE else "a number from 0 up"
    raise UsageError(f"{name} must be {wanted}, not {value!r}")


def flag(name: str, value: Any) -> bool:
    if value not in (None, False, True):
        raise UsageError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def threads_of(n_jobs: Any) -> int:
    """Return the number of threads: None and -1 mean all cores, -2 all but one, and so on."""
    if n_jobs is None:
        return thread_count(None)
    if not hasattr(n_jobs, "__index__") or n_jobs == 0:
        raise UsageError(f"n_jobs must be a whole number other than 0, or None, not {n_jobs!r}")
    return int(n_jobs if n_jobs > 0 else max(1, thread_count(None) + 1 + n_jobs))


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    try:
        return int(check_random_state(random_state).randint(2**31 - 1))
    except ValueError:
        raise UsageError(
            "random_state must be a whole number from 0 to 2**32 - 1, a NumPy generator or None, "
            f"not {random_state!r}"
        ) from None
