"""Records to Documents, whether they come from JSON, a table or a data set."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from itertools import compress
from typing import Any

from chaintag.core.tables import Item, Items, TextTable
from chaintag.document import Document, unchecked_document
from chaintag.formats.entity_strings import with_offsets
from chaintag.formats.findings import Reading
from chaintag.formats.given_tokens import token_edges
from chaintag.formats.layers import Layer, refuse_rivals
from chaintag.formats.names import plain, role_of, spelled_like
from chaintag.formats.offsets import SpanRecord
from chaintag.formats.records import prodigy
from chaintag.formats.records.annotated import annotated
from chaintag.formats.records.entries import Entry, Value, entries_in
from chaintag.formats.records.fields import (
    SPAN_FIELDS,
    Fields,
    holds_tags,
    null_text_field,
    span_fields,
    text_field,
    token_field,
)
from chaintag.formats.records.plain import plain_text_field
from chaintag.formats.records.span_lists import holds_spans, outlines, read_spans, span_items
from chaintag.formats.records.tokens import (
    TokenRecord,
    inner_levels,
    level_keys,
    nested_documents,
    tag_field,
    tagged_documents,
    token_document,
)
from chaintag.formats.records.unnamed import (
    advice_on_labels,
    no_text,
    take_proven_fields,
    unread_labels,
)
from chaintag.formats.scripts import is_unspaced
from chaintag.formats.source import Purpose, Source
from chaintag.formats.spans import span_documents

Found = dict[int, Document | None]  # by the record's place in its file; None if it was rejected

# A field that shows the tool (doccano with relations, Prodigy, doccano), and where that tool keeps
# its spans, even if there are none. Any others were imported with the text.
_TOOLS_SPANS = {"relations": "entities", "answer": "spans", "Comments": "label"}
_NAMES_LABELS = re.compile("span|entit|^ents|label|ner|annot|gold")  # unlike sentences or relations


def read_records(values: Iterable[Value], source: Source, *, are_rows: bool = False) -> Reading:
    """Read a document from each record in these values. In a table, a blank cell is no label."""
    if not source.reads_labels:
        return Reading(Items(_without_labels(values, source)))
    entries = [entry for line, value in values for entry in entries_in(value, source, line)]
    usable, options = annotated(entries, source, are_rows=are_rows)
    source = source.with_options(options)
    take_proven_fields(usable, source)
    tagged, description = _with_tags(usable, source)
    others = {place: entry for place, entry in enumerate(usable) if place not in tagged}
    found, description, has_spans = _with_spans(others, source, description)
    documents = [document for _, document in sorted((tagged | found).items()) if document]
    if tagged or has_spans or not usable:
        return Reading(documents, has_labels=bool(usable), description=description)
    advice = advice_on_labels(usable)
    if options.spans_field:
        raise source.error(f'no record has labels in "{options.spans_field}"', advice)
    unread = unread_labels(usable, source)
    return Reading(documents, description=description, advice=advice, unread_labels=unread)


def _without_labels(values: Iterable[Value], source: Source) -> Iterator[Item]:
    description, given = "", source.options.text_field
    for line, value in values:
        if description and (key := plain_text_field(value, given)):
            yield unchecked_document(value.pop(key), [], None, False, value, source.name, line)
        elif isinstance(value, TextTable):
            description = description or "a table of texts"  # so later errors know of texts
            yield value
        else:
            for entry in entries_in(value, source, line):
                if found := source.attempt(_bare_document, entry, source, description):
                    document, description = found
                    yield document


def _bare_document(entry: Entry, source: Source, description: str) -> tuple[Document, str]:
    """Return a record without its labels, in its tokens if they were the labels' unit.

    Also return the description of the file's fields, which the first record with a text gives.
    """
    fields, line, _ = entry
    text, tokens = text_field(fields, source), token_field(fields, source)
    if tokens:
        record = TokenRecord(fields, tokens, line)
        if text is None or (not span_fields(fields) and _stand_for(record, fields[text], source)):
            return token_document(record, source), description
    if text is None:
        null = null_text_field(fields, source)
        if source.reads_labels or null is None:
            raise no_text(entry, source, others_have_text=bool(description))
        return Document("", meta=_without(fields, null), source=source.name, line=line), description
    document = Document(fields[text], meta=_without(fields, text), source=source.name, line=line)
    return document, description or f'text in "{text}"'


def _stand_for(tokens: TokenRecord, text: str, source: Source) -> bool:
    """Return whether tokens spell a text or have tags, unlike a model's ids or keywords."""
    if "".join("".join(map("".join, tokens.sentences())).split()) == "".join(text.split()):
        return True
    are_tags = (role_of(key) == "tag" or holds_tags(tokens.fields[key]) for key in tokens.lists)
    has_tags = any(map(tokens.has_one_each, compress(tokens.lists, are_tags)))
    return has_tags and not source.options.text_field


