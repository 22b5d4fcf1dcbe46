"""The sentences and documents most worth labelling: those that the model is least sure of."""

import heapq
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import partial
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import Doubles, Flags, text_of
from chaintag.core.token_batch import TokenBatch
from chaintag.document import Document
from chaintag.tagger.decoder import Decoder
from chaintag.tagger.tagger import Tagger

_EXTRA_TOKENS = 5  # added to each sentence's length, or lone words would always come first
_SURE = 0.8  # the probability of its best label, below which a word is uncertain
_MOST_SHARED = 0.4  # of a sentence's uncertain words, that earlier choices may hold
_CANDIDATES_EACH, _SPARE = 5, 1000  # held for each document that is wanted, and between prunings


class Uncertainties(NamedTuple):
    """How unsure a model is of each sentence of a batch."""

    batch: TokenBatch
    of_sentences: Doubles  # from 0 to 1
    is_uncertain: Flags  # [tokens]

    def uncertain_words(self, sentence: int) -> set[str]:
        """Return the words of a sentence that the model is unsure of, in lower case."""
        batch, (first, stop) = self.batch, self.batch.sentence_offsets[sentence : sentence + 2]
        tokens = first + np.flatnonzero(self.is_uncertain[first:stop])
        return {text_of(batch.characters[batch.starts[t] : batch.ends[t]]).lower() for t in tokens}


class LeastCertain(NamedTuple):
    """A document with its least certain sentence."""

    document: Document
    sentence: str
    certainty: float  # 1 less the sentence's uncertainty
    words: Set[str]  # the uncertain ones


class Novelty:
    """Passes over a sentence whose uncertain words are largely in those chosen already."""

    def __init__(self) -> None:
        self._chosen: set[str] = set()

    def admits(self, words: Set[str]) -> bool:
        """Return whether a sentence with these uncertain words is worth choosing, and note it."""
        is_new = len(words & self._chosen) <= _MOST_SHARED * len(words)
        if is_new:
            self._chosen |= words
        return is_new


def uncertainties(decoder: Decoder, documents: Sequence[Document]) -> Uncertainties:
    """Rate each sentence by the share of its tokens that the model expects to get wrong:

    sum(1 - the token's highest marginal) / (tokens + 5)
    """
    scored = decoder.score(documents)
    best = decoder.posterior(scored).marginals[:, : len(decoder.model.labels)].max(axis=1)
    lengths = np.diff(scored.batch.sentence_offsets)
    sentences = np.repeat(np.arange(len(lengths)), lengths)
    expected = np.bincount(sentences, (1 - best).clip(min=0), len(lengths))
    return Uncertainties(scored.batch, expected / (lengths + _EXTRA_TOKENS), best < _SURE)


def least_certain_sentences(decoder: Decoder, documents: list[Document]) -> list[LeastCertain]:
    """Return each document's least certain sentence. A document without tokens is certain."""
    rated, found = uncertainties(decoder, documents), []
    batch, offsets = rated.batch, rated.batch.sentence_offsets
    for number, (first, stop) in enumerate(pairwise(batch.document_offsets)):
        document, origin = documents[number], batch.text_offsets[number]
        worst = first + rated.of_sentences[first:stop].argmax() if first < stop else None
        if worst is None or offsets[worst] == offsets[worst + 1]:
            found.append(LeastCertain(document, "", 1.0, set()))
            continue
        start, end = batch.starts[offsets[worst]], batch.ends[offsets[worst + 1] - 1]
        sentence, certainty = (
            document.text[start - origin : end - origin],
            1 - rated.of_sentences[worst],
        )
        found.append(
            LeastCertain(document, sentence, float(certainty), rated.uncertain_words(worst))
        )
    return found


def identity(text: str) -> str:
    """Return what duplicates share. It has no white space, since tokenising a text adds some."""
    return "".join(text.split())


def least_confident(
    tagger: Tagger,
    documents: Iterable[Document],
    count: int,
    known: Set[str],
    threads: int | None,
) -> list[LeastCertain]:
    """Return the least certain first, each text once, and none whose `identity` is known."""
    decoder, held = tagger._decoder, _CANDIDATES_EACH * count

    def lowest(candidates: dict[str, LeastCertain]) -> dict[str, LeastCertain]:
        return dict(heapq.nsmallest(held, candidates.items(), lambda pair: pair[1].certainty))

    new = (document for document in documents if identity(document.text) not in known)
    candidates: dict[str, LeastCertain] = {}
    for rated in chain.from_iterable(
        decoder.map_batches(partial(least_certain_sentences, decoder), new, threads)
    ):
        if rated.sentence:
            candidates.setdefault(identity(rated.document.text), rated)
        if len(candidates) > 2 * held + _SPARE:
            candidates = lowest(candidates)
    chosen = islice(_novel_first(lowest(candidates).values()), count)
    return sorted(chosen, key=lambda rated: rated.certainty)


def _novel_first(ranked: Iterable[LeastCertain]) -> Iterator[LeastCertain]:
    novelty, passed_over = Novelty(), []
    for rated in ranked:
        if novelty.admits(rated.words):
            yield rated
        else:
            passed_over.append(rated)
    yield from passed_over
