"""Checks of the numbers that callers give as options."""

from numbers import Integral, Real
from typing import Any

from chaintag.errors import UsageError

MAX_BIAS = 100


def whole_number(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) < 2**62:
        raise UsageError(f"{name} must be a whole number from {least} up to 2**62, not {value!r}")
    return int(value)


def check_bias(value: float) -> None:
    # Plain numbers are tested first, since the test for Real is slow.
    if not isinstance(value, (int, float, Real)) or not abs(float(value)) <= MAX_BIAS:
        raise UsageError(f"recall_bias is a number from -{MAX_BIAS} to {MAX_BIAS}, not {value!r}")


def check_confidence(value: float) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise UsageError(f"min_confidence is a number from 0 to 1, not {value!r}")
