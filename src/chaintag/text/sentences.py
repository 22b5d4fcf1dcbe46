"""Where a sentence ends, given the tokens of a text."""

from typing import NamedTuple

from chaintag.core.arrays import Bytes, CodePoints, Offsets
from chaintag.core.characters import DIGIT, LOWER, SPACE, UNSPACED, UPPER
from chaintag.jit import routine
from chaintag.text import signs
from chaintag.text.alphabet import BULLET, CLOSER, COMMA, HYPHEN, PERIOD, QUOTE, STOP, WIDE_STOP
from chaintag.text.tables import (
    AUTO,
    CAPITAL_ABBREVIATION,
    LINES,
    OPENER,
    Tables,
    code_at,
    facts,
    role_at,
)

LONGEST_SENTENCE = 500
_LONG_SENTENCE = 400  # from here on, a comma or a line break ends it
_NARROWEST_PAGE = 40  # nobody wraps lines at fewer characters
_WIDEST_ITEM = 50  # a line of a list or a signature, with the next line's first word
_DASHES = signs.EN_DASH, signs.EM_DASH
_AFTER_ITEM_NUMBER = signs.DOT, signs.RIGHT_BRACKET
_NO_STOP = -1


class SplitText(NamedTuple):
    """One text and its tokens."""

    text: CodePoints
    starts: Offsets
    ends: Offsets
    roles: Bytes  # of each token's first visible character


@routine
def find_sentences(tables: Tables, split: SplitText, firsts: Offsets) -> int:
    """Write the first token of each sentence into `firsts`, and return their number."""
    text, starts, ends, roles = split
    count = first = line = 0  # `first` and `line`: the tokens that open this sentence and line
    stop = _NO_STOP  # the token that may end this sentence, once what clings to it has passed
    is_quoted = False
    for token in range(len(starts)):
        role = roles[token]
        if _is_uneventful(split, token) & (stop == _NO_STOP) & (token - first < _LONG_SENTENCE):
            continue
        is_new, breaks = token == 0, 0
        if token > 0:
            breaks = _line_breaks(text, ends[token - 1], starts[token])
            if tables.sentences != AUTO:
                is_new = breaks > 0 and tables.sentences == LINES
            else:
                if stop != _NO_STOP and not _clings(tables, split, stop, token, is_quoted):
                    is_new = _stop_ends_sentence(tables, split, first, stop, token)
                    stop = _NO_STOP
                if breaks and not is_new:
                    is_new = breaks > 1 or _line_ends_sentence(tables, split, first, line, token)
                elif tables.version > 1 and not is_new:
                    is_new = _is_set_apart(tables, split, token)
            if token - first >= _LONG_SENTENCE:
                is_pause = breaks > 0 or roles[token - 1] == COMMA
                is_new = is_new or is_pause or token - first == LONGEST_SENTENCE
        if is_new:
            firsts[count] = first = token
            count += 1
            stop = _NO_STOP
        if breaks:
            line = token
        is_quoted = (is_quoted and breaks < 2) != (role == QUOTE)
        if PERIOD <= role <= WIDE_STOP or text[ends[token] - 1] == signs.DOT:
            stop = token
    return count


@routine
def _is_uneventful(split: SplitText, token: int) -> bool:
    """Return whether a token is a word without a full stop, one space after the token before."""
    text, starts, ends, roles = split
    gap = ends[max(token - 1, 0)]
    is_spaced = (starts[token] == gap + 1) & (text[min(gap, len(text) - 1)] == signs.BLANK)
    return bool(is_spaced & (roles[token] <= DIGIT) & (text[ends[token] - 1] != signs.DOT))


@routine
def _line_breaks(text: CodePoints, start: int, end: int) -> int:
    """Count the line breaks in some white space. A page or paragraph break counts as two."""
    feeds = returns = 0
    for position in range(start, end):
        code = text[position]
        returns += code == signs.RETURN
        if code == signs.LINE_FEED or code == signs.NEXT_LINE or code == signs.LINE_SEPARATOR:
            feeds += 1
        elif code == signs.FORM_FEED or code == signs.PARAGRAPH_SEPARATOR:
            feeds += 2
    return feeds if feeds else returns


@routine
def _clings(tables: Tables, split: SplitText, stop: int, token: int, is_quoted: bool) -> bool:
    """Return whether a token belongs with the stop before it, as a closing quote or a [1] does."""
    text, starts, ends, roles = split
    role, is_spaced = roles[token], starts[token] > ends[token - 1]
    if role == CLOSER or (role == QUOTE and is_quoted):
        return not is_spaced or role_at(tables, text, ends[token]) > UNSPACED
    if PERIOD <= role <= WIDE_STOP:
        return True
    if is_spaced or role == COMMA or roles[stop] == WIDE_STOP:
        return False
    return bool(role > UNSPACED or (role == DIGIT and token > stop + 1))


@routine
def _is_opener(tables: Tables, split: SplitText, token: int) -> bool:
    text, start, end = split.text, split.starts[token], split.ends[token]
    is_whole = end - start > 1 or role_at(tables, text, end) == SPACE  # not the A of A-League
    return is_whole and facts(tables, text, start, end) & OPENER != 0


@routine
def _word_from(split: SplitText, token: int) -> int:
    """Return this token, or the next if this is a sign such as an opening quote."""
    return token + 1 if split.roles[token] > SPACE and token + 1 < len(split.roles) else token


