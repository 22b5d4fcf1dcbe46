"""The fields of a JSON record that hold its text and its spans, as various tools name them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from chaintag.formats.source import Source
from chaintag.formats.spans import RawSpan

Record = Mapping[str, Any]

TEXT_FIELDS = ("text", "data", "content", "sentence")
# The first is ours, so that predictions win over the input's labels, which `tag` passes on.
SPAN_FIELDS = ("entities", "spans", "label", "labels", "annotations", "ents")
_STARTS = ("start", "start_offset", "start_char", "begin")
_ENDS = ("end", "end_offset", "end_char")
_LABELS = ("label", "labels", "type", "tag", "entity_group", "entity")


def fields_named(record: Record, names: Iterable[str]) -> list[str]:
    """The record's keys that have these names in any letter case, in the names' order."""
    keys = {key.casefold(): key for key in reversed(list(record))}
    return [keys[name] for name in names if name in keys]


def text_field(record: Record) -> str | None:
    """The key of the record's text."""
    keys = fields_named(record, TEXT_FIELDS)
    return next((key for key in keys if isinstance(record[key], str)), None)


def span_field(record: Record, *, even_malformed: bool) -> str | None:
    """The key of the record's spans: a usual name, or any whose first item is a span."""
    usual = [key for key in fields_named(record, SPAN_FIELDS) if isinstance(record[key], list)]
    others = [key for key in record if key != "tokens" and "predict" not in key.casefold()]
    for key in (*usual, *others):
        items = record[key]
        if isinstance(items, list) and (None not in _parts(items[0]) if items else key in usual):
            return key
    malformed = (key for key in usual if not isinstance(record[key][0], str))
    return next(malformed, None) if even_malformed else None


def read_spans(items: Iterable[Any], source: Source, line: int | None) -> Iterator[RawSpan]:
    """Spans written as [start, end, label], or as objects."""
    for item in items:
        start, end, label = _parts(item)
        if start is None or end is None or label is None:
            raise source.error(
                f"{str(item)[:80]} is not a span",
                'Write [start, end, "LABEL"], or an object with start, end and label',
                line,
            )
        details = item if isinstance(item, dict) else {}
        quote, confidence = details.get("text"), details.get("confidence")
        quote = quote if isinstance(quote, str) else None
        is_probability = isinstance(confidence, int | float) and 0 <= confidence <= 1
        for name in label if isinstance(label, list) else [label]:
            name = _label_name(name, source, line)
            yield RawSpan(start, end, name, line, quote, confidence if is_probability else None)


def _parts(item: Any) -> tuple[int | None, int | None, Any]:
    start = end = label = None
    if isinstance(item, list) and len(item) >= 3:
        start, end, label = item[:3]
    elif isinstance(item, dict):
        start, end, label = (
            next((item[key] for key in fields_named(item, names)), None)
            for names in (_STARTS, _ENDS, _LABELS)
        )
    return _whole_number(start), _whole_number(end), label or (0 if label == 0 else None)


def _whole_number(value: Any) -> int | None:
    """Spreadsheets and data frames turn 3 into "3" or 3.0."""
    digits = str(value).removesuffix(".0") if isinstance(value, int | float | str) else ""
    return int(digits) if digits.removeprefix("-").isdecimal() and len(digits) < 20 else None


def _label_name(label: Any, source: Source, line: int | None) -> str:
    if isinstance(label, int):
        label = source.tag_names.get(str(label), label)
    if not isinstance(label, str) or not label.strip():
        raise source.error(
            f"a span has the label {str(label)[:40]!r}, which is not a name",
            "Give labels as text, or name the numbers with --tag-names",
            line,
        )
    return label.strip()
