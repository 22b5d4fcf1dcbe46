"""Write src/chaintag/data/unicode.safetensors from Unicode 14, which Python 3.11 has.

The file is part of the model format: other tables would need a new name beside it.
"""

import sys
import unicodedata
from itertools import groupby
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from chaintag.core import characters

UNSPACED_SCRIPTS = (
    *("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "BOPOMOFO", "YI "),
    *("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"),
)
SKIN_TONES = range(0x1F3FB, 0x1F400)
IDEOGRAPH_PLANES = range(0x20000, 0x40000)
ZERO_WIDTH_SPACES = "\u200b\ufeff"


def kind(character: str) -> int:
    category = unicodedata.category(character)
    if character.isspace() or category == "Cc" or character in ZERO_WIDTH_SPACES:
        return characters.SPACE
    if category[0] == "M" or ord(character) in SKIN_TONES:
        return characters.MARK
    if ord(character) in IDEOGRAPH_PLANES or (
        category in ("Lo", "Lm", "Nl")
        and unicodedata.name(character, "").startswith(UNSPACED_SCRIPTS)
    ):
        return characters.UNSPACED
    by_category = {
        "Lu": characters.UPPER,
        "Lt": characters.UPPER,
        "Ll": characters.LOWER,
        "Cf": characters.INVISIBLE,
        "L": characters.CASELESS,
        "N": characters.DIGIT,
        "P": characters.PUNCTUATION,
    }
    return by_category.get(category, by_category.get(category[0], characters.SYMBOL))


def main() -> None:
    if unicodedata.unidata_version != "14.0.0":
        sys.exit("Run this with Python 3.11.")
    everything = [chr(point) for point in range(sys.maxunicode + 1)]
    runs = [(value, len(list(run))) for value, run in groupby(map(kind, everything))]
    cased = [character for character in everything if character.lower() != character]
    pairs = {}
    for character in everything:
        parts = unicodedata.decomposition(character).split()
        if len(parts) == 2 and parts[0][0] != "<" and unicodedata.is_normalized("NFC", character):
            base, mark = (int(part, 16) for part in parts)
            pairs[base << characters.CODE_POINT_BITS | mark] = ord(character)
    tables = {
        "run_kinds": np.array([value for value, _ in runs], np.uint8),
        "run_lengths": np.array([length for _, length in runs], np.int32),
        "upper": np.array([ord(character) for character in cased], np.int32),
        "lower": np.array([ord(character.lower()[0]) for character in cased], np.int32),
        "composable": np.array(sorted(pairs), np.int64),
        "composed": np.array([pairs[pair] for pair in sorted(pairs)], np.int32),
    }
    (Path(characters.__file__).parent / "data" / "unicode.safetensors").write_bytes(save(tables))


if __name__ == "__main__":
    main()
