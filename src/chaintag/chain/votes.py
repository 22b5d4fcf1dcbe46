"""A second opinion: mentions of one name lean toward the type that the others were given."""

import numpy as np

from chaintag.arrays import Floats, Ids, Offsets
from chaintag.chain.transitions import Transitions
from chaintag.chain.viterbi import best_paths
from chaintag.jit import kernel


def add_votes(
    scores: Floats,
    sentence_offsets: Offsets,
    transitions: Transitions,
    names: Ids,
    types: Ids,
    weight: float,
) -> None:
    """Decode once, and change the scores by the result.

    `names` [tokens] holds one token's position for all the mentions of a name, and -1 where there
    is no name. `types` [labels] holds each label's type, and -1 for O.
    """
    if weight:
        path = best_paths(scores, sentence_offsets, transitions)
        tally = np.zeros((len(scores), len(types)), np.int32)
        _add_votes(scores, path, names, types, np.float32(weight), tally)


@kernel
def _add_votes(
    scores: Floats, path: Ids, names: Ids, types: Ids, weight: np.float32, tally: Ids
) -> None:
    """tally[name, 0] counts its mentions, and tally[name, 1 + type] their votes."""
    for t in range(len(path)):
        if names[t] >= 0:
            tally[names[t], 0] += 1
            tally[names[t], 1 + types[path[t]]] += types[path[t]] >= 0
    for t in range(len(path)):
        if names[t] < 0 or tally[names[t], 0] == 1:
            continue
        votes, own, most = tally[names[t]], types[path[t]], 0
        for label in range(1, len(types)):
            most = max(most, votes[1 + types[label]] - (types[label] == own))
        # Half of the leader's share is taken from all, to choose types more than to add entities.
        for label in range(1, len(types)):
            others = votes[1 + types[label]] - (types[label] == own)
            scores[t, label] += weight * (others - most / 2) / (votes[0] - 0.5)
