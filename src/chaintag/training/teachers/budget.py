"""Spending a teacher's budget: the student chooses, in rounds, what it is least sure of."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from chaintag.core.arrays import Flags, Offsets, gather_ranges, offsets_of
from chaintag.document import Document
from chaintag.tagger.decoder import Decoder
from chaintag.tagger.model import Model
from chaintag.tagger.uncertainty import Novelty, uncertainties
from chaintag.training.data.checks import sentences
from chaintag.training.teachers.labeller import Labelled
from chaintag.training.teachers.passages import joined, stretch
from chaintag.training.teachers.unlabelled import Text

_FIRST_ROUND = 1000  # tokens, which are drawn at random unless there are labels to start from
_GROWTH = 0.4  # of the labelled tokens, in each later round
# A small round looks at a sample of a large pool: so many tokens for each that it wants.
_CANDIDATES_EACH, _FEWEST_CANDIDATES = 100, 300_000

Label = Callable[[Sequence[Text]], list[Labelled]]
Learn = Callable[[list[Document]], Model | None]  # None while there is no entity to learn


class Pool:
    """The sentences of the unlabelled texts, numbered in order."""

    def __init__(self, texts: Sequence[Text], is_seen: Sequence[bool]) -> None:
        """`is_seen` marks the sentences that the labelled data or the dev data holds."""
        self.texts = texts
        bounds = [text.split.given_tokens().sentence_offsets for text in texts]
        self.offsets = offsets_of([len(sentences) - 1 for sentences in bounds])
        self.lengths = np.concatenate([np.diff(sentences) for sentences in bounds or [[0]]])
        self.is_open: Flags = ~np.array(is_seen, np.bool_) & (self.lengths > 0)
        firsts: dict[tuple[str, ...], int] = {}
        for number, words in enumerate(sentences([text.split for text in texts])):
            self.is_open[number] &= firsts.setdefault(tuple(words), number) == number

    def sentence(self, number: int) -> Text:
        """Return one sentence as a text of its own."""
        owner = self.owner(number)
        text, tokens = self.texts[owner], self.texts[owner].split.given_tokens()
        first, stop = tokens.sentence_offsets[number - self.offsets[owner] :][:2]
        split = stretch(text.split, first, stop)
        return Text(split if text.given.tokens else Document(split.text), split)

    def owner(self, number: int) -> int:
        """Return the number of the text that holds a sentence."""
        return int(self.offsets.searchsorted(number, "right")) - 1


def spend(
    budget: int, pool: Pool, label: Label, learn: Learn, seed: int, threads: int
) -> list[Document]:
    """Have at most `budget` tokens labelled. A text's labelled sentences stay one document.

    The same options choose the same sentences, so an interrupted run finds its labels again. For
    that, a sentence whose answer has ever failed has no say in later choices.
    """
    random, labelled, spent = np.random.default_rng(seed), dict[int, Labelled](), 0
    documents: list[Document] = []
    while (pool.is_open & (pool.lengths <= budget - spent)).any():
        left, wanted = budget - spent, max(_FIRST_ROUND, round(_GROWTH * spent))
        wanted = left if left < 1.5 * wanted else wanted
        ranked: Iterator[int] = iter(random.permutation(np.flatnonzero(pool.is_open)).tolist())
        if pool.lengths[pool.is_open].sum() > wanted and (student := learn(documents)):
            ranked = least_certain(pool, sample_texts(pool, wanted, left, random), student, threads)
        chosen = sorted(_fitting(ranked, pool.lengths, wanted, left))
        labelled.update(zip(chosen, label(list(map(pool.sentence, chosen))), strict=True))
        pool.is_open[chosen] = False
        spent += int(pool.lengths[chosen].sum())
        documents = _by_text(
            {n: answer for n, answer in labelled.items() if not answer.has_failed}, pool
        )
        logging.getLogger("chaintag").info(f"Spent {spent:,} of the budget of {budget:,} tokens")
    return _by_text(labelled, pool)


def sample_texts(pool: Pool, wanted: int, left: int, random: np.random.Generator) -> Offsets:
    """Return the numbers of some texts that still have a sentence which the budget allows."""
    open_tokens = pool.lengths * (pool.is_open & (pool.lengths <= left))
    sizes = np.diff(offsets_of(open_tokens)[pool.offsets])
    order = random.permutation(np.flatnonzero(sizes))
    enough = max(_CANDIDATES_EACH * wanted, _FEWEST_CANDIDATES)
    return np.sort(order[: 1 + sizes[order].cumsum().searchsorted(enough)])


def least_certain(pool: Pool, texts: Offsets, student: Model, threads: int) -> Iterator[int]:
    """Yield the open sentences of these texts. One with repeated uncertain words waits."""
    decoder, documents = Decoder(student), (pool.texts[number].split for number in texts)
    batches = list(decoder.map_batches(partial(uncertainties, decoder), documents, threads))
    firsts = offsets_of([len(rated.of_sentences) for rated in batches])
    numbers = gather_ranges(pool.offsets, texts)[0]
    order = np.argsort(-np.concatenate([rated.of_sentences for rated in batches]), kind="stable")
    novelty, passed_over = Novelty(), []
    for place in order[pool.is_open[numbers[order]]].tolist():
        batch = firsts.searchsorted(place, "right") - 1
        if novelty.admits(batches[batch].uncertain_words(place - firsts[batch])):
            yield int(numbers[place])
        else:
            passed_over.append(int(numbers[place]))
    yield from passed_over


def _fitting(ranked: Iterator[int], lengths: Offsets, wanted: int, left: int) -> Iterator[int]:
    """Yield sentences until they have `wanted` tokens, but never more than are `left`."""
    taken = 0
    for number in ranked:
        if taken + lengths[number] <= left:
            taken += lengths[number]
            yield number
        if taken >= wanted:
            return


def _by_text(labelled: dict[int, Labelled], pool: Pool) -> list[Document]:
    parts: dict[int, list[Document]] = defaultdict(list)
    for number in sorted(labelled):
        if not labelled[number].unlabelled:
            parts[pool.owner(number)].append(labelled[number].document)
    return list(map(joined, parts.values()))
