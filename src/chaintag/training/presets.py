"""The presets, as plain data, and how a user's options change them."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from chaintag.errors import UsageError
from chaintag.util.options import whole_number

LEARNERS = ("crf", "ssvm", "hmm")
PRESETS = ("default", "classic")
OPTIMIZERS = ("sgd", "adagrad", "lbfgs")


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a model, but its data."""

    learner: str
    preset: str
    templates: tuple[str, ...]
    optimizer: str = "sgd"
    epochs: int = 30
    step: float = 0.2
    l2: float | None = 0.0  # None: L-BFGS's own default, which depends on the amount of data
    batch_size: int = 1
    average: bool = False
    seed: int = 0
    least_steps: int = 0  # small data gets more epochs, until it has seen this many sentences
    keeps_best: bool = False  # of the epochs, by dev F1
    bioes_up_to: int = 0  # types; with more, the labels are BIO
    learns_transitions: bool = False
    shares_types: bool = False  # whether the labels of a type also learn weights in common
    cost: float = 0.0  # of a wrong label, in training
    miss_cost: float = 0.0  # added where that label is O
    context_dropout: float = 0.0  # of sentences, which are shown without the rest of the document
    least_count: int = 1  # for a feature of several words or positions to be kept
    tolerance: float = 1e-3  # a token with a smaller gradient is skipped
    smallest_weight: float = 0.0  # smaller ones are pruned
    most_features: int = 0  # a model with more is compacted; 0 is no limit
    vote_weight: float = 0.0  # the same for both learners, which may share prepared examples
    temperature: float = 1.0
    lower_case_every: int = 0  # one sentence in so many is also shown in lower case
    lower_case_weight: float = 0.5  # of those copies, which would blur what a capital says

    def epochs_for(self, sentences: int) -> int:
        return max(self.epochs, min(math.ceil(self.least_steps / sentences), _MOST_EXTRA_EPOCHS))


_MOST_EXTRA_EPOCHS = 100
_MOST_STUDENT_FEATURES = 350_000

_CLASSIC_TEMPLATES = (
    *(f"{attribute}[{offset}]" for attribute in ("word", "column:pos") for offset in (-1, 0, 1)),
    *(f"word.{end}{length}[0]" for end in ("prefix", "suffix") for length in (1, 2, 3)),
    "capital[0]",
    "shape[0]",
)

_CASE_IN_SENTENCE = "sentence_case[0] casing[0]"
_DEFAULT_TEMPLATES = (
    "word[0]",
    "shape[0]",
    *(f"{form}[{offset}]" for form in ("lower", "short_shape") for offset in (-1, 0, 1)),
    *(f"lower.prefix{length}[0]" for length in (1, 2, 3, 4)),
    *(f"lower.suffix{length}[0]" for length in (1, 2, 3, 4, 5)),
    "name.gram4[0]",
    "name[-1]",
    "name[1]",
    "lower[-4..-1]",
    "lower[1..4]",
    "lower[-1] lower[0]",
    "lower[0] lower[1]",
    "short_shape[-1] short_shape[0]",
    "short_shape[0] short_shape[1]",
    _CASE_IN_SENTENCE,
    "names: short_shape[-1] short_shape[1]",
    "names: lower[-2] lower[-1]",
    "names: lower[1] lower[2]",
    "names: short_shape[-2] short_shape[-1]",
    "names: short_shape[1] short_shape[2]",
    *(f"names: lower[document_start+{offset}]" for offset in (0, 1, 2)),
    *(f"elsewhere: lower[{offset}]" for offset in (-2, -1, 1, 2)),
    "elsewhere: lower[run_start]",
    "elsewhere: lower[run_end]",
    "elsewhere: casing[-1] casing[0]",
    "elsewhere: sentence_case[0] casing[0]",
    "elsewhere: short_shape[run_start-1] short_shape[run_end+1]",
)

