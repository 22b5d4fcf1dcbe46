"""The probability of each label at each token, by models that have not seen the token."""

from dataclasses import replace

import numpy as np

from chaintag.arrays import Floats, Offsets, gather_ranges
from chaintag.errors import DataError
from chaintag.learning.problem import Progress
from chaintag.parallel import ordered_map
from chaintag.tagger.decoder import Decoder
from chaintag.training.examples import Examples
from chaintag.training.fitting import final_weights
from chaintag.training.folds import sentences_without, split_documents
from chaintag.training.presets import Recipe
from chaintag.training.results import model_of

FOLDS = 5
_SPLITS = 3  # into folds, whose marginals are averaged


def held_out_marginals(
    examples: Examples, recipe: Recipe, threads: int, progress: Progress
) -> Floats:
    """Return an array of [tokens, labels] for the examples' documents, by cross-validation."""
    documents, offsets = examples.documents, examples.sequences.sentence_offsets
    runs = [
        (seed, fold)
        for seed in range(_SPLITS)
        for fold in filter(None, split_documents(documents, FOLDS, seed))
    ]

    def predict(run: tuple[int, list[int]]) -> tuple[Offsets, Floats]:
        seed, fold = run
        others = sentences_without(examples, fold)
        if not len(others):
            cause = "there are too few distinct sentences to check each by the others"
            raise DataError(cause, "Give more labelled data", documents[0].source)
        weights = final_weights(examples, replace(recipe, seed=seed), others)
        # Votes among a name's mentions would make the model surer of its own mistakes.
        model = replace(model_of(examples, weights, recipe.temperature, {}), vote_weight=0.0)
        decoder = Decoder(model)
        marginals = decoder.posterior(decoder.score([documents[n] for n in fold])).marginals
        tokens, _ = gather_ranges(offsets, examples.sentences_of(fold))
        return tokens, marginals[:, : len(examples.labels)]

    mean = np.zeros((offsets[examples.sentences], len(examples.labels)), np.float32)
    for done, (tokens, marginals) in enumerate(ordered_map(predict, runs, threads), 1):
        mean[tokens] += marginals / _SPLITS
        progress(done / len(runs))
    return mean
