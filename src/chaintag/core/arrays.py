"""Names for the array types that pass between layers, and the helpers for flat arrays."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]  # item i of a flat array is flat[offsets[i] : offsets[i + 1]]
Keys = NDArray[np.int64]
Flags = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
CodePoints = NDArray[np.uint32]

# Kernels are compiled from their annotations, in which an array has one axis unless it says more.
_Array = TypeVar("_Array")
Matrix = Annotated[_Array, 2]
Matrices = Annotated[_Array, 3]


def offsets_of(lengths: Sequence[int] | NDArray[Any]) -> Offsets:
    """Return where items of these lengths start when laid end to end, then their total."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    offsets[1:] = lengths
    return np.add.accumulate(offsets, out=offsets)


def string_offsets(strings: Sequence[str]) -> Offsets:
    """Return where strings start once they are joined, whatever length a subclass may claim."""
    return offsets_of(list(map(str.__len__, strings)))


def gather_ranges(offsets: Offsets, items: NDArray[Any]) -> tuple[Offsets, Offsets]:
    """Return the flat positions of the chosen items' contents, and their new offsets."""
    lengths = offsets[items + 1] - offsets[items]
    gathered = offsets_of(lengths)
    return np.repeat(offsets[items] - gathered[:-1], lengths) + np.arange(gathered[-1]), gathered


def code_points(text: str) -> CodePoints:
    """Return a text as an array. Lone surrogates pass, so that offsets stay true.

    It is writable, like every other array, or Numba would compile each kernel for both kinds.
    """
    return np.frombuffer(bytearray(text, "utf-32-le", "surrogatepass"), np.uint32)


def text_of(points: CodePoints) -> str:
    """Return the text of an array, which undoes `code_points`."""
    return points.tobytes().decode("utf-32-le", "surrogatepass")
