"""Records with a list of tokens, or a text that white space cuts into them, and their tags."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

from chaintag.document import Document
from chaintag.formats.given_tokens import in_text
from chaintag.formats.layers import Layer, refuse_rivals
from chaintag.formats.names import named, role_of, spelled_like
from chaintag.formats.records.fields import TEXT_FIELDS, Fields, holds_tags, tags_in, text_field
from chaintag.formats.records.span_lists import flat, holds_spans
from chaintag.formats.source import Source
from chaintag.formats.spans import nested_entities
from chaintag.formats.tags import (
    are_chunks,
    are_prefixed,
    is_tag,
    read_tags,
    rough_spans,
    with_phrases_apart,
)
from chaintag.formats.token_rows.rows import fitted_to
from chaintag.schemes import OUTSIDE


@dataclass(frozen=True)
class TokenRecord:
    """A record, and the key of its tokens or of its text."""

    fields: Fields
    words: str
    line: int | None

    def column(self, key: str) -> list[list[str]]:
        """Return one value a token, by sentence: a flat list is one sentence."""
        values = self.fields[key]
        is_nested = all(isinstance(value, list) for value in values)
        return [
            [_as_text(value) for value in sentence]
            for sentence in (values if is_nested else [values])
        ]

    @property
    def is_text(self) -> bool:
        """Return whether the tokens are still to be cut from a text."""
        return isinstance(self.fields[self.words], str)

    def sentences(self, tags: int | None = None) -> list[list[str]]:
        """Return the tokens. Those of a text are its words, or its characters if each has a tag."""
        if not self.is_text:
            return self.column(self.words)
        text = self.fields[self.words]
        # A tag for a space is one for an empty token, which is left out.
        words = [letter.strip() for letter in text] if tags == len(text) else text.split()
        return [words] if words else []

    @cached_property
    def lists(self) -> list[str]:
        """Return the keys of the other lists. Sentences of integer tags only look like spans."""
        is_nested = any(isinstance(item, list) for item in self.fields[self.words][:1])
        return [
            key
            for key, value in self.fields.items()
            if isinstance(value, list) and key != self.words
            if not (value and isinstance(value[0], dict))
            if not holds_spans(value) or (is_nested and all(type(v) is int for v in flat(value)))
        ]

    def with_list(self, key: str) -> "TokenRecord":
        """Return the record with the tags of a string as a list."""
        value = self.fields.get(key)
        is_string = isinstance(value, str) and key != self.words
        return (
            replace(self, fields={**self.fields, key: tags_in(str(value))}) if is_string else self
        )

    def has_one_each(self, key: str) -> bool:
        """Return whether a list is as long as the tokens."""
        count = len(flat(self.fields[key]))
        return count == sum(map(len, self.sentences(count)))


def _as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)


def tag_field(records: Sequence[TokenRecord], source: Source) -> str | None:
    """Return the key of a file's tags: one that is named so, or else the last that shows it."""
    holders: dict[str, list[TokenRecord]] = {}
    for record in records:
        for key in filter(record.fields.get, record.lists):
            holders.setdefault(key, []).append(record)
    if given := source.options.spans_field:
        return given if given in holders else None
    keys = list(holders)
    values = {key: [v for r in holders[key] for v in chain(*r.column(key))] for key in keys}
    fitting = [k for k in keys if sum(r.has_one_each(k) for r in holders[k]) * 2 >= len(holders[k])]
    # A text without tokens may have a list of topics, or one number for its class.
    beside_tokens = [key for key in keys if not holders[key][0].is_text]
    by_token = [key for key in fitting if len(values[key]) > len(holders[key])] + beside_tokens
    # Bare names without O are as likely to be parts of speech.
    titled = (
        key
        for key in (keys[at] for at in named("tag", keys))
        if holds_tags(values[key])
        or (key in by_token and any(v == OUTSIDE or v.isdecimal() for v in values[key]))
        or (key in beside_tokens and any(map(is_tag, values[key])))
    )
    prefixed = [
        key
        for key in keys[::-1]
        if (key in beside_tokens or holds_tags(values[key])) and are_prefixed(Counter(values[key]))
    ]
    bare = (key for key in fitting[::-1] if values[key].count(OUTSIDE) * 4 > len(values[key]))
    sure = (key for key in prefixed if key in fitting or holds_tags(values[key]))
    found = list(dict.fromkeys(chain(titled, filter(fitting.__contains__, prefixed), bare, sure)))
    inner = inner_levels(records)
    rivals = [
        key
        for key in found
        if key not in inner and role_of(key) in (None, "tag") and not are_chunks({*values[key]})
    ]
    if not source.holds_predictions and any(len(r.fields.keys() & rivals) > 1 for r in records):
        refuse_rivals([_layer(holders[key], key, source) for key in rivals], source)
    return next(chain(rivals, found, prefixed), None)


