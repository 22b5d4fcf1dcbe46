"""What kernels know of each code point.

The tables are frozen in a data file, because Python's own follow its Unicode version and a saved
model must predict the same everywhere.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load

from chaintag.core.arrays import Bytes, Ids, Keys

# Kinds of character. Those up to DIGIT make up words.
UPPER, LOWER, CASELESS, DIGIT = 0, 1, 2, 3
UNSPACED = 4  # a letter of a script that is written without spaces
MARK = 5  # combines with the character before it
INVISIBLE = 6  # soft hyphens, joiners, direction marks
SPACE = 7  # white space and control characters
PUNCTUATION = 8
SYMBOL = 9

CODE_POINT_BITS = 21


class Characters(NamedTuple):
    """Tables for kernels."""

    kinds: Bytes  # [code point]
    lower_shift: Ids  # [code point], added to it for lower case; only as long as needed
    composable: Keys  # sorted: base << CODE_POINT_BITS | mark
    composed: Ids  # the one character that each of those pairs makes


@cache
def characters() -> Characters:
    """Return the tables, which are loaded once."""
    stored = load((Path(__file__).parent.parent / "data" / "unicode.safetensors").read_bytes())
    lower_shift = np.zeros(stored["upper"][-1] + 1, np.int32)
    lower_shift[stored["upper"]] = stored["lower"] - stored["upper"]
    kinds = np.repeat(stored["run_kinds"], stored["run_lengths"])
    return Characters(kinds, lower_shift, stored["composable"].copy(), stored["composed"].copy())
