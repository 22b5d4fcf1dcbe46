"""The batch of documents that have tokens. Kernels trust a batch, so the tokens are checked."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from chaintag.core.arrays import CodePoints, Offsets, code_points, offsets_of, string_offsets
from chaintag.core.token_batch import TokenBatch
from chaintag.document import Document, Tokens
from chaintag.jit import objects, python_kernel


def batch_of_documents(documents: Sequence[Document]) -> TokenBatch:
    """Return the batch of given tokens. Refuse a document whose lists were changed since."""
    if batch := _sound_batch(documents):
        return batch
    broken = next(document for document in documents if not _sound_batch([document]))
    raise broken.error(
        f"the tokens of the document {broken.text[:40]!r} no longer fit its text",
        "Do not edit them: make a new one with Document.from_tokens(sentences, tags)",
    )


def _sound_batch(documents: Sequence[Document]) -> TokenBatch | None:
    """Return None unless the sentences cover the words, and these stand in order in the text."""
    tokens = [document.given_tokens() for document in documents]
    words, starts, counts = list[str](), list[int](), list[int]()
    try:
        if not all(map(_has_even_lists, tokens)):
            return None
        for given in tokens:
            words += given.words
            starts += given.starts
            counts.append(len(given.words))
        bounds = [given.sentence_offsets[1:] for given in tokens]
        sentence_ends = np.fromiter(chain.from_iterable(bounds), np.int64)
    except (LookupError, OverflowError, TypeError, ValueError):
        return None
    token_offsets, sentences = offsets_of(counts), list(map(len, bounds))
    sentence_offsets = np.append(0, sentence_ends + np.repeat(token_offsets[:-1], sentences))
    if not len(starts) == len(words) == token_offsets[-1] or (np.diff(sentence_offsets) < 0).any():
        return None
    texts = [document.text for document in documents]
    characters, (firsts, ends) = code_points("".join(texts)), np.empty((2, len(words)), np.int64)
    batch = TokenBatch(
        characters, string_offsets(texts), firsts, ends, sentence_offsets, offsets_of(sentences)
    )
    is_sound = _place_words(id(words), id(starts), token_offsets, batch, np.empty_like(characters))
    return batch if is_sound else None


def _has_even_lists(tokens: Tokens) -> bool:
    count, bounds = len(tokens.words), tokens.sentence_offsets
    beside = [tokens.starts, tokens.source_tags or tokens.words, *tokens.columns.values()]
    return (bounds[0], bounds[-1]) == (0, count) and all(len(each) == count for each in beside)


@python_kernel
def _place_words(
    words: int, starts: int, token_offsets: Offsets, batch: TokenBatch, spelled: CodePoints
) -> bool:
    """Write the batch's starts and ends, and return whether each word stands where it says."""
    for document in range(len(token_offsets) - 1):
        origin, done = batch.text_offsets[document], 0
        size = batch.text_offsets[document + 1] - origin
        for t in range(token_offsets[document], token_offsets[document + 1]):
            word = objects.list_item(words, t)
            start = objects.as_integer(objects.list_item(starts, t), 0)
            length = objects.string_length(word) if start >= 0 else -1
            if not (length >= 0 and done <= start <= size - length):
                objects.clear_error()
                return False
            objects.copy_string(word, spelled.ctypes.data, length, 0)
            for k in range(length):
                if spelled[k] != batch.characters[origin + start + k]:
                    return False
            done = start + length
            batch.starts[t], batch.ends[t] = origin + start, origin + done
    return True
