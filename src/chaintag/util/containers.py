"""Telling the containers that callers pass apart, before anything loops over them."""

from collections.abc import Iterable, Mapping, Set, Sized


def is_series(value: object) -> bool:
    """Return whether a loop over a value gives items, and not characters, keys or columns."""
    return (
        isinstance(value, Iterable)
        and not isinstance(value, str | bytes | Mapping)
        and not hasattr(type(value), "columns")
        and getattr(value, "ndim", 1) > 0
    )


def is_list_like(value: object) -> bool:
    """Return whether a value is a series with a length and an order."""
    return type(value) is list or (
        is_series(value) and isinstance(value, Sized) and not isinstance(value, Set)
    )


def plain_string(value: str) -> str:
    """Return a string's characters alone, since a `(str, Enum)` member would print its name."""
    return str.__str__(value)
