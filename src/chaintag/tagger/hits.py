"""Everything that redaction may remove from a text: entities, rules' matches, personal data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from chaintag.core.schemes import OUTSIDE
from chaintag.document import Document, Entity
from chaintag.rules.builtin import PERSONAL_LABELS, personal_data
from chaintag.rules.redaction import Hits
from chaintag.tagger.constraints import Match, entities_at, pinned_entities
from chaintag.tagger.decoder import Decoder
from chaintag.text.markup import markup_in
from chaintag.util.options import check_bias, check_confidence

_ATTRIBUTE = re.compile(r"""\s(?P<name>[\w:-]++)\s*+=\s*+(["'])(?P<value>[^<>]+?)\2""")
_NEVER_TEXT = ("charset", "class", "face", "http-equiv", "lang", "style", "type")


def find_hits(
    decoder: Decoder,
    documents: Iterable[Document],
    threads: int | None = 1,
    min_confidence: float = 0,
    recall_bias: float = 0,
    *,
    fixed: bool = False,
    cached: bool = False,
) -> Iterator[Hits]:
    """Yield the hits of each document, lazily and in order."""
    check_confidence(min_confidence)
    check_bias(recall_bias)
    work = partial(_in_batch, decoder, min_confidence, recall_bias, fixed, cached)
    return chain.from_iterable(decoder.map_batches(work, documents, threads))


def _in_batch(
    decoder: Decoder,
    min_confidence: float,
    recall_bias: float,
    fixed: bool,
    cached: bool,
    documents: Sequence[Document],
) -> list[Hits]:
    scored = decoder.biased(decoder.score(documents, fixed=fixed, cached=cached), recall_bias)
    tagged = decoder.documents(documents, scored, min_confidence, recall_bias)
    hits = [Hits(document, list[Entity](), list[Entity]()) for document in tagged]
    personal = personal_data().matches(scored.batch).tolist()
    matches = [match for match in scored.matches if match.label != OUTSIDE]
    matches += [Match(start, end, PERSONAL_LABELS[number]) for start, end, number in personal]
    for number, entity in entities_at(matches, documents, scored.batch):
        hits[number].matches.append(entity)
    allowed = [pin for pin in scored.pins if pin.label == OUTSIDE]
    for number, entity in pinned_entities(allowed, documents, scored.batch):
        hits[number].allowed.append(entity)
    places = [(n, *span) for n, d in enumerate(documents) for span in _hidden_values(d, decoder)]
    values = [Document(documents[number].text[start:end]) for number, start, end in places]
    found = decoder.tag_batch(values, min_confidence, recall_bias=recall_bias) if values else []
    for (number, origin, _), value in zip(places, found, strict=True):
        moved = (replace(e, start=origin + e.start, end=origin + e.end) for e in value.entities)
        hits[number].matches.extend(moved)
    return hits


def _hidden_values(document: Document, decoder: Decoder) -> Iterator[tuple[int, int]]:
    """Yield the attributes' values that the tokeniser hides from the model, as in alt="Ada"."""
    if decoder.model.tokenizer.skips_markup and not document.tokens:
        for tag in markup_in(document.text):
            for found in _ATTRIBUTE.finditer(document.text, *tag.span()):
                if found["name"].lower() not in _NEVER_TEXT and not found["value"].islower():
                    yield found.span("value")
