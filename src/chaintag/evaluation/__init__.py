"""Scores of predicted entities against gold ones, their uncertainty, and the kinds of error."""

from chaintag.evaluation.bootstrap import Units, f1_interval, paired_gap_interval, unit_counts
from chaintag.evaluation.calibration import calibration_error
from chaintag.evaluation.matching import pair_up
from chaintag.evaluation.scores import Scores, f1_by_level, score, score_documents, score_pairs

__all__ = [
    "Scores",
    "Units",
    "calibration_error",
    "f1_by_level",
    "f1_interval",
    "pair_up",
    "paired_gap_interval",
    "score",
    "score_documents",
    "score_pairs",
    "unit_counts",
]
