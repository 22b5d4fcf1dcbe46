"""From labelled data to a tagger."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from chaintag.arrays import Floats
from chaintag.document import Document
from chaintag.errors import DataError, UsageError, warn
from chaintag.evaluation import score_documents
from chaintag.files import StrPath
from chaintag.formats import ReadOptions, read_corpus
from chaintag.jit.memory import aligned_zeros
from chaintag.learning.problem import Epoch, Progress, diverged
from chaintag.options import whole_number
from chaintag.parallel import thread_count
from chaintag.tagger import Tagger
from chaintag.tagger.decoder import warn_of_unknown_types
from chaintag.tagger.model import Model, open_model
from chaintag.training import checks
from chaintag.training.calibration import calibrated
from chaintag.training.examples import Examples, HeldOut, prepare
from chaintag.training.fitting import fit
from chaintag.training.folds import cross_validate
from chaintag.training.knowledge import Knowledge, LexiconFiles, lexicon_files
from chaintag.training.presets import Recipe, recipe_for

_log = logging.getLogger("chaintag")


def train(
    data: Any,
    *,
    dev: Any = None,
    learner: str | None = None,
    preset: str | None = None,
    optimizer: str | None = None,
    epochs: int | None = None,
    step: float | None = None,
    l2: float | None = None,
    batch_size: int | None = None,
    average: bool | None = None,
    seed: int = 0,
    threads: int | None = None,
    folds: int | None = None,
    init: StrPath | Tagger | None = None,
    use_columns: Sequence[str] | None = None,
    lexicon: LexiconFiles | None = None,
    vectors: StrPath | None = None,
    encoder: StrPath | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Tagger:
    """Train a tagger on files or Documents. The keywords are the flags of `chaintag train`.

    An option left at None takes the preset's value; the learner is "crf" and the preset "default"
    unless `init` has others. `progress` is called with the fraction of the epochs that is done.
    """
    threads, options = thread_count(threads), read_options(reading)
    folds = None if folds is None else whole_number("folds", folds, least=2)
    lexicon = lexicon_files(lexicon)
    earlier = None if init is None else _earlier_model(init, encoder)
    before = earlier.training if earlier else {}
    has_vectors, has_encoder = (
        (earlier.space.vectors, earlier.space.encoding) if earlier else (vectors, encoder)
    )
    recipe = recipe_for(
        learner or before.get("learner", "crf"),
        preset or before.get("preset", "default"),
        dense="encoder" if has_encoder else "vectors" if has_vectors else "",
        optimizer=optimizer,
        epochs=epochs,
        step=step,
        l2=l2,
        batch_size=batch_size,
        average=average,
        seed=seed,
    )
    adds_knowledge = use_columns or lexicon or vectors or (encoder and not earlier)
    if recipe.learner == "hmm" and adds_knowledge:
        raise UsageError("the HMM counts words alone. For outside knowledge, use crf or ssvm")
    if earlier and "hmm" in (recipe.learner, before.get("learner")):
        raise UsageError("the HMM cannot be trained further. Train it again on all the data")
    if earlier and (adds_knowledge or recipe.preset != before.get("preset")):
        raise UsageError("init keeps its model's preset and outside knowledge. Leave those out")

    documents = read_labelled(data, options)
    dev_documents = None if dev is None else read_labelled(dev, options)
    if dev_documents == []:
        raise DataError("the dev data is empty", "Give some labelled text, or leave dev out")
    checks.warn_of_unlabelled_runs(documents)
    knowledge = None if earlier else Knowledge.load(use_columns, lexicon, vectors, encoder)
    examples = prepare(documents, recipe, knowledge, earlier)
    checks.warn_of_conflicts(examples)
    held_out = None
    if dev_documents is not None:
        held_out = HeldOut.of(dev_documents, examples)
        checks.warn_of_overlap(examples, held_out)
        warn_of_unknown_types(dev_documents, examples.labels.types)

    summary = _summary(examples, recipe)
    if folds and earlier:
        warn("folds flatter the score wherever the init model has already seen this data")
    if folds:
        summary["cross_validation"] = cross_validate(documents, examples, recipe, folds, threads)
    run = fit(examples, recipe, threads=threads, progress=progress or (lambda fraction: None))
    weights, outcome = _kept_epoch(run, summary["epochs"], recipe, held_out)
    model = _model(examples, weights, recipe.temperature, summary | outcome)
    return Tagger(calibrated(model, dev_documents) if dev_documents else model)


def read_options(keywords: dict[str, Any]) -> ReadOptions:
    """The reader options among a call's keywords, which must be all that is left of them."""
    if unknown := keywords.keys() - {option.name for option in fields(ReadOptions)}:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return ReadOptions(**keywords)


