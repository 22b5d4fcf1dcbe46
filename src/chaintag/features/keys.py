"""The kernels that apply templates to words and tokens. They know only integers."""

from typing import NamedTuple

import numpy as np

from chaintag.arrays import Ids, Keys, Offsets
from chaintag.chain.sequences import Features
from chaintag.features.spelling import CAPITALISED, CAPITALS, SMALL, UNCASED
from chaintag.features.tables import ABSENT
from chaintag.features.templates import (
    DOCUMENT_START,
    ELSEWHERE,
    MENTIONS_EACH_SIDE,
    NAMES,
    RUN_END,
    RUN_START,
    SENTENCE_END,
    SENTENCE_START,
    SYMBOL_BITS,
    TOKEN,
)
from chaintag.jit import int64, kernel, routine, unsigned

EDGE = 0  # the word beyond each end of a sentence, and the symbol of all its attributes
SENTENCE_CASES = ("ordinary", "capitals", "capitalised", "small")  # the symbols after EDGE

# A token's places: its anchors, then the same word's nearest and first mentions in the document.
EARLIER, LATER, FIRST_MENTION, PLACES = 6, 7, 8, 9


class Words(NamedTuple):
    """What is known of each distinct word."""

    attributes: Ids  # [words, attributes]: symbols
    cases: Ids  # [words]
    identities: Ids  # [words]: equal for words with the same lower case, known to the model or not


class Tokens(NamedTuple):
    """A batch of tokens, as words."""

    words: Ids  # [tokens]
    columns: Ids  # [columns, tokens]: symbols
    places: Ids  # [tokens, PLACES]
    names: Ids  # [tokens]: the first mention, for a word with a capital; else ABSENT
    sentence_offsets: Offsets
    document_offsets: Offsets


@kernel
def word_keys(attributes: Ids, templates: Offsets, windows: int, keys: Keys, ends: Offsets) -> None:
    """The keys that each word gives from each window: a bundle of them for each such pair."""
    size = 0
    for word in range(len(attributes)):
        for row in range(len(templates)):
            symbol = attributes[word, templates[row, 2]]
            keys[size] = templates[row, 1] << 2 * SYMBOL_BITS | symbol
            size += symbol != ABSENT
            ends[word * windows + templates[row, 0]] = size


@kernel
def window_bundles(tokens: Tokens, windows: Offsets, bundles: Ids, ends: Offsets) -> None:
    """The bundles that each token takes from the words in its windows."""
    size, count = np.uint64(0), len(windows)
    for sentence in range(len(tokens.sentence_offsets) - 1):
        start, stop = tokens.sentence_offsets[sentence], tokens.sentence_offsets[sentence + 1]
        for t in range(start, stop):
            for window in range(count):
                first, last = t + windows[window, 0], t + windows[window, 1]
                if first == last:
                    word = tokens.words[unsigned(first)] if start <= first < stop else EDGE
                    bundles[size] = word * count + window
                    size += np.uint64(1)
                    continue
                for position in range(max(first, start), min(last + 1, stop)):
                    bundles[size] = tokens.words[unsigned(position)] * count + window
                    size += np.uint64(1)
            ends[t] = size


@kernel
def find_places(tokens: Tokens, words: Words, latest: Ids, case_column: int) -> None:
    """Fill in places, names and the sentences' cases. `latest` [identities] is scratch."""
    places, sentence_offsets = tokens.places, tokens.sentence_offsets
    for document in range(len(tokens.document_offsets) - 1):
        first_sentence = tokens.document_offsets[document]
        opening = sentence_offsets[first_sentence]
        for sentence in range(first_sentence, tokens.document_offsets[document + 1]):
            start, stop = sentence_offsets[sentence], sentence_offsets[sentence + 1]
            small = capitalised = capitals = 0
            for t in range(start, stop):
                word = unsigned(tokens.words[t])
                case, identity = words.cases[word], unsigned(words.identities[word])
                small += case == SMALL
                capitalised += case == CAPITALISED
                capitals += case == CAPITALS
                places[t, TOKEN], places[t, DOCUMENT_START] = t, opening
                places[t, SENTENCE_START], places[t, SENTENCE_END] = start, stop - 1
                joins = t > start and _is_cased_name(tokens, words, t - 1)
                places[t, RUN_START] = places[t - 1, RUN_START] if joins else t

                # `latest` may hold anything from earlier batches, so check what it says.
                earlier = latest[identity]
                places[t, EARLIER] = places[t, LATER] = ABSENT
                places[t, FIRST_MENTION] = t
                if opening <= earlier < t and words.identities[tokens.words[earlier]] == identity:
                    places[t, EARLIER], places[earlier, LATER] = earlier, t
                    places[t, FIRST_MENTION] = places[earlier, FIRST_MENTION]
                latest[identity] = t
                is_name = _is_cased_name(tokens, words, t)
                tokens.names[t] = places[t, FIRST_MENTION] if is_name else ABSENT

            kind = 0
            if small == 0 and capitals + capitalised > 0:
                kind = 2 if capitalised else 1
            elif small > 0 and capitals + capitalised == 0:
                kind = 3
            for t in range(stop - 1, start - 1, -1):
                joins = t + 1 < stop and _is_cased_name(tokens, words, t + 1)
                places[t, RUN_END] = places[t + 1, RUN_END] if joins else t
                if case_column >= 0:
                    tokens.columns[case_column, t] = EDGE + 1 + kind