# Two kinds of data gain from more templates than prose needs, and from more steps.
_EXTRAS = {
    # Raw text by character. The spaces are no tokens, yet say much.
    "characters": (
        *(f"spacing[{gap}] lower[{at}]" for at in (-1, 0, 1) for gap in (at, at + 1)),
        *(f"spacing[{offset}] spacing[{offset + 1}]" for offset in (-2, 0, 2)),
        *("lower[-2]", "lower[2]", "lower[-1] lower[1]", "lower[-2] lower[0]", "lower[0] lower[2]"),
    ),
    # Records of one sentence each, such as addresses.
    "fields": (
        *(f"{form}[{offset}]" for form in ("lower", "short_shape") for offset in (-2, 2)),
        *("shape[-1]", "shape[1]", "shape[-1] shape[0]", "shape[0] shape[1]"),
        *(f"lower[{at}] short_shape[{at + 1}]" for at in (-1, 0)),
        *(f"short_shape[{at}] lower[{at + 1}]" for at in (-1, 0)),
    ),
}
_EXTRA_LEAST_STEPS = 45_000

_PHRASE_EDGES = (
    *(f"lower.suffix{length}[{at}]" for length in (2, 3) for at in (-1, 1)),
    *("short_shape[-1] lower[0]", "lower[0] short_shape[1]"),
)

_CLASSIC = Recipe("crf", "classic", _CLASSIC_TEMPLATES, temperature=1.7)
_DEFAULT = Recipe(
    "crf",
    "default",
    _DEFAULT_TEMPLATES,
    optimizer="adagrad",
    epochs=5,
    step=0.1,
    average=True,
    least_steps=3000,
    keeps_best=True,
    bioes_up_to=20,
    learns_transitions=True,
    shares_types=True,
    cost=3,
    miss_cost=2.5,
    least_count=2,
    context_dropout=0.25,
    tolerance=0.03,
    smallest_weight=0.02,
    vote_weight=4.0,
    temperature=2.1,
    lower_case_every=7,
)
_HMM = Recipe("hmm", "default", ("word[0]", "short_shape[0]"), epochs=1, temperature=1.2)

_RECIPES = {
    ("default", "crf"): _DEFAULT,
    ("default", "ssvm"): replace(
        _DEFAULT, learner="ssvm", epochs=8, step=0.12, cost=6, miss_cost=3, temperature=2.9
    ),
    ("default", "hmm"): _HMM,
    ("classic", "crf"): _CLASSIC,
    ("classic", "ssvm"): replace(
        _CLASSIC, learner="ssvm", step=0.5, l2=1e-5, cost=1, temperature=2.6
    ),
    ("classic", "hmm"): replace(_HMM, preset="classic"),
}

# Plain SGD needs a smaller step than AdaGrad where there are many features.
_DEFAULT_PRESET_SGD_STEP = 0.04
_LBFGS_ITERATIONS = 100
_LBFGS_TEMPERATURES = {"default": 1.8, "classic": 0.8}
# Every token has every dense feature, so the preset's step would be too large.
_DENSE_STEP_FACTORS = {"": 1, "vectors": 0.6, "encoder": 0.3}


