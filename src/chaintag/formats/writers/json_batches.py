"""Tagged batches as JSONL: what `write_jsonl` gives for their documents, with no object made."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from chaintag.core.arrays import Bytes, Offsets
from chaintag.core.spans import Tagged
from chaintag.core.strings import Strings
from chaintag.core.tables import TextTable, as_list
from chaintag.formats.writers.json_records import OWN_FIELDS, other_fields, to_json
from chaintag.formats.writers.numbers import spelt
from chaintag.jit import direct_kernel, int64, routine
from chaintag.jit.strings import (
    MOST_BYTES,
    packed,
    put_bytes,
    put_character,
    put_escape,
    put_string,
)

_TEXT, _ENTITIES, _RECORD_END = b'{"text": ', b', "entities": [', b"}\n"
_START, _END, _LABEL = b'{"start": ', b', "end": ', b', "label": '
_ITS_TEXT, _CONFIDENCE, _COMMA = b', "text": ', b', "confidence": ', b", "
_QUOTE, _BACKSLASH, _BRACE, _BRACKET = map(ord, '"\\}]')
_SHORT_ESCAPES = b"\0\0\0\0\0\0\0\0btn\0fr"  # of the first control characters
_BOUNDARY = os.urandom(8).hex()  # a string that no document holds
_SYNTAX = 30  # as many characters have room for all punctuation and numbers of an object


class _Entities(NamedTuple):
    """The members of each entity's object. Those that say so are already JSON."""

    documents: Offsets
    numbers: Strings  # JSON: all starts, and then all ends
    labels: Strings  # JSON
    texts: Strings
    confidences: Strings  # JSON, or empty
    rests: Strings  # JSON for any further members, each after a comma


class _Records(NamedTuple):
    """The members of each document's object, but for its entities."""

    texts: Strings
    names: Strings  # JSON for what comes before a cell of each column
    cells: Strings  # a column after another
    are_json: bool  # whether the cells are


def write_batches(batches: Iterable[Tagged]) -> Iterator[bytes]:
    """Yield a line for each document, with the other fields of the record that it came from."""
    for tagged in batches:
        records, entities = _records(tagged), _entities(tagged)
        parts = records.texts, records.cells, entities.labels, entities.texts, entities.rests
        size = sum(part.lengths.sum() for part in parts) + tagged.spans.size * _SYNTAX
        size += records.texts.size * (records.names.lengths.sum() + _SYNTAX)
        out = np.empty(MOST_BYTES * size, np.uint8)
        yield out[: _write_records(records, entities, out)].tobytes()


def _records(tagged: Tagged) -> _Records:
    texts, documents = Strings.between(tagged.characters, tagged.text_offsets), tagged.documents
    if not (isinstance(documents, TextTable) and OWN_FIELDS.isdisjoint(documents.others.columns)):
        objects = _each_as_json([dict(other_fields(document)) for document in documents])
        members = [f", {each[1:-1]}" * (each != "{}") for each in objects]
        return _Records(texts, Strings.of([""]), Strings.of(members), True)
    columns = documents.others.columns
    names = Strings.of([f", {to_json(name)}: " for name in columns])
    strings = [cells for cells in columns.values() if isinstance(cells, Strings)]
    if len(strings) == len(columns):
        return _Records(texts, names, Strings.between(*packed(strings or [names])), False)
    cells = list(chain.from_iterable(map(as_list, columns.values())))
    return _Records(texts, names, Strings.of(_each_as_json(cells)), True)


def _each_as_json(values: list[Any]) -> list[str]:
    """Return each value as JSON. One call of the encoder for all takes a fifth of the time."""
    parted = [_BOUNDARY] * (2 * len(values))
    parted[::2] = values
    return (to_json(parted)[1:-1] + ", ").split(f', "{_BOUNDARY}", ')[:-1]


def _entities(tagged: Tagged) -> _Entities:
    spans, confidences = tagged.spans, spelt(tagged.spans.confidences)
    ids = ["" if id is None else f', "id": {to_json(id)}' for id in spans.type_ids]
    rests = Strings.of(ids).take(spans.types)
    if pages := tagged.pages():
        pairs = zip(rests.tolist(), pages, strict=True)
        rests = Strings.of([f'{id}, "page": {page}' if page else id for id, page in pairs])
    ends = np.where(spans.confidences < 0, confidences.starts, confidences.ends)
    return _Entities(
        spans.documents,
        spelt(np.concatenate(tagged.edges())),
        Strings.of(list(map(to_json, spans.names))).take(spans.types),
        tagged.entity_texts,
        confidences._replace(ends=ends),
        rests,
    )


@direct_kernel
def _write_records(records: _Records, entities: _Entities, out: Bytes) -> int:
    at = entity = 0
    count = len(records.texts.starts)
    for record in range(count):
        at = _put_quoted(records.texts, record, out, put_bytes(_TEXT, out, at))
        at, first = put_bytes(_ENTITIES, out, at), entity
        while entity < len(entities.documents) and entities.documents[entity] == record:
            at = put_bytes(_COMMA, out, at) if entity > first else at
            at, entity = _put_entity(entities, entity, out, at), entity + 1
        out[at], at = _BRACKET, at + 1
        for column in range(len(records.names.starts)):
            at = put_string(records.names, column, out, at)
            if records.are_json:
                at = put_string(records.cells, column * count + record, out, at)
            else:
                at = _put_quoted(records.cells, column * count + record, out, at)
        at = put_bytes(_RECORD_END, out, at)
    return at


@routine
def _put_entity(entities: _Entities, entity: int, out: Bytes, at: int) -> int:
    at = put_string(entities.numbers, entity, out, put_bytes(_START, out, at))
    at = put_string(
        entities.numbers, len(entities.documents) + entity, out, put_bytes(_END, out, at)
    )
    at = put_string(entities.labels, entity, out, put_bytes(_LABEL, out, at))
    at = _put_quoted(entities.texts, entity, out, put_bytes(_ITS_TEXT, out, at))
    if entities.confidences.starts[entity] < entities.confidences.ends[entity]:
        at = put_string(entities.confidences, entity, out, put_bytes(_CONFIDENCE, out, at))
    at = put_string(entities.rests, entity, out, at)
    out[at] = _BRACE
    return at + 1


@routine
def _put_quoted(strings: Strings, n: int, out: Bytes, at: int) -> int:
    """Write a string as `to_json` does."""
    out[at], at = _QUOTE, at + 1
    for k in range(strings.starts[n], strings.ends[n]):
        code = int64(strings.characters[k])
        if (np.uint64(code - 0x20) < np.uint64(0x60)) & (code != _QUOTE) & (code != _BACKSLASH):
            out[at], at = code, at + 1
        elif (code == _QUOTE) | (code == _BACKSLASH):
            out[at], out[at + 1], at = _BACKSLASH, code, at + 2
        elif code < len(_SHORT_ESCAPES) and _SHORT_ESCAPES[code]:
            out[at], out[at + 1], at = _BACKSLASH, _SHORT_ESCAPES[code], at + 2
        elif code < 0x20 or code == 0x85 or code == 0x2028 or code == 0x2029:
            at = put_escape(code, out, at)
        else:
            at = put_character(code, out, at)
    out[at] = _QUOTE
    return at + 1
