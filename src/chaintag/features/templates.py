"""Feature templates: a small notation, so that a preset and a model hold them as plain text.

    lower[-1]                 the form "lower" of the token before
    lower.suffix3[0]          its last 3 characters; also prefixN, and gramN for each N in a row
    lower[1..4]               each of the next four tokens, wherever it stands among them
    casing[-1] lower[0]       two parts together
    lower[run_start-1]        counted from an anchor, not from the token
    column:pos[0]             a column of the input; also lexicon:NAME, and sentence_case
    names: casing[1] word[0]  only for tokens that may be names
    elsewhere: lower[1]       taken at the same word's other mentions in the document

What a template means is part of the model format.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chaintag.arrays import Offsets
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

SENTENCE_CASE = "sentence_case"
GRAM_POSITIONS = 12
MENTIONS_EACH_SIDE = 5

_PART = re.compile(r"([^\s\[]+)\[([a-z_]*)([+-]?\d{1,2})?(?:\.\.(-?\d{1,2}))?\]")
_CUT = re.compile(r"(\w+)(?:\.(prefix|suffix|gram)([1-9]))?")


class Part(NamedTuple):
    attribute: str
    anchor: int
    first: int
    last: int


class Template(NamedTuple):
    scope: int
    parts: tuple[Part, ...]

    @property
    def is_compound(self) -> bool:
        """Whether it reads more than one position."""
        part = self.parts[0]
        return len(self.parts) > 1 or part.first < part.last or self.scope == ELSEWHERE


def parse(text: str) -> Template:
    scope, _, body = text.rpartition(": ")
    matches = [_PART.fullmatch(part) for part in body.split(" ")]
    parts = [match.groups() for match in matches if match and match[2] in ANCHORS]
    if scope not in SCOPES or len(parts) != len(matches) or len(parts) > 2:
        raise _unknown(text)
    return Template(
        SCOPES.index(scope),
        tuple(
            Part(attribute, ANCHORS.index(anchor), int(first or 0), int(last or first or 0))
            for attribute, anchor, first, last in parts
        ),
    )


def _unknown(text: str) -> DataError:
    return DataError(f"the feature {text!r} is not known", "Upgrade chaintag")


def _is_column(attribute: str) -> bool:
    return attribute == SENTENCE_CASE or attribute.startswith(("column:", "lexicon:"))


def _cuts(attribute: str) -> list[tuple[int, int, int]]:
    match = _CUT.fullmatch(attribute)
    if not match or match[1] not in FORMS:
        raise _unknown(attribute)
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
            attribute, anchor, first, last = parts[0]
            if (scope, len(parts), anchor) == (EVERYWHERE, 1, TOKEN) and not _is_column(attribute):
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
        self.scope_offsets = self.token_templates[:, 0].searchsorted(np.arange(len(SCOPES) + 1))

    @property
    def most_token_keys(self) -> int:
        """That one token can get from the templates that belong to no window."""
        local = int(self.scope_offsets[ELSEWHERE])
        return local + (len(self.token_templates) - local) * 2 * MENTIONS_EACH_SIDE


def _table(rows: Sequence[tuple[int, ...]], width: int) -> Offsets:
    return np.array(rows, np.int64).reshape(len(rows), width)