@routine
def _is_cased_name(tokens: Tokens, words: Words, t: int) -> bool:
    return bool(CAPITALISED <= words.cases[unsigned(tokens.words[unsigned(t)])] < UNCASED)


@routine
def _symbol(tokens: Tokens, words: Words, places: Ids, part: Offsets) -> int:
    """What a template's part (attribute, anchor, offset) reads at the token with these places."""
    attribute, anchor = part[0], unsigned(part[1])
    position = places[anchor] + part[2]
    if anchor == DOCUMENT_START:
        places = tokens.places[unsigned(places[anchor])]
    if not places[SENTENCE_START] <= position <= places[SENTENCE_END]:
        return EDGE
    if attribute < 0:
        return int64(tokens.columns[-1 - attribute, position])
    return int64(words.attributes[unsigned(tokens.words[unsigned(position)]), unsigned(attribute)])


@routine
def _key(tokens: Tokens, words: Words, places: Ids, template: Offsets) -> int:
    """ABSENT if either symbol is, which makes the bits negative."""
    first = _symbol(tokens, words, places, template[3:])
    second = _symbol(tokens, words, places, template[6:]) if template[2] == 2 else 0
    key = template[1] << 2 * SYMBOL_BITS | second << SYMBOL_BITS | first
    return max(int64(key), ABSENT)


@kernel
def token_keys(
    tokens: Tokens, words: Words, templates: Offsets, scopes: Offsets, keys: Keys, ends: Offsets
) -> None:
    """The keys of the templates that belong to no window. Some may be ABSENT."""
    size, places = 0, tokens.places
    for t in range(len(tokens.words)):
        is_name = words.cases[tokens.words[t]] >= CAPITALISED
        for row in range(scopes[ELSEWHERE] if is_name else scopes[NAMES]):
            keys[np.uint64(size)] = _key(tokens, words, places[t], templates[row])
            size += 1
        if is_name and scopes[ELSEWHERE] < len(templates):
            size += _mention_keys(tokens, words, t, templates[scopes[ELSEWHERE] :], keys[size:])
        ends[t] = size


@routine
def _mention_keys(tokens: Tokens, words: Words, t: int, templates: Offsets, keys: Keys) -> int:
    """Write each distinct key of a token's other mentions, and return their number."""
    size, count = 0, len(templates)
    for direction in range(EARLIER, LATER + 1):
        mention = tokens.places[t, direction]
        for _ in range(MENTIONS_EACH_SIDE):
            if mention == ABSENT:
                break
            for row in range(count):
                keys[unsigned(size + row)] = _key(
                    tokens, words, tokens.places[unsigned(mention)], templates[row]
                )
            for before in range(0, size, count):
                for row in range(count):
                    is_repeat = keys[unsigned(before + row)] == keys[unsigned(size + row)]
                    keys[unsigned(size + row)] |= -int64(is_repeat)
            size, mention = size + count, tokens.places[unsigned(mention), direction]
    kept = 0
    for position in range(size):
        key = keys[unsigned(kept)] = keys[position]
        kept += key != ABSENT
    return kept


@kernel
def drop_absent(offsets: Offsets, ids: Ids) -> None:
    """Close the gaps that absent ids leave, in place."""
    size = start = 0
    for item in range(1, len(offsets)):
        for position in range(start, offsets[item]):
            feature = ids[np.uint64(size)] = ids[np.uint64(position)]
            size += feature != ABSENT
        start, offsets[item] = offsets[item], size


@kernel
def unbundle(windows: Features, bundles: Features, own: Features, ids: Ids, ends: Offsets) -> None:
    """List each token's features in full: those of its bundles, then its own."""
    size = np.uint64(0)
    for t in range(len(ends)):
        for position in range(windows.offsets[t], windows.offsets[t + 1]):
            bundle = windows.ids[position]
            for k in range(bundles.offsets[bundle], bundles.offsets[bundle + 1]):
                ids[size] = bundles.ids[np.uint64(k)]
                size += np.uint64(1)
        for k in range(own.offsets[t], own.offsets[t + 1]):
            ids[size] = own.ids[np.uint64(k)]
            size += np.uint64(1)
        ends[t] = size
