"""Lists of tokens to a batch, and a path to lists of tags.

In plain Python these two steps would add a quarter to the time of `predict`.
"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from chaintag.core.arrays import CodePoints, Ids, Offsets
from chaintag.core.token_batch import TokenBatch
from chaintag.document import flatten, sentence_lengths
from chaintag.errors import UsageError
from chaintag.jit import objects, python_kernel

_SPACE, _LINE_BREAK = ord(" "), ord("\n")
_USUAL_ROOM = 2_000, 16_000  # tokens and characters


def batch_of_sentences(sentences: Sequence[Sequence[str]]) -> TokenBatch:
    """Return one document's tokens as a batch, in the text that `Document.from_tokens` makes."""
    if batch := _batch_of_lists(sentences):
        return batch
    lengths = sentence_lengths(sentences, "predict")
    lists = [list(sentence) for sentence in sentences]
    if lengths == list(map(len, lists)) and (batch := _batch_of_lists(lists)):
        return batch
    flatten(sentences, lengths, "token")  # names the token that is no string
    raise UsageError("predict takes lists of strings that stay the same while it reads them")


def _batch_of_lists(sentences: Any) -> TokenBatch | None:
    """Return None for anything but a list of lists of strings."""
    tokens, size = _USUAL_ROOM
    while type(sentences) is list:
        sentences = sentences.copy()  # which no other thread can change
        offsets, bounds = np.empty(len(sentences) + 1, np.int64), np.empty(tokens + 1, np.int64)
        characters = np.empty(size, np.uint32)
        tokens, size = _copy_words(id(sentences), id(list), offsets, bounds, characters)
        if tokens < 0:
            break
        if tokens < len(bounds) and size <= len(characters):
            size = max(size - 1, 0)  # no line break follows the last sentence
            texts, documents = np.array((0, size)), np.array((0, len(offsets) - 1))
            starts, ends = bounds[:tokens], bounds[1 : tokens + 1] - 1
            return TokenBatch(characters[:size], texts, starts, ends, offsets, documents)
    return None


@python_kernel
def _copy_words(
    sentences: int, list_type: int, offsets: Offsets, bounds: Offsets, characters: CodePoints
) -> tuple[int, int]:
    """Write what fits, and return how many tokens and characters there are; -1 for a wrong type."""
    tokens = size = offsets[0] = bounds[0] = 0
    for sentence in range(len(offsets) - 1):
        given = objects.list_item(sentences, sentence)
        if objects.type_of(given) != list_type:  # a subclass may iterate in its own way
            return -1, -1
        # A copy keeps the words alive, even where no GIL stops another thread changing the list.
        words = objects.new_slice(given, 0, sys.maxsize)
        if not words:
            objects.clear_error()
            return -1, -1
        for position in range(objects.list_size(words)):
            word = objects.list_item(words, position)
            length = objects.string_length(word)
            if length < 0:
                objects.clear_error()
                objects.drop_reference(words)
                return -1, -1
            tokens, size = tokens + 1, size + length + 1
            if tokens < len(bounds) and size <= len(characters):
                address = characters.ctypes.data + (size - 1 - length) * characters.itemsize
                objects.copy_string(word, address, length, 0)
                characters[size - 1], bounds[tokens] = _SPACE, size
        objects.drop_reference(words)
        if 0 < size <= len(characters):
            characters[size - 1] = _LINE_BREAK
        offsets[sentence + 1] = tokens
    return tokens, size


def tag_lists(path: Ids, sentence_offsets: Offsets, tags: list[str]) -> list[list[str]]:
    """Return the tags of each sentence's labels."""
    sentences: list[list[str]] = [[]] * (len(sentence_offsets) - 1)
    if not _fill_lists(path, sentence_offsets, id(tags), id(sentences)):
        raise MemoryError
    return sentences


@python_kernel
def _fill_lists(path: Ids, offsets: Offsets, tags: int, sentences: int) -> bool:
    for sentence in range(len(offsets) - 1):
        start, stop = offsets[sentence], offsets[sentence + 1]
        row = objects.new_list(stop - start)
        if not row:
            objects.clear_error()
            return False
        for t in range(start, stop):
            tag = objects.list_item(tags, path[t])
            objects.set_item(row, t - start, objects.new_reference(tag))
        objects.set_item(sentences, sentence, row)
    return True
