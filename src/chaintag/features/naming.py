"""Features in words that a person can read."""

import json
import re
from itertools import groupby

from chaintag.features.keys import EDGE
from chaintag.features.space import FeatureSpace, unpack
from chaintag.features.templates import ANCHORS, ELSEWHERE, SENTENCE_CASE, SPACING, Part

_ATTRIBUTES = {
    "word": "{word}",
    "lower": "{word} in lower case",
    "name": "{word}, a name,",
    "shape": "shape of {word}",
    "short_shape": "short shape of {word}",
    "casing": "casing of {word}",
    "capital": "initial capital of {word}",
    SENTENCE_CASE: "casing of the sentence",
    SPACING: "spacing before {word}",
}
_CUTS = {"prefix": "start of {word}", "suffix": "end of {word}", "gram": "part of {word}"}
_ORIGINS = {
    "": "the word",
    "run_start": "the name's first word",
    "run_end": "the name's last word",
    "sentence_start": "the sentence's first word",
    "sentence_end": "the sentence's last word",
    "document_start": "the document's first word",
}
# What each letter of a shape stands for: one such character, and several.
_SHAPE_LETTERS = {
    "X": ("a capital", "capitals"),
    "x": ("a small letter", "small letters"),
    "d": ("a digit", "digits"),
    "L": ("a letter without case", "letters without case"),
    "Z": ("a character of a script without spaces", "characters of a script without spaces"),
}
_CASINGS = {
    "X": "all capitals",
    "Xx": "capitalised",
    "xX": "mixed case, not starting with a capital",
    "x": "all small letters",
    "d": "digits and no letters",
    "L": "letters without case",
    "Z": "a script without spaces",
    ".": "no letters or digits",
}


def name_feature(space: FeatureSpace, feature: int) -> str:
    """Describe a feature in words, as in: the word before in lower case is "mr."."""
    number, *symbols = (int(part[0]) for part in unpack(space.table.keys[feature : feature + 1]))
    template = space.layout.templates[number]
    clauses = (
        f"{_attribute(part)} is none (the sentence's edge)"
        if symbol == EDGE
        else f"{_attribute(part)} is {_value(part, space.symbols[symbol])}"
        for part, symbol in zip(template.parts, symbols, strict=False)
    )
    return "at another mention, " * (template.scope == ELSEWHERE) + " and ".join(clauses)


def _value(part: Part, symbol: str) -> str:
    """Quote a symbol, and say in words what it means if it is a code."""
    code, meaning = symbol.removeprefix("\0"), ""
    if part.attribute == "casing":
        meaning = _CASINGS.get(code, "")
    elif part.attribute == "capital":
        meaning = "it has one"
    elif part.attribute in ("shape", "short_shape") and _SHAPE_LETTERS.keys() & set(code):
        runs = ["".join(run) for _, run in groupby(code, lambda c: c in _SHAPE_LETTERS and c)]
        meaning = ", then ".join(_run_in_words(run, part.attribute == "shape") for run in runs)
    return f"{_quoted(symbol)} ({meaning})" if meaning else _quoted(symbol)


def _run_in_words(run: str, is_counted: bool) -> str:
    if run[0] not in _SHAPE_LETTERS:
        return _quoted(run)
    one, several = _SHAPE_LETTERS[run[0]]
    return several if not is_counted else one if len(run) == 1 else f"{len(run)} {several}"


def _quoted(symbol: str) -> str:
    return json.dumps(symbol.removeprefix("\0"), ensure_ascii=False)


def _attribute(part: Part) -> str:
    kind, _, name = part.attribute.partition(":")
    if kind == "column":
        return f"{name} of {_word(part)}"
    if kind == "lexicon":
        return f"place of {_word(part)} in an entry of {name}"
    if kind == "pattern":
        return f"place of {_word(part)} in a match of {name}"
    if kind.startswith("cluster"):
        return f"level {kind.removeprefix('cluster')} cluster of {_word(part)}"
    cut = re.search(r"\.([a-z]+)", kind)
    return (_CUTS[cut[1]] if cut else _ATTRIBUTES[kind]).format(word=_word(part))


def _word(part: Part) -> str:
    origin, side = _ORIGINS[ANCHORS[part.anchor]], "before" if part.first < 0 else "after"
    if part.first < part.last and part.first != 1 and part.last != -1:
        return f"one of the words from {part.first:+} to {part.last:+}"
    if part.first < part.last:
        return f"one of the {part.last - part.first + 1} words {side}"
    if part.first == 0:
        return origin
    distance = f"{abs(part.first)} " * (abs(part.first) > 1)
    return f"the word {distance}{side}" + f" {origin}" * bool(part.anchor)
