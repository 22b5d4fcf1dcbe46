"""Kernels for the features of one word at a fixed distance, such as the next word's suffix."""

from typing import NamedTuple

from chaintag.chain.sequences import Features
from chaintag.core.arrays import Ids, Keys, Matrix, Offsets
from chaintag.features.tables import ABSENT
from chaintag.features.templates import SYMBOL_BITS
from chaintag.jit import kernel

EDGE = 0  # the word beyond each end of a sentence, and the symbol of all its attributes
SENTENCE_CASES = ("ordinary", "capitals", "capitalised", "small")  # the symbols after EDGE


class Words(NamedTuple):
    """The attributes of each distinct word."""

    attributes: Matrix[Ids]  # [words, attributes]: symbols
    cases: Ids  # [words]
    identities: Ids  # [words]: equal for words with the same lower case, known to the model or not


class NumberedTokens(NamedTuple):
    """A batch of tokens, each given as the number of its word."""

    words: Ids  # [tokens]
    columns: Matrix[Ids]  # [columns, tokens]: symbols
    names: Ids  # [tokens]: the first mention, for a word with a capital; else ABSENT
    sentence_offsets: Offsets
    document_offsets: Offsets


@kernel
def word_keys(
    attributes: Matrix[Ids], templates: Matrix[Offsets], windows: int, keys: Keys, ends: Offsets
) -> None:
    """Write a bundle of keys for each word and window: the features that it gives from there."""
    size = 0
    for word in range(len(attributes)):
        for row in range(len(templates)):
            symbol = attributes[word, templates[row, 2]]
            keys[size] = templates[row, 1] << 2 * SYMBOL_BITS | symbol
            size += symbol != ABSENT
            ends[word * windows + templates[row, 0]] = size


@kernel
def window_bundles(
    tokens: NumberedTokens, windows: Matrix[Offsets], bundles: Ids, ends: Offsets
) -> None:
    """Write the bundles that each token takes from the words in its windows."""
    size, count = 0, len(windows)
    for sentence in range(len(tokens.sentence_offsets) - 1):
        start, stop = tokens.sentence_offsets[sentence], tokens.sentence_offsets[sentence + 1]
        for t in range(start, stop):
            for window in range(count):
                first, last = t + windows[window, 0], t + windows[window, 1]
                if first == last:
                    word = tokens.words[first] if start <= first < stop else EDGE
                    bundles[size] = word * count + window
                    size += 1
                    continue
                for position in range(max(first, start), min(last + 1, stop)):
                    bundles[size] = tokens.words[position] * count + window
                    size += 1
            ends[t] = size


@kernel
def drop_absent(offsets: Offsets, ids: Ids) -> None:
    """Close the gaps that absent ids leave, in place."""
    size = start = 0
    for item in range(1, len(offsets)):
        for position in range(start, offsets[item]):
            feature = ids[size] = ids[position]
            size += feature != ABSENT
        start, offsets[item] = offsets[item], size


@kernel
def unbundle(
    windows: Features, bundles: Features, context: Features, ids: Ids, ends: Offsets
) -> None:
    """List each token's features in full: those of its bundles, then its context features."""
    size = 0
    for t in range(len(ends)):
        for position in range(windows.offsets[t], windows.offsets[t + 1]):
            bundle = windows.ids[position]
            for k in range(bundles.offsets[bundle], bundles.offsets[bundle + 1]):
                ids[size] = bundles.ids[k]
                size += 1
        for k in range(context.offsets[t], context.offsets[t + 1]):
            ids[size] = context.ids[k]
            size += 1
        ends[t] = size
