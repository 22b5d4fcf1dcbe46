"""Which entities count and which predictions are right: every figure starts from these pairs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from operator import attrgetter
from typing import NamedTuple

from chaintag.core.nesting import overlap
from chaintag.document import Document, Entity, Tokens
from chaintag.errors import UsageError, warn
from chaintag.evaluation.alignment import Alignment
from chaintag.schemes import Span, scheme_of, spans_from_tags, split_tag

Key = tuple[int, int, str]

_EDGES = attrgetter("start", "end")


class Pair(NamedTuple):
    """A gold document with the entities that count on each side, in the order of its text."""

    document: Document
    gold: list[Entity]
    predicted: list[Entity]
    correct: set[Key]
    repairs: int
    redacted: list[Entity] | None = None  # what redaction removes, if a model was at hand


def key(entity: Entity) -> Key:
    """Return the start, end and label, which two entities must share to be the same."""
    return entity.start, entity.end, entity.label


def sentence_starts(document: Document) -> list[int]:
    """Return where each sentence starts, the first at 0. In raw text, each line counts as one."""
    if tokens := document.tokens:
        sentences = pairwise(tokens.sentence_offsets)
        starts = [tokens.starts[first] for first, stop in sentences if first < stop]
    else:
        starts = [line.start() for line in re.finditer(r"\S.*", document.text)]
    return [0, *starts[1:]]


def pair_up(
    gold: Iterable[Document], predicted: Iterable[Document], *, strict: bool = False
) -> list[Pair]:
    """Set each gold document beside its predictions, refusing texts that do not line up."""
    gold, predicted = list(gold), list(predicted)
    alignment = Alignment(gold, predicted)
    found: list[list[Entity]] = [[] for _ in gold]
    ill_formed: list[set[Key]] = [set() for _ in gold]
    needs_ends = _marks_ends(predicted)
    for index, document in enumerate(predicted):
        if (
            strict
            and document.tokens
            and document.tokens.source_tags
            and overlap(document.entities)
        ):
            raise UsageError("--strict judges one column of tags, so it does not go with --nested")
        for entity in document.entities:
            home, placed = alignment.place(index, entity)
            found[home].append(placed)
        for entity in _ill_formed(document, needs_start=True, needs_end=needs_ends):
            home, placed = alignment.place(index, entity)
            ill_formed[home].add(key(placed))
    pairs = [_pair(*sides, strict) for sides in zip(gold, found, ill_formed, strict=True)]
    _warn_of_unfinished(gold)
    _warn_of_unshared_types(pairs)
    return pairs


def _pair(document: Document, found: list[Entity], ill_formed: set[Key], strict: bool) -> Pair:
    gold, predicted = _counted(document.entities, document), _counted(found, document)
    correct = gold.keys() & predicted.keys()
    return Pair(
        document,
        sorted(gold.values(), key=_EDGES),  # of two types on one span, the outer stays first
        sorted(predicted.values(), key=_EDGES),
        correct - ill_formed if strict else correct,
        len(ill_formed & predicted.keys()),
    )


def _counted(entities: Iterable[Entity], gold: Document) -> dict[Key, Entity]:
    """Return the entities that count, each once and without white space at its edges.

    One that touches a token whose gold tag is unknown does not count.
    """
    tokens = gold.tokens
    if tokens and tokens.source_tags and None in tokens.source_tags:
        entities = [entity for entity in entities if not _touches_unknown(entity, tokens)]
    return {key(entity): entity for entity in map(_trimmed, entities)}


def _touches_unknown(entity: Entity, tokens: Tokens) -> bool:
    first, stop, _ = tokens.touched(entity)
    return None in (tokens.source_tags or ())[first:stop]


def _trimmed(entity: Entity) -> Entity:
    text = entity.text.strip()
    if not text or text == entity.text:
        return entity
    start = entity.start + entity.text.index(text)
    end = entity.end - len(entity.text) + len(entity.text.rstrip())
    return replace(entity, start=start, end=end, text=text)


def _marks_ends(documents: Sequence[Document]) -> bool:
    tags = (document.tokens.source_tags or () for document in documents if document.tokens)
    return scheme_of(chain.from_iterable(tags)) == "bioes"


def _ill_formed(document: Document, *, needs_start: bool, needs_end: bool) -> Iterator[Entity]:
    """Yield the entities whose tags, as the source spelled them, lack a start or an end mark."""
    tokens = document.tokens
    if tokens is None or tokens.source_tags is None:
        return
    for offset, stop in pairwise(tokens.sentence_offsets):
        tags = tokens.source_tags[offset:stop]
        for start, end, label in spans_from_tags(tags):
            lacks_start = needs_start and split_tag(tags[start])[0] not in "BS"
            if lacks_start or (needs_end and split_tag(tags[end - 1])[0] not in "ES"):
                span = Span(offset + start, offset + end, label)
                yield _trimmed(tokens.entity(span, document.text))


def _warn_of_unfinished(gold: Sequence[Document]) -> None:
    """Warn of BIOES gold entities with no end tag. A start with I- is ordinary IOB1."""
    if _marks_ends(gold):
        unfinished = (_ill_formed(each, needs_start=False, needs_end=True) for each in gold)
        if count := sum(1 for _ in chain.from_iterable(unfinished)):
            warn(f"unfinished gold entities, each read as ending at its last tag: {count:,}")


def _warn_of_unshared_types(pairs: Sequence[Pair]) -> None:
    gold = {entity.label for pair in pairs for entity in pair.gold}
    predicted = {entity.label for pair in pairs for entity in pair.predicted}
    if gold and predicted and gold.isdisjoint(predicted):
        warn(
            f"the gold ({_some(gold)}) and the predictions ({_some(predicted)}) "
            "have no type in common, so every score is 0"
        )


def _some(types: set[str], limit: int = 5) -> str:
    return ", ".join(sorted(types)[:limit] + ["..."] * (len(types) > limit))
