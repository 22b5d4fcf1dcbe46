"""The blocks of a weight matrix, which has a column for each label."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from chaintag.core.arrays import Floats
from chaintag.jit.memory import aligned_zeros
from chaintag.jit.simd import padded


class Blocks(NamedTuple):
    """Views of a weight matrix, or of any matrix whose last rows are laid out as its are."""

    emissions: NDArray[Any]  # a row for each sparse feature, then for each dense dimension
    transitions: NDArray[Any]  # the rest: the three blocks below, together
    between: NDArray[Any]  # [i, j]: from label i to label j
    start: NDArray[Any]  # [j]: from the start of a sentence to label j
    end: NDArray[Any]  # [i]: from label i to the end of a sentence


def transition_rows(labels: int) -> int:
    """The height of the block of transitions."""
    return labels + 2


def blocks(matrix: NDArray[Any], labels: int) -> Blocks:
    first = len(matrix) - transition_rows(labels)
    return Blocks(matrix[:first], matrix[first:], matrix[first:-2], matrix[-2], matrix[-1])


def zero_weights(emission_rows: int, labels: int) -> Floats:
    return aligned_zeros(emission_rows + transition_rows(labels), padded(labels))
