"""A learning problem, which every optimiser takes, and the epochs that it gives back."""

import math
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from chaintag.chain.sequences import Dropout, Sequences
from chaintag.core.arrays import Flags, Floats, Ids
from chaintag.errors import ChaintagError
from chaintag.jit.memory import aligned_zeros
from chaintag.jit.simd import padded

SOFTMAX_MARGIN, HINGE = 0, 1


@dataclass(frozen=True)
class Problem:
    """Labelled sequences and the loss to minimise on them."""

    sequences: Sequences
    legal: Flags  # like the block of transitions, without its padding
    loss: int  # SOFTMAX_MARGIN or HINGE
    costs: Floats  # [label sets, width]: what each label costs where the gold is that set
    learns_transitions: bool = True
    trainable: Floats | None = None  # like the weights, of 0 and 1; None if all are
    start_from: Floats | None = None  # [rows, labels or more]
    dropout: Dropout | None = None
    # [labels]: a group for each label, or -1. While learning online, each group has a column of
    # weights that counts for all its labels, so what one of them learns helps the others.
    shared: Ids | None = None

    @property
    def labels(self) -> int:
        return int(self.legal.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        """That of the weight matrix while it learns."""
        groups = 0 if self.shared is None else int(self.shared.max()) + 1
        return self.sequences.features.rows + len(self.legal), padded(self.labels + groups)

    def initial_weights(self) -> Floats:
        weights = aligned_zeros(*self.shape)
        if self.start_from is not None:
            weights[:, : self.labels] = self.start_from[:, : self.labels]
        return weights

    def check_memory(self, copies: int, *, holds_dense: bool = False) -> None:
        """Refuse a job that cannot fit, before the system kills it.

        It needs some copies of the weights and, if it `holds_dense`, all the dense features.
        """
        dense = math.prod(self.sequences.features.dense.shape) * holds_dense
        needed, available = 4 * (copies * math.prod(self.shape) + dense), _memory()
        if needed > available:
            raise ChaintagError(
                f"{self.shape[0]:,} features and {self.labels:,} labels need about "
                f"{needed / 2**30:.1f} GiB of memory, and there are {available / 2**30:.1f}. "
                "Merge rare types, or train on less data or with fewer features"
                + ". Unlike L-BFGS, sgd and adagrad need not hold every token's vector"
                * (dense > 0)
            )


def _memory() -> float:
    """The machine's memory in bytes, or the container's if that is less."""
    limits = [math.inf]
    with suppress(AttributeError, OSError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits)


class Epoch(NamedTuple):
    """One finished pass over the data."""

    number: int
    loss: float
    weights: Callable[[], Floats]  # a copy of the model so far; ask before the next epoch runs


def diverged() -> ChaintagError:
    return ChaintagError(
        "training diverged: the scores are no longer finite. "
        "Use a smaller step, or smaller feature values"
    )
