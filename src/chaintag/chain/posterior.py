"""The distribution over paths: the marginals of labels, and the probabilities of spans."""

from typing import NamedTuple

import numpy as np

from chaintag.chain.forward_backward import Lattice, forward_backward, pair_marginal
from chaintag.chain.transitions import Transitions
from chaintag.core.arrays import Doubles, Flags, Floats, Ids, Matrix, Offsets
from chaintag.jit import direct_kernel, int64, routine
from chaintag.jit.simd import LANES, load, splat, store


class Posterior(NamedTuple):
    """Probabilities for a batch of sentences. A path's are computed in place of the marginals."""

    log_z: Doubles  # [sentences]
    marginals: Matrix[Floats]  # [tokens, width]
    span_probabilities: Doubles  # [tokens]: of the path's span that ends with this token
    outside: Floats  # [tokens]: the marginal of label 0, in a sentence where the path has a span


@direct_kernel
def infer_sentences(
    emissions: Matrix[Floats],
    sentence_offsets: Offsets,
    transitions: Transitions,
    sharpness: float,
    path: Ids,
    continues: Flags,
    tempered: Matrix[Floats],
    lattice: Lattice,
    result: Posterior,
) -> None:
    """Forward-backward on every sentence; given a path, only on those where it has a span.

    The emissions count `sharpness` times. `tempered` is scratch space for one sentence's.
    """
    for sentence in range(len(sentence_offsets) - 1):
        start, stop = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        labels, own = path[start:stop], tempered[: stop - start]
        wanted = len(path) == 0 and start < stop
        for t in range(len(labels)):
            wanted |= labels[t] != 0
        if not wanted:
            continue
        for t in range(len(own)):
            for lane in range(0, own.shape[1], LANES):
                store(own, t, lane, load(emissions, start + t, lane) * splat(sharpness))
        result.log_z[sentence], in_logs = forward_backward(own, transitions, lattice)
        spans = result.span_probabilities[start:stop]
        _span_probabilities(own, transitions, lattice, in_logs, labels, continues, spans)
        for t in range(len(labels)):
            result.outside[start + t] = lattice.marginals[t, 0]
        for t in range(len(own) if len(result.marginals) else 0):
            for lane in range(0, own.shape[1], LANES):
                store(result.marginals, start + t, lane, load(lattice.marginals, t, lane))


@routine
def _span_probabilities(
    emissions: Floats,
    transitions: Transitions,
    lattice: Lattice,
    in_logs: bool,
    path: Ids,
    continues: Flags,
    probabilities: Doubles,
) -> None:
    """P(span) = P(its first label) Π P(next label | label) P(nothing continues it | last label)."""
    running = 0.0
    for t in range(len(path)):
        label = int64(path[t])
        if label == 0:
            continue
        marginal = max(np.float64(lattice.marginals[t, label]), 1e-300)
        if not continues[label]:
            running = marginal
        if t + 1 < len(path) and continues[path[t + 1]]:
            following = int64(path[t + 1])
            pair = pair_marginal(emissions, transitions, lattice, in_logs, t + 1, label, following)
            running *= pair / marginal
            continue
        longer = 0.0
        for target in range(transitions.labels if t + 1 < len(path) else 0):
            if continues[target] and transitions.barred[label, target] == 0:
                longer += pair_marginal(
                    emissions, transitions, lattice, in_logs, t + 1, label, target
                )
        probabilities[t] = min(1.0, max(0.0, running * (1 - longer / marginal)))
