"""A hidden Markov model from smoothed counts, as weights for the same decoder."""

import numpy as np

from chaintag.chain.weights import blocks
from chaintag.core.arrays import Doubles, Floats, Ids
from chaintag.learning.problem import Problem

_PSEUDO_COUNT = 0.1


def count_hmm(problem: Problem) -> Floats:
    """Each token has two features: its word, then a class of words, such as a shape.

    P(word | label) = (count + novel base) / (total + novel), where `novel` counts the label's
    words that occur once, and `base` spreads P(class | label) among those over the class's words.
    The class's row holds the logarithm for a count of 0, which is all that an unknown word gets,
    and the word's row holds the rest.
    """
    problem.check_memory(copies=8)
    sequences, labels = problem.sequences, problem.labels
    features, weights = sequences.features, problem.initial_weights()
    usable = np.flatnonzero(np.diff(features.offsets) == 2)
    words, classes = (features.ids[features.offsets[usable] + part] for part in (0, 1))
    gold = sequences.labels[usable]

    counts = _pair_counts(words, gold, features.sparse_rows, labels)
    rare = counts.sum(axis=1)[words] == 1
    word_rows, first_use = np.unique(words, return_index=True)
    class_rows, class_of_word, sizes = np.unique(
        classes[first_use], return_inverse=True, return_counts=True
    )
    rare_counts = _pair_counts(classes[rare], gold[rare], features.sparse_rows, labels)[class_rows]
    # The class's words are those seen, and as many again that were not.
    unseen = (rare_counts + _PSEUDO_COUNT) / (2 * sizes[:, None])
    novel = (rare_counts + _PSEUDO_COUNT).sum(axis=0)
    weights[class_rows, :labels] = np.log(unseen / (counts.sum(axis=0) + novel))
    weights[word_rows, :labels] = np.log1p(counts[word_rows] / unseen[class_of_word])
    blocks(weights, labels).transitions[:, :labels] = _log_transitions(problem)
    return weights


def _log_transitions(problem: Problem) -> Doubles:
    labels, gold = problem.labels, problem.sequences.labels
    bounds = np.unique(problem.sequences.sentence_offsets)
    follows = np.delete(np.arange(len(gold)), bounds[:-1])
    counts = np.zeros(problem.legal.shape)
    _, _, between, start, end = blocks(counts, labels)
    between[:] = _pair_counts(gold[follows - 1], gold[follows], labels, labels)
    start[:] = np.bincount(gold[bounds[:-1]], minlength=labels)
    end[:] = np.bincount(gold[bounds[1:] - 1], minlength=labels)
    counts[:] = (counts + _PSEUDO_COUNT) * problem.legal
    leaving = between.sum(axis=1) + end
    between /= leaving[:, None]
    start /= start.sum()
    end /= leaving
    return np.log(counts, where=problem.legal, out=np.zeros_like(counts))


def _pair_counts(rows: Ids, columns: Ids, height: int, width: int) -> Doubles:
    cells = rows.astype(np.int64) * width + columns
    return np.bincount(cells, minlength=height * width).reshape(height, width).astype(np.float64)
