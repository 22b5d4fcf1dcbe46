"""How a notebook shows a Document.

The view is a report, which `document` may not import. So the package, above both, sets it here.
"""

from collections.abc import Callable
from typing import Any

view: Callable[[Any], str]
