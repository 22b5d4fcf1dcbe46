"""Prodigy's binary answers: a yes or a no to some spans, and no word on the rest of the text."""

import re
from dataclasses import replace
from typing import Any

from chaintag.formats.offsets import Edges, SpanRecord
from chaintag.formats.records.fields import Fields
from chaintag.formats.scripts import is_unspaced
from chaintag.formats.source import Source

_BINARY_VIEW = "ner"
_WORD = re.compile(r"[^\s!-/:-@\[-`{-~]+|\S")  # between spaces and ASCII's punctuation


def accepted(items: list[Any], source: Source, line: int | None) -> list[Any]:
    """Return the spans that Prodigy's user did not turn down."""
    kept = [s for s in items if not isinstance(s, dict) or s.get("answer", "accept") == "accept"]
    source.count("spans left out as rejected or ignored", line, len(items) - len(kept))
    return kept


def is_binary(fields: Fields, items: list[Any]) -> bool:
    """Return whether a record's user was asked only about these spans."""
    has_answers = any(isinstance(span, dict) and "answer" in span for span in items)
    is_asked = has_answers or fields.get("_view_id") == _BINARY_VIEW
    return bool(items) and is_asked and not fields.get("no_missing")


def partly_labelled(record: SpanRecord, source: Source) -> SpanRecord:
    """Return the record with tokens, whose labels are unknown outside its spans."""
    source.count("binary answers read as partial labels, the other tokens unknown", record.line)
    tokens: list[Edges] = []
    for match in _WORD.finditer(record.text):
        letters = [(at, at + 1) for at in range(*match.span())]
        tokens += letters if any(map(is_unspaced, match[0])) else [match.span()]
    # The view is kept as a field, so that the labels stay partial when they are converted.
    meta = {**record.meta, "_view_id": _BINARY_VIEW}
    return replace(record, meta=meta, sentences=[tokens], keeps_tokens=True, unknown=set(tokens))


def joined(records: dict[int, SpanRecord]) -> dict[int, SpanRecord]:
    """Return the records by their places, with all the binary answers on one text in the first."""
    firsts: dict[str, int] = {}
    kept: dict[int, SpanRecord] = {}
    for place, record in records.items():
        first = firsts.setdefault(record.text, place) if record.unknown else place
        kept.setdefault(first, replace(record, spans=[]) if record.unknown else record)
        if record.unknown:
            kept[first].spans.extend(record.spans)
    return kept
