"""Finding the sentences of unlabelled text that the labelled data or the dev data holds."""

import re
from collections.abc import Iterable, Iterator, Sequence

from chaintag.document import Document
from chaintag.training.data.checks import sentences

_PHRASE_WORDS = 5


class SeenText:
    """The sentences of the labelled data and the dev data.

    Dev text flatters a score, so it is also found where sentences were cut another way.
    """

    def __init__(self, labelled: Sequence[Document], dev: Sequence[Document]) -> None:
        # A sentence's characters are the same however it was cut into tokens.
        self._spellings = set(map("".join, sentences([*labelled, *dev])))
        self._dev_phrases = {p for d in dev for p in _phrases(d.given_tokens().words)}

    def holds(self, documents: Iterable[Document]) -> Iterator[bool]:
        """Tell for each sentence whether it has been seen, or most of it lies in the dev data."""
        for words in sentences(documents):
            phrases = _phrases(words) if self._dev_phrases else []
            is_in_dev = 2 * sum(phrase in self._dev_phrases for phrase in phrases) > len(phrases)
            yield is_in_dev or "".join(words) in self._spellings


def _phrases(tokens: Sequence[str]) -> list[tuple[str, ...]]:
    words = re.findall(r"\w+", " ".join(tokens))
    return list(zip(*(words[at:] for at in range(_PHRASE_WORDS)), strict=False))
