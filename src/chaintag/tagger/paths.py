"""The best path of a model, for the decoder and for training alike."""

from chaintag.chain.inference import LinearChain
from chaintag.chain.votes import Votes
from chaintag.core.arrays import Floats, Ids, Offsets
from chaintag.core.labels import Labels


def voted_path(
    chain: LinearChain,
    labels: Labels,
    vote_weight: float,
    emissions: Floats,
    sentence_offsets: Offsets,
    names: Ids,
) -> Ids:
    """Return the best label of each token, once the mentions of each name have voted on its type.

    The votes are added to `emissions`. A sentence whose scores are not finite gets -1 throughout.
    """
    votes = Votes(names, labels.type_numbers, float(vote_weight))
    return chain.best_paths(emissions, sentence_offsets, votes)
