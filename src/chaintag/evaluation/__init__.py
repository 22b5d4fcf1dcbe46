"""Scores of predicted entities against gold ones, their uncertainty, and the kinds of error."""

from chaintag.evaluation.scores import Scores, score, score_documents

__all__ = ["Scores", "score", "score_documents"]
