"""spaCy's .spacy files, each a DocBin."""

import shlex
import zlib
from collections.abc import Iterator
from typing import Any

from chaintag.document import Document
from chaintag.errors import missing_extra
from chaintag.formats.decoding import PIECE
from chaintag.formats.offsets import RawSpan, SpanRecord
from chaintag.formats.source import MAX_UNPACKED, Source
from chaintag.formats.spans import exact_document

_DEFAULT_GROUP = "sc"  # the span categoriser's


def sniff(source: Source) -> bool:
    """Whether a file starts as zlib's output does, which no UTF-8 text can."""
    return source.magic.startswith(b"x\x9c")


def read(source: Source) -> Iterator[Document]:
    """A document for each Doc, with its entities, or else the spans of one group."""
    docs = _docs(source)
    has_entities = any(doc.ents for doc in docs)
    group = source.options.spans_field or (None if has_entities else _DEFAULT_GROUP)
    source.has_labels = group is None or any(group in doc.spans for doc in docs)
    source.description = f"spans in the group {group}" if group else "spans in doc.ents"
    if others := sorted({name for doc in docs for name in doc.spans} - {group}):
        source.advice = f"Name a group of spans, as in --spans-field {shlex.quote(others[0])}"
    for number, doc in enumerate(docs, 1):
        if document := source.attempt(exact_document, _record(doc, number, group, source), source):
            yield document


def _docs(source: Source) -> list[Any]:
    try:
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab
    except ImportError:
        raise missing_extra("spacy", f"{source.name}: reading a .spacy file") from None
    with source.binary_file() as file:
        content = file.read()
    try:
        unpacker, size, rest = zlib.decompressobj(), 0, content
        while rest and size <= MAX_UNPACKED:
            size += len(unpacker.decompress(rest, PIECE))
            rest = unpacker.unconsumed_tail
        if size <= MAX_UNPACKED:
            return list(DocBin().from_bytes(content).get_docs(Vocab()))
    except Exception as error:  # spaCy raises whatever the damage leads to
        cause = f"this is a binary file, but not a whole DocBin of spaCy ({str(error)[:80]})"
        raise source.error(cause, "Export or copy it again") from error
    raise source.too_large_unpacked()


def _record(doc: Any, number: int, group: str | None, source: Source) -> SpanRecord:
    def edges(token: Any) -> tuple[int, int]:
        return token.idx, token.idx + len(token)

    found = (doc.spans.get(group, ()) if group else doc.ents) if source.reads_labels else ()
    spans = [RawSpan(span.start_char, span.end_char, span.label_, number) for span in found]
    unknown = (
        {edges(t) for t in doc if not t.ent_iob} if source.reads_labels and not group else set()
    )
    source.count("tokens without an annotation, read as unknown", number, len(unknown))
    has_sentences = doc.has_annotation("SENT_START")
    sentences = [list(map(edges, sentence)) for sentence in (doc.sents if has_sentences else [doc])]
    # Without sentences, a long Doc is better cut anew than taken as one.
    keeps_tokens = has_sentences or bool(unknown)
    return SpanRecord(doc.text, spans, {}, source.name, number, sentences, keeps_tokens, unknown)
