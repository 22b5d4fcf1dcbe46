"""The oracle for every dynamic program: all paths of a short sentence, one by one."""

import numpy as np


class Enumeration:
    """From scores [tokens, labels] and links [labels + 2, labels], with -inf where illegal."""

    def __init__(self, scores, links):
        length, self.labels = len(scores), len(links) - 2
        scores, links = np.asarray(scores, np.float64), np.asarray(links, np.float64)
        paths = np.indices([self.labels] * length).reshape(length, -1).T
        totals = (
            scores[np.arange(length), paths].sum(axis=1)
            + links[paths[:, :-1], paths[:, 1:]].sum(axis=1)
            + links[self.labels, paths[:, 0]]
            + links[self.labels + 1, paths[:, -1]]
        )
        self.paths, self.totals = paths[totals > -np.inf], totals[totals > -np.inf]
        self.log_z = np.logaddexp.reduce(self.totals) if len(self.totals) else -np.inf
        self.probabilities = np.exp(self.totals - self.log_z)

    def total_of(self, path):
        [index] = np.flatnonzero((self.paths == path).all(axis=1))
        return self.totals[index]

    def marginals(self):
        return np.array([np.bincount(c, self.probabilities, self.labels) for c in self.paths.T])
