"""The words of texts as mentions are compared: without letter case, accents and punctuation."""

import re
import unicodedata
from functools import cache, lru_cache
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
import regex  # type: ignore[import-untyped]

from chaintag.core.arrays import Bytes, CodePoints, Keys, Offsets
from chaintag.jit import direct_kernel

Words = tuple[str, ...]

# These scripts have no spaces, or join particles to a name, so each letter counts as a word.
_BY_LETTER = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    r"\p{Hangul}\p{Arabic}\p{Hebrew}"
)
_WORD = regex.compile(
    rf"[\p{{L}}--[{_BY_LETTER}]][\p{{L}}\p{{M}}\u00ad--[{_BY_LETTER}]]*|\p{{N}}+|\p{{L}}\p{{M}}*",
    regex.V1,
)
_ASCII_WORD = re.compile("[A-Za-z]+|[0-9]+")  # the same in ASCII, and much faster
_OPENINGS = "a1中"  # a first character for each of _WORD's three kinds


@lru_cache(maxsize=1 << 16)
def _folded(word: str) -> str:
    """Return a word without letter case and accents, as it may be typed."""
    letters = unicodedata.normalize("NFKD", word.casefold().replace("ı", "i"))
    return re.sub("[\u00ad\u0300-\u036f]", "", letters)


def words_of(name: str) -> Words:
    """Return what all spellings of a name share."""
    if name.isascii():
        return tuple(_ASCII_WORD.findall(name.lower()))
    return tuple(map(_folded, _WORD.findall(name)))


class BatchWords(NamedTuple):
    """The words of a batch's texts.

    The key of a stretch is sums[end] - sums[start]. Stretches with the same `words_of` have the
    same key, and so does those words' concatenation. Few others do, but anagrams are among them.
    """

    starts: Offsets
    ends: Offsets
    sums: Keys  # [characters + 1]


class _Alphabet(NamedTuple):
    """What _WORD and `_folded` make of each character. An entry is filled in when first needed."""

    opens: Bytes  # the bit of the kind of word that it starts, or 0
    continues: Bytes  # the bits of the kinds that it may go on
    values: Keys  # the sum of a hash of each character that it is folded to
    is_known: Bytes


def batch_words(characters: CodePoints, text_offsets: Offsets) -> BatchWords:
    """Return the words of texts that lie end to end."""
    alphabet, room = _alphabet(), len(characters) + 1
    words = BatchWords(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64))
    while (count := _find_words(characters, text_offsets, alphabet, words)) < 0:
        for code in np.unique(characters[alphabet.is_known[characters] == 0]).tolist():
            _learn(code, alphabet)
    return words._replace(starts=words.starts[:count], ends=words.ends[:count])


@cache
def _alphabet() -> _Alphabet:
    opens, continues, is_known = np.zeros((3, 0x110000), np.uint8)
    return _Alphabet(opens, continues, np.zeros(0x110000, np.int64), is_known)


def _learn(code: int, alphabet: _Alphabet) -> None:
    character = chr(code)
    if _WORD.fullmatch(character):
        kinds = (n for n, more in enumerate(["a", "1", ""]) if _WORD.fullmatch(character + more))
        alphabet.opens[code] = 1 << next(kinds)
    fits = (_WORD.match(opening + character).end() == 2 for opening in _OPENINGS)
    alphabet.continues[code] = sum(fit << kind for kind, fit in enumerate(fits))
    hashes = (blake2b(ord(c).to_bytes(4), digest_size=7).digest() for c in _folded(character))
    alphabet.values[code] = sum(map(int.from_bytes, hashes))
    alphabet.is_known[code] = True  # last, since other threads read the tables meanwhile


@direct_kernel
def _find_words(
    characters: CodePoints, text_offsets: Offsets, alphabet: _Alphabet, words: BatchWords
) -> int:
    """Fill in the words and return their number; or -1, if the alphabet lacks a character.

    Where a word ends is hard to foresee, so arithmetic stands in for branches.
    """
    started = ended = total = words.sums[0] = 0
    are_known = 1
    for text in range(len(text_offsets) - 1):
        kind = 0  # of the word that is open
        for at in range(text_offsets[text], text_offsets[text + 1]):
            code = characters[at]
            are_known &= alphabet.is_known[code]
            goes_on = kind & alphabet.continues[code]
            words.starts[started] = words.ends[ended] = at
            ended += goes_on != kind
            kind = goes_on | alphabet.opens[code] * (goes_on == 0)
            started += goes_on != kind
            total = words.sums[at + 1] = total + alphabet.values[code] * (kind != 0)
        words.ends[ended] = text_offsets[text + 1]
        ended = started
    return started if are_known else -1
