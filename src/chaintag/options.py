"""Checks of the numbers that callers give as options."""

from numbers import Integral, Real
from typing import Any

from chaintag.errors import UsageError


def whole_number(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) < 2**62:
        raise UsageError(f"{name} must be a whole number from {least} up to 2**62, not {value!r}")
    return int(value)


def check_confidence(value: float) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise UsageError(f"min_confidence is a number from 0 to 1, not {value!r}")
