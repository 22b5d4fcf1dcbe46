"""Scores of predicted entities against gold ones, their uncertainty, and the kinds of error."""

from chaintag.evaluation.bootstrap import f1_interval, paired_gap_interval, unit_counts
from chaintag.evaluation.calibration import calibration_error
from chaintag.evaluation.scores import Scores, score, score_documents

__all__ = [
    "Scores",
    "calibration_error",
    "f1_interval",
    "paired_gap_interval",
    "score",
    "score_documents",
    "unit_counts",
]
