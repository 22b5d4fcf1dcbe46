"""The best path through a lattice of scores."""

import numpy as np

from chaintag.arrays import Floats, Ids, Offsets
from chaintag.chain.sequences import longest
from chaintag.chain.transitions import END, START, Transitions
from chaintag.jit import int64, kernel, routine
from chaintag.jit.simd import (
    BAND,
    band_maximum,
    band_of,
    lane_max,
    load_band,
    maximum,
    plus,
    splat,
    store_band,
)


def best_paths(scores: Floats, sentence_offsets: Offsets, transitions: Transitions) -> Ids:
    """The best label of each token; -1 throughout a sentence that has no legal path."""
    path, scratch = np.empty(len(scores), np.int32), make_scratch(scores, sentence_offsets)
    decode_sentences(scores, sentence_offsets, transitions, scratch, path)
    return path


def make_scratch(scores: Floats, sentence_offsets: Offsets) -> Floats:
    """What `decode_sentences` needs: two rows for each token of the longest sentence."""
    return np.empty((2, longest(sentence_offsets), scores.shape[1]), np.float32)


@kernel
def decode_sentences(
    scores: Floats, sentence_offsets: Offsets, transitions: Transitions, scratch: Floats, path: Ids
) -> None:
    for sentence in range(len(sentence_offsets) - 1):
        start, stop = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        if start < stop:
            viterbi(scores[start:stop], transitions, scratch[0], scratch[1], path[start:stop])


@routine
def viterbi(
    scores: Floats, transitions: Transitions, arriving: Floats, best: Floats, path: Ids
) -> None:
    """Write the best path of one sentence; `arriving` and `best` [tokens, width] are scratch.

    Loss-augmented decoding is this, on scores to which the costs have been added.
    """
    labels, links, lowest = transitions.labels, transitions.scores, band_of(splat(-np.inf))
    sources, offsets = transitions.band_sources, transitions.band_offsets

    # arriving[t, j] = max_i (best[t - 1, i] + links[i, j])
    # best[t, j] = arriving[t, j] + scores[t, j],
    # less the peak of the row before, so that a long sentence keeps its precision.
    peak = splat(0)
    for t in range(len(scores)):
        highest = lowest
        for band in range(len(offsets) - 1):
            lane = band * BAND
            top = load_band(links, labels + START, lane)
            if t > 0:
                top = lowest
                for k in range(offsets[band], offsets[band + 1]):
                    source = int64(sources[k])
                    before = band_of(splat(best[t - 1, source]))
                    top = band_maximum(plus(before, load_band(links, source, lane)), top)
            total = plus(plus(top, band_of(splat(0) - peak)), load_band(scores, t, lane))
            store_band(arriving, t, lane, top)
            store_band(best, t, lane, total)
            highest = band_maximum(total, highest)
        peak = splat(lane_max(maximum(highest[0], maximum(highest[1], highest[2]))))

    last, label, score = len(scores) - 1, -1, np.float32(-np.inf)
    for ending in range(labels):
        if best[last, ending] + links[labels + END, ending] > score:
            label, score = ending, best[last, ending] + links[labels + END, ending]

    # Finding each step's source again is cheaper than keeping a pointer for every label.
    for t in range(last, -1, -1):
        path[t] = label
        if t > 0 and label >= 0:
            k, stop = offsets[label // BAND], offsets[label // BAND + 1] - 1
            while k < stop and (
                best[t - 1, sources[k]] + links[sources[k], label] != arriving[t, label]
            ):
                k += 1
            label = int64(sources[k])


@routine
def path_score(scores: Floats, transitions: Transitions, path: Ids) -> float:
    """The score of one labelling of a sentence."""
    total, source = 0.0, transitions.labels + START
    for t in range(len(path)):
        total += np.float64(transitions.scores[source, path[t]]) + scores[t, path[t]]
        source = path[t]
    return float(total + transitions.scores[transitions.labels + END, source])
