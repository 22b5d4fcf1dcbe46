"""Strings and sentences that the data labels in more than one way."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from chaintag.jobs.sentences import Sentence
from chaintag.schemes import OUTSIDE, Span

Words = tuple[str, ...]


class Conflict(NamedTuple):
    """A text, and for each way in which it is labelled its sentences, the commonest way first."""

    text: str
    ways: list[tuple[str, list[Sentence]]]

    @classmethod
    def of(cls, text: str, ways: Iterable[tuple[str, list[Sentence]]]) -> "Conflict":
        return cls(text, sorted(ways, key=lambda way: -len(way[1])))

    @property
    def imbalance(self) -> float:
        """How far the usual way outnumbers the others. An exception is likely to be a slip."""
        usual, *others = (len(sentences) for _, sentences in self.ways)
        return usual / sum(others)


def inconsistent_strings(sentences: Sequence[Sentence]) -> list[Conflict]:
    """Return the strings that have several types, or that stand unlabelled in some places."""
    ways = defaultdict[Words, dict[str, list[Sentence]]](lambda: defaultdict(list))
    labelled = [(sentence, sentence.words, sentence.spans) for sentence in sentences]
    texts, lengths = dict[Words, str](), defaultdict[str, set[int]](set)
    for sentence, words, spans in labelled:
        for span in spans:
            name = words[span.start : span.end]
            ways[name][span.label].append(sentence)
            texts[name] = sentence.entity(span).text
            lengths[name[0]].add(len(name))
    for sentence, words, spans in labelled:
        for run in _unlabelled_runs(words, spans):
            for start, word in enumerate(run):
                for name in {run[start : start + length] for length in lengths.get(word, ())}:
                    if name in ways:
                        ways[name][OUTSIDE].append(sentence)
    found = (Conflict.of(texts[name], own.items()) for name, own in ways.items() if len(own) > 1)
    # A common word that is a name once, such as "May", says less than a name that is missed once.
    return sorted(found, key=lambda conflict: (conflict.ways[0][0] == OUTSIDE, -conflict.imbalance))


def disagreeing_duplicates(sentences: Sequence[Sentence]) -> list[Conflict]:
    """Return the sentences that occur again with other labels, the longest first."""
    copies = defaultdict[Words, list[Sentence]](list)
    for sentence in sentences:
        copies[sentence.words].append(sentence)
    found = []
    for same in copies.values():
        ways = defaultdict[tuple[Span, ...], list[Sentence]](list)
        for sentence in same if len(same) > 1 else ():
            ways[tuple(sentence.spans)].append(sentence)
        if len(ways) > 1:
            named = ((_spelt(own[0]), own) for own in ways.values())
            found.append(Conflict.of(same[0].text, named))
    return sorted(found, key=lambda conflict: -len(conflict.text))


def _unlabelled_runs(words: Words, spans: list[Span]) -> Iterator[Words]:
    starts, ends = [0, *(span.end for span in spans)], [*(span.start for span in spans), len(words)]
    return (words[start:end] for start, end in zip(starts, ends, strict=True))


def _spelt(sentence: Sentence) -> str:
    entities = map(sentence.entity, sentence.spans)
    return ", ".join(f"{entity.text}={entity.label}" for entity in entities) or "no entity"
