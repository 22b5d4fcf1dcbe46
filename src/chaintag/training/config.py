"""The options of one call of `train`, as one value, and every check that they must pass."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from chaintag.errors import UsageError
from chaintag.formats import ReadOptions
from chaintag.rules.sources import read_rules
from chaintag.tagger import Tagger, model_of
from chaintag.tagger.model import Model, open_model
from chaintag.training.presets import Recipe, for_inner_chain, for_outer_chain, recipe_for
from chaintag.training.tokenizer_options import TokenizerOptions, read_abbreviations
from chaintag.util.files import StrPath
from chaintag.util.options import Named, whole_number
from chaintag.util.parallel import thread_count
from chaintag.util.progress import Progress

if TYPE_CHECKING:
    from chaintag.training.teachers.opening import TeacherSource

_LEAST_VALUES = {"folds": 2, "max_tokens": 1, "budget": 1}
_RECIPE_OPTIONS = ("optimizer", "epochs", "step", "l2", "seed", "batch_size", "average")


@dataclass(kw_only=True)
class Config:
    """The arguments of `train`, which documents them, and what follows from them.

    Making one checks them. It opens the initial model and the rules, on which the checks depend,
    but it reads no training data, so that a mistake is refused at once.
    """

    data: Any
    dev: Any
    learner: str | None
    preset: str | None
    optimizer: str | None
    epochs: int | None
    step: float | None
    l2: float | None
    batch_size: int | None
    average: bool | None
    seed: int
    threads: int  # None becomes the number of cores
    folds: int | None
    init: StrPath | Tagger | None
    use_columns: Sequence[str] | None
    lexicon: Named | None
    pattern: Named | None
    feature: Iterable[str] | None
    vectors: StrPath | None
    encoder: StrPath | None
    unlabelled: Any
    teacher: "TeacherSource | None"
    teacher_model: str | None
    type: Named | None
    lines: bool
    silver: Any
    max_tokens: int | None
    budget: int | None
    rule: Named | None
    tokens: str | None
    sentences: str | None
    abbreviations: StrPath | None
    min_documents: int
    description: str | None
    progress: Progress | None
    reading: ReadOptions
    recipe: Recipe = field(init=False)
    inner_recipe: Recipe | None = None  # of a nested model's inner chain

    def __post_init__(self) -> None:
        self._check_values()
        encoding, path = self.reading.encoding, self.abbreviations
        abbreviations = None if path is None else read_abbreviations(path, encoding)
        self.splitting = TokenizerOptions(self.tokens, self.sentences, abbreviations)
        self.init_model = init = self._open_init()
        # The model whose weights training starts from. A model of rules alone has none.
        self.earlier = init if init and init.labels.types else None
        self.rules = [*read_rules(self.rule, encoding), *(init.rules.rules if init else ())]
        self.recipe = self._preset_recipe()
        self._check_combination()
        if self.reading.nested or (self.earlier and self.earlier.inner):
            self._make_nested()

    @property
    def has_data(self) -> bool:
        return self.data is not None and not (isinstance(self.data, list | tuple) and not self.data)

    @property
    def is_taught(self) -> bool:
        """Whether there are silver labels, from a teacher or from files."""
        return self.teacher is not None or self.silver is not None

    @property
    def is_only_rules(self) -> bool:
        return bool(self.rules) and not (self.has_data or self.is_taught)

    def _check_values(self) -> None:
        self.threads = thread_count(self.threads)
        for name, least in _LEAST_VALUES.items():
            if (value := getattr(self, name)) is not None:
                setattr(self, name, whole_number(name, value, least))
        self.min_documents = whole_number("min_documents", self.min_documents, least=1)
        if not isinstance(self.description, str | None):
            raise UsageError(f"the description is a string, not {self.description!r}")
        # These two are read again, for the permissions of their files.
        self.rule, self.lexicon = (
            list(given) if isinstance(given, Iterator) else given
            for given in (self.rule, self.lexicon)
        )

    def _check_combination(self) -> None:
        if (self.teacher is None) != (self.unlabelled is None):
            raise UsageError("a teacher labels raw text: give both --teacher and --unlabelled")
        if self.budget and self.teacher is None:
            raise UsageError(
                "--budget limits what a teacher labels. Give --teacher and --unlabelled"
            )
        if (self.teacher_model or self.type or self.lines) and self.teacher is None:
            raise UsageError(
                "--teacher-model, --type and --lines go with --teacher and --unlabelled"
            )
        if self.data is None and not (self.is_taught or self.rules):
            raise UsageError("give labelled data, --unlabelled text with a --teacher, or a --rule")
        # With an earlier model, `encoder` only says where its encoder has moved to.
        sources = [self.use_columns, self.lexicon, self.pattern, self.feature, self.vectors]
        adds_features = any(sources) or bool(self.encoder and not self.earlier)
        if self.recipe.learner == "hmm" and (adds_features or self.is_taught):
            raise UsageError(
                "the HMM counts words alone. For other features or a teacher, use crf or ssvm"
            )
        changes_words = self.splitting != TokenizerOptions() or self.min_documents > 1
        if self.earlier and (adds_features or changes_words):
            raise UsageError(
                "init keeps its model's features, resources and tokeniser. Leave those out"
            )
        if self.folds and not self.has_data and (self.is_taught or self.rules):
            raise UsageError("folds are made of labelled data. Give some, or leave them out")
        if self.is_only_rules and adds_features:
            raise UsageError("features are learned from labels. Give some, or give only rules")

    def _open_init(self) -> Model | None:
        if self.init is None:
            return None
        if isinstance(self.init, Tagger):
            model = model_of(self.init)
        else:
            model = open_model(self.init, encoder=self.encoder)
        if self.encoder and model.labels.types and not model.space.encoding:
            raise UsageError("init keeps its model's resources, among which there is no encoder")
        return model

    def _preset_recipe(self) -> Recipe:
        """Return the recipe. Of an earlier model's record, only the learner and preset count."""
        earlier = self.earlier
        record = earlier.training if earlier else {}
        has_encoder = earlier.space.encoding if earlier else self.encoder
        recipe = self._recipe_for(
            self.learner or record.get("learner", "crf"),
            self.preset or record.get("preset", "default"),
            has_encoder=bool(has_encoder),
        )
        if earlier and "hmm" in (recipe.learner, record.get("learner")):
            raise UsageError("the HMM cannot be trained further. Train it again on all the data")
        if earlier and recipe.preset != record.get("preset"):
            raise UsageError("init keeps its model's preset. Leave that out")
        return recipe

    def _recipe_for(self, learner: str, preset: str, *, has_encoder: bool) -> Recipe:
        has_vectors = self.earlier.space.vectors if self.earlier else self.vectors
        dense = "encoder" if has_encoder else "vectors" if has_vectors else ""
        given = {name: getattr(self, name) for name in _RECIPE_OPTIONS}
        return recipe_for(learner, preset, dense=dense, **given)

    def _make_nested(self) -> None:
        if self.recipe.learner == "hmm":
            raise UsageError("--nested does not go with --learner hmm. Use crf or ssvm")
        if self.recipe.preset == "classic":
            raise UsageError("--nested does not go with --preset classic. Use the default preset")
        if not (self.has_data or (self.earlier and self.earlier.inner)):
            raise UsageError(
                "--nested learns inner entities from labelled data, not from --teacher, --silver "
                "or --rule. Give some"
            )
        inner = self._recipe_for(self.recipe.learner, "default", has_encoder=False)
        self.recipe, self.inner_recipe = for_outer_chain(self.recipe), for_inner_chain(inner)
        self.reading = replace(self.reading, nested=True)
