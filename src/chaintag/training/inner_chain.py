"""Training a nested model's inner chain, which finds the entities directly inside an entity."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from chaintag.document import Document, Entity, Tokens
from chaintag.errors import warn
from chaintag.features.reading import Coded
from chaintag.nesting import levels_of
from chaintag.tagger.given_tokens import batch_of_documents
from chaintag.tagger.interiors import FROM_END, FROM_START, OUTER_TYPE, interiors
from chaintag.tagger.model import MAX_LEVELS, Model
from chaintag.training.examples import prepare
from chaintag.training.fitting import final_weights
from chaintag.training.knowledge import Knowledge
from chaintag.training.presets import recipe_for
from chaintag.training.results import model_of

_TYPE, _START, _END = (f"column:{name}[0]" for name in (OUTER_TYPE, FROM_START, FROM_END))
_TEMPLATES = (
    *(f"{_TYPE} {other}" for other in (_START, _END, "lower[0]", "lower[-1]", "lower[1]")),
    *(f"{_TYPE} {other}" for other in ("short_shape[0]", "lower.suffix3[0]")),
    *(f"{_START} {other}" for other in (_END, "lower[0]", "short_shape[0]")),
    *(f"{_END} {other}" for other in ("lower[0]", "short_shape[0]")),
    *(_TYPE, _START, _END),
)


def with_inner_chain(
    model: Model, documents: Sequence[Document], learner: str, seed: int, min_documents: int
) -> Model:
    """The documents have tokens. Without any inner entity among them, the model stays flat."""
    levels = [levels_of(document.entities) for document in documents]
    depth = max(map(len, levels), default=0)
    if depth < 2:
        warn("no entity lies inside another, so the model is flat")
        return model
    if deeper := sum(len(level) for own in levels for level in own[MAX_LEVELS:]):
        warn(
            f"entities deeper than {MAX_LEVELS} levels are learned from, but not found: {deeper:,}"
        )
    inside = list(chain.from_iterable(map(_interiors, documents, levels)))
    recipe, knowledge = recipe_for(learner, seed=seed), Knowledge(templates=_TEMPLATES)
    examples = prepare(
        inside, recipe, knowledge, tokenizer=model.tokenizer, min_documents=min_documents
    )
    count = sum(len(document.entities) for document in inside)
    logging.getLogger("chaintag").info(f"Training the inner chain on {count:,} inner entities")
    weights = final_weights(examples, recipe, np.arange(examples.sentences))
    inner = model_of(examples, weights, recipe.temperature, {})
    return replace(model, inner=inner, levels=min(depth, MAX_LEVELS))


def _interiors(document: Document, levels: list[list[Entity]]) -> Iterator[Document]:
    """For each level, a document whose sentences are its entities, labelled with the next level."""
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
