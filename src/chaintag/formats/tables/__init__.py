"""Formats with a token a row."""
