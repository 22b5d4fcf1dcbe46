"""Where words begin and end, in scripts that show it and in those that do not."""

import re
import unicodedata

ASTRAL = re.compile("[\U00010000-\U0010ffff]")  # characters that are two units in UTF-16

_SURROGATE = re.compile("[\ud800-\udfff]")
_FLAG_HALVES = "".join(map(chr, range(0x1F1E6, 0x1F200)))
# A skin tone, a part of a region's flag, or either side of a joiner.
_IN_EMOJI = re.compile("[\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]|(\u200d|(?<=\u200d))[^\\w\\s]")
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
# Korean joins particles to the end of a name; Arabic and Hebrew join them to its start.
_WITH_PARTICLES = ("HANGUL", "ARABIC", "HEBREW")


def without_surrogates(text: str) -> str:
    """Return a text with U+FFFD for each lone surrogate, which UTF-8 cannot hold."""
    return _SURROGATE.sub("\ufffd", text)


def is_unspaced(character: str) -> bool:
    """Return whether a letter is of a script that puts no spaces between words."""
    return not character.isascii() and unicodedata.name(character, "").startswith(_UNSPACED)


def splits_word(text: str, offset: int) -> bool:
    """Return whether an offset lies between two letters or digits of a script with spaces."""
    pair = text[max(offset - 1, 0) : offset + 1]
    is_letters = all(unicodedata.category(character)[0] in "LMN" for character in pair)
    return len(pair) == 2 and is_letters and not any(map(is_unspaced, pair))


def splits_letter(text: str, offset: int) -> bool:
    """Return whether an offset parts a letter from its marks, or lies inside an emoji or a flag."""
    if not 0 < offset < len(text) or text[offset].isascii():
        return False
    if text[offset] in _FLAG_HALVES:
        before = text[max(offset - 200, 0) : offset]
        return (len(before) - len(before.rstrip(_FLAG_HALVES))) % 2 == 1
    return unicodedata.category(text[offset])[0] == "M" or bool(_IN_EMOJI.match(text, offset))


def may_have_particle(text: str, start: int, end: int) -> bool:
    """Return whether a name's script often writes it as only a part of a word."""
    joined = text[max(start - 1, 0) : start], text[end : end + 1]
    before, after = (unicodedata.name(letter or " ", "") for letter in joined)
    return before.startswith(_WITH_PARTICLES) or after.startswith(_WITH_PARTICLES)
