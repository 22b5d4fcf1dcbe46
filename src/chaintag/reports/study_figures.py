"""A study's figures, as PNG."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from chaintag.reports.figures import HEIGHT, WIDTH, plain_axes, png
from chaintag.study import Results
from chaintag.study.analysis import Row
from chaintag.study.plan import NAMES

# Okabe-Ito colours; the lines and markers differ too.
_STYLES = {"crf": ("#0072b2", "-o"), "ssvm": ("#d55e00", "--s")}
_SHADED_RANGE = 5  # points of F1 below the best; all worse cells of a grid look alike


def figures(results: Results) -> dict[str, bytes]:
    """Draw the figures that there are enough results for, and return them by name."""
    drawn = {}
    if any(len(rows) > 1 for rows in results.by_epoch.values()):
        drawn["epochs"], axes = _curves(results.by_epoch, "epoch", "Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))
    if len(sizes := [row["sentences"] for row in results.by_size["crf"]]) > 1:
        drawn["sizes"], axes = _curves(
            results.by_size, "sentences", "Training sentences (log scale)"
        )
        axes.set_xscale("log")
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes], fontsize=9)
        axes.minorticks_off()
    if results.search:
        drawn["search"] = Figure((WIDTH, 1.7 * HEIGHT), layout="constrained")
        for number, (learner, grid) in enumerate(results.search.items(), 1):
            _grid(drawn["search"].add_subplot(2, 1, number), NAMES[learner], grid)
    return {name: png(figure) for name, figure in drawn.items()}


def _curves(curves: Mapping[str, Sequence[Row]], key: str, label: str) -> tuple[Figure, Axes]:
    """Plot each learner's mean F1, in a band of one standard deviation."""
    figure, axes = plain_axes(label, "Dev F1 (%)")
    for learner, rows in curves.items():
        colour, line = _STYLES[learner]
        x = [row[key] for row in rows]
        mean, std = 100 * np.array([(row["f1_mean"], row["f1_std"] or 0) for row in rows]).T
        axes.plot(x, mean, line, color=colour, markersize=3, label=NAMES[learner])
        low, high = np.clip([mean - std, mean + std], 0, 100)
        axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
    axes.legend(frameon=False, handlelength=3)
    return figure, axes


def _grid(axes: Axes, name: str, grid: Row) -> None:
    steps, l2s = (sorted({cell[key] for cell in grid["cells"]}) for key in ("step", "l2"))
    scores = 100 * np.array([cell["f1_mean"] for cell in grid["cells"]]).reshape(len(steps), -1).T
    top = scores.max()
    axes.imshow(scores, "Blues", aspect="auto", origin="lower", vmin=top - _SHADED_RANGE, vmax=top)
    for (y, x), f1 in np.ndenumerate(scores):
        ink = "white" if f1 > top - 0.35 * _SHADED_RANGE else "black"
        axes.text(x, y, f"{f1:.2f}", color=ink, ha="center", va="center")
    corner = steps.index(grid["best"]["step"]) - 0.5, l2s.index(grid["best"]["l2"]) - 0.5
    axes.add_patch(Rectangle(corner, 1, 1, fill=False, color="#e69f00", lw=3, clip_on=False))
    axes.set(title=f"{name}: dev F1 (%)", xlabel="Step size", ylabel="L2")
    axes.set_xticks(range(len(steps)), [f"{step:g}" for step in steps])
    axes.set_yticks(range(len(l2s)), [f"{l2:g}" for l2 in l2s])
