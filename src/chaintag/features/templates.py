"""Feature templates: a small notation, so that a preset and a model hold them as plain text.

    lower[-1]                 the form "lower" of the token before
    lower.suffix3[0]          its last 3 characters; also prefixN, and gramN for each N in a row
    lower[1..4]               each of the next four tokens, wherever it stands among them
    casing[-1] lower[0]       two parts together
    lower[run_start-1]        counted from an anchor, not from the token
    column:pos[0]             a column of the input; also lexicon:NAME and pattern:NAME
    sentence_case[0]          how the sentence is capitalised
    spacing[0]                whether white space comes before the token
    names: casing[1] word[0]  only for tokens that may be names
    elsewhere: lower[1]       taken at the same word's other mentions in the document

What a template means is part of the model format.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import Offsets
from chaintag.errors import DataError
from chaintag.features.spelling import FORMS, LOWER_CASE

# A feature's key packs its template and the symbols of up to two parts.
SYMBOL_BITS = 27
MAX_TEMPLATES = 1 << (63 - 2 * SYMBOL_BITS)

SCOPES = ("", "names", "elsewhere")
EVERYWHERE, NAMES, ELSEWHERE = range(3)

# A run is a stretch of tokens that may be names.
ANCHORS = ("", "run_start", "run_end", "sentence_start", "sentence_end", "document_start")
TOKEN, RUN_START, RUN_END, SENTENCE_START, SENTENCE_END, DOCUMENT_START = range(6)

SENTENCE_CASE, SPACING = "sentence_case", "spacing"
GRAM_POSITIONS = 12
MENTIONS_EACH_SIDE = 5

_PART = re.compile(
    r"(?P<attribute>[^\s\[]+)\["
    r"(?:(?P<anchor>[a-z_]+)(?P<shift>[+-][0-9]{1,2})?"
    r"|(?P<first>[+-]?[0-9]{1,2})(?:\.\.(?P<last>[+-]?[0-9]{1,2}))?)\]"
)
_CUT = re.compile(r"(\w+)(?:\.(prefix|suffix|gram)([1-9]))?")
_GRAM = re.compile(r"^\w+\.gram[1-9]$")


class Part(NamedTuple):
    attribute: str
    anchor: int
    first: int
    last: int


class Template(NamedTuple):
    scope: int
    parts: tuple[Part, ...]

    @property
    def has_window(self) -> bool:
        """Whether it reads one word, at a fixed distance from every token."""
        attribute, anchor, _, _ = self.parts[0]
        is_plain = (self.scope, len(self.parts), anchor) == (EVERYWHERE, 1, TOKEN)
        return is_plain and not _is_column(attribute)

    @property
    def needs_match(self) -> bool:
        """Whether it gives a feature only where a lexicon or a pattern matches."""
        is_matched = self.parts[0].attribute.startswith(("lexicon:", "pattern:"))
        return is_matched and self.scope == EVERYWHERE

    @property
    def is_compound(self) -> bool:
        """Whether it reads more than one position."""
        part = self.parts[0]
        return len(self.parts) > 1 or part.first < part.last or self.scope == ELSEWHERE


def parse(text: str) -> Template:
    """Parse a template, and refuse one that the kernels would not read as it is written."""
    scope, has_scope, body = text.rpartition(": ")
    if has_scope and scope not in SCOPES[1:]:
        raise _refused(text, "the scopes are names and elsewhere")
    template = Template(SCOPES.index(scope), tuple(_part(part, text) for part in body.split()))
    if not 1 <= len(template.parts) <= 2:
        raise _refused(text, "a template has one part or two")
    is_several = any(p.first < p.last or _GRAM.search(p.attribute) for p in template.parts)
    if is_several and not template.has_window:
        raise _refused(
            text, "a range or a gram stands alone, on a form of the word, with no scope or anchor"
        )
    return template


def _part(text: str, template: str) -> Part:
    match = _PART.fullmatch(text)
    if not match:
        raise _refused(template, "a part is an attribute and a place, as in lower[-1]")
    if (anchor := match["anchor"] or "") not in ANCHORS:
        raise _refused(template, f"the anchors are {', '.join(ANCHORS[1:])}")
    first = int(match["shift"] or match["first"] or 0)
    if (last := int(match["last"] or first)) < first:
        raise _refused(template, "a range runs from left to right")
    return Part(match["attribute"], ANCHORS.index(anchor), first, last)


def _refused(text: str, rule: str) -> DataError:
    return DataError(f"the feature {text!r} is not known: {rule}", "Upgrade chaintag")


def _is_column(attribute: str) -> bool:
    """Return whether an attribute belongs to a token, and not to its word."""
    kinds = ("column:", "lexicon:", "pattern:")
    return attribute in (SENTENCE_CASE, SPACING) or attribute.startswith(kinds)


def _cuts(attribute: str) -> list[tuple[int, int, int]]:
    match = _CUT.fullmatch(attribute)
    if not match or match[1] not in FORMS:
        rule = f"the forms are {', '.join(FORMS)}, and may end in .prefixN, .suffixN or .gramN"
        raise _refused(attribute, rule)
    length = int(match[3] or 0)
    positions = {"suffix": [-length], "gram": list(range(GRAM_POSITIONS))}.get(match[2], [0])
    return [(FORMS.index(match[1]), position, length) for position in positions]


class Layout:
    """Templates as the tables that kernels read.

    A template that looks at one word, at a fixed distance, belongs to a *window*: its features
    are worked out once for each distinct word. The others are worked out for each token.
    """

    def __init__(self, texts: Sequence[str], clusterings: int = 0) -> None:
        self.texts = tuple(texts)
        if len(texts) > MAX_TEMPLATES:
            raise DataError(f"there are over {MAX_TEMPLATES} kinds of feature", "Use fewer")
        self.templates = [parse(text) for text in texts]
        attributes = [part.attribute for template in self.templates for part in template.parts]
        self.columns = list(dict.fromkeys(filter(_is_column, attributes)))

        # A word's attributes: its clusters, then its lower case, then the other cuts.
        self.identity = clusterings
        slots = {f"cluster{level}": [level] for level in range(clusterings)}
        slots |= {name: [-1 - index] for index, name in enumerate(self.columns)}
        cuts = {(LOWER_CASE, 0, 0): self.identity}
        for attribute in attributes:
            if attribute not in slots:
                slots[attribute] = [
                    cuts.setdefault(cut, clusterings + len(cuts)) for cut in _cuts(attribute)
                ]
        self.cuts = _table(list(cuts), 3)

        windows: dict[tuple[int, int], list[tuple[int, int]]] = {}
        strips: dict[int, int] = {}
        per_token = []
        for number, (scope, parts) in enumerate(self.templates):
            attribute, _, first, last = parts[0]
            if self.templates[number].has_window:
                windows.setdefault((first, last), []).extend((number, s) for s in slots[attribute])
            else:
                reads = [
                    (strips.setdefault(slots[p.attribute][0], len(strips)), p.anchor, p.first)
                    for p in parts
                ]
                per_token.append((scope, number, len(parts), *reads[0], *reads[-1]))
        self.windows = _table(list(windows), 2)  # (first, last)
        self.window_numbers = {window: number for number, window in enumerate(windows)}
        self.window_reach = sum(max(0, last - first + 1) for first, last in windows)
        self.window_templates = _table(  # (window, template, attribute)
            [(index, *row) for index, rows in enumerate(windows.values()) for row in rows], 3
        )
        # (scope, template, parts, then strip, anchor and offset twice)
        self.token_templates = _table(sorted(per_token), 9)
        self.strips = np.array(list(strips), np.int64)  # their attributes; columns are negative
        offsets = self.token_templates[:, [5, 8]]
        self.margin = int(np.abs(offsets).max(initial=0))
        self.case_column = (
            self.columns.index(SENTENCE_CASE) if SENTENCE_CASE in self.columns else -1
        )
        self.scope_offsets = scope_offsets(self.token_templates)

    def names_of(self, kind: str) -> list[str]:
        """Return the names of the columns, lexicons or patterns that the templates read."""
        return [name.partition(":")[2] for name in self.columns if name.startswith(f"{kind}:")]

    @property
    def most_token_keys(self) -> int:
        """The most keys that one token can get from the templates that belong to no window."""
        local = int(self.scope_offsets[ELSEWHERE])
        return local + (len(self.token_templates) - local) * 2 * MENTIONS_EACH_SIDE


def scope_offsets(token_templates: Offsets) -> Offsets:
    """Return where each scope's rows start."""
    return token_templates[:, 0].searchsorted(np.arange(len(SCOPES) + 1))


def _table(rows: Sequence[tuple[int, ...]], width: int) -> Offsets:
    return np.array(rows, np.int64).reshape(len(rows), width)
