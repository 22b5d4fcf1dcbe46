"""Labelled data made ready for a learner: examples, folds, checks, lower case and privacy."""
