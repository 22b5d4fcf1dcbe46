"""The n best paths of one sentence, by best-first search over detours.

Read a path from its end. Given its labels after token t, the best label at t maximises
delta[t, i] + transitions[i, path[t + 1]], and any other label is a detour that loses the
difference. Every path is an earlier one with one more detour, to the left of those that it has.
"""

import heapq
from collections.abc import Iterator

import numpy as np

from chaintag.chain.transitions import Transitions
from chaintag.core.arrays import Doubles, Floats, Ids

Detour = tuple[float, int, int]  # minus the score of the path that takes it, its token, its label


def n_best(emissions: Floats, transitions: Transitions, n: int) -> list[tuple[Ids, float]]:
    """The n best legal paths, best first, each with its score."""
    labels, length = transitions.labels, len(emissions)
    if not length:
        return [(np.empty(0, np.int32), 0.0)]
    table = transitions.scores[:, :labels].astype(np.float64)
    into = np.vstack([table[:labels].T, table[transitions.end]])  # the end is one more target

    # delta[t, j] = max_i (delta[t - 1, i] + transitions[i, j]) + emissions[t, j]
    delta = emissions[:, :labels].astype(np.float64)
    delta[0] += table[transitions.start]
    for t in range(1, length):
        delta[t] += (delta[t - 1] + into[:labels]).max(axis=1)

    found: list[tuple[Ids, float]] = []
    detours: list[Iterator[Detour]] = []  # of each path found, the best first
    queue: list[tuple[Detour, int]] = []  # the best unused detour of each, and whose it is

    def offer(rank: int) -> None:
        if detour := next(detours[rank], None):
            heapq.heappush(queue, (detour, rank))

    def complete(path: Ids, first: int, score: float) -> None:
        """Give the tokens before `first` their best labels, and keep the path."""
        for t in reversed(range(first)):
            path[t] = (delta[t] + into[path[t + 1]]).argmax()
        choices = delta[:first] + into[path[1 : first + 1]]
        found.append((path, score))
        detours.append(_detours(choices, path[:first], score, n))
        offer(len(found) - 1)

    if (best := float((delta[-1] + into[labels]).max())) > -np.inf:
        complete(np.full(length + 1, labels, np.int32), length, best)
    while queue and len(found) < n:
        (cost, token, label), rank = heapq.heappop(queue)
        offer(rank)
        path = found[rank][0].copy()
        path[token] = label
        complete(path, token, -cost)
    return [(path[:length], score) for path, score in found]


def _detours(choices: Doubles, taken: Ids, score: float, most: int) -> Iterator[Detour]:
    """The best detours from a path, given what each label is worth at each of its free tokens."""
    tokens = np.arange(len(taken))
    losses = choices[tokens, taken][:, None] - choices
    losses[tokens, taken] = np.inf
    cells = np.flatnonzero(losses < np.inf)
    if len(cells) > most:
        cells = cells[np.argpartition(losses.ravel()[cells], most)[:most]]
    places = (part.tolist() for part in np.divmod(cells, losses.shape[1]))
    return iter(sorted(zip((losses.ravel()[cells] - score).tolist(), *places, strict=True)))
