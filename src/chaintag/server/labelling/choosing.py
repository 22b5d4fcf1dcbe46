"""Which sentence of the texts to label next."""

from collections.abc import Iterator, Sequence, Set
from itertools import chain, islice

import numpy as np

from chaintag.jobs.sentences import Sentence
from chaintag.server.labelling.answers import id_of
from chaintag.tagger import Tagger, model_of
from chaintag.training.teachers.budget import Pool, least_certain, sample_texts
from chaintag.training.teachers.unlabelled import Text

HELD_OUT_EVERY = 5  # sentences
_RANKED = 500  # sentences that wait for an answer until the next model has ranked the pool


class Choice:
    """The distinct sentences of the texts. A random fifth of them is set aside to measure on.

    Drawing from what the model has left would not be random, since it takes the hardest.
    """

    def __init__(self, texts: Sequence[Text]) -> None:
        counts = [len(text.split.given_tokens().sentence_offsets) - 1 for text in texts]
        every = [
            Sentence(text.split, number)
            for text, count in zip(texts, counts, strict=True)
            for number in range(count)
        ]
        self._pool = Pool(texts, [False] * len(every))
        self._ids = [id_of(sentence.text) for sentence in every]
        distinct = np.flatnonzero(self._pool.is_open).tolist()
        self._numbers = {self._ids[number]: number for number in reversed(distinct)}
        self.sentences = {id: every[number] for id, number in reversed(self._numbers.items())}
        # The ids are digests, so their order is random, and the same in every run.
        shuffled = sorted(self._numbers)
        self.set_aside = [id for id in shuffled if int(id, 16) % HELD_OUT_EVERY == 0]
        self._others = [id for id in shuffled if int(id, 16) % HELD_OUT_EVERY]
        self._is_candidate = np.zeros(len(every), np.bool_)
        self._is_candidate[[self._numbers[id] for id in self._others]] = True
        self.ranked: list[str] = []

    def to_learn_from(self) -> Iterator[str]:
        """Yield the ids of the ranked sentences, and then of all in a random order."""
        return chain(self.ranked, self._others)

    def rank(self, tagger: Tagger, answered: Set[str]) -> None:
        """Put first what a model is least sure of. With rules alone, put their matches first."""
        pool, model = self._pool, model_of(tagger)
        pool.is_open = self._is_candidate.copy()
        pool.is_open[[self._numbers[id] for id in answered if id in self._numbers]] = False
        if not (tagger.types and pool.is_open.any()):
            self.ranked = []
            return
        texts = sample_texts(pool, 1, int(pool.lengths.max()), np.random.default_rng(len(answered)))
        if model.labels.types:
            numbers = least_certain(pool, texts, model, threads=1)
        else:
            numbers = iter(sorted(self._matches(tagger, texts.tolist()), key=self._ids.__getitem__))
        self.ranked = [self._ids[number] for number in islice(numbers, _RANKED)]

    def _matches(self, tagger: Tagger, texts: list[int]) -> Iterator[int]:
        pool = self._pool
        tagged = tagger.tag_many(pool.texts[text].split for text in texts)
        for text, document in zip(texts, tagged, strict=True):
            first, stop = pool.offsets[text : text + 2].tolist()
            for number in range(first, stop):
                if pool.is_open[number] and Sentence(document, number - first).spans:
                    yield number
