"""The outer shape of X, y and their like. Any of them may be a generator."""

from collections.abc import Iterator
from itertools import starmap, zip_longest
from reprlib import repr as brief
from typing import Any

from chaintag.errors import DataError, UsageError
from chaintag.util.containers import is_series

_ENDED = object()


def as_series(name: str, items: Any) -> Any:
    if not is_series(items):
        raise UsageError(f"{name} is a list with an item for each sentence, not {brief(items)}")
    return items


def side_by_side(**series: Any) -> Iterator[tuple[Any, ...]]:
    """Zip arguments that each have an item for every sentence."""
    rows = zip_longest(*starmap(as_series, series.items()), fillvalue=_ENDED)
    for count, row in enumerate(rows):
        for name, item in zip(series, row, strict=True):
            if item is _ENDED:
                raise DataError(
                    f"{name} ends too soon, after {count:,} sentences",
                    f"Give {' and '.join(series)} the same length. A generator can be read once",
                )
        yield row


def label_list(labels: Any, sentence: int, tokens: int | None = None) -> list[Any]:
    """Return one sentence's labels as a list, and check that they match its number of tokens."""
    if not is_series(labels):
        raise UsageError(
            f"the labels of sentence {sentence} are {brief(labels)}. "
            'Give a list for each sentence, as in [["B-PER", "O"], ["O"]]'
        )
    result = list(labels)
    if tokens not in (None, len(result)):
        raise DataError(
            f"sentence {sentence} has {tokens:,} tokens but {len(result):,} labels",
            "Give one label for each token",
        )
    return result
