"""A chaintag model as the teacher."""

import hashlib
from collections.abc import Sequence

from chaintag.document import Document, Entity
from chaintag.tagger.decoder import Decoder
from chaintag.tagger.model import Model
from chaintag.training.teachers.teacher import Teacher

# An encoder's vectors are kept for this many tokens, so that a retrained teacher is quick on them.
_CACHED_TOKENS = 1_000_000


class ModelTeacher(Teacher):
    """A chaintag model, with or without an encoder."""

    def __init__(self, model: Model, name: str) -> None:
        self.name, self.model, self._decoder = name, model, Decoder(model)
        self.key = hashlib.sha256(model.to_record().to_bytes()).hexdigest()
        self.types = set(model.types)
        if model.space.encoding:
            model.space.encoding.encoder().tokens_to_cache = _CACHED_TOKENS

    def label(self, documents: Sequence[Document]) -> list[list[Entity]]:
        return [tagged.entities for tagged in self._decoder.tag_batch(documents, cached=True)]
