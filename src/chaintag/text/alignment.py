"""Give tokens to documents that have only text and spans, so that each span lies on tokens."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import Flags, Offsets
from chaintag.core.characters import INVISIBLE, SPACE, characters
from chaintag.core.nesting import without_crossings
from chaintag.core.token_batch import TokenBatch
from chaintag.document import Document, Entity, Tokens, without_overlaps
from chaintag.errors import warn
from chaintag.text.segmentation import segment
from chaintag.text.settings import TokenizerSettings


def align(
    documents: Iterable[Document],
    settings: TokenizerSettings,
    *,
    quiet: bool = False,
    nested: bool = False,
) -> Iterator[Document]:
    """Yield the documents with tokens, so that each entity lies on tokens of one sentence.

    Those that have tokens pass unchanged. After the last, one warning counts what was adjusted.
    With `nested`, entities may lie inside others.
    """
    changes: Counter[str] = Counter()
    for document in documents:
        yield document if document.tokens else _aligned(document, settings, nested, changes)
    if changes.total() and not quiet:
        counted = "; ".join(f"{count:,} {change}" for change, count in changes.items() if count)
        warn(f"spans aligned to tokens: {counted}")


def trimmed(document: Document, settings: TokenizerSettings) -> list[Entity]:
    """Return the entities without blank characters at their edges. All-blank ones are dropped."""
    kinds, text, entities = characters().kinds.data, document.text, []
    blank = (SPACE, INVISIBLE) if settings.version > 1 else (SPACE,)
    for entity in document.entities:
        start, end = entity.start, entity.end
        while start < end and kinds[ord(text[start])] in blank:
            start += 1
        while start < end and kinds[ord(text[end - 1])] in blank:
            end -= 1
        if end - start == len(entity.text):
            entities.append(entity)
        elif start < end:
            entities.append(replace(entity, start=start, end=end, text=text[start:end]))
    return entities


class Fitted(NamedTuple):
    """A batch whose tokens fit some spans, and the spans for which it had to be changed."""

    batch: TokenBatch
    has_split: Flags
    has_joined: Flags


def split_tokens(batch: TokenBatch, cuts: Offsets) -> TokenBatch:
    """Split tokens at these positions, which are in order and each inside a token."""
    if not len(cuts):
        return batch
    tokens = batch.ends.searchsorted(cuts)
    return batch._replace(
        starts=np.insert(batch.starts, tokens + 1, cuts),
        ends=np.insert(batch.ends, tokens, cuts),
        sentence_offsets=batch.sentence_offsets + tokens.searchsorted(batch.sentence_offsets),
    )


def fit_to_spans(batch: TokenBatch, starts: Offsets, ends: Offsets) -> Fitted:
    """Split the tokens that a span's edge lies inside, and join the sentences that it crosses."""
    edges, batch = np.stack([starts, ends]), _with_markup_tokens(batch, starts, ends)
    is_inside = batch.starts.searchsorted(edges) > batch.ends.searchsorted(edges, "right")
    batch = split_tokens(batch, np.unique(edges[is_inside]))
    offsets, (firsts, stops) = batch.sentence_offsets, batch.starts.searchsorted(edges)
    crossed = np.stack([offsets.searchsorted(firsts, "right"), offsets.searchsorted(stops)], axis=1)
    has_joined = crossed[:, 0] < crossed[:, 1]
    if has_joined.any():
        lost = np.unique(np.concatenate([np.arange(*bounds) for bounds in crossed[has_joined]]))
        batch = batch._replace(
            sentence_offsets=np.delete(offsets, lost),
            document_offsets=batch.document_offsets - lost.searchsorted(batch.document_offsets),
        )
    return Fitted(batch, is_inside[0] | is_inside[1], has_joined)


def _with_markup_tokens(batch: TokenBatch, starts: Offsets, ends: Offsets) -> TokenBatch:
    """Where a span starts or ends in markup, make that part a token, in a sentence of its own."""

    def is_in_token(positions: Offsets) -> Flags:
        begun = batch.starts.searchsorted(positions, "right")
        return begun > batch.ends.searchsorted(positions, "right")

    openings, closings = starts[~is_in_token(starts)], ends[~is_in_token(ends - 1)]
    if not len(openings) + len(closings):
        return batch
    cuts = np.unique(np.concatenate([batch.starts, batch.ends, openings, closings]))
    is_new = np.isin(cuts[:-1], openings) | np.isin(cuts[1:], closings)
    is_token = is_new | is_in_token(cuts[:-1])
    new_starts, added = cuts[:-1][is_token], np.flatnonzero(is_new[is_token])
    sentence_starts = np.append(batch.starts, len(batch.characters))[batch.sentence_offsets]
    documents = new_starts.searchsorted(batch.text_offsets)
    firsts = [new_starts.searchsorted(sentence_starts), added, added + 1, documents]
    sentences = np.unique(np.concatenate(firsts))
    return batch._replace(
        starts=new_starts,
        ends=cuts[1:][is_token],
        sentence_offsets=sentences,
        document_offsets=sentences.searchsorted(documents),
    )


def _aligned(
    document: Document, settings: TokenizerSettings, nested: bool, changes: Counter[str]
) -> Document:
    shortened, text = trimmed(document, settings), document.text
    entities = without_crossings(shortened) if nested else without_overlaps(shortened)
    changes["dropped as only white space"] += len(document.entities) - len(shortened)
    changes["trimmed of white space"] += len(set(shortened) - set(document.entities))
    hint = "" if nested else " (--nested keeps those inside it)"
    changes[f"dropped for overlapping another{hint}"] += len(shortened) - len(entities)
    batch = segment([text], settings)
    if entities:
        edges = np.array([(entity.start, entity.end) for entity in entities], np.int64)
        batch, has_split, has_joined = fit_to_spans(batch, *edges.T)
        changes["with an edge inside a token, which was split"] += int(has_split.sum())
        changes["across sentences, which were joined"] += int(has_joined.sum())
    starts = batch.starts.tolist()
    words = [text[start:end] for start, end in zip(starts, batch.ends.tolist(), strict=True)]
    tokens = Tokens(words, starts, batch.sentence_offsets.tolist())
    return replace(document, entities=entities, tokens=tokens)
