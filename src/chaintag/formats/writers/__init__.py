"""Documents as JSONL, as columns, and as what annotation tools import."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import PurePath
from typing import Any

from chaintag.document import Document, Entity
from chaintag.errors import warn
from chaintag.files import StrPath
from chaintag.formats.records.fields import SPAN_FIELDS
from chaintag.formats.spans import utf16_spans
from chaintag.formats.tables.conll import SENTENCE_MARK
from chaintag.formats.tables.rows import DOCUMENT_MARK
from chaintag.schemes import OUTSIDE

# Lone surrogates have no UTF-8, and some programs end a line at the other three.
_NEEDS_ESCAPE = re.compile("[\ud800-\udfff\x85\u2028\u2029]")
_BREAKS_COLUMNS = re.compile("[\x00-\x1f\x85\u2028\u2029]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# An earlier round's labels, which a tool would show in place of the new ones.
_STALE_FIELDS = {*SPAN_FIELDS, "relations", "tokens", "answer", "_task_hash"}
_EXTENSIONS = {
    "jsonl": (".jsonl", ".ndjson"),
    "conll": (".conll", ".tsv", ".iob", ".iob2", ".bio"),
    "html": (".html", ".htm"),
}


def format_for_path(path: StrPath) -> str | None:
    """The format that an output's name asks for, if it asks for one."""
    extension = PurePath(path).suffix.lower()
    return next((name for name, endings in _EXTENSIONS.items() if extension in endings), None)


def _json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return _NEEDS_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _record(document: Document, leave_out: Iterable[str] = (), **fields: Any) -> dict[str, Any]:
    taken = {"text", *fields, *leave_out}
    others = {key: value for key, value in document.meta.items() if key not in taken}
    return {"text": document.text, **fields, **others}


def _span(entity: Entity, confidence_key: str) -> dict[str, Any]:
    span = {"start": entity.start, "end": entity.end, "label": entity.label, "text": entity.text}
    return span if entity.confidence is None else span | {confidence_key: entity.confidence}


def write_jsonl(documents: Iterable[Document]) -> Iterator[str]:
    """A document a line, with the other fields of the record that it came from."""
    for document in documents:
        entities = [_span(entity, "confidence") for entity in document.entities]
        yield _json(_record(document, entities=entities)) + "\n"


def write_doccano(documents: Iterable[Document]) -> Iterator[str]:
    """doccano's JSONL for sequence labelling, whose offsets count UTF-16 units."""
    for document in documents:
        yield _json(_record(document, _STALE_FIELDS, label=utf16_spans(document))) + "\n"


def write_prodigy(documents: Iterable[Document]) -> Iterator[str]:
    """Tasks for Prodigy's ner.manual, which adds its own tokens."""
    for document in documents:
        spans = [_span(entity, "score") for entity in document.entities]
        yield _json(_record(document, _STALE_FIELDS, spans=spans)) + "\n"


def write_label_studio(documents: Iterable[Document]) -> Iterator[str]:
    """A list of tasks for Label Studio's named-entity template.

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
        results = [_label_studio_result(*pair) for pair in enumerate(document.entities)]
        task: dict[str, Any] = {"data": _record(document, _STALE_FIELDS)}
        if are_gold:
            task["annotations"] = [{"result": results}]
        else:
            task["predictions"] = [{"model_version": "chaintag", "result": results}]
        yield ",\n" * bool(number) + _json(task)
    yield "]\n"


def _label_studio_result(number: int, entity: Entity) -> dict[str, Any]:
    value = {"start": entity.start, "end": entity.end, "text": entity.text}
    result = {"id": f"e{number}", "from_name": "label", "to_name": "text", "type": "labels"}
    score = {} if entity.confidence is None else {"score": entity.confidence}
    return {**result, "value": {**value, "labels": [entity.label]}, **score}


def write_conll(documents: Iterable[Document]) -> Iterator[str]:
    """Token, POS if the first document has it, and IOB2 tag. The documents must have tokens."""
    previous, has_pos, changed = None, False, 0
    for document in documents:
        tokens = document.given_tokens()
        if not tokens.words:
            continue
        if previous is None:
            has_pos = "pos" in tokens.columns
        elif not (previous.artificial and document.artificial):
            yield DOCUMENT_MARK + "\t-X-" * has_pos + f"\t{OUTSIDE}\n\n"
        pos = tokens.columns.get("pos") or ["_"] * len(tokens.words)
        columns = [document.sentences, *[tokens.by_sentence(pos)] * has_pos, document.tags]
        cells = {value: _cell(value) for column in columns for value in set(chain(*column))}
        changed += sum(cells[word] != word for word in tokens.words)
        yield "".join(
            "".join(
                "\t".join(map(cells.__getitem__, row)) + "\n" for row in zip(*rows, strict=True)
            )
            + "\n"
            for rows in zip(*columns, strict=True)
            if rows[0]
        )
        previous = document
    if changed:
        warn(f"tokens changed because columns cannot hold some of their characters: {changed:,}")


def _cell(value: str) -> str:
    if value in (DOCUMENT_MARK, SENTENCE_MARK):
        return value.replace("-", "_")  # or it would be read as a break
    return _SURROGATE.sub("\ufffd", _BREAKS_COLUMNS.sub(" ", value)).strip(" ") or "_"


WRITERS: dict[str, Callable[[Iterable[Document]], Iterator[str]]] = {
    "jsonl": write_jsonl,
    "conll": write_conll,
    "doccano": write_doccano,
    "label-studio": write_label_studio,
    "prodigy": write_prodigy,
}
