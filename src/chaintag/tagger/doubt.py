"""The documents most worth labelling: those with the sentences that the model is least sure of."""

import heapq
import math
from collections.abc import Iterable, Set
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

from chaintag.document import Document
from chaintag.tagger.decoder import Decoder

_SPARE = 1000  # candidates that gather between two prunings


class Doubt(NamedTuple):
    """A document's least certain sentence, and the probability of its best labelling."""

    document: Document
    sentence: str
    log_probability: float

    @property
    def probability(self) -> float:
        return min(math.exp(self.log_probability), 1)


def identity(text: str) -> str:
    """What duplicates share. It has no white space, since tokenising a text adds some."""
    return "".join(text.split())


def least_confident(
    decoder: Decoder,
    documents: Iterable[Document],
    count: int,
    known: Set[str],
    threads: int | None,
) -> list[Doubt]:
    """The least certain first, each text once, and none whose `identity` is known."""

    def lowest(candidates: dict[str, Doubt]) -> dict[str, Doubt]:
        return dict(
            heapq.nsmallest(count, candidates.items(), lambda pair: pair[1].log_probability)
        )

    new = (document for document in documents if identity(document.text) not in known)
    rated = decoder.map_batches(partial(doubts, decoder), new, threads)
    candidates: dict[str, Doubt] = {}
    for doubt in chain.from_iterable(rated):
        if doubt.sentence:
            candidates.setdefault(identity(doubt.document.text), doubt)
        if len(candidates) > 2 * count + _SPARE:
            candidates = lowest(candidates)
    return list(lowest(candidates).values())


def doubts(decoder: Decoder, documents: list[Document]) -> list[Doubt]:
    """Each document's. One without tokens is certain."""
    batch, emissions, path, *_ = decoder.score(documents)
    offsets, found = batch.sentence_offsets, []
    certainties = decoder.chain.log_probabilities(emissions, offsets, path)
    for number, (first, stop) in enumerate(pairwise(batch.document_offsets)):
        document, origin = documents[number], batch.text_offsets[number]
        worst = first + certainties[first:stop].argmin() if first < stop else None
        if worst is None or offsets[worst] == offsets[worst + 1]:
            found.append(Doubt(document, "", 0))
            continue
        start, end = batch.starts[offsets[worst]], batch.ends[offsets[worst + 1] - 1]
        sentence = document.text[start - origin : end - origin]
        found.append(Doubt(document, sentence, float(certainties[worst])))
    return found
