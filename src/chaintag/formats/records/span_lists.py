"""Lists of spans in a record, each as [start, end, label] or as an object."""

from collections.abc import Iterator, Mapping
from typing import Any

from chaintag.formats.names import spelled_like
from chaintag.formats.offsets import RawSpan
from chaintag.formats.source import Source

# The names of a span's parts are plain, without case and punctuation, and the surest come first.
_PLACES = ("", "offset", "char", "position", "pos", "idx", "index")
_STARTS = (*(f"start{place}" for place in _PLACES), "begin", "beginoffset", "charstart")
_ENDS = (*(f"end{place}" for place in _PLACES), "charend")
_PAIRS = ("span", "offsets", "points")
_TYPES = ("label", "labels", "type", "tag", "entitytype", "entitygroup", "category")
_LABELS = (*_TYPES, "entity", "displayname")
_QUOTES = ("text", "entityvalue")
_MENTIONS = ("mention", "surface", "span", "word", "entity", "value", "name")


def flat(values: list[Any]) -> list[Any]:
    """Return the items of a list, and in place of each inner list its items."""
    return [item for inner in values for item in (inner if isinstance(inner, list) else [inner])]


def span_items(value: Any) -> list[Any] | None:
    """Return the items of a value that could be spans: a list, or a list a sentence or part."""
    if isinstance(value, Mapping) and value and all(isinstance(v, list) for v in value.values()):
        is_even = len({len(column) for column in value.values()}) == 1
        rows = zip(*value.values(), strict=False)
        has_starts = is_even and spelled_like(_STARTS + _PAIRS, value)
        return [dict(zip(value, row, strict=True)) for row in rows] if has_starts else None
    if not isinstance(value, list):
        return None
    is_nested = all(isinstance(i, list) and all(isinstance(s, list) for s in i) for i in value)
    return flat(value) if is_nested else value


def holds_spans(value: Any) -> bool:
    """Return whether a value is a list whose first item has a start, an end and a label."""
    items = span_items(value)
    return bool(items and None not in _parts(items[0])[0][:3])


def outlines(value: Any) -> list[str]:
    """Return the place and type of each span that a value holds, to compare it with another."""
    parts = (part for item in span_items(value) or () for part in _parts(item))
    return [str((start, end, *flat([label]))) for start, end, label, _ in parts]


def read_spans(items: list[Any], source: Source, line: int | None) -> Iterator[RawSpan]:
    """Yield the spans that are written as [start, end, label], or as objects."""
    for item in items:
        details = item if isinstance(item, dict) else {}
        confidence = details.get("confidence")
        if not (isinstance(confidence, int | float) and 0 <= confidence <= 1):
            confidence = None
        if details and _first(details, _LABELS) == []:
            source.count("spans without a type left out", line)
            continue
        parts, mentions = _parts(item), (details[key] for key in spelled_like(_MENTIONS, details))
        mention = next((m for m in mentions if isinstance(m, str) and m != parts[0][2]), None)
        if len(parts) > 1:
            source.count("discontinuous spans, each part read as an entity", line)
        for start, end, label, quote in parts:
            if start is None or end is None or label is None:
                raise source.error(
                    f"{str(item)[:80]} is not a span",
                    'Write [start, end, "LABEL"], or an object with start, end and label',
                    line,
                )
            for name in label if isinstance(label, list) else [label]:
                name = _label_name(name, source, line)
                yield RawSpan(start, end, name, line, quote, confidence, mention)


def _parts(item: Any) -> list[tuple[int | None, int | None, Any, str | None]]:
    """Return the start, end, label and quote of each stretch that a span covers."""
    label, places = None, [item]
    if isinstance(item, dict):
        label, pair = _first(item, _LABELS), _first(item, _PAIRS)
        if pair and isinstance(pair, list) and _first(item, _STARTS) is None:
            places = pair if isinstance(pair[0], list | dict) else [pair]
    elif isinstance(item, list) and len(item) >= 3:
        is_label_first = _whole_number(item[0]) is None
        label, places = (item[0], [item[1:]]) if is_label_first else (item[2], [item])
    label = label or (0 if label == 0 else None)
    parts = []
    for place in places:
        start = end = quote = None
        if isinstance(place, dict):
            start, end, quote = (_first(place, names) for names in (_STARTS, _ENDS, _QUOTES))
        elif isinstance(place, list) and len(place) > 1:
            start, end = place[:2]
        quote = quote if isinstance(quote, str) else None
        parts.append((_whole_number(start), _whole_number(end), label, quote))
    return parts


def _first(item: Mapping[str, Any], names: tuple[str, ...]) -> Any:
    return next((item[key] for key in spelled_like(names, item)), None)


def _whole_number(value: Any) -> int | None:
    """Return a value as an integer, if it stands for one.

    Spreadsheets and data frames turn 3 into "3" or 3.0.
    """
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
