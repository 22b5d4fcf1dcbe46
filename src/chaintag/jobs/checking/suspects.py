"""The sentences whose labels the rest of the data speaks against."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from chaintag.chain.inference import LinearChain
from chaintag.chain.weights import zero_weights
from chaintag.core.arrays import Flags, Floats
from chaintag.core.nesting import outer_level
from chaintag.document import Document
from chaintag.jobs.checking.marginals import FOLDS, held_out_marginals
from chaintag.jobs.sentences import Sentence, sentences_in
from chaintag.schemes import OUTSIDE, Span, spans_from_tags
from chaintag.text import align
from chaintag.training.data.examples import Examples, prepare
from chaintag.training.presets import recipe_for
from chaintag.training.tokenizer_options import TokenizerOptions
from chaintag.util.parallel import thread_count
from chaintag.util.progress import Progress

COLUMNS = ("file", "line", "sentence", "entity", "label", "suggested", "score")

STRONG = 0.5  # the score above which the models prefer another label
_LEAST_SCORE = 0.1  # of the weakest suspects
_MISS_COST = 6  # above training's, since models that are eager find the entities that people miss
_BENEFIT_OF_DOUBT = 4  # how much likelier another label must be, elsewhere in a suggestion


class Suspect(NamedTuple):
    """A sentence with the token whose label is the most doubtful, and better spans for it."""

    sentence: Sentence
    token: int
    score: float  # (1 + P(the likeliest other label) - P(the given label)) / 2
    spans: list[Span]

    def row(self) -> dict[str, Any]:
        """Return its row of the table. A suggestion with other edges spells them out."""
        sentence, here = self.sentence, Span(self.token, self.token + 1, OUTSIDE)
        given, better = _overlapping(sentence.spans, here), _overlapping(self.spans, here)
        old = given or _overlapping(sentence.spans, better or here)
        new = better or _overlapping(self.spans, given or here)
        suggested = new.label if new else OUTSIDE
        if old and new and old[:2] != new[:2]:
            suggested += f" ({sentence.entity(new).text})"
        place = sentence.document.source, sentence.line, sentence.text
        entity = sentence.entity(old or new or here).text, (old or here).label
        return dict(zip(COLUMNS, (*place, *entity, suggested, round(self.score, 6)), strict=True))


def with_tokens(documents: Sequence[Document], *, nested: bool) -> list[Document]:
    """Return the documents split as training would split them, with their outer entities."""
    split = align(documents, TokenizerOptions().settings_for(documents), nested=nested)
    return outer_level(split)


def find_suspects(
    documents: Sequence[Document],
    threads: int | None = None,
    progress: Progress = lambda fraction: None,
) -> list[Suspect]:
    """Return the suspects of documents from `with_tokens`, the most suspect first."""
    sentences = list(sentences_in(documents))
    parts = [document for document in documents if document.given_tokens().words]
    if len(parts) < 2 * FOLDS:  # then the folds are made of sentences
        parts = [replace(s.excerpt().document, source=s.document.source) for s in sentences]
    recipe = replace(recipe_for(), miss_cost=_MISS_COST)
    examples = prepare(parts or documents, recipe)
    marginals = held_out_marginals(examples, recipe, thread_count(threads), progress)
    agrees = _agreeing_labels(examples, len(marginals))
    # A strange name spreads its probability over all labels. A wrong one has a single strong rival.
    rival = marginals.max(axis=1, where=~agrees, initial=0)
    scores = ((1 + rival - marginals.sum(axis=1, where=agrees)) / 2).clip(0, 1)
    suspects, first = [], 0
    for sentence in sentences:
        own = slice(first, first := first + len(sentence.words))
        token = int(scores[own].argmax())
        if (score := float(scores[own][token])) >= _LEAST_SCORE:
            spans = _suggestion(examples, marginals[own], agrees[own], token)
            suspects.append(Suspect(sentence, token, score, spans))
    return sorted(suspects, key=lambda suspect: -suspect.score)


def _agreeing_labels(examples: Examples, tokens: int) -> Flags:
    """Return [tokens, labels]: whether a label says the same of a token as the data does.

    It must have the same type, and it must join or part two tokens of one type alike.
    """
    labels, sequences = examples.labels, examples.sequences
    allowed, types = sequences.label_sets[:, : len(labels)] == 0, labels.type_numbers
    given = sequences.labels[:tokens]
    agrees: Flags = (allowed @ (types[:, None] == types))[given]
    follows_own_type = np.append(False, (agrees[1:] == agrees[:-1]).all(axis=1))
    follows_own_type[sequences.sentence_offsets[sequences.sentence_offsets < tokens]] = False
    joins_alike = allowed @ (labels.continues[:, None] == labels.continues)
    agrees[follows_own_type] &= joins_alike[given[follows_own_type]]
    return agrees


def _suggestion(examples: Examples, marginals: Floats, agrees: Flags, token: int) -> list[Span]:
    """Return the spans of the best legal path that disagrees with the data at a token."""
    labels = examples.labels
    weights = zero_weights(0, len(labels))
    emissions = np.zeros((len(marginals), weights.shape[1]), np.float32)
    scores = np.log(marginals.clip(min=1e-30) * np.where(agrees, _BENEFIT_OF_DOUBT, 1))
    scores[token, agrees[token]] = -np.inf
    emissions[:, : len(labels)] = scores
    path = LinearChain(labels.legal, weights).best_paths(emissions, np.array([0, len(emissions)]))
    return list(spans_from_tags([labels.iob2[label] for label in path.clip(min=0)]))


def _overlapping(spans: list[Span], other: Span) -> Span | None:
    return next((span for span in spans if span.start < other.end and other.start < span.end), None)
