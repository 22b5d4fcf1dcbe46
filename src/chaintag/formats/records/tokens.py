"""JSON records with a list of tokens and a list of tags."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from chaintag.document import Document
from chaintag.formats.records.fields import Record, fields_named, text_field
from chaintag.formats.source import Source
from chaintag.formats.tables.header import named
from chaintag.formats.tags import are_prefixed, is_tag, read_tags

_TOKEN_FIELDS = ("tokens", "words", "token", "word", "text", "sentence", "sentences")


@dataclass(frozen=True)
class TokenRecord:
    """A record, and the key of its tokens."""

    fields: Record
    words: str
    line: int | None

    def column(self, key: str) -> list[list[str]]:
        """One value a token, by sentence: a flat list is one sentence."""
        values = self.fields[key]
        is_nested = all(isinstance(value, list) for value in values)
        return [
            [_as_text(value) for value in sentence]
            for sentence in (values if is_nested else [values])
        ]

    def lists(self) -> list[str]:
        """The keys of the other lists."""
        return [
            k for k, value in self.fields.items() if isinstance(value, list) and k != self.words
        ]


def _as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)


def token_field(record: Record) -> str | None:
    """The key of a list of tokens, or of sentences of tokens."""
    for key in fields_named(record, _TOKEN_FIELDS):
        tokens = record[key]
        if isinstance(tokens, list):
            items = chain.from_iterable(
                item if isinstance(item, list) else [item] for item in tokens
            )
            is_plain = not any(isinstance(item, list | dict) for item in items)
            is_text = key.casefold() == "sentences" and any(isinstance(t, str) for t in tokens)
            if is_plain and not is_text:
                return key
    return None


def tagged_documents(records: Sequence[TokenRecord], source: Source) -> Iterator[Document]:
    """The records of one file as documents, with the tags of the field that holds them."""
    key = _tag_field(records, source)
    if key is None:
        yield from (token_document(record, source) for record in records)
        return
    source.has_labels = True
    source.description = f'tokens in "{records[0].words}", tags in "{key}"'
    columns = []
    for record in records:
        if not isinstance(record.fields.get(key), list):
            raise source.error(f'this record has no list "{key}"', "Add its tags", record.line)
        columns.append(record.column(key))
    values = [tag.strip() for column in columns for sentence in column for tag in sentence]
    lines = [r.line for r, column in zip(records, columns, strict=True) for _ in chain(*column)]
    tags = iter(read_tags(values, source, lines.__getitem__))
    for record, column in zip(records, columns, strict=True):
        own = [list(islice(tags, len(sentence))) for sentence in column]
        rest = {name: value for name, value in record.fields.items() if name != key}
        yield token_document(replace(record, fields=rest), source, own)


def _tag_field(records: Sequence[TokenRecord], source: Source) -> str | None:
    keys = list(dict.fromkeys(key for record in records for key in record.lists()))
    titled = [keys[at] for at in named("tag", keys)]
    counts = {
        key: Counter(chain(*(s for r in records if key in r.lists() for s in r.column(key))))
        for key in keys
    }
    # Bare names without O are as likely to be parts of speech or topics.
    for key in titled:
        values = counts[key]
        if any(is_tag(v) or v.isdecimal() for v in values) or are_prefixed(values) or not values:
            return key
    prefixed = (key for key in reversed(keys) if are_prefixed(counts[key]))
    return next(prefixed, None)


def token_document(
    record: TokenRecord, source: Source, tags: list[list[str | None]] | None = None
) -> Document:
    """A record's tokens, in its own text if it has one that they fit."""
    sentences = record.column(record.words)
    shape, keys = list(map(len, sentences)), record.lists()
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
    text_key = text_field(record.fields)
    meta = {key: value for key, value in record.fields.items() if key.casefold() != "text"}
    document = Document.from_tokens(
        sentences, tags, columns=columns, meta=meta, source=source.name, line=record.line
    )
    return _in_text(document, record.fields[text_key]) if text_key else document


def _where_words(values: list[list[Any]], sentences: list[list[str]]) -> list[list[Any]]:
    return [
        [value for value, word in zip(*pair, strict=True) if word]
        for pair in zip(values, sentences, strict=True)
    ]


def _in_text(document: Document, text: str) -> Document:
    given, starts, end = document.given_tokens(), [], 0
    for word in given.words:
        start = text.find(word, end)
        if start < 0 or text[end:start].strip():
            return document
        starts.append(start)
        end = start + len(word)
    tokens = replace(given, starts=starts)
    entities = [tokens.entity(given.span(entity), text) for entity in document.entities]
    return replace(document, text=text, entities=entities, tokens=tokens)
