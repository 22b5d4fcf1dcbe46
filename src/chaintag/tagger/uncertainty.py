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

_EXTRA_TOKENS = 5  # added to each sentence's length, or lone words would always come first
_SURE = 0.8  # the probability of its best label, below which a word is doubtful
_MOST_SHARED = 0.4  # of a sentence's doubtful words, that earlier choices may hold
_CANDIDATES_EACH, _SPARE = 5, 1000  # held for each document that is wanted, and between prunings


class Uncertainties(NamedTuple):
    """How unsure a model is of each sentence of a batch."""

    batch: TokenBatch
    of_sentences: Doubles  # from 0 to 1
    is_doubtful: Flags  # [tokens]

    def doubtful_words(self, sentence: int) -> set[str]:
        """Return the words of a sentence that the model is unsure of, in lower case."""
        batch, (first, stop) = self.batch, self.batch.sentence_offsets[sentence : sentence + 2]
        tokens = first + np.flatnonzero(self.is_doubtful[first:stop])
        return {text_of(batch.characters[batch.starts[t] : batch.ends[t]]).lower() for t in tokens}


class Doubt(NamedTuple):
    """A document's least certain sentence."""

    document: Document
    sentence: str
    certainty: float  # 1 less the sentence's uncertainty
    words: Set[str]  # the doubtful ones


class Novelty:
    """Passes over a sentence whose doubtful words are largely in those that were chosen already."""

    def __init__(self) -> None:
        self._chosen: set[str] = set()

    def admits(self, words: Set[str]) -> bool:
        """Return whether a sentence with these doubtful words is worth choosing, and note it."""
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


def doubts(decoder: Decoder, documents: list[Document]) -> list[Doubt]:
    """Return each document's least certain sentence. A document without tokens is certain."""
    rated, found = uncertainties(decoder, documents), []
    batch, offsets = rated.batch, rated.batch.sentence_offsets
    for number, (first, stop) in enumerate(pairwise(batch.document_offsets)):
        document, origin = documents[number], batch.text_offsets[number]
        worst = first + rated.of_sentences[first:stop].argmax() if first < stop else None
        if worst is None or offsets[worst] == offsets[worst + 1]:
            found.append(Doubt(document, "", 1.0, set()))
            continue
        start, end = batch.starts[offsets[worst]], batch.ends[offsets[worst + 1] - 1]
        sentence, certainty = (
            document.text[start - origin : end - origin],
            1 - rated.of_sentences[worst],
        )
        found.append(Doubt(document, sentence, float(certainty), rated.doubtful_words(worst)))
    return found


def identity(text: str) -> str:
    """Return what duplicates share. It has no white space, since tokenising a text adds some."""
    return "".join(text.split())


def least_confident(
    decoder: Decoder,
    documents: Iterable[Document],
    count: int,
    known: Set[str],
    threads: int | None,
) -> list[Doubt]:
    """Return the least certain first, each text once, and none whose `identity` is known."""
    held = _CANDIDATES_EACH * count

    def lowest(candidates: dict[str, Doubt]) -> dict[str, Doubt]:
        return dict(heapq.nsmallest(held, candidates.items(), lambda pair: pair[1].certainty))

    new = (document for document in documents if identity(document.text) not in known)
    candidates: dict[str, Doubt] = {}
    for doubt in chain.from_iterable(decoder.map_batches(partial(doubts, decoder), new, threads)):
        if doubt.sentence:
            candidates.setdefault(identity(doubt.document.text), doubt)
        if len(candidates) > 2 * held + _SPARE:
            candidates = lowest(candidates)
    chosen = islice(_novel_first(lowest(candidates).values()), count)
    return sorted(chosen, key=lambda doubt: doubt.certainty)


def _novel_first(ranked: Iterable[Doubt]) -> Iterator[Doubt]:
    novelty, passed_over = Novelty(), []
    for doubt in ranked:
        if novelty.admits(doubt.words):
            yield doubt
        else:
            passed_over.append(doubt)
    yield from passed_over
