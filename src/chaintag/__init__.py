"""Named-entity recognition with linear-chain CRFs and structured SVMs.

Only the names in `__all__`, `chaintag.sklearn` and the command line are public.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from chaintag import notebook as _notebook
from chaintag.util.lazy import lazy_names

if TYPE_CHECKING:
    from chaintag.document import Document, Entity
    from chaintag.errors import ChaintagError, ChaintagWarning
    from chaintag.evaluation import Scores, score
    from chaintag.formats import read
    from chaintag.jobs.comparison import compare
    from chaintag.tagger import Tagger, load
    from chaintag.training.train import train

__version__ = "0.2.0"

__all__ = [
    "ChaintagError",
    "ChaintagWarning",
    "Document",
    "Entity",
    "Scores",
    "Tagger",
    "compare",
    "load",
    "read",
    "score",
    "train",
]

# Names load at their first use, because importing Numba takes longer than most commands.
_MODULES = {
    "ChaintagError": "errors",
    "ChaintagWarning": "errors",
    "Document": "document",
    "Entity": "document",
    "Scores": "evaluation",
    "Tagger": "tagger",
    "compare": "jobs.comparison",
    "load": "tagger",
    "read": "formats",
    "score": "evaluation",
    "train": "training.train",
}


def _notebook_view(document: "Document") -> str:
    return str(_import_module("chaintag.reports.highlight").notebook_view(document))


_notebook.view = _notebook_view


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:
    __getattr__ = lazy_names(__name__, _MODULES)
