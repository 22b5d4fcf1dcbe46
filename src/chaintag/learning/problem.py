"""What every optimiser is given, and what it gives back."""

import math
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from chaintag.arrays import Flags, Floats, Ids
from chaintag.chain.sequences import Dropout, Sequences
from chaintag.errors import ChaintagError
from chaintag.jit.memory import aligned_zeros
from chaintag.jit.simd import padded

LIKELIHOOD, HINGE = 0, 1

Progress = Callable[[float], None]  # told the fraction of the work that is done


@dataclass(frozen=True)
class Problem:
    """Labelled sequences and the loss to minimise on them."""

    sequences: Sequences
    legal: Flags  # [labels + 2, labels]
    loss: int  # LIKELIHOOD or HINGE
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
        return self.sequences.features.rows + self.labels + 2, padded(self.labels + groups)

    def initial_weights(self) -> Floats:
        weights = aligned_zeros(*self.shape)
        if self.start_from is not None:
            weights[:, : self.labels] = self.start_from[:, : self.labels]
        return weights

    def check_memory(self, copies: int) -> None:
        """Refuse a job whose copies of the weights cannot fit, before the system kills it."""
        needed, available = 4 * copies * math.prod(self.shape), _memory()
        if needed > available:
            raise ChaintagError(
                f"{self.shape[0]:,} features and {self.labels:,} labels need about "
                f"{needed / 2**30:.1f} GiB of memory, and there are {available / 2**30:.1f}. "
                "Merge rare types, or train on less data or with fewer features"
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
