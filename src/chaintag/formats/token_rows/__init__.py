"""Formats with a token a row."""

DOCUMENT_MARK = "-DOCSTART-"
SENTENCE_MARK = "-X-"  # conlleval's
