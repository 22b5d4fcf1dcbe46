"""Telling the containers that callers pass apart, before anything loops over them."""

from collections.abc import Iterable, Mapping, Set, Sized


def is_series(value: object) -> bool:
    """Whether a loop over a value gives its items, not characters, keys or a table's columns."""
    return (
        isinstance(value, Iterable)
        and not isinstance(value, str | bytes | Mapping)
        and not hasattr(type(value), "columns")
        and getattr(value, "ndim", 1) > 0
    )


def is_list_like(value: object) -> bool:
    """Whether a value is a series with a length and an order."""
    return type(value) is list or (
        is_series(value) and isinstance(value, Sized) and not isinstance(value, Set)
    )


def plain_string(value: str) -> str:
    """The characters alone: a member of a `(str, Enum)` would print as its name."""
    return str.__str__(value)
