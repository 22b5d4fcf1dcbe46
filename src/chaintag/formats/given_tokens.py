"""Placing the tokens that a file gives in their text, and under their entities."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import accumulate, chain, pairwise

from chaintag.document import Document, Entity, Tokens, without_overlaps
from chaintag.formats.offsets import Edges, SpanRecord
from chaintag.schemes import OUTSIDE, tags_from_spans


def token_edges(sentences: list[list[str]], text: str) -> list[list[Edges]] | None:
    """Return where each token stands in a text; None unless only white space lies between them."""
    edges, end = [], 0
    for word in chain(*sentences):
        start = text.find(word, end)
        if start < 0 or text[end:start].strip():
            return None
        end = start + len(word)
        edges.append((start, end))
    stops = accumulate(map(len, sentences))
    return [edges[stop - len(words) : stop] for stop, words in zip(stops, sentences, strict=True)]


def in_text(document: Document, text: str) -> Document:
    """Return a tokenised document with the spacing of a text, if its tokens fit that."""
    edges = token_edges(document.sentences, text)
    if edges is None:
        return document
    given = document.given_tokens()
    tokens = replace(given, starts=[start for start, _ in chain(*edges)])
    entities = [tokens.entity(given.span(entity), text) for entity in document.entities]
    return replace(document, text=text, entities=entities, tokens=tokens)


def tokens_under(record: SpanRecord, entities: list[Entity]) -> Tokens:
    """Return the record's tokens, cut at the entities' edges.

    No entity crosses a sentence's end.
    """
    cuts = sorted({edge for entity in entities for edge in (entity.start, entity.end)})
    entities = without_overlaps(entities)
    outer = [edge for entity in entities for edge in (entity.start, entity.end)]
    words, starts, are_unknown = [], [], []
    for token in chain(*record.sentences):
        inner = cuts[bisect_right(cuts, token[0]) : bisect_left(cuts, token[1])]
        for start, end in pairwise([token[0], *inner, token[1]]):
            if record.text[start:end].strip():
                words.append(record.text[start:end])
                starts.append(start)
                are_unknown.append(token in record.unknown)
    openings = (sentence[0][0] for sentence in record.sentences if sentence)
    # An odd number of outer edges lies before a place inside an entity.
    firsts = {
        bisect_left(starts, at) for at in openings if at in outer or not bisect_left(outer, at) % 2
    }
    tokens = Tokens(words, starts, sorted(firsts | {0, len(words)}))
    if not record.unknown:
        return tokens
    spans = [span for span in map(tokens.span, entities) if span.start < span.end]
    tags = zip(tags_from_spans(spans, len(words), "bioes"), are_unknown, strict=True)
    known = [None if is_unknown and tag == OUTSIDE else tag for tag, is_unknown in tags]
    return Tokens(words, starts, tokens.sentence_offsets, source_tags=known)
