"""What the figures mean, in sentences. A part that had too little data gets a note."""

from collections.abc import Mapping, Sequence

from chaintag.study.analysis import FEWEST_UNITS, Row
from chaintag.study.plan import NAMES, RIVALS

_CLEARLY_FASTER = 1.2
_SETTLED = 0.005  # of F1, from the last epoch's


def choice(summary: Mapping[str, Row], gap: Row, variants: Sequence[Row]) -> tuple[str, str]:
    """Return the learner to use, and why. Times have no say, so equal runs give equal advice."""
    scores = {learner: row["f1_mean"] for learner, row in summary.items()}
    best, other = sorted(RIVALS, key=lambda learner: -scores[learner])
    both = f"{_points(scores[best])} F1 to the {NAMES[other]}'s {_points(scores[other])}"
    if not scores[best]:
        text = "Neither learner found a dev entity, so there is nothing to choose between."
    elif _is_real(gap):
        text = f"Use the {NAMES[best]}: it has {both}."
    else:
        text = f"Either: the {NAMES[best]} has {both}, but neither is shown to be more accurate."
    top = max(variants, key=lambda row: row["f1_mean"], default=None)
    if top and top["f1_mean"] - top["f1_std"] > scores["ssvm"] + summary["ssvm"]["f1_std"]:
        text += f" With {_remedy(top)}, the SSVM rises to {_points(top['f1_mean'])}."
    if scores["hmm"] > scores[best]:
        text += f" The HMM baseline scored higher than both, at {_points(scores['hmm'])}."
    return best, text


def certainty(gap: Row, unit: str) -> str:
    if gap["interval"] is None:
        return (
            f"The dev set is too small to say: an interval needs {FEWEST_UNITS} {unit}, "
            f"and it has {gap['units']}."
        )
    low, high = gap["interval"]
    interval = (
        f"the 95% interval of the CRF's F1 less the SSVM's, over {gap['units']:,} dev {unit}, "
        f"is {_signed(low)} to {_signed(high)} points"
    )
    if low <= 0 <= high:
        return f"The gap may be chance: {interval}, which includes zero."
    if gap["seed_margin"] is None:
        return f"The gap holds for this one seed: {interval}. Other seeds need more runs."
    seeds = f"other seeds could move it by ±{_points(gap['seed_margin'])}"
    if _is_real(gap):
        return f"The gap is real: {interval}, and {seeds}, which is less than the gap."
    return (
        f"The gap may be chance: it is {_signed(gap['absolute'])} points, which "
        f"{_seeds_could_explain(gap)}. More runs would narrow that."
    )


def more_data(learner: str, doubling: Row | None) -> str:
    if doubling is None:
        return "There are too few training sentences to measure that."
    change = (
        f"going from half of the sentences to all changed the {NAMES[learner]}'s F1 "
        f"by {_signed(doubling['absolute'])} points"
    )
    if doubling["interval"] is None:
        return f"The dev set is too small to be sure: {change}."
    low, high = doubling["interval"]
    if not low <= 0 <= high and not _is_real(doubling):
        return f"These runs do not show it: {change}, which {_seeds_could_explain(doubling)}."
    change += f" (95% interval over the dev set, {_signed(low)} to {_signed(high)})"
    if not _is_real(doubling):
        return f"These runs do not show it: {change}, which the dev set could explain."
    if low > 0:
        return f"Very likely: {change}."
    return f"Not more of the same: {change}. Check that the labels are consistent."


def convergence(by_epoch: Mapping[str, Sequence[Row]]) -> str:
    def sentence(learner: str, scores: list[float]) -> str:
        name, last = NAMES[learner], len(scores)
        if last == 1:
            return f"The {name} had one epoch, which is too few for a curve."
        away = [n for n, f1 in enumerate(scores, 1) if abs(f1 - scores[-1]) > _SETTLED]
        settled = max(away, default=0) + 1
        if settled == last:
            moved = _signed(scores[-1] - scores[-2])
            return f"The {name} had not settled: its last epoch of {last} moved F1 by {moved}."
        return (
            f"The {name} stays within {100 * _SETTLED:g} points of its final F1 "
            f"from epoch {settled} of {last}."
        )

    return " ".join(sentence(n, [row["f1_mean"] for row in rows]) for n, rows in by_epoch.items())


def growth(doublings: Mapping[str, Row | None]) -> str:
    changes = [
        f"the {NAMES[learner]}'s F1 by {_signed(doubling['absolute'])} points"
        for learner, doubling in doublings.items()
        if doubling
    ]
    if not changes:
        return "There are too few training sentences for subsets."
    return f"The last doubling of the data changed {' and '.join(changes)}."


