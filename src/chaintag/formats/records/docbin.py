"""spaCy's .spacy files, each a DocBin."""

import shlex
import zlib
from contextlib import suppress
from typing import Any

from chaintag.errors import DataError, missing_extra
from chaintag.formats.findings import Reading
from chaintag.formats.layers import Layer, refuse_rivals
from chaintag.formats.offsets import RawSpan, SpanRecord
from chaintag.formats.source import MAX_UNPACKED, Source
from chaintag.formats.spans import exact_document

_STEP = 1 << 14  # bytes, which unpack to a thousand times as many at most
_DEFAULT_GROUP = "sc"  # the span categoriser's
_ENTS = "ents"  # what --spans-field calls doc.ents


def sniff(source: Source) -> bool:
    """Return whether a file starts as zlib's output does, which no UTF-8 text can."""
    return source.magic.startswith(b"x\x9c")


def read(source: Source) -> Reading:
    """Read a document from each Doc, with its entities, or else the spans of one group."""
    try:
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab
    except ImportError:
        raise missing_extra("spacy", f"{source.name}: reading a .spacy file") from None
    with source.binary_file() as file:
        content = file.read()
    if _unpacked_size(content) > MAX_UNPACKED:
        raise source.too_large_unpacked()
    try:
        docs = list(DocBin().from_bytes(content).get_docs(Vocab()))
        names = [_ENTS, *sorted({name for doc in docs for name in doc.spans} - {_ENTS})]
        group = _group(docs, names, source) if source.reads_labels else None
        records = [_record(doc, number, group, source) for number, doc in enumerate(docs, 1)]
    except DataError:
        raise
    except Exception as error:  # spaCy raises whatever the damage leads to
        cause = f"this is a binary file, but not a whole DocBin of spaCy ({str(error)[:80]})"
        raise source.error(cause, "Export or copy it again") from error
    return Reading(
        (exact_document(record, source) for record in records),
        has_labels=group in names,
        description="spans in doc.ents" if group == _ENTS else f"spans in the group {group}",
        advice=f"Name its spans with --spans-field, from: {', '.join(names)}",
    )


def _unpacked_size(content: bytes) -> int:
    """Return the size, counted only a little past the limit."""
    unpacker, size = zlib.decompressobj(), 0
    with suppress(zlib.error):  # spaCy will say so
        for start in range(0, len(content), _STEP):
            size += len(unpacker.decompress(content[start : start + _STEP]))
            if size > MAX_UNPACKED:
                break
    return size


def _spans(doc: Any, group: str | None) -> Any:
    return doc.ents if group == _ENTS else doc.spans.get(group, ())


def _group(docs: list[Any], names: list[str], source: Source) -> str:
    """Return the name of the group of spans that holds the labels."""

    def layer(name: str) -> Layer:
        found = ((at, span) for at, doc in enumerate(docs) for span in _spans(doc, name))
        spans = [(at, span.start, span.end, span.label_) for at, span in found if span.label_]
        return Layer(name, f"--spans-field {shlex.quote(name)}", spans)

    if source.options.spans_field:
        return source.options.spans_field
    filled = [each for each in map(layer, names) if each.entities]
    refuse_rivals(filled, source)
    return filled[0].name if filled else _DEFAULT_GROUP


def _record(doc: Any, number: int, group: str | None, source: Source) -> SpanRecord:
    def edges(token: Any) -> tuple[int, int]:
        return token.idx, token.idx + len(token)

    spans = [RawSpan(s.start_char, s.end_char, s.label_, number) for s in _spans(doc, group)]
    source.count("spans without a type left out", number, sum(not span.label for span in spans))
    spans = [span for span in spans if span.label]
    unknown = {edges(token) for token in doc if not token.ent_iob} if group == _ENTS else set()
    source.count("tokens without an annotation, read as unknown", number, len(unknown))
    has_sentences = doc.has_annotation("SENT_START")
    sentences = [list(map(edges, sentence)) for sentence in (doc.sents if has_sentences else [doc])]
    # Without sentences, a long Doc is better cut anew than taken as one.
    keeps_tokens = has_sentences or bool(unknown)
    return SpanRecord(doc.text, spans, {}, source.name, number, sentences, keeps_tokens, unknown)