@routine
def _stop_ends_sentence(
    tables: Tables, split: SplitText, first: int, stop: int, token: int
) -> bool:
    """Return whether `token` opens a sentence after the mark or abbreviation at `stop`."""
    text, starts, ends, roles = split
    word = _word_from(split, token)
    is_opener = _is_opener(tables, split, word)
    if roles[token] == COMMA:
        return False
    if roles[stop] == WIDE_STOP or (roles[stop] == STOP and roles[word] == UNSPACED):
        return True
    if stop == first + 1 and roles[first] == DIGIT and ends[first] - starts[first] <= 2:
        return False  # the number of a list item
    is_weak = roles[stop] < SPACE or starts[token] == ends[token - 1]
    if roles[stop] == PERIOD:  # an ellipsis
        is_weak |= ends[stop] - starts[stop] > 1 or text[starts[stop]] == signs.ELLIPSIS
    elif stop > 0:  # Yahoo!
        is_weak |= facts(tables, text, starts[stop - 1], ends[stop]) & CAPITAL_ABBREVIATION != 0
    if is_weak:
        return is_opener and roles[word] == UPPER
    if roles[word] == LOWER:  # in text without capitals, but not in: "Why?" he asked
        is_plain = roles[stop] != STOP or token == stop + 1
        return is_plain and (is_opener or roles[first] == LOWER)
    return True


@routine
def _line_ends_sentence(
    tables: Tables, split: SplitText, first: int, line: int, token: int
) -> bool:
    """Return whether the single line break before `token` is more than a wrapped line."""
    text, starts, ends, roles = split
    before, after = roles[token - 1], roles[token]
    is_heading = text[ends[line] - 1] == signs.HASH and roles[line] == BULLET
    is_ruler = line == token - 1 and before > SPACE
    if is_heading or is_ruler or _is_list_marker(tables, split, token):
        return True
    if before in (COMMA, HYPHEN):
        return False
    if tables.version > 1 and _are_items(split, line, token):
        return True
    if after == LOWER and roles[first] != LOWER:
        return False
    if after == UPPER and ends[token] - starts[token] > 1 and _is_opener(tables, split, token):
        return True

    # A wrapped line has no room for the next word. The next line shows how much room there is.
    position = starts[token]
    while role_at(tables, text, position) != SPACE:
        position += 1
    needed = position - starts[token] + 1 + ends[token - 1] - starts[line]
    while position < len(text) and not _line_breaks(text, position, position + 1):
        position += 1
    room = position - starts[token]

    is_title = first == line and before in (UPPER, DIGIT)
    for word in range(line, token):
        is_title = is_title and roles[word] != LOWER
    if is_title:
        return bool(needed < max(room, _NARROWEST_PAGE))
    if before == after == UPPER and _is_opener(tables, split, first):
        return False  # no headline starts so, and this may be the middle of a name
    return bool(2 * needed < room)


@routine
def _are_items(split: SplitText, line: int, token: int) -> bool:
    """Return whether the lines on both sides of a break are short items, as in a list of names."""
    text, starts, ends, _ = split
    stop = token + 1
    if ends[token] - starts[line] > _WIDEST_ITEM:
        return False
    while stop < len(starts) and not _line_breaks(text, ends[stop - 1], starts[stop]):
        if ends[stop] - starts[token] > _WIDEST_ITEM:
            return False
        stop += 1
    return _is_item(split, line, token) and _is_item(split, token, stop)


@routine
def _is_item(split: SplitText, first: int, stop: int) -> bool:
    """Return whether a line looks like an item of a list.

    That is one token, or a line with no full stop inside and at most one lower-case word, which is
    neither its first nor its last.
    """
    small = 0
    for token in range(first, stop):
        small += split.roles[token] == LOWER
        if split.roles[token] == PERIOD and token < stop - 1:
            return False
    is_inside = split.roles[first] != LOWER and split.roles[stop - 1] != LOWER
    return stop - first == 1 or (small <= 1 and is_inside)


@routine
def _is_set_apart(tables: Tables, split: SplitText, token: int) -> bool:
    """Return whether a TAB, or a dash between two words, sets this token apart from the last."""
    text, starts, ends, _ = split
    for position in range(ends[token - 1], starts[token]):
        if text[position] == signs.TAB:
            return True
    return tables.dashes_separate and (_is_dash(split, token) or _is_dash(split, token - 1))


@routine
def _is_dash(split: SplitText, token: int) -> bool:
    text, starts, ends, roles = split
    if roles[token] != BULLET or not 0 < token < len(starts) - 1:
        return False
    touches = ends[token - 1] == starts[token] and ends[token] == starts[token + 1]
    are_words = roles[token - 1] < DIGIT and roles[token + 1] < DIGIT
    return touches and are_words and code_at(text, starts[token]) in _DASHES


@routine
def _is_list_marker(tables: Tables, split: SplitText, token: int) -> bool:
    """Return whether this token, the first of its line, is a bullet or the number of an item."""
    text, starts, ends, roles = split
    end = ends[token]
    if roles[token] == DIGIT:
        end -= text[end - 1] == signs.DOT
        is_numbered = end - starts[token] <= 2 and code_at(text, end) in _AFTER_ITEM_NUMBER
        return is_numbered and role_at(tables, text, end + 1) == SPACE
    return roles[token] in (BULLET, HYPHEN) and role_at(tables, text, end) == SPACE
