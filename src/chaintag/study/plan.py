"""Which runs a study makes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from chaintag.training.presets import Recipe, recipe_for

RIVALS = ("crf", "ssvm")
NAMES = {"crf": "CRF", "ssvm": "SSVM", "hmm": "HMM"}

_HALVINGS = 6
_SMALLEST_SUBSET = 10  # sentences
_BATCH_SIZES = (4, 16, 64)
_FEWEST_BATCHES = 4  # in an epoch
_FEWEST_EPOCHS_TO_AVERAGE = 3  # the first is left out of the mean
_TIMED_SEEDS = 3
_SEARCH_SEEDS = 2
_STEP_FACTORS = (0.1, 0.3, 1, 3, 10)
_SETTINGS = ("optimizer", "step", "l2", "batch_size", "average")
_L2S = (0.0, 1e-6, 1e-5, 1e-4)

Part = Literal["search", "main", "size", "variant", "timing"]


@dataclass(frozen=True)
class Run:
    """One training, on this many of the training sentences."""

    part: Part
    recipe: Recipe
    sentences: int

    @property
    def settings(self) -> dict[str, Any]:
        """Return the optimiser's settings, named as `train` names them. The HMM has none."""
        names = () if self.recipe.learner == "hmm" else _SETTINGS
        return {name: getattr(self.recipe, name) for name in names}


@dataclass(frozen=True)
class Plan:
    """The options of a study."""

    preset: str
    epochs: int | None
    seed: int
    runs: int
    search: bool

    def recipe(self, learner: str) -> Recipe:
        epochs = None if learner == "hmm" else self.epochs
        return recipe_for(learner, self.preset, epochs=epochs, seed=self.seed)

    def search_runs(self, sentences: int) -> list[Run]:
        """Return the runs of a grid around each learner's preset."""
        return [
            Run("search", replace(recipe, step=step, l2=l2), sentences)
            for learner in (RIVALS if self.search else ())
            for recipe in self._seeded(self.recipe(learner))[:_SEARCH_SEEDS]
            for step in [float(f"{factor * recipe.step:.6g}") for factor in _STEP_FACTORS]
            for l2 in sorted({*_L2S, recipe.l2 or 0.0})
        ]

    def parallel_runs(self, chosen: Mapping[str, Recipe], sentences: int) -> list[Run]:
        """Return the scored runs, the longest first. The HMM only counts, so it runs once."""
        rivals = [recipe for learner in RIVALS for recipe in self._seeded(chosen[learner])]
        variants = _variants(chosen["ssvm"], sentences) if self.runs > 1 else []
        sizes = [sentences >> halvings for halvings in range(1, _HALVINGS + 1)]
        return [
            *(Run("main", recipe, sentences) for recipe in [*rivals, self.recipe("hmm")]),
            *(Run("variant", recipe, sentences) for v in variants for recipe in self._seeded(v)),
            *(Run("size", recipe, n) for n in sizes if n >= _SMALLEST_SUBSET for recipe in rivals),
        ]

    def timed_runs(self, chosen: Mapping[str, Recipe], sentences: int) -> list[Run]:
        """Return runs in which the learners take turns, so that a change of speed hits them all."""
        recipes = [*chosen.values(), self.recipe("hmm")]
        turns = list(zip(*map(self._seeded, recipes), strict=True))[:_TIMED_SEEDS]
        return [Run("timing", recipe, sentences) for turn in turns for recipe in turn]

    def _seeded(self, recipe: Recipe) -> list[Recipe]:
        return [replace(recipe, seed=self.seed + number) for number in range(self.runs)]


def _variants(ssvm: Recipe, sentences: int) -> list[Recipe]:
    """Return the plain SSVM and each remedy for its variance. The preset is a main run."""
    plain = replace(ssvm, batch_size=1, average=False)
    sizes = [size for size in _BATCH_SIZES if size * _FEWEST_BATCHES <= sentences]
    variants = [plain, *(replace(plain, batch_size=size) for size in sizes)]
    if ssvm.epochs_for(sentences) >= _FEWEST_EPOCHS_TO_AVERAGE:
        variants.append(replace(plain, average=True))
    return [variant for variant in variants if variant != ssvm]
