"""Markup that was left in a text: HTML tags, character references and terminals' colour codes.

What counts as markup is part of version 3 of the tokeniser, and so of the model format.
"""

import re
from collections.abc import Iterator
from functools import cache

from chaintag.core.arrays import CodePoints, Offsets
from chaintag.core.strings import Strings
from chaintag.text import signs

# These end a sentence, as a blank line does.
_BLOCKS = (
    "address|article|aside|blockquote|body|br|caption|center|dd|div|dl|dt|figcaption|figure|footer"
    "|form|h[1-6]|head|header|hr|html|li|main|nav|ol|option|p|pre|section|table|tbody|td|tfoot|th"
    "|thead|title|tr|ul"
)
_INLINE = (
    "a|abbr|b|big|button|cite|code|del|em|font|i|img|input|ins|kbd|label|mark|q|s|script|small|span"
    "|strike|strong|style|sub|sup|time|tt|u|wbr"
)
_NAME = r"[A-Za-z][A-Za-z\d:-]*+"
_ATTRIBUTES = rf"(?:\s++{_NAME})+\s*+=[^<>]*+"


@cache
def _markup() -> re.Pattern[str]:
    """Return the expression that matches markup.

    A tag has a known name or an attribute, so <jo@example.org> and <Maria Lopez> are text.
    """
    known = f"{_BLOCKS}|{_INLINE}"
    return re.compile(
        rf"<(?:(?i:(?:script|style)(?:{_ATTRIBUTES})?>[^<]*+(?=</(?:script|style)>))"
        rf"|(?:(?P<block>(?=/?(?i:{_BLOCKS})[\s/>]))?"
        rf"(?:(?:{known}|{known.upper()}|[a-z]:[a-z]+)\s*+/?|/{_NAME}\s*+|{_NAME}{_ATTRIBUTES})"
        rf"|(?i:!doctype)[^<>]*+)>)"
        r"|&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|(?P<reference>[A-Za-z][A-Za-z\d]{1,31}));"
        r"|\x1b\[[\d;:?]*+[A-Za-z]",
        re.ASCII,
    )


def markup_in(text: str) -> Iterator[re.Match[str]]:
    """Yield each piece of markup in a text."""
    if "<" in text or ("&" in text and ";" in text) or "\x1b" in text:
        from html.entities import html5

        for found in _markup().finditer(text):
            if not found["reference"] or found[0][1:] in html5:  # unlike Holt&Berg;
                yield found


def without_markup(characters: CodePoints, offsets: Offsets) -> CodePoints:
    """Return texts that lie end to end with white space in place of their markup, if any."""
    from chaintag.jit.strings import holding  # late, like all kernels of this package

    blanked, texts = characters, Strings.between(characters, offsets)
    for number in holding(texts, "<&\x1b"):
        for found in markup_in(texts.at(number)):
            blanked = characters.copy() if blanked is characters else blanked
            start, end = offsets[number] + found.start(), offsets[number] + found.end()
            is_block = found["block"] is not None
            blanked[start:end] = signs.PARAGRAPH_SEPARATOR if is_block else signs.BLANK
    return blanked