def final(summary: Mapping[str, Row]) -> str:
    margins = [_signed(summary[name]["f1_mean"] - summary["hmm"]["f1_mean"]) for name in RIVALS]
    text = f"Against the HMM, the CRF is at {margins[0]} points and the SSVM at {margins[1]}."
    if summary["crf"]["f1_std"] is None:
        return f"{text} One run has no standard deviation."
    crf, ssvm = (_points(summary[name]["f1_std"]) for name in RIVALS)
    return f"{text} Between seeds, the CRF's F1 deviates by {crf} points and the SSVM's by {ssvm}."


def speed(summary: Mapping[str, Row], ratio: float) -> str:
    crf, ssvm = summary["crf"], summary["ssvm"]
    text = (
        f"In training, {_pace(ratio)}: the CRF takes {crf['train_seconds']:.3g} s and the SSVM "
        f"{ssvm['train_seconds']:.3g} s, a ratio of {ratio:.2f}."
    )
    if crf["epochs"] != ssvm["epochs"]:
        text += (
            f" They run {crf['epochs']} and {ssvm['epochs']} epochs; for one epoch, "
            f"{_pace(ratio * ssvm['epochs'] / crf['epochs'])}."
        )
    return text


def remedies(variants: Sequence[Row], runs: int) -> str:
    if runs < 2:
        return "One run has no variance to calm. This part needs two or more."
    if not variants:
        return "There are too few training sentences for batches, and too few epochs to average."
    plain, *others = variants

    def verdict(title: str, rows: list[Row], lack: str) -> str:
        if not rows:
            return f"{title} was not tried: there are too few {lack}."
        row = min(rows, key=lambda row: row["f1_std"])
        finding = "calms it" if row["calmer"] else f"is not shown to calm it in {runs} runs"
        if row["calmer"] and len(rows) > 1:
            finding += f" at {sum(each['calmer'] for each in rows)} of the {len(rows)} sizes tried"
        return (
            f"{title} {finding}: with {_remedy(row)}, the deviation is {_points(row['f1_std'])} "
            f"and the mean changes by {_signed(row['f1_mean'] - plain['f1_mean'])}."
        )

    return (
        "With one sentence a step and no averaging, the SSVM's F1 deviates by "
        f"{_points(plain['f1_std'])} points between seeds. "
        f"{verdict('A larger batch', [r for r in others if not r['average']], 'sentences')} "
        f"{verdict('Averaging', [r for r in others if r['average']], 'epochs')}"
    )


def gap_size(gap: Row) -> str:
    if not gap["absolute"]:
        return "The two learners have the same mean F1."
    side = "above" if gap["absolute"] > 0 else "below"
    text = f"The CRF's mean F1 is {_points(abs(gap['absolute']))} points {side} the SSVM's"
    if gap["relative"] is None:
        return f"{text}, which is zero."
    return f"{text}, or {_points(abs(gap['relative']))}% {side} it in relative terms."


def tuning(search: Mapping[str, Row]) -> str:
    def sentence(learner: str, grid: Row) -> str:
        best, steps = grid["best"], [cell["step"] for cell in grid["cells"]]
        gain = _signed(best["f1_mean"] - grid["preset"]["f1_mean"])
        how = "the preset's own" if best == grid["preset"] else f"{gain} points on the preset's"
        text = f"The {NAMES[learner]} did best at step {best['step']:g}, L2 {best['l2']:g} ({how})."
        if best["step"] in (min(steps), max(steps)):
            text += " That step is at the edge of the grid, so a better one may lie beyond."
        return text

    return " ".join(sentence(learner, grid) for learner, grid in search.items())


def _is_real(difference: Row) -> bool:
    """Return whether neither the choice of dev data nor, if known, of seeds explains a gap."""
    low, high = difference["interval"] or (0, 0)
    return not low <= 0 <= high and abs(difference["absolute"]) > (difference["seed_margin"] or 0)


def _seeds_could_explain(difference: Row) -> str:
    middle, margin = difference["absolute"], difference["seed_margin"]
    low, high = _signed(middle - margin), _signed(middle + margin)
    return f"the seeds could explain (95% interval over seeds, {low} to {high})"


def _pace(ratio: float) -> str:
    factor, faster = max((ratio, "SSVM"), (1 / ratio, "CRF"))
    if factor < _CLEARLY_FASTER:
        return "they are about as fast"
    return f"the {faster} is {factor:.1f} times as fast"


def _remedy(variant: Row) -> str:
    if variant["average"]:
        return "averaged weights"
    size = variant["batch_size"]
    return f"batches of {size}" if size > 1 else "no averaging"


def _points(fraction: float) -> str:
    return f"{100 * fraction:.2f}"


def _signed(fraction: float) -> str:
    return f"{100 * fraction:+z.2f}"
