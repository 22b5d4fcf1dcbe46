"""One token's features as attribute numbers and values, named as python-crfsuite names them.

This is the hot Python path. Each item of a token is looked up whole in a memo that gives its
packed bytes, so an ordinary sentence is one `join` over one `map`, with no Python code in the loop.
"""

import math
import struct
from collections.abc import Mapping
from reprlib import repr as brief
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chaintag.errors import DataError

PAIR = np.dtype([("number", np.int32), ("value", np.float32)])
LARGEST_VALUE = 1e20  # so that sums of values times weights stay within float32
RIGHT_CALL = (
    'Give fit and predict a list of sentences, as in predict([[{"word": "Ada"}, {"word": "is"}]]), '
    "and predict_single one sentence"
)

Vectors = list[tuple[str, NDArray[Any]]]

_pack_pair = struct.Struct("=if").pack
_NOTHING = _pack_pair(0, 0)  # for an unknown attribute: any row, times zero
_TEXTS = (str, bytes)
_SETS = (set, frozenset)
_GROUPS = (dict, list, tuple, *_SETS, np.ndarray, Mapping)
_PLAIN_TYPES = frozenset([str, bool, float, int])
_SPARE_MEMOS = 100_000


class Packer(dict[Any, bytes]):
    """A memo from a dict's (key, value) item, or a list's string, to one PAIR.

    True, 1 and 1.0 are one key here, and rightly: they mean the same.
    """

    __slots__ = ("_grows", "_nested", "_numbers", "_prefix", "_room", "_seems_flat")

    def __init__(self, numbers: dict[str, int], grows: bool, prefix: str = "") -> None:
        self._numbers, self._grows, self._prefix = numbers, grows, prefix
        self._room = math.inf if grows else len(numbers) + _SPARE_MEMOS
        self._seems_flat = True
        self._nested: dict[Any, Packer] = {}

    def pack(self, features: Any, vectors: Vectors) -> bytes:
        """Return the packed pairs of a token or a nested group. Its arrays go to `vectors`."""
        if isinstance(features, (list, tuple)):
            try:
                return b"".join(map(self.__getitem__, features))
            except TypeError:
                raise self._not_a_name(features) from None
        if isinstance(features, (dict, Mapping)):
            if self._seems_flat:
                try:
                    return b"".join(map(self.__getitem__, features.items()))
                except (TypeError, DataError):
                    self._seems_flat = False
            parts = [
                self[key, value]
                if type(value) in _PLAIN_TYPES
                else self._pack_value(key, value, vectors)
                for key, value in features.items()
            ]
            return b"".join(parts)
        if isinstance(features, _SETS):  # whose order differs from one process to the next
            return self.pack(sorted(features, key=str), vectors)
        if isinstance(features, np.ndarray) and features.ndim:
            if features.dtype.kind not in "biuf":
                return self.pack(features.tolist(), vectors)
            vectors.append((self._prefix[:-1], features))
            return b""
        raise DataError(
            f"a token is a dict of features or a list of strings, not {brief(features)}",
            RIGHT_CALL,
        )

    def _pack_value(self, key: Any, value: Any, vectors: Vectors) -> bytes:
        if isinstance(value, _GROUPS) and getattr(value, "shape", None) != ():
            if (nested := self._nested.get(key)) is None:
                if len(self._nested) > _SPARE_MEMOS:
                    self._nested.clear()
                nested = Packer(self._numbers, self._grows, f"{self._name(key)}:")
                self._nested[key] = nested
            return nested.pack(value, vectors)
        return self[key, value if isinstance(value, _TEXTS) else self._number(key, value)]

    def __missing__(self, item: Any) -> bytes:
        key, value = item if type(item) is tuple and len(item) == 2 else (item, 1.0)
        name = self._prefix + key if type(key) is str else self._name(key)
        if isinstance(value, _TEXTS):
            name, value = f"{name}:{value if type(value) is str else as_text(value)}", 1.0
        elif type(value) is not float or not abs(value) < LARGEST_VALUE:
            value = self._number(key, value)
        if self._grows:
            packed = _pack_pair(self._numbers.setdefault(name, len(self._numbers)), value)
        else:
            number = self._numbers.get(name)
            packed = _NOTHING if number is None else _pack_pair(number, value)
        if value.is_integer():  # other values seldom come twice
            if len(self) > self._room:
                self.clear()
            self[item] = packed
        return packed

    def _name(self, key: Any) -> str:
        if not isinstance(key, _TEXTS):
            raise self._not_a_name(key)
        return self._prefix + as_text(key)

    def _number(self, key: Any, value: Any) -> float:
        try:
            if abs(number := float(value)) < LARGEST_VALUE:
                return number
        except (TypeError, ValueError, OverflowError):
            pass
        raise unusable_value(self._name(key), value)

    def _not_a_name(self, found: Any) -> DataError:
        place = f" in the feature {self._prefix[:-1]!r}" if self._prefix else ""
        return DataError(
            f"the names of features are strings, but there is {brief(found)}{place}",
            "Give a number as a value in a dict, and a vector as a NumPy array",
        )


def as_text(value: str | bytes) -> str:
    """Return a plain string, even for a member of an enum. Bytes are taken to be UTF-8."""
    return value.decode("utf-8", "surrogateescape") if isinstance(value, bytes) else "".join(value)


def unusable_value(name: str, value: Any) -> DataError:
    return DataError(
        f"the feature {name!r} has the value {brief(value)}",
        f"Leave it out, or give a string, a boolean or a number within ±{LARGEST_VALUE:g}",
    )
