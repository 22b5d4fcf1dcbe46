"""The part that each character plays in splitting text. Frozen, like the tables beneath it."""

from functools import cache

import numpy as np

from chaintag.core.arrays import Bytes, CodePoints, code_points
from chaintag.core.characters import DIGIT, SYMBOL, characters

# A role is a kind of `chaintag.core.characters`, or one of these finer kinds of punctuation.
PERIOD, STOP, WIDE_STOP, CLOSER, QUOTE, APOSTROPHE, HYPHEN, COMMA, JOINER, BULLET, FLAG = range(
    SYMBOL + 1, SYMBOL + 12
)

_MEMBERS = {
    PERIOD: ".．…",
    STOP: "!?‼⁇⁈⁉\u037e",
    WIDE_STOP: "。｡！？؟۔।॥։።፧។။།᠃",  # these need neither a space nor a capital after them
    CLOSER: ")]}”»›）］】》〉」』",
    QUOTE: '"',
    APOSTROPHE: "'’´",
    HYPHEN: "-\u2010\u2011",
    COMMA: ",;،؛，、；",
    JOINER: "_·׳״",  # part of a word when they stand inside it
    BULLET: "*#•‣◦▪■●–—",
    FLAG: "".join(map(chr, range(0x1F1E6, 0x1F200))),  # two of them make a flag
}

FOLDED_CODES = 0x10000  # later code points fold to themselves


@cache
def role_table() -> Bytes:
    """Return the role of each code point."""
    roles = characters().kinds.copy()
    for role, members in _MEMBERS.items():
        roles[code_points(members)] = role
    return roles


@cache
def fold_table() -> CodePoints:
    """Return each code point's case-folded form: lower case, one digit and one apostrophe."""
    folded = np.arange(FOLDED_CODES) + characters().lower_shift[:FOLDED_CODES]
    roles = role_table()[:FOLDED_CODES]
    folded[roles == DIGIT] = ord("0")
    folded[roles == APOSTROPHE] = ord("'")
    return folded.astype(np.uint32)


def fold(word: str) -> str:
    """Return a word in the case-folded form in which the word lists are searched."""
    table = fold_table()
    return "".join(
        [chr(table[code]) if code < FOLDED_CODES else chr(code) for code in map(ord, word)]
    )
