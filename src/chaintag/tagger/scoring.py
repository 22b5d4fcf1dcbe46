"""A model's predictions beside the gold labels, with what redaction would remove."""

from collections.abc import Iterable, Sequence

from chaintag.document import Document
from chaintag.errors import DataError
from chaintag.evaluation.matching import Pair, pair_up
from chaintag.rules.builtin import PERSONAL_TYPES
from chaintag.rules.redaction import Redaction
from chaintag.tagger.batches import of_types
from chaintag.tagger.decoder import Decoder, warn_of_unknown_types
from chaintag.tagger.hits import find_hits
from chaintag.util.options import chosen_types


def types_to_score(
    types: Iterable[str] | None, known: Sequence[str], gold: Sequence[Document]
) -> tuple[str, ...] | None:
    """Check the types that the user has named against the model's, the gold's and redaction's."""
    labelled = sorted({entity.label for document in gold for entity in document.entities})
    return chosen_types(types, [*known, *labelled, *PERSONAL_TYPES])


def pairs_for(
    decoder: Decoder,
    gold: Sequence[Document],
    threads: int | None,
    min_confidence: float,
    recall_bias: float,
    types: tuple[str, ...] | None,
    *,
    strict: bool,
) -> list[Pair]:
    """Tag labelled documents, and pair their entities of these types with the predicted ones."""
    if not gold:
        raise DataError("there is nothing to evaluate on", "Give some labelled text")
    gold, redaction = [of_types(types, document) for document in gold], Redaction(types)
    warn_of_unknown_types(gold, decoder.model.types)
    found = list(find_hits(decoder, gold, threads, min_confidence, recall_bias, cached=True))
    pairs = pair_up(gold, [of_types(types, hits.document) for hits in found], strict=strict)
    return [
        pair._replace(redacted=redaction.spans([hits])[0])
        for pair, hits in zip(pairs, found, strict=True)
    ]
