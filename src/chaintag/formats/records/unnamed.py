"""Fields of unusual names: taking those that the labels prove, and advising on the rest."""

import shlex
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from chaintag.errors import DataError
from chaintag.formats.names import plain, role_of
from chaintag.formats.offsets import fits
from chaintag.formats.records.entries import Entry
from chaintag.formats.records.fields import (
    SPAN_FIELDS,
    Fields,
    holds_tags,
    paths_in,
    span_fields,
    text_field,
    token_field,
)
from chaintag.formats.records.span_lists import holds_spans, read_spans, span_items
from chaintag.formats.source import Source
from chaintag.formats.token_rows.signature import are_parts_of_speech

_WITNESSES = 200  # records that are enough to tell
_MAY_BE_CLASSES = ("label", "labels", "tag", "tags", "gold", "predicted", "bio", "entity")


def take_proven_fields(entries: Sequence[Entry], source: Source) -> None:
    """Give their usual names to spans in an inner object, and to the text that the labels fit."""
    records = [entry.fields for entry in entries]
    if not source.options.spans_field and not any(map(span_fields, records)):
        paths = _paths_of_labels(entries)
        usual = [
            path for path in paths if "." in path and plain(path.split(".")[-1]) in SPAN_FIELDS
        ]
        if len(usual) == 1:
            source.warn(f'labels read from "{usual[0]}". To choose, use --spans-field')
            for fields in records:
                fields[usual[0].split(".")[-1]] = dict(paths_in(fields)).get(usual[0], [])
    lacking = [f for f in records if not (text_field(f, source) or token_field(f, source))]
    if source.options.text_field or len(lacking) < len(records):
        return
    proofs = [keys for fields in lacking[:_WITNESSES] if (keys := _fitting_texts(fields, source))]
    votes = Counter(key for keys in proofs for key in keys)
    if len(proven := [key for key in votes if votes[key] > 0.8 * len(proofs)]) == 1:
        source.warn(
            f'text read from "{proven[0]}", which the labels fit. To choose, use --text-field'
        )
        for fields in lacking:
            fields["text"] = fields.pop(proven[0], None)


def _fitting_texts(fields: Fields, source: Source) -> list[str]:
    texts = {key: value for key, value in fields.items() if isinstance(value, str)}
    given = source.options.spans_field
    for key in [given] if given else fields:
        value = fields.get(key)
        if isinstance(value, list) and holds_tags(value):
            return [name for name, text in texts.items() if len(text.split()) == len(value)]
        with suppress(DataError):  # reading will say so
            if holds_spans(value):
                spans = list(read_spans(span_items(value) or [], source, None))
                return [name for name, text in texts.items() if fits(text, spans)]
    return []


def _paths_of_labels(entries: Sequence[Entry]) -> list[str]:
    paths = (pair for entry in entries[:_WITNESSES] for pair in paths_in(entry.fields))
    found = (path for path, value in paths if holds_spans(value) or holds_tags(value))
    return [path for path in dict.fromkeys(found) if "predict" not in plain(path)]


def advice_on_labels(entries: Sequence[Entry]) -> str:
    """Return the advice for records in which no labels were found."""
    seen = f"The first record has the fields {', '.join(entries[0].fields)[:100]}"
    if paths := _paths_of_labels(entries):
        return f"{seen}. Name the labels' field, as in --spans-field {shlex.quote(paths[0])}"
    return f'{seen}. It needs a tag for each token, or spans such as "label": [[0, 3, "PER"]]'


def unread_labels(entries: Sequence[Entry], source: Source) -> str:
    """Return which field looks like labels in records where none were understood, if any does."""
    annotated = [entry for entry in entries if entry.is_annotated is not False]
    named = (key for e in annotated for key in e.fields if _looks_labelled(key, e.fields, source))
    key = next(chain(_paths_of_labels(annotated), named), None)
    return f'the field "{key}"' if key else ""


def _looks_labelled(key: str, fields: Fields, source: Source) -> bool:
    value = fields[key]
    if not value or not (plain(key) in SPAN_FIELDS or role_of(key) == "tag"):
        return False
    if plain(key) not in _MAY_BE_CLASSES or isinstance(value, dict):
        return isinstance(value, str | list | dict)
    if not isinstance(value, list):
        return isinstance(value, str) and value.lstrip().startswith(("[", "{"))
    tokens = token_field(fields, source)
    is_by_token = (
        tokens
        and len(fields[tokens]) == len(value)
        and not are_parts_of_speech(list(map(str, value)))
    )
    return bool(is_by_token) or any(isinstance(item, list | dict) for item in value)


def no_text(entry: Entry, source: Source, *, others_have_text: bool) -> DataError:
    """Return the error for a record without a text. Unless others have one, it suggests a field."""
    given = source.options.text_field
    lack = f'no text in "{given}"' if given else "neither text nor tokens"
    sizes = {path: size for path, value in paths_in(entry.fields) if (size := _size_as_text(value))}
    remedy = 'Give it a string "text" or a list "tokens"'
    if sizes and not others_have_text:
        likeliest = max(sizes, key=sizes.__getitem__)
        remedy = f"Name the field that holds the text, as in --text-field {shlex.quote(likeliest)}"
        is_by_row = "." in likeliest and any(map(str.isdecimal, likeliest.split(".")))
        if is_by_row or entry.fields.keys() >= {"columns", "data"}:
            remedy = 'Save a record for each row, as pandas\' to_json(orient="records") does'
    cause = f"this record has {lack} (its fields: {', '.join(entry.fields)[:100]})"
    return source.error(cause, remedy, entry.line)


def _size_as_text(value: Any) -> float:
    """Return the number of words, with their length to break ties."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "" if holds_tags(value) else " ".join(value)
    return len(value.split()) + len(value) / 100 if isinstance(value, str) else 0
