"""Making one run, on whichever thread or machine."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import replace
from time import perf_counter

from chaintag.evaluation import score_documents, unit_counts
from chaintag.study.material import Material
from chaintag.study.plan import Run
from chaintag.study.run_result import RunResult
from chaintag.training.fitting import fit


def perform(shared: Callable[[], Material], run: Run) -> RunResult:
    """Train and score. The clock leaves out the kernels' compilation and all scoring."""
    material, recipe = shared(), run.recipe
    examples, dev = material.examples[recipe.learner], material.dev
    sentences = material.subset(run.sentences, recipe.seed)

    def stop_if_abandoned(fraction: float) -> None:
        if material.is_abandoned:
            raise CancelledError

    [warm_up] = fit(examples, replace(recipe, epochs=1, least_steps=0), sentences[:1])
    warm_up.weights()
    del warm_up  # and its memory

    f1_by_epoch, started = [], perf_counter()
    for epoch in fit(examples, recipe, sentences, progress=stop_if_abandoned):
        if run.part == "main":
            paused = perf_counter()
            f1_by_epoch.append(examples.f1(epoch.weights(), dev))
            started += perf_counter() - paused
    weights = epoch.weights()
    seconds = perf_counter() - started

    predicted = examples.predictions(weights, dev)
    scores = score_documents(dev, predicted)
    return RunResult(
        run.part,
        recipe.learner,
        recipe.seed,
        len(sentences),
        epoch.number,
        run.settings,
        scores.precision,
        scores.recall,
        scores.f1,
        seconds,
        f1_by_epoch,
        unit_counts(dev, predicted).tolist(),
    )
