"""JSON and JSONL, whose numbers stay as they were written."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from chaintag.formats.delimited import SAMPLE_ROWS
from chaintag.formats.records import json_file
from chaintag.formats.records.fields import paths_in
from chaintag.formats.rewriting.nested import NestedStrings
from chaintag.formats.rewriting.records import Record, Rewriting, no_such_field
from chaintag.formats.source import Source
from chaintag.formats.writers.json_records import to_json


@dataclass(frozen=True, slots=True)
class _Number:
    """A float would round 12345678901234567.89, and spell 1.10 anew."""

    written: str


_DECODER = json.JSONDecoder(parse_float=_Number, parse_int=_Number, parse_constant=_Number)


def rewriting(source: Source, fields: Sequence[str]) -> Rewriting:
    """Return a record for each value of the file, or for each item of its list."""
    strings, is_list = NestedStrings(fields, changes_keys=True), json_file.is_list(source)

    def records() -> Iterator[Record]:
        values, first, known = json_file.read_values(source, _DECODER), [], dict[str, Any]()
        for line, value in islice(values, SAMPLE_ROWS if fields else 0):
            first.append(strings.record(value, line))
            known.update(paths_in(value) if isinstance(value, dict) else ())
            if not strings.unseen:
                break
        if first and strings.unseen:
            raise no_such_field(min(strings.unseen), known, source)
        yield from first
        yield from (strings.record(value, line) for line, value in values)

    def write(values: Iterator[Any]) -> Iterator[str]:
        yield "[" * is_list
        for number, value in enumerate(values):
            yield ",\n" * bool(number) + _as_json(value) if is_list else _as_json(value) + "\n"
        yield "]\n" * is_list

    is_named_json = is_list or source.extension == ".json"
    return Rewriting(records(), write, ".json" if is_named_json else ".jsonl")


def _as_json(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join([f"{to_json(k)}: {_as_json(v)}" for k, v in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_json, value)) + "]"
    return value.written if isinstance(value, _Number) else to_json(value)
