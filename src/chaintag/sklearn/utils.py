"""The helper that sklearn-crfsuite has under this name."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

__all__ = ["flatten"]


def flatten(y: Iterable[Iterable[Any]]) -> list[Any]:
    """Return the items of every sentence, in one list."""
    return list(chain.from_iterable(y))
