"""A trained model at work: documents in, entities out.

Pickles name `chaintag.tagger.load`, so it stays here.
"""

from chaintag.tagger.options import TagOptions
from chaintag.tagger.tagger import (
    Tagger,
    has_ids,
    is_nested,
    load,
    model_of,
    tag_batches,
    tag_documents,
    with_rules,
)

__all__ = [
    "TagOptions",
    "Tagger",
    "has_ids",
    "is_nested",
    "load",
    "model_of",
    "tag_batches",
    "tag_documents",
    "with_rules",
]
