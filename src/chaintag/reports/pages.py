"""Rendering the pages in templates/, which all extend base.html."""

import re
from collections.abc import Iterator
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

# Lone surrogates cannot be encoded, and a terminal that is sent a page obeys control characters.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff]")

_environment = Environment(
    loader=PackageLoader("chaintag.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_environment.filters["number"] = "{:,}".format
_environment.filters["percent"] = lambda fraction, digits=2: f"{100 * fraction:.{digits}f}"
_environment.filters["signed"] = lambda fraction: f"{100 * fraction:+.2f}".replace("-", "−")


def render(template: str, /, **values: Any) -> Iterator[str]:
    """Yield a page in pieces, which are made as they are asked for. Every value is escaped."""
    for piece in _environment.get_template(template).generate(values):
        yield _UNWRITABLE.sub("\ufffd", piece)