def _without(fields: Fields, *keys: str | None) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in keys}


def _with_tags(entries: list[Entry], source: Source) -> tuple[Found, str]:
    """Return the documents of the records that have a tag for each token, and the fields used."""
    records = {}
    for place, (fields, line, _) in enumerate(entries):
        text, tokens = text_field(fields, source), token_field(fields, source)
        has_spans = text and holds_spans(fields.get(_spans_key(fields, source) or ""))
        if (words := tokens or text) and not has_spans:
            records[place] = TokenRecord(fields, words, line)
    key = tag_field(list(records.values()), source)
    if key is None:
        return {}, ""
    # A record like those with tags must have them too.
    kinds = {record.is_text for record in records.values() if key in record.lists}
    tagged = {
        place: record.with_list(key)
        for place, record in records.items()
        if key in record.lists or (record.is_text in kinds and not span_fields(record.fields))
    }
    listed, keys = list(tagged.values()), [key]
    if source.options.nested:
        keys = level_keys(listed, key, source)
        documents = nested_documents(listed, keys, source)
    else:
        for level in inner_levels(listed):
            if level != key:
                source.warn(f'the tags in "{level}" are left out (--nested keeps them)')
        documents = tagged_documents(listed, key, source)
    names = " and ".join(f'"{key}"' for key in keys)
    description = f'tokens in "{listed[0].words}", tags in {names}'
    return dict(zip(tagged, documents, strict=True)), description


def _spans_key(fields: Fields, source: Source) -> str | None:
    if given := source.options.spans_field:
        return given if span_items(fields.get(given)) is not None else None
    if keys := span_fields(fields):
        usual = (key for sign, key in _TOOLS_SPANS.items() if sign in fields and key in keys)
        return next(usual, None) or max(keys, key=lambda key: bool(fields[key]))
    # Spans that are written wrongly must be an error, and not a record without labels.
    lists = (key for key in spelled_like(SPAN_FIELDS, fields) if isinstance(fields[key], list))
    return next((key for key in lists if isinstance(fields[key][0], list | dict)), None)


def _with_spans(
    entries: Mapping[int, Entry], source: Source, description: str
) -> tuple[Found, str, bool]:
    """Return the documents of the other records, the fields used, and whether any has labels."""
    found: Found = {}
    records, usual_unit = {}, None
    keys = {place: _spans_key(entry.fields, source) for place, entry in entries.items()}
    used = set(filter(None, keys.values()))
    if used and not (source.options.spans_field or source.holds_predictions):
        _refuse_rival_spans([entry for place, entry in entries.items() if keys[place]], source)
    for place, entry in entries.items():
        key = keys[place] or _as_in_others(entry.fields, used)
        is_unlabelled = key is None and used and not entry.is_annotated
        if key is None:
            bare = source.attempt(_bare_document, entry, source, description)
            found[place], description = bare or (None, description)
            if found[place] and is_unlabelled and source.purpose is Purpose.CORPUS:
                found[place] = None
                source.count(
                    "records without a field of spans, left out as not annotated", entry.line
                )
        elif record := source.attempt(_span_record, entry, key, source, bool(description)):
            records[place] = record
            if record.spans and usual_unit is None:
                usual_unit = _usual_unit(record, key, entry.fields[key])
                words = text_field(entry.fields, source) or token_field(entry.fields, source)
                description = f'text in "{words}", spans in "{key}"'
    records = prodigy.joined(records)
    documents = span_documents(list(records.values()), source, usual_unit or "codepoints")
    has_labels = bool(used) or any(entry.is_annotated for entry in entries.values())
    return found | dict(zip(records, documents, strict=True)), description, has_labels


