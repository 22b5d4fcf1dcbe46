"""Everything that redaction may remove from a text: entities, rules' matches, personal data."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

from chaintag.core.schemes import OUTSIDE
from chaintag.document import Document, Entity
from chaintag.rules.builtin import PERSONAL_TYPES, personal_data
from chaintag.rules.redaction import Hits
from chaintag.tagger.constraints import Match, entities_at, pinned_entities
from chaintag.tagger.decoder import Decoder
from chaintag.util.options import check_bias, check_confidence


def find_hits(
    decoder: Decoder,
    documents: Iterable[Document],
    threads: int | None = 1,
    min_confidence: float = 0,
    recall_bias: float = 0,
    *,
    fixed: bool = False,
    cached: bool = False,
) -> Iterator[Hits]:
    """Yield the hits of each document, lazily and in order."""
    check_confidence(min_confidence)
    check_bias(recall_bias)
    work = partial(_in_batch, decoder, min_confidence, recall_bias, fixed, cached)
    return chain.from_iterable(decoder.map_batches(work, documents, threads))


def _in_batch(
    decoder: Decoder,
    min_confidence: float,
    recall_bias: float,
    fixed: bool,
    cached: bool,
    documents: Sequence[Document],
) -> list[Hits]:
    scored = decoder.biased(decoder.score(documents, fixed=fixed, cached=cached), recall_bias)
    tagged = decoder.documents(documents, scored, min_confidence, recall_bias)
    hits = [Hits(document, list[Entity](), list[Entity]()) for document in tagged]
    personal = personal_data().matches(scored.batch).tolist()
    matches = [match for match in scored.matches if match.label != OUTSIDE]
    matches += [Match(start, end, PERSONAL_TYPES[number]) for start, end, number in personal]
    for number, entity in entities_at(matches, documents, scored.batch):
        hits[number].matches.append(entity)
    allowed = [pin for pin in scored.pins if pin.label == OUTSIDE]
    for number, entity in pinned_entities(allowed, documents, scored.batch):
        hits[number].allowed.append(entity)
    return hits
