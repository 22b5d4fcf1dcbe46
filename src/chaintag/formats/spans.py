"""Annotators' character spans to entities: what their offsets count, their edges, overlaps."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from chaintag.document import Document, Entity, without_overlaps
from chaintag.errors import DataError
from chaintag.formats.source import Source

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
# Each way to count offsets: its name, where it departs from code points, and by how much there.
_UNITS = {
    "codepoints": ("code points", re.compile("(?!)"), 0),
    "utf16": ("UTF-16 units", _ASTRAL, 1),
    "crlf": ("code points with CRLF as one", re.compile("\r\n"), -1),
}
_WRONG = 1000  # one impossible span outweighs many odd edges


class RawSpan(NamedTuple):
    """A span as a file states it."""

    start: int
    end: int
    label: str
    line: int | None
    quote: str | None = None  # the text that it is said to cover
    confidence: float | None = None


@dataclass(frozen=True)
class SpanRecord:
    """A text with its spans, and where they were read."""

    text: str
    spans: list[RawSpan]
    meta: Mapping[str, Any]
    name: str
    line: int | None


def utf16_spans(document: Document) -> list[tuple[int, int, str]]:
    """A document's entities with offsets as JavaScript counts them."""
    wide = [match.start() for match in _ASTRAL.finditer(document.text)]
    return [
        (e.start + bisect_left(wide, e.start), e.end + bisect_left(wide, e.end), e.label)
        for e in document.entities
    ]


def span_documents(
    records: Sequence[SpanRecord], source: Source, usual_unit: str = "codepoints"
) -> Iterator[Document]:
    """The records of one file as documents. `usual_unit` is what its tool is known to count."""
    unit = source.options.offsets or _find_unit(records, source, usual_unit)
    for record in records:
        found = (_entity(record, span, source) for span in _in_code_points(record, unit))
        entities = [entity for entity in found if entity]
        kept = without_overlaps(entities)
        if lost := len(entities) - len(kept):
            source.count("spans left out for overlapping one as long or longer", record.line, lost)
        for entity in kept:
            if _splits_word(record.text, entity.start) or _splits_word(record.text, entity.end):
                source.count("spans that start or end inside a word, kept", record.line)
        yield Document(record.text, kept, meta=record.meta, source=record.name, line=record.line)


def _in_code_points(record: SpanRecord, unit: str) -> list[RawSpan]:
    _, pattern, extra = _UNITS[unit]
    if not record.spans or not extra:
        return record.spans
    found = [match.start() + n * extra for n, match in enumerate(pattern.finditer(record.text))]

    def convert(offset: int) -> int:
        return offset - extra * bisect_left(found, offset)

    return [s._replace(start=convert(s.start), end=convert(s.end)) for s in record.spans]


def _find_unit(records: Sequence[SpanRecord], source: Source, usual: str) -> str:
    """The unit under which spans best match their quoted text and the edges of words."""
    readings = {
        unit: [(record.text, span) for record in records for span in _in_code_points(record, unit)]
        for unit in _UNITS
    }
    rivals = [unit for unit in _UNITS if readings[unit] != readings["codepoints"]]
    if not rivals:
        return "codepoints"
    faults = {
        unit: sum(_faults(*pair) for pair in readings[unit]) for unit in ["codepoints", *rivals]
    }
    best = [unit for unit in faults if faults[unit] == min(faults.values())]
    unit = usual if usual in best else best[0]
    reason = (
        "a guess, as the spans fit either way" if len(best) > 1 else "which fits the spans best"
    )
    if unit != "codepoints" or "utf16" in rivals:
        source.warn(f"offsets read as {_UNITS[unit][0]}, {reason}. To choose, use --offsets")
    return unit


def _faults(text: str, span: RawSpan) -> int:
    if _problem(text, span):
        return _WRONG
    covered = text[span.start : span.end]
    edges = (covered[:1], covered[-1:])
    return (
        sum(_splits_word(text, offset) for offset in (span.start, span.end))
        + sum(not edge.isalnum() for edge in edges)
        + sum(edge.isspace() for edge in edges)
    )


def _problem(text: str, span: RawSpan) -> str | None:
    if not 0 <= span.start <= span.end <= len(text):
        return f"does not lie in the {len(text)} characters of {text[:40]!r}"
    covered = text[span.start : span.end]
    if span.quote is not None and _squeezed(span.quote) != _squeezed(covered):
        return f"covers {covered[:60]!r}, not {span.quote[:60]!r}"
    return None


def _squeezed(text: str) -> str:
    """Tools trim what they quote, and write its line breaks as spaces or as escapes."""
    return "".join(text.replace("\\n", "").split())


def _splits_word(text: str, offset: int) -> bool:
    pair = text[max(offset - 1, 0) : offset + 1]
    is_letters = all(unicodedata.category(character)[0] in "LMN" for character in pair)
    return len(pair) == 2 and is_letters and not any(map(is_unspaced, pair))


def is_unspaced(character: str) -> bool:
    """Whether a letter is of a script that puts no spaces between words."""
    scripts = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
    return not character.isascii() and unicodedata.name(character, "").startswith(scripts)


def _entity(record: SpanRecord, span: RawSpan, source: Source) -> Entity | None:
    if problem := _problem(record.text, span):
        raise DataError(
            f"the span {span.start}-{span.end} ({span.label}) {problem}",
            "Correct its offsets: they count characters from 0, the end exclusive",
            record.name,
            span.line,
        )
    covered = record.text[span.start : span.end]
    text = covered.strip()
    if not text:
        source.count("spans with no text left out", record.line)
        return None
    if text != covered:
        source.count("spans trimmed of white space", record.line)
    start = span.end - len(covered.lstrip())
    return Entity(start, start + len(text), span.label, text, span.confidence)