def _refuse_rival_spans(entries: list[Entry], source: Source) -> None:
    """Refuse records with two fields of spans, unless the tool that wrote them shows its own."""
    rivals: dict[str, None] = {}
    for fields, _, _ in entries:
        keys = [key for key in span_fields(fields) if fields[key]]
        if len(keys) > 1 and not any(s in fields and k in fields for s, k in _TOOLS_SPANS.items()):
            keys = [key for key in keys if _NAMES_LABELS.search(plain(key))] or keys
            rivals |= dict.fromkeys(keys * (len(keys) > 1))
    layers = [
        Layer(
            f'"{key}"',
            f"--spans-field {shlex.quote(key)}",
            [(at, span) for at, e in enumerate(entries) for span in outlines(e.fields.get(key))],
        )
        for key in rivals
    ]
    refuse_rivals(layers, source)


def _as_in_others(fields: Fields, keys: set[str]) -> str | None:
    """Return the key under which other records have spans, if this one has a value there.

    Where other records have spans, an empty list is none, and any other value is damaged.
    """
    return next((key for key in sorted(keys) if fields.get(key) == [] or fields.get(key)), None)


def _span_record(entry: Entry, key: str, source: Source, others_have_text: bool) -> SpanRecord:
    fields, line, _ = entry
    text_key, tokens_key = text_field(fields, source), token_field(fields, source)
    sentences = TokenRecord(fields, tokens_key, line).sentences() if tokens_key else []
    if not (text_key or tokens_key):
        raise no_text(entry, source, others_have_text=others_have_text)
    text = fields[text_key] if text_key else "\n".join(map(" ".join, sentences))
    # Left among the other fields, these would later be taken for the record's labels.
    rivals = [name for name in span_fields(fields) if name != key and plain(name) in SPAN_FIELDS]
    for name in rivals:
        count = 0 if source.holds_predictions else len(span_items(fields[name]) or ())
        source.count(f'spans in "{name}" left out for those in "{key}"', line, count)
    items = [fields[key]] if (listed := span_items(fields[key])) is None else listed
    items = with_offsets(items, text, source, line)
    spans = list(read_spans(prodigy.accepted(items, source, line), source, line))
    meta, edges = _without(fields, text_key, key, *rivals), token_edges(sentences, text) or ()
    record = SpanRecord(text, spans, meta, source.name, line, edges, keeps_tokens=not text_key)
    return prodigy.partly_labelled(record, source) if prodigy.is_binary(fields, items) else record


def _usual_unit(record: SpanRecord, key: str, spans: Any) -> str:
    """Return what offsets count in files of this shape: GLiNER's, SpERT's, doccano's or others."""
    # Where words have no edges, nothing else would show that GLiNER's spans count tokens.
    is_gliner = key == "ner" and record.sentences and any(map(is_unspaced, record.text[:20]))
    if is_gliner or (record.keeps_tokens and not record.unknown):
        return "tokens-inclusive" if key == "ner" else "tokens"
    first = (span_items(spans) or [None])[0]
    is_doccano = "start_offset" in first if isinstance(first, dict) else key in ("label", "labels")
    return "utf16" if is_doccano else "codepoints"
