import tracemalloc

import numpy as np
import pytest

from chaintag import Document, Entity
from chaintag.errors import UsageError
from chaintag.evaluation import calibration_error, f1_interval, paired_gap_interval, unit_counts


def documents(tags, copies, **fields):
    return [Document.from_tokens([["a", "b"], ["c"], ["d"]], tags, **fields)] * copies


@pytest.mark.parametrize(
    ("copies", "artificial", "expected"),
    [
        (2, False, [[3, 2, 1]] * 2),
        (2, True, [[2, 1, 1], [0, 0, 0], [1, 1, 0]] * 2),
        (1, False, [[2, 1, 1], [0, 0, 0], [1, 1, 0]]),
    ],
)
def test_units_are_real_documents_or_else_sentences(copies, artificial, expected):
    gold = documents([["B-A", "B-B"], ["O"], ["B-A"]], copies, artificial=artificial)
    predicted = documents([["B-A", "O"], ["O"], ["B-B"]], copies)
    assert unit_counts(gold, predicted).tolist() == expected


def test_the_units_of_one_raw_text_are_its_lines():
    gold = [Document("\nOslo\n\nLima\nnone", [(1, 5, "LOC"), (7, 11, "LOC")])]
    assert unit_counts(gold, gold).tolist() == [[1, 1, 1], [1, 1, 1], [0, 0, 0]]


def simulated(recall, units=300, seed=0):
    gold = np.random.default_rng(0).poisson(3, units)
    generator = np.random.default_rng(seed + 1)
    correct = generator.binomial(gold, recall)
    return np.stack([gold, correct + generator.poisson(0.3, units), correct], axis=1)


def plain_bootstrap(counts):
    units = counts.shape[-2]
    picks = np.random.default_rng(7).integers(units, size=(4000, units))
    gold, predicted, correct = np.moveaxis(counts[..., picks, :].sum(axis=-2), -1, 0)
    return np.atleast_2d(2 * correct / (gold + predicted)).mean(axis=0)


def test_intervals_agree_with_a_plain_bootstrap():
    a, b = np.stack([simulated(0.8), simulated(0.7, seed=1)]), simulated(0.6, seed=2)
    for interval, samples in [
        (f1_interval(a), plain_bootstrap(a)),
        (f1_interval(b), plain_bootstrap(b)),
        (paired_gap_interval(a, b), plain_bootstrap(a) - plain_bootstrap(b)),
    ]:
        assert interval == pytest.approx(np.percentile(samples, [2.5, 97.5]), abs=0.003)


def test_both_sides_of_a_gap_get_the_same_resamples():
    assert paired_gap_interval(simulated(0.8), simulated(0.8)) == (0, 0)


def test_the_seed_decides_the_interval():
    counts = simulated(0.8)
    assert f1_interval(counts) == f1_interval(counts) != f1_interval(counts, seed=1)


def test_no_entities_give_no_nan():
    assert f1_interval([[0, 0, 0]] * 3) == (0, 0)


def test_memory_does_not_grow_with_resamples():
    counts = np.stack([simulated(0.7, 5000, seed) for seed in range(5)])
    tracemalloc.start()
    f1_interval(counts, resamples=1500)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * 5000 * 1500 / 2


@pytest.mark.parametrize("other", [np.ones((4, 3)), np.ones((3, 2)), np.ones((0, 3))])
def test_counts_of_the_wrong_shape_are_refused(other):
    with pytest.raises(UsageError):
        paired_gap_interval(np.ones((3, 3)), other)


def test_calibration_error_weighs_each_bin_by_its_entities():
    gold = Document("abcd", [(0, 1, "A"), (2, 3, "A")])
    guesses = [Entity(i, i + 1, "A", confidence=p) for i, p in enumerate([1, 0.9, 0.25, 0.05])]
    expected = 2 / 4 * (0.95 - 0.5) + 1 / 4 * 0.75 + 1 / 4 * 0.05
    assert calibration_error([gold], [Document("abcd", guesses)]) == pytest.approx(expected)
    assert calibration_error([gold], [Document("abcd")]) == 0
    with pytest.raises(UsageError, match="confidence"):
        calibration_error([gold], [gold])
