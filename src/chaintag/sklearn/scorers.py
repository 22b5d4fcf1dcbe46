"""Values for the `scoring` of GridSearchCV, cross_val_score and the like."""

from sklearn.metrics import make_scorer

from chaintag.sklearn import metrics

__all__ = ["entity_f1", "flat_accuracy", "sequence_accuracy"]

entity_f1 = make_scorer(metrics.entity_f1_score)
flat_accuracy = make_scorer(metrics.flat_accuracy_score)
sequence_accuracy = make_scorer(metrics.sequence_accuracy_score)
