"""Give tokens to documents that have only text and spans, so that each span lies on tokens."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from chaintag.characters import SPACE, characters
from chaintag.document import Document, Entity, Tokens, without_overlaps
from chaintag.errors import warn
from chaintag.text.segmentation import segment
from chaintag.text.settings import TokenizerSettings


def align(
    documents: Iterable[Document], settings: TokenizerSettings, *, quiet: bool = False
) -> Iterator[Document]:
    """The documents with tokens, each entity lying exactly on tokens of one sentence.

    Those that have tokens pass unchanged. After the last, one warning counts what was adjusted.
    """
    changes: Counter[str] = Counter()
    for document in documents:
        if document.tokens is None:
            trimmed = _trimmed(document, changes)
            entities = without_overlaps(trimmed)
            changes["dropped for overlapping another"] += len(trimmed) - len(entities)
            tokens = _tokens_around(entities, document.text, settings, changes)
            document = replace(document, entities=entities, tokens=tokens)
        yield document
    if changes.total() and not quiet:
        counted = "; ".join(f"{count:,} {change}" for change, count in changes.items() if count)
        warn(f"spans aligned to tokens: {counted}")


def _trimmed(document: Document, changes: Counter[str]) -> list[Entity]:
    kinds, text = characters().kinds.data, document.text
    entities = []
    for entity in document.entities:
        start, end = entity.start, entity.end
        while start < end and kinds[ord(text[start])] == SPACE:
            start += 1
        while start < end and kinds[ord(text[end - 1])] == SPACE:
            end -= 1
        if start == end:
            changes["dropped as only white space"] += 1
        elif end - start < len(entity.text):
            changes["trimmed of white space"] += 1
            entities.append(replace(entity, start=start, end=end, text=text[start:end]))
        else:
            entities.append(entity)
    return entities


def _tokens_around(
    entities: list[Entity], text: str, settings: TokenizerSettings, changes: Counter[str]
) -> Tokens:
    batch = segment([text], settings)
    starts, ends = batch.starts.tolist(), batch.ends.tolist()
    openings = batch.starts[batch.sentence_offsets[:-1]].tolist()  # of sentences, in characters
    cuts: set[int] = set()
    swallowed: set[int] = set()
    for entity in entities:
        edges = entity.start, entity.end
        inside_tokens = [
            edge for edge in edges if bisect_left(starts, edge) > bisect_right(ends, edge)
        ]
        first, last = bisect_right(openings, entity.start), bisect_left(openings, entity.end)
        inside_entity = openings[first:last]
        cuts.update(inside_tokens)
        swallowed.update(inside_entity)
        changes["with an edge inside a token, which was split"] += bool(inside_tokens)
        changes["across sentences, which were joined"] += bool(inside_entity)
    starts, ends = sorted([*starts, *cuts]), sorted([*ends, *cuts])
    firsts = [bisect_left(starts, opening) for opening in openings if opening not in swallowed]
    words = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    return Tokens(words, starts, [*firsts, len(words)])
