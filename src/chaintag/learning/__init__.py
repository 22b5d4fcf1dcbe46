"""Losses, optimisers and counts: labelled sequences to weights."""
