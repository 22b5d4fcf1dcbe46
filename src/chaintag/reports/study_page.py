"""The page of a study."""

from base64 import b64encode
from collections.abc import Iterator, Mapping

from chaintag.evaluation.bootstrap import RESAMPLES
from chaintag.reports.pages import render
from chaintag.study import Results
from chaintag.study.plan import NAMES


def study_page(results: Results, images: Mapping[str, bytes]) -> Iterator[str]:
    """Return the page with its figures embedded. `images` has them as PNG, by name."""
    encoded = {name: b64encode(image).decode() for name, image in images.items()}
    return render("study.html", **vars(results), images=encoded, names=NAMES, resamples=RESAMPLES)
