"""Annotators' spans to entities: their edges and their overlaps."""

from collections.abc import Sequence

from chaintag.core.nesting import without_crossings
from chaintag.document import Document, Entity, without_overlaps
from chaintag.errors import DataError
from chaintag.formats.given_tokens import tokens_under
from chaintag.formats.offsets import Edges, RawSpan, SpanRecord, place_spans, problem
from chaintag.formats.scripts import may_have_particle, splits_word
from chaintag.formats.source import Source
from chaintag.schemes import OUTSIDE


def span_documents(
    records: Sequence[SpanRecord], source: Source, usual_unit: str = "codepoints"
) -> list[Document | None]:
    """Return the records of one file as documents, with None for each that is rejected."""
    placement = place_spans(records, source, usual_unit)
    return [
        source.attempt(_document, record, edges, placement.counts_tokens, source)
        for record, edges in zip(records, placement.edges, strict=True)
    ]


def exact_document(record: SpanRecord, source: Source) -> Document:
    """Return a record whose spans were found in its text, so that their unit is not in question."""
    return _document(record, [span[:2] for span in record.spans], False, source)


def _document(
    record: SpanRecord, edges: list[Edges], counts_tokens: bool, source: Source
) -> Document:
    text, line = record.text, record.line
    found = [_entity(record, *pair, source) for pair in zip(record.spans, edges, strict=True)]
    choose = nested_entities if source.options.nested else _outermost
    entities = choose([entity for entity in found if entity], source, line)
    for start, end in ((entity.start, entity.end) for entity in entities):
        is_inside = splits_word(text, start) or splits_word(text, end)
        if is_inside and not may_have_particle(text, start, end):
            source.count("spans that start or end inside a word, kept", line)
    has_tokens = record.sentences and (record.keeps_tokens or counts_tokens)
    tokens = tokens_under(record, entities) if has_tokens else None
    return Document(text, entities, tokens=tokens, meta=record.meta, source=record.name, line=line)


def _outermost(entities: list[Entity], source: Source, line: int | None) -> list[Entity]:
    """Return the longest of entities that overlap. A type that the user drops hides no other."""
    kept = without_overlaps(entities)
    if len(kept) < len(entities):
        new_types = source.options.new_types()
        kept = without_overlaps(e for e in entities if new_types.get(e.label) != OUTSIDE)
        lost = len(entities) - len(kept)
        source.count(
            "spans left out for overlapping one as long or longer (--nested keeps those inside it)",
            line,
            lost,
        )
    return kept


def nested_entities(entities: list[Entity], source: Source, line: int | None) -> list[Entity]:
    """Return the entities but for those that cross a longer one, or repeat another."""
    kept = without_crossings(entities)
    if len(kept) < len(entities):
        new_types = source.options.new_types()  # a type that the user drops hides no other
        entities = [e for e in entities if new_types.get(e.label) != OUTSIDE]
        kept = without_crossings(entities)
    if lost := len(entities) - len(kept):
        source.count("spans left out for crossing a longer one, or repeating another", line, lost)
    return kept


def _entity(record: SpanRecord, span: RawSpan, place: Edges, source: Source) -> Entity | None:
    if fault := problem(record.text, span, place):
        raise DataError(
            f"the span {span.start}-{span.end} ({span.label}) {fault}",
            "Correct its offsets: they count from 0, as those of the other spans do",
            record.name,
            span.line,
        )
    covered = record.text[slice(*place)]
    text = covered.strip()
    if not text:
        source.count("spans with no text left out", record.line)
        return None
    if text != covered:
        source.count("spans trimmed of white space", record.line)
    start = place[1] - len(covered.lstrip())
    return Entity(start, start + len(text), span.label, text, span.confidence)
