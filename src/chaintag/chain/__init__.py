"""Inference on linear chains, over integers and score matrices.

Shapes: a row of scores has one number for each label, padded to `width`, a whole number of
vectors. A weight matrix has such a row for each feature, then for each dense dimension, then the
transitions: one row for each source label, one for the start and one for the end.
"""
