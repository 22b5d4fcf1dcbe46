"""WebAnno TSV 3, as INCEpTION exports it: a token a row, and a column for each layer's feature."""

import re
import shlex
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from chaintag.document import Document
from chaintag.formats.findings import Reading
from chaintag.formats.layers import Layer, refuse_rivals
from chaintag.formats.offsets import Edges, RawSpan, SpanRecord
from chaintag.formats.source import Source
from chaintag.formats.spans import exact_document

_SIGNATURE = "#FORMAT=WebAnno TSV 3"
_BUILT_IN = "NamedEntity.value"
_ROW = re.compile(r"([0-9]+)-[0-9]+(\.[0-9]+)?\t([0-9]{1,12})-([0-9]{1,12})\t([^\t]+)\t?(.*)")
_STACKED = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[([0-9]+)\])?")  # as in PER[1]|ORG[2]
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}


class _Token(NamedTuple):
    line: int
    sentence: str
    is_part: bool  # of the token before it, in whose place it bears a label
    start: int  # in UTF-16 units
    end: int
    word: str
    cells: list[str]


def sniff(source: Source) -> bool:
    """Return whether the first line names the format."""
    return source.head.startswith(_SIGNATURE)


def read(source: Source) -> Reading:
    """Read the file's one document, with the spans of one layer."""
    features: dict[str, int] = {}
    tokens, width = [], 0
    for number, line in enumerate(source.whole().split("\n"), 1):
        if line.startswith("#T_SP="):
            layer, *names = line.rstrip().removeprefix("#T_SP=").split("|")
            for name in names or [""]:
                if ".dkpro." not in layer or layer.endswith(".NamedEntity"):
                    features[f"{layer.rpartition('.')[2]}.{name}"] = width
                width += 1
        elif match := _ROW.fullmatch(line):
            sentence, part, start, end, word, cells = match.groups()
            place = bool(part), int(start), int(end)
            tokens.append(_Token(number, sentence, *place, _unescaped(word), cells.split("\t")))
        elif line.strip() and not line.startswith("#"):
            raise source.error("this is not a row of WebAnno TSV 3", "Export it again", number)
    text, edges, sentences = _text_of(tokens)
    feature = _feature(features, tokens, edges, source) if source.reads_labels else None
    spans = _spans(tokens, edges, feature, features[feature], source) if feature else []
    record = SpanRecord(text, spans, {}, source.name, 1, sentences, True)
    return Reading(
        [_with_lines(exact_document(record, source), tokens, edges)] if tokens else [],
        has_labels=feature is not None,
        description=f"spans in {feature}" if feature else "",
    )


def _with_lines(document: Document, rows: list[_Token], edges: list[Edges]) -> Document:
    given = document.given_tokens()
    row_lines = {start: row.line for row, (start, _) in zip(rows, edges, strict=True)}
    lines = accumulate((row_lines.get(start, 1) for start in given.starts), max)
    return replace(document, tokens=replace(given, lines=list(lines)))


def _unescaped(value: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), value)


def _text_of(tokens: list[_Token]) -> tuple[str, list[Edges], list[list[Edges]]]:
    """Return a text with a line for each sentence, each row's place in it, and the tokens."""
    pieces, edges, length = [], [], 0
    sentences: list[list[Edges]] = []
    whole = None
    for token in tokens:
        if token.is_part and whole:
            before = whole.word.encode("utf-16-le")[: 2 * max(token.start - whole.start, 0)]
            start = sentences[-1][-1][0] + len(before.decode("utf-16-le", "ignore"))
            edges.append((start, start + len(token.word)))
            continue
        if whole is None or token.sentence != whole.sentence:
            gap = "\n" * bool(sentences)
            sentences.append([])
        else:
            gap = " " * (token.start > whole.end)
        pieces.append(gap + token.word)
        length += len(pieces[-1])
        edges.append((length - len(token.word), length))
        sentences[-1].append(edges[-1])
        whole = token
    return "".join(pieces), edges, sentences


def _values(token: _Token, column: int) -> list[tuple[str, str]]:
    """Return the token's annotations, each with the id that joins it to other tokens."""
    cell = token.cells[column] if column < len(token.cells) else "_"
    return [] if cell == "_" else _STACKED.findall(cell)


def _feature(
    features: dict[str, int], tokens: list[_Token], edges: list[Edges], source: Source
) -> str | None:
    """Return the feature that the user names, or else the only one that holds types."""
    if given := source.options.spans_field:
        used = [name for name in features if given in (name, *name.split("."))]
        if features and not used:
            cause = f"there is no feature {given} (its features: {', '.join(features)})"
            raise source.error(cause, "Name one of them with --spans-field")
    else:
        used = [
            name
            for name, column in features.items()
            if name == _BUILT_IN or not name.startswith("NamedEntity.")  # unlike its identifier
            if any(v != "*" or name.endswith(".") for t in tokens for v, _ in _values(t, column))
        ]

    def layer(name: str) -> Layer:
        spans = _spans(tokens, edges, name, features[name], source)
        return Layer(name, f"--spans-field {shlex.quote(name)}", spans)

    if len(used) > 1:
        refuse_rivals(list(map(layer, reversed(used))), source)
    return used[0] if used else None


def _spans(
    tokens: list[_Token], edges: list[Edges], feature: str, column: int, source: Source
) -> list[RawSpan]:
    spans: dict[object, RawSpan] = {}
    whole_start = 0
    for token, (start, end) in zip(tokens, edges, strict=True):
        whole_start = whole_start if token.is_part else start
        for value, number in _values(token, column):
            key = number or (token.line, value)
            known = spans.get(key)
            # A part of a token is more exact than the whole, which may bear the span too.
            if known and not (token.is_part and known.start == whole_start):
                spans[key] = known._replace(end=end)
            else:
                spans[key] = RawSpan(start, end, value, token.line)
    typed = []
    for span in spans.values():
        if span.label == "*" and not feature.endswith("."):
            source.count("spans without a type left out", span.line)
        else:
            label = feature[:-1] if span.label == "*" else _unescaped(span.label)
            typed.append(span._replace(label=label))
    return typed
