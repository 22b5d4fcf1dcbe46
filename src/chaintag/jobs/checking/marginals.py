"""The probability of each label at each token, by models that have not seen the token."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chaintag.core.arrays import Floats, Offsets, gather_ranges
from chaintag.document import Document
from chaintag.errors import DataError
from chaintag.tagger.decoder import Decoder
from chaintag.training.data.examples import Examples
from chaintag.training.data.folds import sentences_without, split_documents
from chaintag.training.fitting import final_weights
from chaintag.training.presets import Recipe
from chaintag.training.results import model_of
from chaintag.util.parallel import ordered_map
from chaintag.util.progress import Progress

FOLDS = 5
_CROSS_VALIDATIONS = 4  # shared among the groups, each of which averages its own
_LARGE_FILE = 0.1  # of the documents


def held_out_marginals(
    examples: Examples, recipe: Recipe, threads: int, progress: Progress
) -> Floats:
    """Return an array of [tokens, labels] for the examples' documents, by cross-validation."""
    documents, offsets = examples.documents, examples.sequences.sentence_offsets
    groups = _groups(documents)
    splits = max(_CROSS_VALIDATIONS // len(groups), 1)
    runs = [
        (seed, [group[place] for place in fold])
        for seed in range(splits)
        for group in groups
        for fold in filter(None, split_documents([documents[n] for n in group], FOLDS, seed))
    ]

    def predict(run: tuple[int, list[int]]) -> tuple[Offsets, Floats]:
        seed, fold = run
        others = sentences_without(examples, fold)
        if not len(others):
            cause = "there are too few distinct sentences to check each by the others"
            raise DataError(cause, "Give more labelled data", documents[0].source)
        weights = final_weights(examples, replace(recipe, seed=seed), others)
        decoder = Decoder(model_of(examples, weights, recipe.temperature, {}))
        marginals = decoder.posterior(decoder.score([documents[n] for n in fold])).marginals
        tokens, _ = gather_ranges(offsets, examples.sentences_of(fold))
        return tokens, marginals[:, : len(examples.labels)]

    mean = np.zeros((offsets[examples.sentences], len(examples.labels)), np.float32)
    for done, (tokens, marginals) in enumerate(ordered_map(predict, runs, threads), 1):
        mean[tokens] += marginals / splits
        progress(done / len(runs))
    return mean


def _groups(documents: Sequence[Document]) -> list[list[int]]:
    """Return the numbers of each large file's documents, and those of all the others.

    Each group has folds of its own, so that a test file is judged by all of a training file.
    """
    sizes, groups = Counter(d.source for d in documents), defaultdict[str, list[int]](list)
    least = max(_LARGE_FILE * len(documents), 2 * FOLDS)
    for number, document in enumerate(documents):
        groups[document.source if sizes[document.source] >= least else ""].append(number)
    return list(groups.values())
