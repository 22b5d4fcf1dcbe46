"""A digest of labelled data, by which a model or a study knows what it was made from."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from chaintag.document import Document


def data_digest(documents: Iterable[Document]) -> str:
    """Return the SHA-256 of all that training sees of the documents, wherever they lie."""
    digest = hashlib.sha256()
    for document in documents:
        seen: list[Any] = [document.text, document.artificial]
        seen += [(int(e.start), int(e.end), e.label) for e in document.entities]
        if tokens := document.tokens:
            unknown = [tag is None for tag in tokens.source_tags or ()]
            seen += [tokens.words, tokens.sentence_offsets, sorted(tokens.columns.items()), unknown]
        digest.update(json.dumps(seen, default=lambda values: np.array(values).tolist()).encode())
    return digest.hexdigest()
