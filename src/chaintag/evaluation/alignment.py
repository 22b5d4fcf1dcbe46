"""Finding the predictions' places in the gold documents, when the two are cut or spaced apart."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple

from chaintag.document import Document, Entity
from chaintag.errors import DataError

_REMEDY = "Score predictions that were made on the gold text, in the same order"
_QUOTED_CHARACTERS = 40


class Placed(NamedTuple):
    """A predicted entity with the index of its gold document, and its offsets there."""

    document: int
    entity: Entity


class Alignment:
    """Carries entities from the predicted documents to the gold ones, which hold the same words."""

    def __init__(self, gold: Sequence[Document], predicted: Sequence[Document]) -> None:
        self._rulers: tuple[_Ruler, _Ruler] | None = None
        if [document.text for document in gold] == [document.text for document in predicted]:
            return
        by_token = all(document.tokens is not None for document in (*gold, *predicted))
        self._rulers = _Ruler(gold, by_token), _Ruler(predicted, by_token)
        if by_token:
            _check_sentences(gold, predicted)
        else:
            _check_characters(*self._rulers)

    def place(self, document: int, entity: Entity) -> Placed:
        """Return where an entity of the predicted document with this index stands in the gold."""
        if self._rulers is None:
            return Placed(document, entity)
        gold, predicted = self._rulers
        first = min(predicted.position(document, entity.start), gold.length - 1)
        last = max(predicted.position(document, entity.end) - 1, first)
        (home, start), (last_home, last_offset) = gold.locate(first), gold.locate(last)
        text = gold.documents[home].text
        # One that runs on into the next document ends past the text, so that it matches nothing.
        end = (last_offset if last_home == home else len(text)) + 1
        return Placed(home, Entity(start, end, entity.label, text[start:end], entity.confidence))


class _Ruler:
    """A count of the characters in words, ignoring white space, through all the documents."""

    def __init__(self, documents: Sequence[Document], by_token: bool) -> None:
        self.documents = documents
        self.words: list[str] = []
        self._starts: list[int] = []
        self._first_words = [0]
        for document in documents:
            if by_token and document.tokens is not None:
                self.words += document.tokens.words
                self._starts += document.tokens.starts
            else:
                self.words += document.text.split()
                self._starts += [word.start() for word in re.finditer(r"\S+", document.text)]
            self._first_words.append(len(self.words))
        self._positions = list(accumulate(map(len, self.words), initial=0))
        self.length = self._positions[-1]

    def position(self, document: int, offset: int) -> int:
        """Return how many characters of words come before an offset in a document."""
        first, stop = self._first_words[document : document + 2]
        word = bisect_left(self._starts, offset, first, stop) - 1
        if word < first:
            return self._positions[first]
        return self._positions[word] + min(offset - self._starts[word], len(self.words[word]))

    def locate(self, position: int) -> tuple[int, int]:
        """Return the document and the offset of the character at a position."""
        word = bisect_right(self._positions, position) - 1
        document = bisect_right(self._first_words, word) - 1
        return document, self._starts[word] + position - self._positions[word]

    def describe(self, position: int, side: str) -> str:
        """Describe a position and quote the words there, for a message."""
        if position >= self.length:
            return f"{_file(self.documents, side)} has ended"
        index, offset = self.locate(position)
        document = self.documents[index]
        start = max(0, offset - _QUOTED_CHARACTERS // 2)
        quoted = document.text[start : start + _QUOTED_CHARACTERS]
        return f"document {index + 1} of {_place(document, side)} has {quoted!r}"


def _check_characters(gold: _Ruler, predicted: _Ruler) -> None:
    texts = ["".join(ruler.words) for ruler in (gold, predicted)]
    if not any(texts):
        raise DataError("there is no text to score", _REMEDY, _file(gold.documents, "the gold"))
    if texts[0] != texts[1]:
        position = _first_difference(*texts)
        raise DataError(
            f"the texts do not line up: {gold.describe(position, 'the gold')} "
            f"where {predicted.describe(position, 'the prediction')}",
            _REMEDY,
        )


def _check_sentences(gold: Sequence[Document], predicted: Sequence[Document]) -> None:
    ended: tuple[None, list[str]] = None, []
    both = zip_longest(_sentences(gold), _sentences(predicted), fillvalue=ended)
    for number, ((gold_home, gold_words), (predicted_home, words)) in enumerate(both, 1):
        if gold_words != words:
            same = _first_difference(gold_words, words)
            raise DataError(
                f"sentence {number} does not line up at token {same + 1}: "
                f"{_describe_token(gold, gold_home, gold_words[same:], 'the gold')} where "
                f"{_describe_token(predicted, predicted_home, words[same:], 'the prediction')}",
                _REMEDY,
            )


def _first_difference(first: Sequence[str], second: Sequence[str]) -> int:
    return next(index for index, (a, b) in enumerate(zip_longest(first, second)) if a != b)


def _sentences(documents: Sequence[Document]) -> Iterator[tuple[Document | None, list[str]]]:
    for document in documents:
        if tokens := document.tokens:
            for start, stop in pairwise(tokens.sentence_offsets):
                if start < stop:
                    yield document, list(tokens.words[start:stop])


def _describe_token(
    documents: Sequence[Document], home: Document | None, rest: list[str], side: str
) -> str:
    if home is None:
        return f"{_file(documents, side)} has ended"
    found = f"has {rest[0][:_QUOTED_CHARACTERS]!r}" if rest else "ends the sentence"
    return f"{_place(home, side)} {found}"


def _file(documents: Sequence[Document], side: str) -> str:
    return documents[-1].source if documents and documents[-1].source else side


def _place(document: Document, side: str) -> str:
    name = document.source or side
    return f"{name} (from line {document.line})" if document.line else name
