"""The best path through a lattice of scores."""

import numpy as np

from chaintag.arrays import Floats, Ids, Offsets
from chaintag.chain.transitions import END, START, Transitions
from chaintag.jit import int64, kernel, routine, unsigned
from chaintag.jit.vectors import LANES, lane_max, load, maximum, splat, store


def best_paths(scores: Floats, sentence_offsets: Offsets, transitions: Transitions) -> Ids:
    """The best label of each token; -1 throughout a sentence that has no legal path."""
    path = np.empty(len(scores), np.int32)
    decode_sentences(scores, sentence_offsets, transitions, np.empty_like(scores), path)
    return path


@kernel
def decode_sentences(
    scores: Floats, sentence_offsets: Offsets, transitions: Transitions, best: Floats, path: Ids
) -> None:
    for sentence in range(len(sentence_offsets) - 1):
        start, stop = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        if start < stop:
            viterbi(scores[start:stop], transitions, best, path[start:stop])


@routine
def viterbi(scores: Floats, transitions: Transitions, best: Floats, path: Ids) -> None:
    """Write the best path of one sentence; `best` [tokens, width] is scratch space.

    Loss-augmented decoding is this, on scores to which the costs have been added.
    """
    labels, links, lowest = transitions.labels, transitions.scores, splat(-np.inf)
    sources, offsets = transitions.sources, transitions.source_offsets

    # best[t, j] = scores[t, j] + max_i (best[t - 1, i] + links[i, j]),
    # less the peak of the row before, so that a long sentence keeps its precision.
    peak = splat(0)
    for t in range(len(scores)):
        highest = lowest
        for block in range(len(offsets) - 1):
            lane = block * LANES
            arriving = load(links, labels + START, lane)
            if t > 0:
                arriving = lowest
                for k in range(offsets[block], offsets[block + 1]):
                    source = unsigned(sources[unsigned(k)])
                    through = splat(best[unsigned(t - 1), source]) + load(links, source, lane)
                    arriving = maximum(through, arriving)
            total = arriving - peak + load(scores, t, lane)
            store(best, t, lane, total)
            highest = maximum(total, highest)
        peak = splat(lane_max(highest))

    # Finding each step's source again is cheaper than keeping a pointer for every label.
    label = -1
    for t in range(len(scores) - 1, -1, -1):
        top, choice = np.float32(-np.inf), -1
        if t == len(scores) - 1:
            for last in range(labels):
                value = best[t, last] + links[labels + END, last]
                if value > top:
                    top, choice = value, last
        elif label >= 0:
            block = label // LANES
            for k in range(offsets[block], offsets[block + 1]):
                before = unsigned(sources[unsigned(k)])
                value = best[unsigned(t), before] + links[before, unsigned(label)]
                if value > top:
                    top, choice = value, int64(before)
        path[t] = label = choice


@routine
def path_score(scores: Floats, transitions: Transitions, path: Ids) -> float:
    """The score of one labelling of a sentence."""
    total, source = 0.0, transitions.labels + START
    for t in range(len(path)):
        total += np.float64(transitions.scores[source, path[t]]) + scores[t, path[t]]
        source = path[t]
    return float(total + transitions.scores[transitions.labels + END, source])
