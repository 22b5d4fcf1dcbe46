"""Training a nested model's inner chain, which finds the entities directly inside an entity."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from chaintag.core.nesting import levels_of
from chaintag.document import Document, Entity, Tokens
from chaintag.features.reading import Coded
from chaintag.tagger.given_tokens import batch_of_documents
from chaintag.tagger.interiors import FROM_END, FROM_START, OUTER_TYPE, interiors
from chaintag.tagger.model import MAX_LEVELS, Model
from chaintag.training.data.examples import prepare
from chaintag.training.presets import Recipe
from chaintag.training.resources import Resources
from chaintag.training.results import trained_model

_TYPE, _START, _END = (f"column:{name}[0]" for name in (OUTER_TYPE, FROM_START, FROM_END))
_TEMPLATES = (
    *(f"{_TYPE} {other}" for other in (_START, _END, "lower[0]", "lower[-1]", "lower[1]")),
    *(f"{_TYPE} {other}" for other in ("short_shape[0]", "lower.suffix3[0]")),
    *(f"{_START} {other}" for other in (_END, "lower[0]", "short_shape[0]")),
    *(f"{_END} {other}" for other in ("lower[0]", "short_shape[0]")),
    *(_TYPE, _START, _END),
)


def with_inner_chain(
    model: Model,
    documents: Sequence[Document],
    recipe: Recipe,
    init: Model | None,
    min_documents: int,
) -> Model:
    """Train the inner chain on tokenised documents. If nothing nests, keep that of `init`."""
    levels = [levels_of(document.entities) for document in documents]
    depth = min(max(map(len, levels), default=0), MAX_LEVELS)
    inner, known_depth = (init.inner, init.levels) if init else (None, 1)
    if depth < 2:
        return replace(model, inner=inner, levels=known_depth)
    inside = list(chain.from_iterable(map(_interiors, documents, levels)))
    outer = model.space
    resources = Resources(
        lexicons=outer.lexicons,
        vectors=outer.vectors,
        patterns=outer.patterns,
        templates=_TEMPLATES,
    )
    examples = prepare(
        inside, recipe, resources, inner, tokenizer=model.tokenizer, min_documents=min_documents
    )
    inner = trained_model(examples, recipe, np.arange(examples.sentences))
    return replace(model, inner=inner, levels=max(depth, known_depth))


def _interiors(document: Document, levels: list[list[Entity]]) -> Iterator[Document]:
    """Yield a document for each level: its entities as sentences, labelled with the next level."""
    batch, text = batch_of_documents([document]), document.text
    for outer, inner in zip(levels, [*levels[1:], []], strict=False):
        firsts, stops = batch.starts.searchsorted(
            [[e.start for e in outer], [e.end for e in outer]]
        )
        types = Coded([entity.label for entity in outer], np.arange(len(outer)))
        inside, coded = interiors(batch, firsts, stops, types)
        starts = inside.starts.tolist()
        words = [text[start:end] for start, end in zip(starts, inside.ends.tolist(), strict=True)]
        columns = {name: [c.names[n] for n in c.numbers.tolist()] for name, c in coded.items()}
        tokens = Tokens(words, starts, inside.sentence_offsets.tolist(), columns)
        yield replace(document, entities=inner, tokens=tokens)
