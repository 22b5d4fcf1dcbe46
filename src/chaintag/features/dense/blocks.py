"""Dense blocks whose rows are put together only when a learner asks for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chaintag.chain.sequences import DenseBlock
from chaintag.core.arrays import Floats, Ids, Offsets


@dataclass(frozen=True)
class NeighbourVectors:
    """For each token, the vectors of some words around it, side by side."""

    vectors: Floats  # [words, dimensions]
    neighbours: Ids  # [tokens, neighbours]: words

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.neighbours), self.neighbours.shape[1] * self.vectors.shape[1]

    def __getitem__(self, tokens: Offsets) -> Floats:
        return self.vectors.take(self.neighbours[tokens], axis=0).reshape(-1, self.shape[1])


@dataclass(frozen=True)
class Standardised:
    """A block less its mean, times a scale."""

    block: DenseBlock
    mean: Floats
    scale: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        return self.block.shape

    def __getitem__(self, tokens: Offsets) -> Floats:
        rows = np.array(self.block[tokens], np.float32)
        rows -= self.mean
        rows *= self.scale
        return rows


@dataclass(frozen=True)
class SideBySide:
    blocks: Sequence[DenseBlock]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.blocks[0].shape[0], sum(block.shape[1] for block in self.blocks)

    def __getitem__(self, tokens: Offsets) -> NDArray[Any]:
        parts = [block[tokens] for block in self.blocks]
        return np.hstack(parts) if len(parts) > 1 else parts[0]
