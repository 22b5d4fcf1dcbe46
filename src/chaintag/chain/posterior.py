"""What can be asked of the distribution over paths: marginals, spans and the n best."""

from typing import NamedTuple

import numpy as np

from chaintag.arrays import Doubles, Flags, Floats, Ids, Offsets
from chaintag.chain.forward_backward import Lattice, forward_backward, make_lattice, pair_marginal
from chaintag.chain.sequences import longest
from chaintag.chain.transitions import END, START, Transitions
from chaintag.jit import direct_kernel, int64, routine
from chaintag.jit.simd import LANES, load, splat, store


class Posterior(NamedTuple):
    """Probabilities for a batch of sentences."""

    log_z: Doubles  # [sentences]
    marginals: Floats  # [tokens, width]; empty if a path was given
    span_probabilities: Doubles  # [tokens]: of the path's span that ends with this token


def posterior(
    scores: Floats,
    sentence_offsets: Offsets,
    transitions: Transitions,
    path: Ids | None = None,
    continues: Flags | None = None,
    scale: float = 1,
) -> Posterior:
    """Run forward-backward on every sentence, or only on those where a given path has a span.

    The scores count `scale` times.
    A span starts at a label other than 0, and runs on through the labels flagged in `continues`.
    """
    tokens, width = scores.shape
    if path is None or continues is None:
        path, continues = np.empty(0, np.int32), np.empty(0, np.bool_)
    marginals = np.empty((0 if len(path) else tokens, width), np.float32)
    result = Posterior(np.zeros(len(sentence_offsets) - 1), marginals, np.empty(tokens))
    lattice = make_lattice(longest(sentence_offsets), width)
    scaled = np.empty_like(lattice.marginals)
    _infer_sentences(
        scores,
        float(scale),
        sentence_offsets,
        transitions,
        path,
        continues,
        scaled,
        lattice,
        result,
    )
    return result


def path_log_probabilities(
    scores: Floats, sentence_offsets: Offsets, transitions: Transitions, path: Ids
) -> Doubles:
    """The log-probability of each sentence's path."""
    labels, links, lengths = transitions.labels, transitions.scores, np.diff(sentence_offsets)
    firsts, lasts = sentence_offsets[:-1][lengths > 0], sentence_offsets[1:][lengths > 0] - 1
    sources = np.roll(path, 1)
    sources[firsts] = labels + START
    terms = scores[np.arange(len(path)), path].astype(np.float64) + links[sources, path]
    terms[lasts] += links[labels + END, path[lasts]]
    totals = np.bincount(np.repeat(np.arange(len(lengths)), lengths), terms, len(lengths))
    return totals - posterior(scores, sentence_offsets, transitions).log_z


@direct_kernel
def _infer_sentences(
    scores: Floats,
    scale: float,
    sentence_offsets: Offsets,
    transitions: Transitions,
    path: Ids,
    continues: Flags,
    scaled: Floats,
    lattice: Lattice,
    result: Posterior,
) -> None:
    for sentence in range(len(sentence_offsets) - 1):
        start, stop = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        labels, wanted = path[start:stop], len(path) == 0 and start < stop
        for t in range(len(labels)):
            wanted |= labels[t] != 0
        if wanted:
            own_scores, spans = scaled[: stop - start], result.span_probabilities[start:stop]
            for t in range(stop - start):
                for lane in range(0, scores.shape[1], LANES):
                    store(own_scores, t, lane, load(scores, start + t, lane) * splat(scale))
            result.log_z[sentence], in_logs = forward_backward(own_scores, transitions, lattice)
            _span_probabilities(own_scores, transitions, lattice, in_logs, labels, continues, spans)
            for t in range(stop - start if len(result.marginals) else 0):
                for lane in range(0, scores.shape[1], LANES):
                    store(result.marginals, start + t, lane, load(lattice.marginals, t, lane))


@routine
def _span_probabilities(
    scores: Floats,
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
            pair = pair_marginal(scores, transitions, lattice, in_logs, t + 1, label, following)
            running *= pair / marginal
            continue
        longer = 0.0
        for target in range(transitions.labels if t + 1 < len(path) else 0):
            if continues[target] and transitions.barred[label, target] == 0:
                longer += pair_marginal(scores, transitions, lattice, in_logs, t + 1, label, target)
        probabilities[t] = min(1.0, max(0.0, running * (1 - longer / marginal)))


def n_best(scores: Floats, transitions: Transitions, n: int) -> list[tuple[Ids, float]]:
    """The n best legal paths of one sentence, best first, each with its score."""
    labels = transitions.labels
    if not len(scores):
        return [(np.empty(0, np.int32), 0.0)]
    links = transitions.scores[:, :labels].astype(np.float64)
    # best[rank * labels + j] is the score of the rank-th best path so far that ends in j.
    best = links[labels + START] + scores[0, :labels]
    pointers = []
    for row in scores[1:, :labels]:
        candidates = best[:, None] + np.tile(links[:labels], (len(best) // labels, 1))
        chosen = np.argsort(-candidates, axis=0, kind="stable")[:n]
        best = (np.take_along_axis(candidates, chosen, axis=0) + row).ravel()
        pointers.append(chosen.ravel().astype(np.int32))
    best = best + np.tile(links[labels + END], len(best) // labels)
    ends = np.argsort(-best, kind="stable")[:n]
    states = [ends[best[ends] > -np.inf]]
    for pointer in reversed(pointers):
        states.append(pointer[states[-1]])
    paths = (np.stack(states[::-1], axis=1) % labels).astype(np.int32)
    return list(zip(paths, best[states[0]].tolist(), strict=True))
