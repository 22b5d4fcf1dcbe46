"""A linear chain with given weights: the one way from emissions to paths and probabilities."""

from functools import cached_property

import numpy as np

from chaintag.chain.forward_backward import make_lattice
from chaintag.chain.n_best import n_best
from chaintag.chain.posterior import Posterior, infer_sentences
from chaintag.chain.sequences import Features, emission_scores, longest
from chaintag.chain.transitions import Transitions, make_transitions
from chaintag.chain.votes import NO_VOTES, Votes, decode_with_votes
from chaintag.core.arrays import Doubles, Flags, Floats, Ids, Offsets


class LinearChain:
    """Safe to share between threads. `offsets` says where each sentence of a batch starts.

    Probabilities come from scores divided by the temperature, which changes no best path.
    """

    def __init__(self, legal: Flags, weights: Floats, temperature: float = 1) -> None:
        self._legal, self._weights, self._sharpness = legal, weights, 1 / temperature
        self._transitions = make_transitions(legal, weights)

    def decode(self, features: Features, offsets: Offsets, votes: Votes = NO_VOTES) -> Ids:
        """`best_paths`, from the tokens' features."""
        return self.best_paths(emission_scores(features, self._weights), offsets, votes)

    def best_paths(self, emissions: Floats, offsets: Offsets, votes: Votes = NO_VOTES) -> Ids:
        """The best label of each token; -1 throughout a sentence that has no legal path.

        Any votes are added to `emissions`.
        """
        path = np.empty(len(emissions), np.int32)
        tally = np.zeros((len(votes.names), votes.types[-1] + 2), np.int32)
        scratch = np.empty((2, longest(offsets), emissions.shape[1]), np.float32)
        decode_with_votes(emissions, offsets, self._transitions, votes, tally, scratch, path)
        return path

    def posterior(
        self,
        emissions: Floats,
        offsets: Offsets,
        path: Ids | None = None,
        continues: Flags | None = None,
    ) -> Posterior:
        """Log Z and the marginals; or, given a path, the probabilities of its spans alone.

        A span starts at a label other than 0, and runs on through those flagged in `continues`.
        """
        tokens, width = emissions.shape
        if path is None or continues is None:
            path, continues = np.empty(0, np.int32), np.empty(0, np.bool_)
        marginals = np.empty((0 if len(path) else tokens, width), np.float32)
        outside = np.empty(len(path), np.float32)
        result = Posterior(np.zeros(len(offsets) - 1), marginals, np.zeros(tokens), outside)
        tempered = np.empty((longest(offsets), width), np.float32)
        chain = emissions, offsets, self._tempered_transitions, self._sharpness
        infer_sentences(*chain, path, continues, tempered, make_lattice(*tempered.shape), result)
        return result

    def log_probabilities(self, emissions: Floats, offsets: Offsets, path: Ids) -> Doubles:
        """For each sentence, log P(path) = score(path) - log Z."""
        tempered, transitions = self._tempered(emissions)
        table, lengths = transitions.scores, np.diff(offsets)
        firsts, lasts = offsets[:-1][lengths > 0], offsets[1:][lengths > 0] - 1
        sources = np.roll(path, 1)
        sources[firsts] = transitions.start
        terms = tempered[np.arange(len(path)), path].astype(np.float64) + table[sources, path]
        terms[lasts] += table[transitions.end, path[lasts]]
        scores = np.bincount(np.repeat(np.arange(len(lengths)), lengths), terms, len(lengths))
        return scores - self.posterior(emissions, offsets).log_z

    def n_best(self, emissions: Floats, n: int) -> list[tuple[Ids, float]]:
        """The n best legal paths of one sentence, best first, each with its log-probability."""
        [log_z] = self.posterior(emissions, np.array([0, len(emissions)])).log_z.tolist()
        paths = n_best(*self._tempered(emissions), n)
        return [(path, min(score - log_z, 0.0)) for path, score in paths]

    def _tempered(self, emissions: Floats) -> tuple[Floats, Transitions]:
        return emissions * np.float32(self._sharpness), self._tempered_transitions

    @cached_property
    def _tempered_transitions(self) -> Transitions:
        return make_transitions(self._legal, self._weights, self._sharpness)
