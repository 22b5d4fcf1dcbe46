"""JSON and JSONL: records with tokens and tags, or with text and spans."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from chaintag.document import Document
from chaintag.formats.records import label_studio
from chaintag.formats.records.fields import Record, read_spans, span_field, text_field
from chaintag.formats.records.json_file import looks_like_json, read_values
from chaintag.formats.records.tokens import (
    TokenRecord,
    tagged_documents,
    token_document,
    token_field,
)
from chaintag.formats.source import Source
from chaintag.formats.spans import SpanRecord, span_documents

_NOT_ANNOTATED = "tasks left out as not annotated, or cancelled"


class _Entry(NamedTuple):
    record: Record
    line: int | None
    left_out: str = ""  # why its labels are not to be used


def sniff(source: Source) -> bool:
    """Whether this is JSON or JSONL."""
    return looks_like_json(source)


def read(source: Source) -> Iterator[Document]:
    """A document for each record of a file."""
    return read_records(read_values(source), source)


def read_records(values: Iterable[tuple[int | None, Any]], source: Source) -> Iterator[Document]:
    """A document for each record in these values, which come with their lines."""
    entries = (entry for line, value in values for entry in _entries(value, source, line))
    if source.reads_labels:
        yield from _labelled_documents(_usable(list(entries), source), source)
        return
    for record, line, _ in entries:
        if key := _token_field(record):
            yield token_document(TokenRecord(record, key, line), source)
        else:
            text, meta = _text_and_rest(record, source, line)
            yield Document(text, meta=meta, source=source.name, line=line)


def _entries(value: Any, source: Source, line: int | None) -> Iterator[_Entry]:
    """The records in a value, however its tool wraps them."""
    match value:
        case [str(text), dict(annotations)]:  # spaCy's training lists
            yield _Entry({**annotations, "text": text}, line)
        case None:
            source.count("null records left out", line)
        case list() if all(isinstance(item, list | dict | None) for item in value):
            for item in value:
                yield from _entries(item, source, line)
        case dict() if label_studio.is_task(value):
            record, is_annotated = label_studio.as_record(value, source, line)
            yield _Entry(record, line, "" if is_annotated else _NOT_ANNOTATED)
        case dict() if inner := _wrapped_records(value):
            yield from _entries(inner, source, line)
        case dict():
            is_refused = value.get("answer") in ("reject", "ignore")  # Prodigy
            yield _Entry(value, line, "records left out as rejected or ignored" * is_refused)
        case _:
            raise source.error(
                f"{str(value)[:40]!r} is not a record",
                'Write each as an object, such as {"text": "..."}',
                line,
            )


def _wrapped_records(value: Record) -> list[Any] | None:
    """The one list of records in an object that is no record itself."""
    if text_field(value) is not None or token_field(value) is not None:
        return None
    lists = [items for items in value.values() if isinstance(items, list)]
    found = [items for items in lists if any(map(_is_record, items[:5]))]
    return found[0] if len(found) == 1 else None


def _is_record(value: Any) -> bool:
    match value:
        case [str(), dict()]:
            return True
        case dict():
            return bool(text_field(value) or token_field(value) or label_studio.is_task(value))
    return False


def _usable(entries: list[_Entry], source: Source) -> list[_Entry]:
    if all(entry.left_out == _NOT_ANNOTATED for entry in entries):
        return entries  # tasks still to be labelled: a file without labels
    older = label_studio.superseded([entry.record for entry in entries])
    usable = []
    for place, entry in enumerate(entries):
        if reason := "older annotations of a task left out" if place in older else entry.left_out:
            source.count(reason, entry.line)
        else:
            usable.append(entry)
    return usable


def _token_field(record: Record) -> str | None:
    """The key of the tokens, unless the record is one of text and spans."""
    key = token_field(record)
    has_spans = key and text_field(record) and span_field(record, even_malformed=False)
    return None if has_spans else key


def _text_and_rest(record: Record, source: Source, line: int | None) -> tuple[str, dict[str, Any]]:
    key = text_field(record)
    if key is None:
        raise source.error(
            f"this record has neither text nor tokens (its fields: {', '.join(record)[:100]})",
            'Give it a string "text" or a list "tokens"',
            line,
        )
    return record[key], {name: value for name, value in record.items() if name != key}


def _labelled_documents(entries: list[_Entry], source: Source) -> Iterator[Document]:
    keys = [_token_field(entry.record) for entry in entries]
    with_tokens, with_spans, usual_unit = [], [], "codepoints"
    for (record, line, _), key in zip(entries, keys, strict=True):
        if key:
            with_tokens.append(TokenRecord(record, key, line))
            continue
        text, meta = _text_and_rest(record, source, line)
        field = span_field(meta, even_malformed=True)
        items = meta.pop(field) if field else []
        if field or record.get("answer") == "accept":
            source.has_labels = True
        if items and not source.description:
            source.description = f'text in "{text_field(record)}", spans in "{field}"'
        if items and _is_from_doccano(field, items[0]):
            usual_unit = "utf16"
        spans = list(read_spans(items, source, line))
        with_spans.append(SpanRecord(text, spans, meta, source.name, line))
    tagged = tagged_documents(with_tokens, source)
    spanned = span_documents(with_spans, source, usual_unit)
    return (next(tagged if key else spanned) for key in keys)


def _is_from_doccano(field: str | None, span: Any) -> bool:
    return "start_offset" in span if isinstance(span, dict) else field in ("label", "labels")
