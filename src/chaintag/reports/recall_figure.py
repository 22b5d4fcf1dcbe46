"""Precision against recall, with a point for each recall bias."""

import math
from collections.abc import Mapping

from chaintag.evaluation.scores import Scores
from chaintag.reports.figures import plain_axes, png

_CLOSE = 0.05  # of the axes: nearer points share a label


def recall_figure(curve: Mapping[float, Scores], chosen: float) -> bytes:
    """Return the curve as a PNG image, with a ring around the chosen bias."""
    figure, axes = plain_axes("Recall (%)", "Precision (%)")
    points = {bias: (100 * row.recall, 100 * row.precision) for bias, row in curve.items()}
    axes.plot(*zip(*points.values(), strict=True), "-o", color="#0072b2", markersize=4)
    axes.plot(*points[chosen], "o", color="#d55e00", markersize=10, fillstyle="none")
    axes.margins(0.18)
    axes.ticklabel_format(useOffset=False)
    axes.autoscale_view()
    groups: list[list[float]] = []
    for bias, point in points.items():
        ends = (point, points[groups[-1][0]]) if groups else ()
        if ends and math.dist(*axes.transLimits.transform(ends)) < _CLOSE:
            groups[-1].append(bias)
        else:
            groups.append([bias])
    for first, *others in groups:
        label = " to ".join(f"{bias:g}" for bias in [first, *others[-1:]]).replace("-", "−")
        # The curve turns back on itself, so the labels keep to its outer side.
        offset = (8, 3) if first == 0 or 0 in others else (-6, 7) if first < 0 else (6, -11)
        axes.annotate(label, points[first], offset, textcoords="offset points", fontsize=9)
    return png(figure)
