"""What all figures share. They are small with large type, so that a phone can show them."""

from io import BytesIO

from matplotlib.axes import Axes
from matplotlib.figure import Figure

WIDTH, HEIGHT = 4.6, 3.2  # inches
_DPI = 200


def plain_axes(xlabel: str, ylabel: str) -> tuple[Figure, Axes]:
    figure = Figure((WIDTH, HEIGHT), layout="constrained")
    axes = figure.add_subplot(xlabel=xlabel, ylabel=ylabel)
    axes.grid(color="#e6e9ed")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def png(figure: Figure) -> bytes:
    image = BytesIO()
    figure.savefig(image, format="png", dpi=_DPI, metadata={"Software": None})
    return image.getvalue()
