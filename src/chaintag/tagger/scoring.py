"""A model's predictions beside the gold labels, with what redaction would remove."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from chaintag.document import Document, Entity
from chaintag.errors import DataError
from chaintag.evaluation.matching import Pair, pair_up
from chaintag.evaluation.scores import Scores, all_scores
from chaintag.formats import ReadOptions, read_corpus
from chaintag.rules.builtin import PERSONAL_TYPES
from chaintag.rules.redaction import Redaction
from chaintag.tagger.batches import of_types, with_entities
from chaintag.tagger.decoder import warn_of_unknown_types
from chaintag.tagger.entities import entities_of
from chaintag.tagger.hits import HitFinder
from chaintag.tagger.options import TagOptions
from chaintag.tagger.tagger import Tagger, is_nested
from chaintag.util.options import chosen_types

_BIASES = (-4, -2, -1, 0, 1, 2, 3, 4, 6)


def read_gold(gold: Any, reading: ReadOptions, taggers: Iterable[Tagger]) -> list[Document]:
    """Read labelled data, with its inner entities if any of the taggers is nested."""
    if any(map(is_nested, taggers)):
        reading = replace(reading, nested=True)
    return read_corpus(gold, reading).documents


def types_to_score(
    types: Iterable[str] | None, tagger: Tagger, gold: Sequence[Document]
) -> tuple[str, ...] | None:
    """Check the types that the user has named against the model's, the gold's and redaction's."""
    labelled = sorted({entity.label for document in gold for entity in document.entities})
    return chosen_types(types, [*tagger.types, *labelled, *PERSONAL_TYPES])


@dataclass(frozen=True)
class Evaluation:
    """Gold data, and the options that every model is run on it with."""

    gold: Sequence[Document]
    options: TagOptions
    strict: bool
    threads: int | None

    def pairs(self, tagger: Tagger) -> list[Pair]:
        """Tag the gold data, and pair its entities of the chosen types with the predicted ones."""
        if not self.gold:
            raise DataError("there is nothing to evaluate on", "Give some labelled text")
        types = self.options.types
        gold, redaction = [of_types(types, document) for document in self.gold], Redaction(types)
        warn_of_unknown_types(gold, tagger.types)
        finder = HitFinder(tagger, self.options, self.threads, cached=True)

        def results(documents: Sequence[Document]) -> list[tuple[Document, list[Entity]]]:
            hits = finder.in_batch(documents)
            found, removed = (
                entities_of(spans, documents, hits.text_offsets)
                for spans in (hits.entities.filtered(0, types), redaction.removed(hits).spans)
            )
            return list(zip(map(with_entities, documents, found), removed, strict=True))

        predicted, redacted = zip(*chain(*finder.map_batches(results, gold)), strict=True)
        pairs = pair_up(gold, predicted, strict=self.strict)
        return [p._replace(redacted=removed) for p, removed in zip(pairs, redacted, strict=True)]

    def curve(self, tagger: Tagger) -> dict[float, Scores]:
        """Return the scores at the options' recall bias, and at a range of others."""

        def scores(bias: float) -> Scores:
            run = replace(self, options=replace(self.options, recall_bias=bias))
            return all_scores(run.pairs(tagger))

        return {bias: scores(bias) for bias in sorted({*_BIASES, self.options.recall_bias})}
