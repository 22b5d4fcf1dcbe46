"""Checks of the values that callers give as options."""

import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from chaintag.errors import UsageError

MAX_BIAS = 100

Named = Mapping[str, Any] | Iterable[str] | str  # a dict, or strings of the form NAME=VALUE
NAMED_FORMS = {"lexicon": "NAME=FILE", "pattern": "NAME=REGEX", "rule": "TYPE=SOURCE"}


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


def named_values(option: str, given: Named | None) -> list[tuple[str, Any]]:
    """Return the pairs of an option that is a dict, or strings of the form NAME=VALUE."""
    if isinstance(given, Mapping):
        return list(given.items())
    pairs = []
    for item in [given] if isinstance(given, str | os.PathLike) else given or ():
        name, _, value = item.partition("=") if isinstance(item, str) else ("", "", "")
        if not value:
            raise UsageError(f"a {option} is {NAMED_FORMS[option]}, not {item!r}")
        pairs.append((name, value))
    return pairs


def chosen_types(types: Iterable[str] | None, known: Sequence[str]) -> tuple[str, ...] | None:
    """Return the types that the user has named. A misspelt one would match nothing: refuse it."""
    if types is None:
        return None
    given = list(types) if isinstance(types, Iterable) and not isinstance(types, str) else [types]
    split = ([name] if name in known else str(name).split(",") for name in given)
    chosen = tuple(name.strip() for names in split for name in names)
    if not chosen or any(name not in known for name in chosen):
        raise UsageError(
            f"the types must be among the model's ({', '.join(dict.fromkeys(known))}), "
            f"not {list(chosen)!r}. To add a type, use --rule"
        )
    return chosen
