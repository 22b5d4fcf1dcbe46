"""Decoding with votes: each mention of a name leans toward the type that the others were given."""

from typing import NamedTuple

import numpy as np

from chaintag.chain.transitions import Transitions
from chaintag.chain.viterbi import decode_sentences
from chaintag.core.arrays import Floats, Ids, Matrices, Matrix, Offsets
from chaintag.jit import direct_kernel, routine


class Votes(NamedTuple):
    """Which tokens vote together, on what, and how much a vote counts."""

    names: Ids  # [tokens]: one token's position for all the mentions of a name; -1 for no name
    types: Ids  # [labels]: each label's type, and -1 for O; the last is the highest
    weight: float


NO_VOTES = Votes(np.empty(0, np.int32), np.array([-1], np.int32), 0.0)


@direct_kernel
def decode_with_votes(
    emissions: Matrix[Floats],
    sentence_offsets: Offsets,
    transitions: Transitions,
    votes: Votes,
    tally: Matrix[Ids],
    scratch: Matrices[Floats],
    path: Ids,
) -> None:
    """Decode, add the votes to the emissions, and decode again where they could matter.

    tally[name, 0] counts its mentions, and tally[name, 1 + type] their votes.
    """
    names, types, weight = votes
    decode_sentences(emissions, sentence_offsets, transitions, scratch, path)
    for t in range(len(path) if weight else 0):
        if path[t] < 0:  # the scores are not finite
            return
        if names[t] >= 0:
            tally[names[t], 0] += 1
            tally[names[t], 1 + types[path[t]]] += types[path[t]] >= 0
    for sentence in range(len(sentence_offsets) - 1 if weight else 0):
        is_contested = False
        for t in range(sentence_offsets[sentence], sentence_offsets[sentence + 1]):
            if names[t] >= 0 and tally[names[t], 0] > 1:
                is_contested |= _add_votes(
                    emissions[t], tally[names[t]], types[path[t]], types, weight
                )
        if is_contested:
            decode_sentences(
                emissions, sentence_offsets[sentence : sentence + 2], transitions, scratch, path
            )


@routine
def _add_votes(emissions: Floats, votes: Ids, own: int, types: Ids, weight: float) -> bool:
    """Return whether another type leads the token's own; if none does, the best path stays so.

    Half of the leader's share is taken from all, to choose types more than to add entities.
    """
    most = 0
    for label in range(1, len(types)):
        most = max(most, votes[1 + types[label]] - (types[label] == own))
    for label in range(1, len(types)):
        others = votes[1 + types[label]] - (types[label] == own)
        emissions[label] += weight * (others - most / 2) / (votes[0] - 0.5)
    return bool(most > (votes[1 + own] - 1 if own >= 0 else 0))
