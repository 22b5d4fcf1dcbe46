"""The statistics, and that each conclusion follows the figures."""

import pytest

from chaintag.study import RunResult, analysis, conclusions
from chaintag.training.presets import recipe_for


def made(*f1s, units=20, **settings):
    """Runs that are equally good on every dev unit."""
    settings = {"batch_size": 1, "average": False} | settings
    counts = [[[1000, 1000, round(1000 * f1)]] * units for f1 in f1s]
    return [
        RunResult("variant", "ssvm", seed, 100, 3, settings, f1, f1, f1, 1.0, [], counts[seed])
        for seed, f1 in enumerate(f1s)
    ]


def gap_of(absolute, interval, seed_margin):
    return {"absolute": absolute, "interval": interval, "seed_margin": seed_margin, "units": 20}


def test_the_reports_own_scores_are_over_six_percent_apart():
    gap = analysis.difference(made(0.8829), made(0.8316))
    assert conclusions.gap_size(gap) == (
        "The CRF's mean F1 is 5.13 points above the SSVM's, or 6.17% above it in relative terms."
    )
    assert "below" in conclusions.gap_size(analysis.difference(made(0.5), made(0.6)))
    assert "zero" in conclusions.gap_size(analysis.difference(made(0.5), made(0.0)))


def test_the_seed_margin_is_welchs():
    gap = analysis.difference(made(0.80, 0.81, 0.82), made(0.70, 0.71, 0.72))
    t_with_4_degrees = 2.776
    assert gap["seed_margin"] == pytest.approx(t_with_4_degrees * 0.01 * (2 / 3) ** 0.5, rel=0.01)
    assert gap["interval"] == pytest.approx([0.1, 0.1])
    assert analysis.difference(made(0.8, units=9), made(0.7, units=9))["interval"] is None


@pytest.mark.parametrize(
    ("gap", "verdict", "advice"),
    [
        (gap_of(0.03, [0.02, 0.04], 0.01), "The gap is real", "Use the CRF"),
        (gap_of(-0.03, [-0.04, -0.02], 0.01), "The gap is real", "Use the SSVM"),
        (gap_of(0.03, [-0.01, 0.07], 0.01), "includes zero", "Either"),
        (gap_of(0.03, [0.02, 0.04], 0.05), "More runs would narrow", "Either"),
        (gap_of(0.03, [0.02, 0.04], None), "this one seed", "Use the CRF"),
        (gap_of(0.03, None, 0.01), "too small", "Either"),
    ],
)
def test_a_gap_must_outlast_the_dev_set_and_the_seeds(gap, verdict, advice):
    scores = {"crf": 0.8 + gap["absolute"], "ssvm": 0.8, "hmm": 0.6}
    summary = {learner: {"f1_mean": f1} for learner, f1 in scores.items()}
    learner, reason = conclusions.choice(summary, gap, [])
    assert learner == max(scores, key=scores.get)
    assert reason.startswith(advice)
    assert verdict in conclusions.certainty(gap, "documents")


@pytest.mark.parametrize(
    ("doubling", "answer"),
    [
        (gap_of(0.03, [0.02, 0.04], 0.01), "Very likely"),
        (gap_of(0.001, [-0.01, 0.01], 0.01), "These runs do not show it"),
        (gap_of(-0.03, [-0.04, -0.02], 0.01), "Not more of the same"),
    ],
)
def test_more_data(doubling, answer):
    assert conclusions.more_data("crf", doubling).startswith(answer)


@pytest.mark.parametrize(
    ("ratio", "pace"),
    [(2.0, "the SSVM is 2.0 times"), (0.25, "the CRF is 4.0 times"), (1.1, "about as fast")],
)
def test_speed(ratio, pace):
    crf, ssvm = ({"train_seconds": seconds, "epochs": 5} for seconds in (ratio, 1))
    assert pace in conclusions.speed({"crf": crf, "ssvm": ssvm}, ratio)


def test_a_remedy_is_calmer_only_past_the_f_tests_limit():
    """With five runs a side, the limit is a variance 6.39 times smaller: a deviation of 0.396."""

    def five(deviation, **settings):
        return made(*(0.8 + deviation * z / 100 for z in (-1, -1, 0, 1, 1)), **settings)

    rows = analysis.variants(five(0.38, average=True) + five(0.41, batch_size=4) + five(1))
    assert [row["calmer"] for row in rows] == [False, False, True]
    text = conclusions.remedies(rows, runs=5)
    assert "A larger batch is not shown to calm it" in text
    assert "Averaging calms it: with averaged weights, the deviation is 0.38" in text


def test_a_curve_has_settled_only_once_it_stays_near_its_end():
    curves = {"crf": [0.7, 0.801, 0.78, 0.798, 0.8], "ssvm": [0.7, 0.8, 0.78]}
    text = conclusions.convergence({n: [{"f1_mean": f1} for f1 in c] for n, c in curves.items()})
    assert "from epoch 4 of 5" in text
    assert "The SSVM had not settled: its last epoch of 3 moved F1 by -2.00" in text


def test_the_search_keeps_the_preset_in_a_tie_and_notes_an_edge():
    def search(*f1s):
        steps = zip(f1s, [0.02, 0.2, 2.0], strict=True)
        runs = [run for f1, step in steps for run in made(f1, step=step, l2=0.0)]
        return conclusions.tuning({"crf": analysis.grid(runs, recipe_for("crf", "classic"))})

    assert search(0.8, 0.8, 0.8) == "The CRF did best at step 0.2, L2 0 (the preset's own)."
    assert "step 2, L2 0 (+10.00 points on the preset's). That step is at the edge" in search(
        0.7, 0.8, 0.9
    )


@pytest.mark.parametrize(
    ("interval", "margin", "shown"),
    [
        ([0.058, 0.118], 0.1, "seeds could explain (95% interval over seeds, -1.00 to +19.00)"),
        ([-0.01, 0.118], 0.01, "over the dev set, -1.00 to +11.80), which the dev set could"),
    ],
)
def test_a_doubt_shows_the_interval_that_it_rests_on(interval, margin, shown):
    said = conclusions.more_data("crf", gap_of(0.09, interval, margin))
    assert shown in said
    assert said.count("interval") == 1
