"""Everything that redaction may remove from a text: entities, rules' matches, personal data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from chaintag.core.characters import UNSPACED, characters
from chaintag.core.schemes import OUTSIDE
from chaintag.document import Document
from chaintag.rules.builtin import PERSONAL_LABELS, personal_data
from chaintag.rules.redaction import Hits
from chaintag.tagger.constraints import Match, constrained_entities, entities_at
from chaintag.tagger.decoder import Decoder, Scored
from chaintag.tagger.options import TagOptions
from chaintag.tagger.tagger import Tagger
from chaintag.text.markup import markup_in

_ATTRIBUTE = re.compile(r"""\s(?P<name>[\w:-]++)\s*+=\s*+(["'])(?P<value>[^<>]+?)\2""")
_LIKELY = 0.3  # the probability of being in an entity, from which a neighbour goes with one
_NEVER_TEXT = ("charset", "class", "face", "http-equiv", "lang", "style", "type")


def find_hits(
    tagger: Tagger,
    documents: Iterable[Document],
    options: TagOptions,
    threads: int | None = 1,
    *,
    cached: bool = False,
) -> Iterator[Hits]:
    """Yield the hits of each document, lazily and in order.

    They are of every type, whatever the options say, since a Redaction chooses among them.
    """
    decoder = tagger._decoder
    work = partial(_in_batch, decoder, replace(options, types=None), cached)
    return chain.from_iterable(decoder.map_batches(work, documents, threads))


def _in_batch(
    decoder: Decoder, options: TagOptions, cached: bool, documents: Sequence[Document]
) -> list[Hits]:
    scored = decoder.score(documents, fixed=options.fixed, cached=cached)
    tagged = decoder.documents(documents, scored, options)
    hits = [Hits(document, [], [], []) for document in tagged]
    personal = personal_data().matches(scored.batch).tolist()
    matches = [match for match in scored.matches if match.label != OUTSIDE]
    matches += [Match(start, end, PERSONAL_LABELS[number]) for start, end, number in personal]
    for number, entity in entities_at(matches, documents, scored.batch):
        hits[number].matches.append(entity)
    allowed = [constraint for constraint in scored.constraints if constraint.label == OUTSIDE]
    for number, entity in constrained_entities(allowed, documents, scored.batch):
        hits[number].allowed.append(entity)
    fringes = _fringes(decoder, scored) if options.recall_bias >= 0 else []
    for number, entity in entities_at(fringes, documents, scored.batch):
        hits[number].fringes.append(entity)
    places = [(n, *span) for n, d in enumerate(documents) for span in _hidden_values(d, decoder)]
    values = [Document(documents[number].text[start:end]) for number, start, end in places]
    found = decoder.tag_batch(values, replace(options, fixed=False)) if values else []
    for (number, origin, _), value in zip(places, found, strict=True):
        moved = (replace(e, start=origin + e.start, end=origin + e.end) for e in value.entities)
        hits[number].matches.extend(moved)
    return hits


def _fringes(decoder: Decoder, scored: Scored) -> list[Match]:
    """Return each word beside an entity that may well be a part of it, with that entity's edge.

    The best path often cuts a long name or an address short, and half a name still tells much.
    """
    batch, is_entity = scored.batch, scored.free_path > 0
    if not is_entity.any():
        return []
    is_likely = decoder.posterior(scored).marginals[:, 0] < 1 - _LIKELY
    is_likely &= ~is_entity & (characters().kinds[batch.characters[batch.starts]] <= UNSPACED)
    is_pair = (is_likely[:-1] & is_entity[1:]) | (is_entity[:-1] & is_likely[1:])
    firsts = np.setdiff1d(np.flatnonzero(is_pair), batch.sentence_offsets - 1)
    edges = zip(batch.starts[firsts].tolist(), batch.ends[firsts + 1].tolist(), strict=True)
    return [Match(start, end, OUTSIDE) for start, end in edges]


def _hidden_values(document: Document, decoder: Decoder) -> Iterator[tuple[int, int]]:
    """Yield the attributes' values that the tokeniser hides from the model, as in alt="Ada"."""
    if decoder.model.tokenizer.skips_markup and not document.tokens:
        for tag in markup_in(document.text):
            for found in _ATTRIBUTE.finditer(document.text, *tag.span()):
                if found["name"].lower() not in _NEVER_TEXT and not found["value"].islower():
                    yield found.span("value")
