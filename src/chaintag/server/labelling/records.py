"""Labelled documents as lines of JSONL."""

from chaintag.core.nesting import overlap
from chaintag.document import Document
from chaintag.formats.writers.json_records import to_json
from chaintag.util.files import encoded


def line_of(document: Document) -> bytes:
    """Return a document's record. Given tokens are kept, so that training gets the same ones."""
    record = document.to_dict()
    if document.tokens and not overlap(document.entities):
        words, tags = document.sentences, document.tags
        del record["entities"]
        record |= {"tokens": words[0], "tags": tags[0]} if len(words) == 1 else {}
        record |= {"tokens": words, "tags": tags} if len(words) > 1 else {}
    return encoded(to_json(record) + "\n")
