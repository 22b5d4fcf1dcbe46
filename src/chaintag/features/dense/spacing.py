"""Where a transformer's input has spaces: not between the characters of Chinese, say."""

import re
from collections.abc import Sequence
from itertools import pairwise

from chaintag.core.token_batch import TokenBatch, words_by_document

# Thai, Lao, Tibetan, Myanmar, Khmer, and Chinese and Japanese with their punctuation.
# Saved models depend on these ranges.
_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f"
    "\U00020000-\U0003ffff]"
)


class Joined(str):
    """A word that follows the one before it without a space."""

    __slots__ = ()


def has_unspaced_script(text: str) -> bool:
    """Return whether any of a text is in a script that puts no spaces between words."""
    return not text.isascii() and _UNSPACED.search(text) is not None


def joined_numbers(words: Sequence[str]) -> list[int]:
    """Return the positions of the words that have no space before them."""
    return [number for number, word in enumerate(words) if isinstance(word, Joined)]


def sentence_as_written(words: Sequence[str], starts: Sequence[int]) -> list[str]:
    """Mark the words that have no space before them, in a sentence with such a script.

    Other sentences keep a space between all tokens, so that raw text looks as given tokens do.
    """
    if not has_unspaced_script("".join(words)):
        return list(words)
    joins = [a + len(word) == b for word, (a, b) in zip(words, pairwise(starts), strict=False)]
    if not any(joins):  # given tokens, whose spaces a reader has put in
        joins = [
            has_unspaced_script(left[-1:] + right[:1]) or len(left) == len(right) == 1
            for left, right in pairwise(words)
        ]
    return [
        Joined(w) if is_joined else w for w, is_joined in zip(words, [False, *joins], strict=True)
    ]


def documents_as_written(batch: TokenBatch) -> list[list[str]]:
    """Return the words of each document, marked by `sentence_as_written`."""
    words = [word for document in words_by_document(batch) for word in document]
    starts = batch.starts.tolist()
    for first, stop in pairwise(batch.sentence_offsets.tolist()):
        words[first:stop] = sentence_as_written(words[first:stop], starts[first:stop])
    return [words[a:b] for a, b in pairwise(batch.sentence_offsets[batch.document_offsets])]