def _layer(records: Sequence[TokenRecord], key: str, source: Source) -> Layer:
    """Return the entities in a field of tags, which may belong to another list of tokens."""
    first, flags = records[0], f"--spans-field {shlex.quote(key)}"
    lists = {name: flat(first.fields[name]) for name in first.lists}
    size = len(lists.pop(key))
    others = [name for name, items in lists.items() if len(items) == size and not holds_tags(items)]
    if others and not first.has_one_each(key):
        records = [replace(r, words=others[0]) for r in records if others[0] in r.lists]
        flags += f" --text-field {shlex.quote(others[0])}"
    entities = []
    for record in records:
        tags = list(chain(*record.column(key)))
        tokens = list(chain(*record.sentences(len(tags))))
        for start, end, label in rough_spans(tags, source):
            entities.append((record.line, "".join(tokens[start:end]), label))
    return Layer(f'"{key}"', flags, entities)


def tagged_documents(
    records: Sequence[TokenRecord], key: str, source: Source
) -> list[Document | None]:
    """Return a file's records as documents with the tags in a field, or None where rejected."""
    columns = [record.column(key) if key in record.lists else [] for record in records]
    values = [tag.strip() for column in columns for sentence in column for tag in sentence]
    places = [place for place, column in enumerate(columns) for _ in chain(*column)]
    read, bad_tags = read_tags(values, source, lambda at: records[places[at]].line)
    faults = {places[at]: fault for at, fault in reversed(bad_tags.items())}
    words = (
        word
        for record, column in zip(records, columns, strict=True)
        for word in fitted_to(sum(map(len, column)), list(chain(*record.sentences())))
    )
    tags = iter(with_phrases_apart(words, read, source))

    def document(place: int, record: TokenRecord) -> Document:
        sentences = [list(islice(tags, len(sentence))) for sentence in columns[place]]
        if key not in record.lists:
            raise source.error(f'this record has no list "{key}"', "Add its tags", record.line)
        if place in faults:
            raise faults[place]
        rest = {name: value for name, value in record.fields.items() if name != key}
        return token_document(replace(record, fields=rest), source, sentences)

    return [source.attempt(document, *pair) for pair in enumerate(records)]


def inner_levels(records: Sequence[TokenRecord]) -> list[str]:
    """Return the keys of the lists that say "nested" or "inner"."""
    lists = dict.fromkeys(name for record in records for name in record.lists)
    return [name for name in lists if "nested" in name.lower() or "inner" in name.lower()]


def level_keys(records: Sequence[TokenRecord], key: str, source: Source) -> list[str]:
    """Return the keys of every level of nested tags, of which `key` is one, the outermost first."""
    inner = inner_levels(records)
    if key in inner:
        outer = [
            replace(r, fields={k: r.fields[k] for k in r.fields if k not in inner}) for r in records
        ]
        key = tag_field(outer, source) or key
    return list(dict.fromkeys([key, *inner]))


def nested_documents(
    records: Sequence[TokenRecord], keys: Sequence[str], source: Source
) -> list[Document | None]:
    """Return the records as documents with the entities of several fields of tags."""
    levels = [tagged_documents(records, key, source) for key in keys]

    def joined(documents: tuple[Document | None, ...]) -> Document | None:
        sound = [document for document in documents if document]
        if len(sound) < len(documents):
            return None
        entities = [entity for document in sound for entity in document.entities]
        return replace(sound[0], entities=nested_entities(entities, source, sound[0].line))

    return list(map(joined, zip(*levels, strict=True)))


def token_document(
    record: TokenRecord, source: Source, tags: list[list[str | None]] | None = None
) -> Document:
    """Return a record's tokens, in its own text if it has one that they fit."""
    sentences = record.sentences(None if tags is None else sum(map(len, tags)))
    shape, keys = list(map(len, sentences)), record.lists
    columns = {}
    for at in named("pos", keys)[:1]:
        if list(map(len, pos := record.column(keys[at]))) == shape:
            columns["pos"] = pos
    if tags is not None and list(map(len, tags)) != shape:
        cause = f"this record has {sum(shape)} tokens but {sum(map(len, tags))} tags"
        raise source.error(cause, "Give one tag for each token, sentence by sentence", record.line)
    if empty := sum(sentence.count("") for sentence in sentences):
        source.count("empty tokens left out", record.line, empty)
        tags = tags and _where_words(tags, sentences)
        columns = {name: _where_words(values, sentences) for name, values in columns.items()}
        sentences = _where_words(sentences, sentences)
    texts = (
        k for k in spelled_like(TEXT_FIELDS, record.fields) if isinstance(record.fields[k], str)
    )
    text_key = (
        record.words if record.is_text else text_field(record.fields, source) or next(texts, None)
    )
    meta = {key: value for key, value in record.fields.items() if key.casefold() != "text"}
    document = Document.from_tokens(
        sentences,
        tags,
        columns=columns,
        meta=meta,
        source=source.name,
        line=record.line,
    )
    return in_text(document, record.fields[text_key]) if text_key else document


def _where_words(values: list[list[Any]], sentences: list[list[str]]) -> list[list[Any]]:
    return [
        [value for value, word in zip(*pair, strict=True) if word]
        for pair in zip(values, sentences, strict=True)
    ]
