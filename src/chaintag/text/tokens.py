"""Where a token ends.

Each routine sees `text` from the token's first character on, cut at the longest that a token may
be. That bounds every look ahead, so time is linear whatever the input.
"""

from chaintag.core.arrays import CodePoints
from chaintag.core.characters import (
    CASELESS,
    DIGIT,
    INVISIBLE,
    LOWER,
    MARK,
    SPACE,
    SYMBOL,
    UPPER,
)
from chaintag.jit import routine
from chaintag.text import signs
from chaintag.text.alphabet import APOSTROPHE, COMMA, FLAG, HYPHEN, JOINER, PERIOD, WIDE_STOP
from chaintag.text.tables import (
    ABBREVIATION,
    BEFORE_NUMBER,
    CAPITAL_ABBREVIATION,
    CLITIC,
    OPENER,
    WORD_SIGN,
    Tables,
    code_at,
    facts,
    is_inner_mark,
    role_at,
)

LONGEST_TOKEN = 500
_LONGEST_MAILBOX = 64


def _ascii_set(members: str) -> bytes:
    """Return a table of these ASCII characters, for `_among`."""
    return bytes(chr(code) in members for code in range(128))


_IN_NUMBER = _ascii_set(",:/-")
_IN_MAILBOX = _ascii_set("._+-")
_IN_URL = _ascii_set("!#$%&'()*+,-./:;=?@_~")
_REPEATS = _ascii_set("-=*_~`'#+/<>")
_EYES, _MOUTHS = _ascii_set(":;"), _ascii_set("()DPp")


@routine
def _among(code: int, members: bytes) -> bool:
    return code < len(members) and members[code] != 0


@routine
def token_length(tables: Tables, text: CodePoints, after_word: bool) -> int:
    """Return the length of the token that starts `text`.

    `after_word` says whether a word touches it on the left.
    """
    role = role_at(tables, text, 0)
    end = 1
    if role == FLAG and role_at(tables, text, 1) == FLAG:
        end = 2
    elif not tables.by_character:
        if role <= DIGIT:
            end = _word_end(tables, text)
            end = max(end, _address_end(tables, text, end))
        elif role > SPACE:
            end = _sign_end(tables, text, after_word)
    while MARK <= role_at(tables, text, end) <= INVISIBLE:
        joins = text[end] == signs.ZERO_WIDTH_JOINER and role == SYMBOL
        end += 2 if joins and role_at(tables, text, end + 1) == SYMBOL else 1
    return end


@routine
def _letters_end(tables: Tables, text: CodePoints, position: int) -> int:
    """Return the end of a run of letters and digits, with their marks."""
    while position < len(text):
        role = tables.roles[text[position]]
        if role > DIGIT and role != MARK and role != INVISIBLE:
            break
        position += 1
    return position


@routine
def _word_end(tables: Tables, text: CodePoints) -> int:
    """Return the end of a word: runs of letters, and the signs that hold them together."""
    end = part = 0  # `part` is where the last stretch without a hyphen starts
    while True:
        end = _letters_end(tables, text, end)
        before, role = role_at(tables, text, end - 1), role_at(tables, text, end)
        code, after = code_at(text, end), role_at(tables, text, end + 1)
        if code == signs.DOT:
            if not _stop_is_inside(tables, text, end):
                if not _keeps_stop(tables, text, part, end):
                    return end
                end += 1
                is_compound = role_at(tables, text, end) == HYPHEN and not tables.split_hyphens
                if not is_compound or role_at(tables, text, end + 1) > DIGIT:
                    return end
                part = end + 1  # U.S.-based
        elif after > DIGIT:
            return end
        elif role == APOSTROPHE:
            cut = _clitic_cut(tables, text, end)
            if cut:
                return cut
        elif role == HYPHEN and not tables.split_hyphens:
            part = end + 1
        elif not (
            role == JOINER
            or (before == after == DIGIT and _among(code, _IN_NUMBER))
            or (before == after == UPPER and code == signs.AMPERSAND)
            or (before != DIGIT and after != DIGIT and is_inner_mark(tables, code))
        ):
            return end
        end += 1


@routine
def _stop_is_inside(tables: Tables, text: CodePoints, stop: int) -> bool:
    """Return whether a full stop is part of a word, as in 3.5 and B.Sc. but not in home.Then."""
    after = role_at(tables, text, stop + 1)
    if after == UPPER and role_at(tables, text, stop + 2) == LOWER:
        return code_at(text, stop + 3) == signs.DOT
    return after <= DIGIT


