"""The records in a value, however a tool wraps them, with their cells unpacked."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from chaintag.formats.names import plain, role_of
from chaintag.formats.records import label_studio
from chaintag.formats.records.fields import (
    SPAN_FIELDS,
    TEXT_FIELDS,
    TOKEN_FIELDS,
    Fields,
    at_path,
    holds_tags,
    joined_texts,
    parsed,
    paths_in,
    span_fields,
    tags_in,
    text_field,
    token_field,
)
from chaintag.formats.records.span_lists import holds_spans
from chaintag.formats.source import Source
from chaintag.formats.token_rows.signature import is_running_text

Value = tuple[int | None, Any]  # with its line, or its row's number


class Entry(NamedTuple):
    """A record, and its line."""

    fields: dict[str, Any]
    line: int | None
    is_annotated: bool | None = None  # None if its tool does not say


def entries_in(value: Any, source: Source, line: int | None) -> Iterator[Entry]:
    """Yield the records in a value."""
    match value:
        case [str(text), dict(annotations)]:  # spaCy's training lists
            yield Entry(unpacked({**annotations, "text": text}, source), line)
        case None:
            source.count("null records left out", line)
        case list() if all(isinstance(item, list | dict | None) for item in value):
            for item in value:
                yield from entries_in(item, source, line)
        case dict() if label_studio.is_task(value, source):
            if task := source.attempt(label_studio.as_record, value, source, line):
                yield Entry(unpacked(task[0], source), line, task[1])
        case dict():
            fields = unpacked(value, source)
            if inner := wrapped_records(fields, source):
                yield from entries_in(inner, source, line)
            else:
                yield Entry(fields, line)
        case _:
            cause = f"{str(value)[:40]!r} is not a record"
            source.reject(
                source.error(cause, 'Write each as an object, such as {"text": "..."}', line)
            )


def unpacked(record: Fields, source: Source) -> dict[str, Any]:
    """Return the record with its spelled-out lists parsed, and the user's paths as keys."""
    options, fields = source.options, dict(record)
    labels = options.spans_field if source.reads_labels else None
    for path in filter(None, (options.text_field, labels)):
        if (value := at_path(record, path)) is not None:
            fields[path] = value
    strings = {key: value for key, value in fields.items() if isinstance(value, str)}
    texts = [key for key in strings if plain(key) in TEXT_FIELDS or key == options.text_field]
    for key, string in strings.items():
        if key in texts:
            continue
        is_named = key == labels or plain(key) in SPAN_FIELDS or role_of(key) in ("tag", "pos")
        if plain(key) in TOKEN_FIELDS:
            fields[key] = parsed(string)
        elif source.reads_labels:
            fields[key] = _as_labels(string, is_named)
    for key in texts:
        # A text may look like a list, so it is one only beside as many tags.
        if isinstance(tokens := parsed(strings[key]), list) and any(
            holds_tags(value := parsed(other)) and len(value) == len(tokens)
            for other in fields.values()
        ):
            fields[key] = tokens
    if (listed := token_field(fields, source)) and _are_texts(listed, fields):
        fields[listed] = joined_texts(fields[listed])
    return fields


def _are_texts(key: str, fields: Fields) -> bool:
    """Return whether a list that could be tokens holds whole texts, such as a chat's messages."""
    items = fields[key]
    if plain(key) in TOKEN_FIELDS and plain(key) not in (*TEXT_FIELDS, "sentences"):
        return False
    texts = sum(isinstance(i, str) and (" " in i.strip() or is_running_text(i)) for i in items)
    if texts * 3 < max(len(items), 1) or joined_texts(items) is None:
        return False
    lists = (name for name, value in fields.items() if isinstance(value, list) and name != key)
    return not any(
        len(fields[name]) == len(items) and (role_of(name) == "tag" or holds_tags(fields[name]))
        for name in lists
    )


def _as_labels(string: str, is_named: bool) -> Any:
    """Return the spans or tags that a string spells, or else the string."""
    value = parsed(string)
    if value is not string:
        return value if is_named or not value or holds_spans(value) or holds_tags(value) else string
    tags = tags_in(string)
    if is_named and len(tags) > 1 and ("O" in tags or all(tag.isdecimal() for tag in tags)):
        return tags
    return tags if (is_named or len(tags) > 1) and holds_tags(string) else string


def wrapped_records(fields: Fields, source: Source) -> list[Any] | None:
    """Return the one list of records in an object that is no record itself."""
    if _is_record(fields, source):
        return None
    lists = (items for _, items in paths_in(fields) if isinstance(items, list))
    found = [items for items in lists if any(_is_record(item, source) for item in items[:5])]
    return found[0] if len(found) == 1 else None


def _is_record(value: Any, source: Source) -> bool:
    match value:
        case [str(), dict()]:
            return True
        case dict():
            path = source.options.text_field
            return bool(
                (path and isinstance(at_path(value, path), str))
                or text_field(value, source)
                or token_field(value, source)
                or label_studio.is_task(value, source)
                or any(value[key] for key in span_fields(value))
            )
    return False
