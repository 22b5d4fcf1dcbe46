"""A model that is ready to serve."""

from dataclasses import dataclass

from chaintag.document import Document, Entity
from chaintag.tagger import Tagger
from chaintag.tagger.inspection import certainties, describe, explain, fingerprint

WARM_UP = Document(
    "Ada Lovelace lived in London. She wrote to ada@example.org on 5 June.", [Entity(0, 12, "PER")]
)


@dataclass(frozen=True)
class ServedModel:
    """A warm tagger with its version. A request keeps the same one from start to end."""

    tagger: Tagger
    version: str
    has_encoder: bool

    @classmethod
    def warmed(cls, tagger: Tagger) -> "ServedModel":
        """Run every kernel that a request can need. A model that cannot tag raw text fails here."""
        text = WARM_UP.text
        tagger.redact(text, fixed=WARM_UP.entities, recall_bias=1)
        list(tagger.tag_many([text] * 3))
        tagger.marginals(text)
        tagger.nbest(text, 2)
        explain(tagger, Document(text))
        certainties(tagger, [Document(text)])
        has_encoder = bool(describe(tagger, top=0)["knowledge"]["encoder"])
        return cls(tagger, fingerprint(tagger)[:12], has_encoder)