@routine
def _keeps_stop(tables: Tables, text: CodePoints, start: int, stop: int) -> bool:
    """Return whether text[start:stop] is an abbreviation, which keeps the full stop after it."""
    first = role_at(tables, text, start)
    known = facts(tables, text, start, stop + 1)
    if known & ABBREVIATION or (known & CAPITAL_ABBREVIATION and first == UPPER):
        is_ellipsis = code_at(text, stop + 1) == code_at(text, stop + 2) == signs.DOT
        return not is_ellipsis
    if known & BEFORE_NUMBER:
        return role_at(tables, text, stop + 2) == DIGIT
    if stop - start == 1:  # an initial, unless it ends the sentence
        following = stop + 1
        while following < len(text) and tables.roles[text[following]] == SPACE:
            following += 1
        role = role_at(tables, text, following)
        word_end = _letters_end(tables, text, following)
        if role == UPPER and role_at(tables, text, word_end) != PERIOD:
            return first <= LOWER and not facts(tables, text, following, word_end) & OPENER
        return first <= LOWER and (role <= DIGIT or role in (COMMA, HYPHEN))
    letters = 0
    for position in range(start, stop):  # U.S., a.m., B.Sc.
        letters = 0 if text[position] == signs.DOT else letters + 1
        if letters > 2 or tables.roles[text[position]] == DIGIT:
            return False
    return letters < stop - start


@routine
def _clitic_cut(tables: Tables, text: CodePoints, apostrophe: int) -> int:
    """Return where to cut a word that has an apostrophe inside it, or 0 to leave it whole."""
    end = _letters_end(tables, text, apostrophe + 1)
    if facts(tables, text, apostrophe - 1, end) & CLITIC:  # do|n't
        return apostrophe - 1
    if facts(tables, text, apostrophe, end) & CLITIC:  # Ada|'s
        return apostrophe
    if facts(tables, text, 0, apostrophe + 1) & CLITIC:  # l'|Europe
        return apostrophe + 1
    return 0


@routine
def _address_end(tables: Tables, text: CodePoints, word_end: int) -> int:
    """Return the end of the URL or e-mail address that starts with this word, or else 0."""
    code = code_at(text, word_end)
    if (
        code == signs.COLON
        and code_at(text, word_end + 1) == code_at(text, word_end + 2) == signs.SLASH
    ):
        return _url_end(tables, text, word_end)
    if code == signs.SLASH and role_at(tables, text, word_end - 1) == LOWER:  # example.org/page
        for position in range(max(word_end - 5, 1), word_end - 2):
            if text[position] == signs.DOT:
                return _url_end(tables, text, word_end)
    at = word_end
    while at < _LONGEST_MAILBOX and _among(code_at(text, at), _IN_MAILBOX):
        at = _letters_end(tables, text, at + 1)
    end = at
    if code_at(text, at) == signs.AT:
        while role_at(tables, text, end + 1) <= DIGIT:
            end = _letters_end(tables, text, end + 1)
            if not _among(code_at(text, end), _IN_MAILBOX):
                break
    return end if end > at else 0


@routine
def _url_end(tables: Tables, text: CodePoints, position: int) -> int:
    """Return the end of a URL, before any punctuation but a slash or a bracket that it opened."""
    end, brackets = position, 0
    while role_at(tables, text, position) <= DIGIT or _among(code_at(text, position), _IN_URL):
        code = text[position]
        brackets += (code == signs.LEFT_BRACKET) - (code == signs.RIGHT_BRACKET)
        if brackets < 0:
            break
        position += 1
        if tables.roles[code] <= DIGIT or code == signs.SLASH or code == signs.RIGHT_BRACKET:
            end = position
    return end


@routine
def _sign_end(tables: Tables, text: CodePoints, after_word: bool) -> int:
    """Return the end of a token that starts with punctuation or a symbol."""
    code, role = code_at(text, 0), role_at(tables, text, 0)
    end = 1
    if role == APOSTROPHE and role_at(tables, text, 1) <= CASELESS:
        end = _letters_end(tables, text, end)
        return end if facts(tables, text, 0, end) & CLITIC else 1
    if (
        (code == signs.HASH or code == signs.AT)
        and not after_word
        and facts(tables, text, 0, 1) & WORD_SIGN
    ):
        while role_at(tables, text, end) <= DIGIT or code_at(text, end) == signs.UNDERSCORE:
            end = _letters_end(tables, text, end + 1)
    elif _among(code, _EYES):  # :-)
        mouth = 2 if code_at(text, 1) == signs.MINUS else 1
        if _among(code_at(text, mouth), _MOUTHS) and role_at(tables, text, mouth + 1) > DIGIT:
            return mouth + 1
    elif PERIOD <= role <= WIDE_STOP:
        while role_at(tables, text, end) == role:
            end += 1
    elif _among(code, _REPEATS):
        while code_at(text, end) == code:
            end += 1
    return end
