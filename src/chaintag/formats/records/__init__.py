"""Formats with a text a record: JSON, the rows of a table, marked-up text."""