def paths_in(data: Any) -> list[str]:
    """The files that were given; none if any of the data came in another form."""
    given = data if isinstance(data, list | tuple) else [data]
    are_paths = all(isinstance(item, str | os.PathLike) for item in given)
    return [os.fspath(item) for item in given] if are_paths else []


def read_labelled(data: Any, options: ReadOptions) -> list[Document]:
    """The documents of one source or of a list of paths, logging what each held."""
    documents = []
    for source in paths_in(data) or [data]:
        corpus = read_corpus(source, options)
        checks.describe(corpus)
        documents += corpus.documents
    return documents


def _earlier_model(init: StrPath | Tagger, encoder: StrPath | None) -> Model:
    model = init._model if isinstance(init, Tagger) else open_model(init, encoder=encoder)
    if encoder and not model.space.encoding:
        raise UsageError("init keeps its model's outside knowledge, which has no encoder")
    return model


def _summary(examples: Examples, recipe: Recipe) -> dict[str, Any]:
    """What the model records of its training: nothing that differs between two equal runs."""
    sentences, settings = examples.sequences.sentences, asdict(recipe)
    names = ["learner", "preset", "seed"]
    if recipe.learner != "hmm":
        names += ["optimizer", "l2", "cost", "miss_cost"]
        names += ["step", "batch_size", "average"] if recipe.optimizer != "lbfgs" else []
    return {name: settings[name] for name in names} | {
        "epochs": recipe.epochs_for(sentences),
        "sentences": sentences,
        "tokens": len(examples.sequences.labels),
        "entities": sum(len(document.entities) for document in examples.documents),
    }


def _kept_epoch(
    run: Iterable[Epoch], epochs: int, recipe: Recipe, dev: HeldOut | None
) -> tuple[Floats, dict[str, Any]]:
    """Log each epoch. Return the weights of the best or the last, and which it was."""
    kept, outcome = None, dict[str, Any]()
    for epoch in run:
        line = f"Epoch {epoch.number}/{epochs}: loss {epoch.loss:,.1f}"
        if dev:
            weights = epoch.weights()
            f1 = score_documents(dev.documents, dev.predictions(weights)).f1
            line += f", dev F1 {100 * f1:.2f}"
            if not recipe.keeps_best or f1 >= outcome.get("dev_f1", 0):
                kept, outcome = weights, {"kept_epoch": epoch.number, "dev_f1": f1}
        _log.info(line)
    if kept is None:
        return epoch.weights(), {}
    _log.info(f"Kept epoch {outcome['kept_epoch']}: dev F1 {100 * outcome['dev_f1']:.2f}")
    return kept, outcome


def _model(
    examples: Examples, weights: Floats, temperature: float, summary: dict[str, Any]
) -> Model:
    """A model without the features whose weights are all zero."""
    if not np.isfinite(weights).all():
        raise diverged()
    features = len(examples.space.table)
    used = np.flatnonzero((weights[:features] != 0).view(np.uint64).any(axis=1))
    rows = np.append(used, np.arange(features, len(weights)))
    space, kept = examples.space.subset(used), aligned_zeros(len(rows), weights.shape[1])
    weights.take(rows, axis=0, out=kept, mode="clip")
    return Model(
        examples.labels,
        space,
        kept,
        examples.tokenizer,
        examples.vote_weight,
        temperature,
        summary,
    )
