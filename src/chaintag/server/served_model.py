"""A model that is ready to serve."""

from collections.abc import Sequence
from dataclasses import dataclass

from chaintag.document import Document, Entity
from chaintag.rules import Rule
from chaintag.tagger.inspection import certainties, describe, explain, fingerprint
from chaintag.tagger.tagger import Tagger, with_rules

WARM_UP = Document(
    "Ada Lovelace lived in London. She wrote to ada@example.org on 5 June.", [Entity(0, 12, "PER")]
)


@dataclass(frozen=True)
class ServedModel:
    """A warm tagger with its version. A request keeps the same one from start to end."""

    tagger: Tagger
    version: str
    has_encoder: bool
    as_saved: Tagger  # without the rules that were given for this run

    @classmethod
    def warmed(cls, as_saved: Tagger, rules: Sequence[Rule] = ()) -> "ServedModel":
        """Run every kernel that a request can need. A model that cannot tag raw text fails here."""
        text, tagger = WARM_UP.text, with_rules(as_saved, rules)
        tagger.redact(text, fixed=WARM_UP.entities, recall_bias=1)
        list(tagger.tag_many([text] * 3))
        tagger.marginals(text)
        tagger.nbest(text, 2)
        explain(tagger, Document(text))
        certainties(tagger, [Document(text)])
        has_encoder = bool(describe(tagger, top=0)["knowledge"]["encoder"])
        return cls(tagger, fingerprint(tagger)[:12], has_encoder, as_saved)
