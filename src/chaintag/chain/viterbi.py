"""The Viterbi algorithm: the path with the highest score.

delta[t, j] = max_i (delta[t - 1, i] + transitions[i, j]) + emissions[t, j]
"""

import numpy as np

from chaintag.chain.transitions import Transitions
from chaintag.core.arrays import Floats, Ids, Offsets
from chaintag.jit import int64, routine
from chaintag.jit.simd import (
    BAND,
    band_lanes,
    band_max,
    band_maximum,
    band_of,
    load_band,
    plus,
    splat,
    store_band,
)


@routine
def decode_sentences(
    emissions: Floats,
    sentence_offsets: Offsets,
    transitions: Transitions,
    scratch: Floats,
    path: Ids,
) -> None:
    """Viterbi on each sentence. `scratch` is [2, tokens of the longest, width]."""
    for sentence in range(len(sentence_offsets) - 1):
        start, stop = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        if start < stop:
            viterbi(emissions[start:stop], transitions, scratch[0], scratch[1], path[start:stop])


@routine
def viterbi(
    emissions: Floats, transitions: Transitions, maxima: Floats, delta: Floats, path: Ids
) -> None:
    """Write the best path of one sentence; `maxima` and `delta` [tokens, width] are scratch.

    Loss-augmented Viterbi is this, on emissions to which the costs have been added.
    """
    table, lowest = transitions.scores, band_of(splat(-np.inf))
    sources, offsets = transitions.band_sources, transitions.band_offsets
    peak = splat(0)  # of the row before; taking it off keeps a long sentence's precision
    for t in range(len(emissions)):
        highest = lowest
        for band in range(len(offsets) - 1):  # the labels j, a band of them at a time
            j = band_lanes(table, band * BAND)

            # maxima[t, j] = max_i (delta[t - 1, i] + transitions[i, j])
            best = load_band(table, transitions.start, j)
            if t > 0:
                best = lowest
                for k in range(offsets[band], offsets[band + 1]):
                    i = int64(sources[k])
                    through_i = plus(band_of(splat(delta[t - 1, i])), load_band(table, i, j))
                    best = band_maximum(through_i, best)
            store_band(maxima, t, j, best)

            # delta[t, j] = maxima[t, j] + emissions[t, j]
            delta_t = plus(plus(best, band_of(splat(0) - peak)), load_band(emissions, t, j))
            store_band(delta, t, j, delta_t)
            highest = band_maximum(delta_t, highest)
        peak = splat(band_max(highest))

    # path[last] = argmax_i (delta[last, i] + end[i])
    last, label, score = len(emissions) - 1, -1, np.float32(-np.inf)
    for i in range(transitions.labels):
        if delta[last, i] + table[transitions.end, i] > score:
            label, score = i, delta[last, i] + table[transitions.end, i]

    # path[t - 1] = argmax_i (delta[t - 1, i] + transitions[i, path[t]])
    # Finding that again is cheaper than keeping a backpointer for every label.
    for t in range(last, -1, -1):
        path[t] = label
        if t > 0 and label >= 0:
            k, stop = offsets[label // BAND], offsets[label // BAND + 1] - 1
            while k < stop and (
                delta[t - 1, sources[k]] + table[sources[k], label] != maxima[t, label]
            ):
                k += 1
            label = int64(sources[k])


@routine
def path_score(emissions: Floats, transitions: Transitions, path: Ids) -> float:
    """The score of one labelling of a sentence."""
    total, source = 0.0, transitions.start
    for t in range(len(path)):
        total += np.float64(transitions.scores[source, path[t]]) + emissions[t, path[t]]
        source = path[t]
    return float(total + transitions.scores[transitions.end, source])
