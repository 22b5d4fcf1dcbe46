"""Documents as JSONL, and as what annotation tools import."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from chaintag.document import Document, Entity, span_record
from chaintag.formats.names import free_name
from chaintag.formats.scripts import ASTRAL

OWN_FIELDS = {"text", "entities"}

_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)
# Lone surrogates have no UTF-8, and some programs end a line at the other three.
_NEEDS_ESCAPE = re.compile("[\ud800-\udfff\x85\u2028\u2029]")
_TOOLS_FIELDS = {"annotations", "relations", "tokens", "answer", "annotation_id"}
_TOOLS_FIELDS |= {"_task_hash", "_view_id"}
# An earlier round's labels, which a tool would show in place of the new ones.
_STALE_FIELDS = {"entities", "spans", "label", "labels", "ents", *_TOOLS_FIELDS}


def to_json(value: Any) -> str:
    """Return a value as JSON on one line, whatever a program takes for a line's end."""
    text = _ENCODER.encode(value)
    return text if text.isascii() else _NEEDS_ESCAPE.sub(lambda m: f"\\u{ord(m[0]):04x}", text)


def as_text(cell: Any) -> str:
    """Return a table's cell as text, in which lists and objects are JSON."""
    return to_json(cell) if isinstance(cell, (list, dict)) else str(cell)


def _record(document: Document, leave_out: Iterable[str] = (), **fields: Any) -> dict[str, Any]:
    others = _with_free_names(document, {"text", *fields, *leave_out}).meta
    return {"text": document.text, **fields, **others}


def _with_free_names(document: Document, taken: set[str]) -> Document:
    """Return a document whose fields of these names are renamed, or dropped if outdated."""
    if taken.isdisjoint(document.meta):
        return document
    meta = {
        free_name(key, taken, document.meta): value
        for key, value in document.meta.items()
        if key not in taken or not (key in _TOOLS_FIELDS or _is_outdated(value, document))
    }
    return replace(document, meta=meta)


def _is_outdated(value: Any, document: Document) -> bool:
    """Return whether a field is blank, repeats the text, or holds earlier labels."""
    from chaintag.formats.records.fields import holds_tags, parsed
    from chaintag.formats.records.span_lists import holds_spans

    value = value if value == document.text else parsed(value)
    return value in (None, "", [], document.text) or holds_spans(value) or holds_tags(value)


def other_fields(document: Document) -> Mapping[str, Any]:
    """Return the fields that follow a document's text and entities in JSONL."""
    return _with_free_names(document, OWN_FIELDS).meta


def write_jsonl(documents: Iterable[Document]) -> Iterator[str]:
    """Yield a line for each document, with the other fields of the record that it came from."""
    return (to_json(_with_free_names(d, OWN_FIELDS).to_dict()) + "\n" for d in documents)


def write_doccano(documents: Iterable[Document]) -> Iterator[str]:
    """Yield doccano's JSONL for sequence labelling, whose offsets count UTF-16 units."""
    for document in documents:
        yield to_json(_record(document, _STALE_FIELDS, label=_utf16_spans(document))) + "\n"


def write_doccano_relations(documents: Iterable[Document]) -> Iterator[str]:
    """Yield doccano's JSONL for a project with relations, which imports other fields."""
    for document in documents:
        entities = [
            {"id": number, "start_offset": start, "end_offset": end, "label": label}
            for number, (start, end, label) in enumerate(_utf16_spans(document))
        ]
        yield to_json(_record(document, _STALE_FIELDS, entities=entities, relations=[])) + "\n"


def _utf16_spans(document: Document) -> list[tuple[int, int, str]]:
    """Return a document's entities with offsets as JavaScript counts them."""
    wide = [match.start() for match in ASTRAL.finditer(document.text)]
    return [
        (e.start + bisect_left(wide, e.start), e.end + bisect_left(wide, e.end), e.label)
        for e in document.entities
    ]


def write_prodigy(documents: Iterable[Document]) -> Iterator[str]:
    """Yield tasks for Prodigy's ner.manual, which adds its own tokens."""
    for document in documents:
        spans = [span_record(entity, "score") for entity in document.entities]
        yield to_json(_record(document, _STALE_FIELDS, spans=spans)) + "\n"


def write_label_studio(documents: Iterable[Document]) -> Iterator[str]:
    """Yield a list of tasks for Label Studio's named-entity template.

    Entities with confidences are a model's, and go in as predictions; others as annotations.
    """
    rest, first = iter(documents), []
    for document in rest:
        first.append(document)
        if document.entities:
            break
    are_gold = any(e.confidence is None for document in first for e in document.entities)
    yield "["
    for number, document in enumerate(chain(first, rest)):
        results = [label_studio_result(*pair) for pair in enumerate(document.entities)]
        task: dict[str, Any] = {"data": _record(document, _STALE_FIELDS)}
        if are_gold:
            task["annotations"] = [{"result": results}]
        else:
            # Label Studio sorts tasks by this score, to show the least certain first.
            score = min((e.confidence or 0.0 for e in document.entities), default=1.0)
            task["predictions"] = [{"model_version": "chaintag", "score": score, "result": results}]
        yield ",\n" * bool(number) + to_json(task)
    yield "]\n"


def label_studio_result(number: int, entity: Entity) -> dict[str, Any]:
    """Return an entity as a region of Label Studio's named-entity template."""
    value = {"start": entity.start, "end": entity.end, "text": entity.text}
    result = {"id": f"e{number}", "from_name": "label", "to_name": "text", "type": "labels"}
    score = {} if entity.confidence is None else {"score": entity.confidence}
    return {**result, "value": {**value, "labels": [entity.label]}, **score}
