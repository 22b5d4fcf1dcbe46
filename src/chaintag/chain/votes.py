"""A second opinion: mentions of one name lean toward the type that the others were given."""

import numpy as np

from chaintag.arrays import Floats, Ids, Offsets
from chaintag.chain.transitions import Transitions
from chaintag.chain.viterbi import decode_sentences, make_scratch
from chaintag.jit import direct_kernel, routine


def best_paths_after_votes(
    scores: Floats,
    sentence_offsets: Offsets,
    transitions: Transitions,
    names: Ids,
    types: Ids,
    weight: float,
) -> Ids:
    """Decode, add the votes to the scores, and decode again.

    `names` [tokens] holds one token's position for all the mentions of a name, and -1 where there
    is no name. `types` [labels] holds each label's type, and -1 for O; the last is the highest.
    """
    path, tally = np.empty(len(scores), np.int32), np.zeros((len(scores), types[-1] + 2), np.int32)
    scratch = make_scratch(scores, sentence_offsets)
    _decode_twice(
        scores, sentence_offsets, transitions, names, types, float(weight), tally, scratch, path
    )
    return path


@direct_kernel
def _decode_twice(
    scores: Floats,
    sentence_offsets: Offsets,
    transitions: Transitions,
    names: Ids,
    types: Ids,
    weight: float,
    tally: Ids,
    scratch: Floats,
    path: Ids,
) -> None:
    """tally[name, 0] counts its mentions, and tally[name, 1 + type] their votes."""
    decode_sentences(scores, sentence_offsets, transitions, scratch, path)
    for t in range(len(path) if weight else 0):
        if path[t] < 0:  # the scores are not finite
            return
        if names[t] >= 0:
            tally[names[t], 0] += 1
            tally[names[t], 1 + types[path[t]]] += types[path[t]] >= 0
    for sentence in range(len(sentence_offsets) - 1):
        is_contested = False
        for t in range(sentence_offsets[sentence], sentence_offsets[sentence + 1]):
            if names[t] >= 0 and tally[names[t], 0] > 1:
                is_contested |= _add_votes(
                    scores[t], tally[names[t]], types[path[t]], types, weight
                )
        if is_contested:
            decode_sentences(
                scores, sentence_offsets[sentence : sentence + 2], transitions, scratch, path
            )


@routine
def _add_votes(scores: Floats, votes: Ids, own: int, types: Ids, weight: float) -> bool:
    """Return whether another type leads the token's own; if none does, the best path stays so.

    Half of the leader's share is taken from all, to choose types more than to add entities.
    """
    most = 0
    for label in range(1, len(types)):
        most = max(most, votes[1 + types[label]] - (types[label] == own))
    for label in range(1, len(types)):
        others = votes[1 + types[label]] - (types[label] == own)
        scores[label] += weight * (others - most / 2) / (votes[0] - 0.5)
    return bool(most > (votes[1 + own] - 1 if own >= 0 else 0))
