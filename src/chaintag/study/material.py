"""The data of a study, prepared once for all its runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chaintag.core.arrays import Offsets
from chaintag.document import Document
from chaintag.errors import DataError
from chaintag.study.plan import Plan
from chaintag.tagger.batches import tokens_of
from chaintag.tagger.decoder import warn_of_unknown_types
from chaintag.text import align
from chaintag.training.data import checks
from chaintag.training.data.examples import Examples, prepare
from chaintag.training.data.folds import sentences_without, split_documents
from chaintag.training.tokenizer_options import TokenizerOptions

_FOLDS = 5  # one of them is held out
_LONGEST_PIECE = 12  # sentences


@dataclass
class Material:
    """Each learner's features, and which sentences may be learned from."""

    examples: dict[str, Examples]
    dev: Sequence[Document]
    sentences: Offsets
    is_held_out: bool  # whether the dev set was taken from the training data
    is_abandoned: bool = False  # tells the runs in this process to stop

    def subset(self, size: int, seed: int) -> Offsets:
        """Return the first sentences of the shuffled documents, so that a seed's subsets nest."""
        examples = self.examples["crf"]
        order = np.random.default_rng(seed).permutation(len(examples.documents))
        shuffled = examples.sentences_of(order)
        return np.sort(shuffled[np.isin(shuffled, self.sentences)][:size])

    def description(self) -> dict[str, Any]:
        examples, dev = self.examples["crf"], self.dev
        units = {d.artificial or len(dev) == 1 for d in dev}
        return {
            "train": _sources(examples.documents),
            "dev": _sources(dev),
            "held_out": self.is_held_out,
            "train_sentences": len(self.sentences),
            "dev_sentences": len(tokens_of(dev, examples.tokenizer).sentence_offsets) - 1,
            "dev_entities": sum(len(document.entities) for document in dev),
            "dev_unit": " or ".join(("documents", "sentences")[cut] for cut in sorted(units)),
        }


def gather(train: Sequence[Document], dev: Sequence[Document] | None, plan: Plan) -> Material:
    """Extract the features. Without `dev`, hold out about a fifth of `train`."""
    _check(train, dev)
    checks.warn_of_unlabelled_runs(train)
    if dev is None and len(train) < _FOLDS:
        train = list(_pieces(train)) or train
    shared, hmm = (prepare(train, plan.recipe(learner)) for learner in ("crf", "hmm"))
    checks.warn_of_conflicts(shared)
    is_held_out, sentences = dev is None, np.arange(shared.sentences)
    if dev is None:
        part, sentences = _hold_out(shared, plan.seed)
        dev = [train[number] for number in part]
    else:
        checks.warn_of_overlap(shared, dev)
        warn_of_unknown_types(dev, shared.labels.types)
    return Material({"crf": shared, "ssvm": shared, "hmm": hmm}, dev, sentences, is_held_out)


def _check(train: Sequence[Document], dev: Sequence[Document] | None) -> None:
    for document in train:
        if document.tokens and None in (document.tokens.source_tags or ()):
            raise document.error(
                "some tags are unknown, and the structured SVM needs them all",
                "Study the fully labelled part, or train a CRF, which sums over unknown tags",
            )
    if dev is not None and not any(document.entities for document in dev):
        raise DataError(
            "the dev data has no entities, so every score would be 0",
            "Give labelled dev data, or none, to hold out part of the training data",
            ", ".join(_sources(dev)),
        )


def _pieces(documents: Sequence[Document]) -> Iterator[Document]:
    """Cut documents that are too few to split into runs of sentences."""
    for document in align(documents, TokenizerOptions().settings_for(documents)):
        tokens, sentences, tags = document.given_tokens(), document.sentences, document.tags
        columns = {name: tokens.by_sentence(values) for name, values in tokens.columns.items()}
        size = max(1, min(len(sentences) // (2 * _FOLDS), _LONGEST_PIECE))
        for first in range(0, len(sentences), size):
            part = slice(first, first + size)
            yield Document.from_tokens(
                sentences[part],
                tags[part],
                columns={name: values[part] for name, values in columns.items()},
                artificial=True,
                source=document.source,
            )


def _hold_out(examples: Examples, seed: int) -> tuple[list[int], Offsets]:
    """Return the dev documents, which are the fold of middle size, and the training sentences."""
    documents = examples.documents
    folds = split_documents(documents, _FOLDS, seed)
    folds = [fold for fold in folds if any(documents[number].entities for number in fold)]
    folds.sort(key=lambda fold: len(examples.sentences_of(fold)))
    part = folds[(len(folds) - 1) // 2]
    sentences = sentences_without(examples, part)
    if len(folds) < 2 or not len(sentences):
        raise DataError(
            "there is too little distinct labelled text to hold some out",
            "Label more, or give dev data",
            ", ".join(_sources(documents)),
        )
    return part, sentences


def _sources(documents: Sequence[Document]) -> list[str]:
    return list(dict.fromkeys(document.source for document in documents if document.source))
