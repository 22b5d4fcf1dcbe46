"""Cutting a text into short passages, and joining labelled sentences into a document."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from chaintag.document import Document, Entity, Tokens
from chaintag.training.teachers.unlabelled import Text

_LONGEST = {"passages": 200, "sentences": 100}  # tokens. GLiNER, for one, truncates at 384.


class Passage(NamedTuple):
    """What a teacher reads in one go."""

    document: Document
    start: int  # in the characters of the whole text
    tokens: int


def passages_of(text: Text, reads: str) -> Iterator[Passage]:
    """Cut a text for a teacher that `reads` documents, passages or single sentences."""
    tokens = text.split.given_tokens()
    count = len(tokens.words)
    if not count:
        return
    if reads == "documents" or (reads == "passages" and count <= _LONGEST[reads]):
        yield Passage(text.given, 0, count)
        return
    first, bounds = 0, tokens.sentence_offsets
    while first < count:
        limit = first + _LONGEST[reads]
        stop = bounds[bisect_right(bounds, first)]
        if stop > limit:
            stop = _best_cut(text.split, first, limit)
        elif reads == "passages":
            stop = bounds[bisect_right(bounds, limit) - 1]
        yield Passage(stretch(text.split, first, stop), tokens.starts[first], stop - first)
        first = stop


def _best_cut(document: Document, first: int, limit: int) -> int:
    """Return where to cut an overlong sentence: at a line break, or else after a comma."""
    tokens = document.given_tokens()
    for marks in ("\n", ",;，；"):
        for cut in range(limit, first + (limit - first) // 2, -1):
            before = document.text[tokens.starts[cut - 1] : tokens.starts[cut]]
            if any(mark in before for mark in marks):
                return cut
    return limit


def stretch(document: Document, first: int, stop: int) -> Document:
    """Return a document's tokens from `first` to `stop`, with their entities, spelt as they are."""
    tokens = document.given_tokens()
    words, origin, bounds = tokens.words[first:stop], tokens.starts[first], tokens.sentence_offsets
    starts = [start - origin for start in tokens.starts[first:stop]]
    end = origin + starts[-1] + len(words[-1])
    inner = bounds[bisect_right(bounds, first) : bisect_left(bounds, stop)]
    offsets = [bound - first for bound in (first, *inner, stop)]
    columns = {name: values[first:stop] for name, values in tokens.columns.items()}
    entities = moved((e for e in document.entities if origin <= e.start < e.end <= end), -origin)
    return Document(
        document.text[origin:end], entities, tokens=Tokens(words, starts, offsets, columns)
    )


def moved(entities: Iterable[Entity], distance: int) -> list[Entity]:
    """Return the entities with `distance` added to their offsets."""
    return [Entity(e.start + distance, e.end + distance, e.label, e.text) for e in entities]


def without_stretches(document: Document, stretches: list[tuple[int, int]]) -> Document:
    """Return a document without the sentences that touch these stretches of its characters."""
    if not stretches:
        return document
    tokens = document.given_tokens()
    left_out = {
        token
        for start, end in stretches
        for token in range(bisect_left(tokens.starts, start), bisect_left(tokens.starts, end))
    }
    return joined(
        stretch(document, first, stop)
        for first, stop in pairwise(tokens.sentence_offsets)
        if first < stop and left_out.isdisjoint(range(first, stop))
    )


def joined(sentences: Iterable[Document]) -> Document:
    """Return a document with each of these sentences on a line, spelt as it was."""
    words, starts, offsets, entities, origin = list[str](), list[int](), [0], [], 0
    lines, columns = [], defaultdict[str, list[str]](list)
    for sentence in sentences:
        tokens = sentence.given_tokens()
        words += tokens.words
        starts += [origin + start for start in tokens.starts]
        offsets.append(len(words))
        for name, values in tokens.columns.items():
            columns[name] += values
        entities += moved(sentence.entities, origin)
        lines.append(sentence.text)
        origin += len(sentence.text) + 1
    joined_tokens = Tokens(words, starts, offsets, dict(columns))
    return Document("\n".join(lines), entities, tokens=joined_tokens)
