"""Scikit-learn estimators for your own features, in place of sklearn-crfsuite."""

from importlib.util import find_spec

from chaintag.errors import missing_extra

if find_spec("sklearn") is None:
    raise ModuleNotFoundError(str(missing_extra("sklearn", "chaintag.sklearn")), name="sklearn")

from chaintag.sklearn import metrics, scorers, utils
from chaintag.sklearn._learners import CRF, StructuredSVM

__all__ = ["CRF", "StructuredSVM", "metrics", "scorers", "utils"]