def recipe_for(
    learner: str = "crf", preset: str = "default", *, dense: str = "", **options: Any
) -> Recipe:
    """Return a preset's recipe, changed by those options that are not None.

    `dense` is "vectors" or "encoder" for a model that has them.
    """
    given = {name: value for name, value in options.items() if value is not None}
    _check_choice("learner", learner, LEARNERS)
    _check_choice("preset", preset, PRESETS)
    recipe = _RECIPES[preset, learner]
    optimizer = given.get("optimizer", recipe.optimizer)
    _check_choice("optimizer", optimizer, OPTIMIZERS)
    given = {name: _checked(name, value) for name, value in given.items()}
    if learner == "hmm":
        _refuse(given.keys() - {"seed"}, "the HMM, which only counts")
    elif optimizer == "lbfgs":
        if learner != "crf":
            raise UsageError("L-BFGS needs a smooth loss. Use the learner crf, or sgd or adagrad")
        _refuse(given.keys() & {"step", "batch_size", "average"}, "L-BFGS, which takes no steps")
        recipe = replace(recipe, epochs=_LBFGS_ITERATIONS, l2=None, average=False, least_steps=0)
        recipe = replace(recipe, temperature=_LBFGS_TEMPERATURES[preset])
    elif (preset, optimizer) == ("default", "sgd"):
        recipe = replace(recipe, step=_DEFAULT_PRESET_SGD_STEP)
    if dense == "encoder":  # which reads lower case well, and would have to encode the copies
        recipe = replace(recipe, lower_case_every=0)
    if "epochs" in given:
        given["least_steps"] = 0
    given.setdefault("step", round(recipe.step * _DENSE_STEP_FACTORS[dense], 6))
    recipe = replace(recipe, **given)
    if optimizer != "lbfgs" and recipe.step * (recipe.l2 or 0) >= 1:
        raise UsageError("step times l2 must be below 1, or every step would erase the weights")
    return recipe


def suited(recipe: Recipe, kind: str) -> Recipe:
    """Adapt the default preset to a kind of data: "characters", "fields", or "" for prose."""
    if not kind or recipe.preset != "default" or recipe.learner == "hmm":
        return recipe
    steps = recipe.least_steps and _EXTRA_LEAST_STEPS
    templates = recipe.templates + _EXTRAS[kind]
    if kind == "fields":  # they are typed in any case, so a lower-cased copy is as good as they are
        templates = tuple(f"names: {t}" if t == _CASE_IN_SENTENCE else t for t in templates)
        recipe = replace(recipe, lower_case_weight=1.0)
    return replace(recipe, templates=templates, least_steps=steps)


def for_trusted_teacher(recipe: Recipe, *, has_real_labels: bool) -> Recipe:
    """Widen the margin, which a transformer's labels repay. That makes all scores larger too."""
    if (recipe.preset, recipe.learner) != ("default", "crf"):
        return recipe
    factor, miss_cost = (2, recipe.miss_cost) if has_real_labels else (3, 1)
    temperature = round(recipe.temperature * math.sqrt(factor), 2)
    recipe = replace(
        recipe, cost=factor * recipe.cost, miss_cost=miss_cost, temperature=temperature
    )
    return recipe if has_real_labels else replace(recipe, most_features=_MOST_STUDENT_FEATURES)


def for_outer_chain(recipe: Recipe) -> Recipe:
    """Adapt a recipe to outer entities: phrases, whose edges show in neighbours and capitals."""
    recipe = replace(recipe, templates=recipe.templates + _PHRASE_EDGES, lower_case_every=0)
    return replace(recipe, cost=4, miss_cost=1) if recipe.learner == "crf" else recipe


def for_inner_chain(recipe: Recipe) -> Recipe:
    """Leave out the rest of the document, which inside an entity takes time and adds nothing."""
    local = (t for t in recipe.templates if "elsewhere:" not in t and "document_start" not in t)
    alone = replace(recipe, templates=tuple(local), vote_weight=0.0, context_dropout=0.0)
    return replace(alone, lower_case_every=0)


def _check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise UsageError(f"{name} is one of {', '.join(choices)}, not {value!r}")


def _checked(name: str, value: Any) -> Any:
    if name in ("epochs", "batch_size", "seed"):
        return whole_number(name, value, least=0 if name == "seed" else 1)
    if name in ("step", "l2"):
        if not (
            isinstance(value, Real) and 0 <= float(value) < math.inf and (value or name == "l2")
        ):
            raise UsageError(f"{name} must be a positive number, not {value!r}")
        return float(value)
    return bool(value) if name == "average" else value


def _refuse(names: set[str], reason: str) -> None:
    if names:
        raise UsageError(f"{', '.join(sorted(names))} cannot be set for {reason}")
