"""From labelled data to a tagger."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from chaintag.core.nesting import outer_level
from chaintag.document import Document
from chaintag.errors import DataError, UsageError, warn
from chaintag.formats import ReadOptions
from chaintag.learning.problem import Progress
from chaintag.rules import Rules
from chaintag.rules.sources import read_rules
from chaintag.tagger.model import Model, model_without_weights, open_model
from chaintag.tagger.tagger import Tagger, decoder_of
from chaintag.text import TokenizerSettings
from chaintag.training.data import checks
from chaintag.training.data.privacy import without_rare_words
from chaintag.training.data.sources import files_behind, paths_in, read_labelled, read_options
from chaintag.training.knowledge import Knowledge
from chaintag.training.presets import Recipe, for_inner_chain, for_outer_chain, recipe_for
from chaintag.training.results import with_dev_f1
from chaintag.training.teachers.model import ModelTeacher
from chaintag.training.teachers.opening import TeacherSource, open_teacher
from chaintag.training.teachers.teaching import Teaching
from chaintag.training.teachers.unlabelled import read_unlabelled
from chaintag.training.tokenizer_options import TokenizerOptions, read_abbreviations
from chaintag.training.trainer import Trainer
from chaintag.util.files import StrPath, allowed_modes
from chaintag.util.options import Named, whole_number
from chaintag.util.parallel import thread_count


def train(
    data: Any = None,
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
    lexicon: Named | None = None,
    pattern: Named | None = None,
    feature: Iterable[str] | None = None,
    vectors: StrPath | None = None,
    encoder: StrPath | None = None,
    unlabelled: Any = None,
    teacher: TeacherSource | None = None,
    teacher_model: str | None = None,
    type: Named | None = None,
    lines: bool = False,
    silver: Any = None,
    max_tokens: int | None = None,
    budget: int | None = None,
    rule: Named | None = None,
    tokens: str | None = None,
    sentences: str | None = None,
    abbreviations: StrPath | None = None,
    min_documents: int = 1,
    description: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Tagger:
    """Train a tagger on files or Documents. The keywords are the flags of `chaintag train`.

    An option left at None takes the preset's value; the learner is "crf" and the preset "default"
    unless `init` has others. `progress` is called with the fraction of the epochs that is done.
    """
    threads, options = thread_count(threads), read_options(reading)
    folds = None if folds is None else whole_number("folds", folds, least=2)
    max_tokens = None if max_tokens is None else whole_number("max_tokens", max_tokens, least=1)
    budget = None if budget is None else whole_number("budget", budget, least=1)
    if not isinstance(description, str | None):
        raise UsageError(f"the description is a string, not {description!r}")
    min_documents = whole_number("min_documents", min_documents, least=1)
    listed = None if abbreviations is None else read_abbreviations(abbreviations, options.encoding)
    rule, lexicon = (list(it) if isinstance(it, Iterator) else it for it in (rule, lexicon))
    splitting = TokenizerOptions(tokens, sentences, listed)
    start = None if init is None else _earlier_model(init, encoder)
    earlier = start if start and start.labels.types else None  # rules alone have no weights
    rules = [*read_rules(rule, options.encoding), *(start.rules.rules if start else ())]
    tuning = {"optimizer": optimizer, "epochs": epochs, "step": step, "l2": l2, "seed": seed}
    tuning |= {"batch_size": batch_size, "average": average}
    recipe = _recipe(learner, preset, earlier, vectors, encoder, tuning)

    is_taught = teacher is not None or silver is not None
    has_data = data is not None and not (isinstance(data, list | tuple) and not data)
    adds_knowledge = any([use_columns, lexicon, pattern, feature, vectors, encoder and not earlier])
    if (teacher is None) != (unlabelled is None):
        raise UsageError("a teacher labels raw text: give both --teacher and --unlabelled")
    if budget and teacher is None:
        raise UsageError("--budget limits what a teacher labels. Give --teacher and --unlabelled")
    if (teacher_model or type or lines) and teacher is None:
        raise UsageError("--teacher-model, --type and --lines go with --teacher and --unlabelled")
    if data is None and not (is_taught or rules):
        raise UsageError("give labelled data, --unlabelled text with a --teacher, or a --rule")
    if recipe.learner == "hmm" and (adds_knowledge or is_taught):
        raise UsageError("the HMM counts words alone. For outside knowledge, use crf or ssvm")
    if earlier and (adds_knowledge or splitting != TokenizerOptions() or min_documents > 1):
        raise UsageError(
            "init keeps its model's features, outside knowledge and tokeniser. Leave those out"
        )
    if folds and not has_data and (is_taught or rules):
        raise UsageError("folds are made of labelled data. Give some, or leave them out")
    inner_recipe = None
    if options.nested or (earlier and earlier.inner):
        options = replace(options, nested=True)
        has_vectors = bool(vectors or (earlier and earlier.space.vectors))
        recipe, inner_recipe = for_outer_chain(recipe), _inner_recipe(recipe, has_vectors, tuning)
        if not (has_data or (earlier and earlier.inner)):
            raise UsageError(
                "--nested learns inner entities from labelled data, not from --teacher, --silver "
                "or --rule. Give some"
            )
    is_only_rules = bool(rules) and not (has_data or is_taught)
    if is_only_rules and adds_knowledge:
        raise UsageError("features are learned from labels. Give some, or give only rules")

    knowledge = Knowledge()
    if not earlier:
        sources = use_columns, lexicon, pattern, feature, vectors, encoder
        knowledge = Knowledge.load(*sources, options.encoding)
    documents = read_labelled(data, options) if has_data else []
    dev_documents = None if dev is None else read_labelled(dev, options)
    if dev_documents == []:
        raise DataError("the dev data is empty", "Give some labelled text, or leave dev out")
    modes = allowed_modes(files_behind(data, unlabelled, silver, init, rule=rule, lexicon=lexicon))
    if is_only_rules:
        settings = splitting.applied_to(start.tokenizer) if start else splitting.settings_for([])
        base = earlier or model_without_weights(settings)
        model = replace(base, rules=Rules(rules, by_character=base.tokenizer.by_character))
        model = with_dev_f1(model, dev_documents) if dev_documents else model
        return Tagger(_described(model, description), modes)
    checks.warn_of_unlabelled_runs(documents)
    files = _read_silver(silver, options)
    source = None if teacher is None else open_teacher(teacher, teacher_model, type, documents)
    if isinstance(source, str) and not documents:
        raise UsageError(
            f"{source} is a plain encoder, which has to learn from labelled data. Give some, "
            "or choose a teacher that tags already, such as dslim/bert-base-NER"
        )
    if folds and (earlier or isinstance(source, ModelTeacher)):
        warn("folds flatter the score wherever the init model or teacher has already seen the data")

    evidence = documents or [document for part in files.values() for document in part]
    if start:
        tokenizer = splitting.applied_to(start.tokenizer)
    else:
        tokenizer = _tokenizer(splitting, evidence, source, min_documents)
    teaching = None
    if is_taught:
        # The other reader flags describe the labelled data, where there is some.
        shared = ReadOptions(
            encoding=options.encoding, text_field=options.text_field, skip_bad=options.skip_bad
        )
        texts = (
            read_unlabelled(
                unlabelled, shared if evidence else options, tokenizer, max_tokens, lines=lines
            )
            if source
            else []
        )
        teaching = Teaching(
            source,
            texts,
            files,
            outer_level(documents) if options.nested else documents,
            dev_documents or [],
            tokenizer,
            knowledge,
            seed,
            options.new_types(),
            budget,
        )
        del source  # so that the teacher's memory can be freed
    trainer = Trainer(
        recipe=recipe,
        knowledge=knowledge,
        init=earlier,
        tokenizer=tokenizer,
        threads=threads,
        labelled=documents,
        dev=dev_documents,
        teaching=teaching,
        rules=Rules(rules, by_character=tokenizer.by_character),
        min_documents=min_documents,
        inner_recipe=inner_recipe,
    )
    model = trainer.train(folds, progress or (lambda fraction: None))
    return Tagger(_described(model, description), modes)


def _described(model: Model, description: str | None) -> Model:
    notes = {} if description is None else {"description": description}
    return replace(model, training={**model.training, **notes})


def _recipe(
    learner: str | None,
    preset: str | None,
    earlier: Model | None,
    vectors: object,
    encoder: object,
    tuning: dict[str, Any],
) -> Recipe:
    before = earlier.training if earlier else {}
    if earlier:
        vectors, encoder = earlier.space.vectors, earlier.space.encoding
    recipe = recipe_for(
        learner or before.get("learner", "crf"),
        preset or before.get("preset", "default"),
        dense="encoder" if encoder else "vectors" if vectors else "",
        **tuning,
    )
    if earlier and "hmm" in (recipe.learner, before.get("learner")):
        raise UsageError("the HMM cannot be trained further. Train it again on all the data")
    if earlier and recipe.preset != before.get("preset"):
        raise UsageError("init keeps its model's preset and outside knowledge. Leave those out")
    return recipe


def _inner_recipe(outer: Recipe, has_vectors: bool, tuning: dict[str, Any]) -> Recipe:
    if outer.learner == "hmm":
        raise UsageError("--nested does not go with --learner hmm. Use crf or ssvm")
    if outer.preset == "classic":
        raise UsageError("--nested does not go with --preset classic. Use the default preset")
    dense = "vectors" if has_vectors else ""
    return for_inner_chain(recipe_for(outer.learner, dense=dense, **tuning))


def _tokenizer(
    options: TokenizerOptions, data: list[Document], teacher: object, min_documents: int
) -> TokenizerSettings:
    if isinstance(teacher, ModelTeacher) and not data:
        settings = options.applied_to(teacher.model.tokenizer)
    else:
        settings = options.settings_for(data)
    if min_documents > 1:
        settings = options.applied_to(without_rare_words(settings, data, min_documents))
    return settings


def _read_silver(silver: Any, options: ReadOptions) -> dict[str, list[Document]]:
    """Each file apart, since each may know its own types."""
    if silver is None:
        return {}
    sources = {path: path for path in paths_in(silver)} or {"the silver documents": silver}
    files = {name: read_labelled(source, options) for name, source in sources.items()}
    for name, documents in files.items() if options.nested else ():
        files[name] = outer_level(documents)
        if lost := sum(len(d.entities) for d in documents) - sum(
            len(d.entities) for d in files[name]
        ):
            warn(f"{name}: --silver teaches the outer level. Inner entities left out: {lost:,}")
    return files


def _earlier_model(init: StrPath | Tagger, encoder: StrPath | None) -> Model:
    model = (
        decoder_of(init).model if isinstance(init, Tagger) else open_model(init, encoder=encoder)
    )
    if encoder and model.labels.types and not model.space.encoding:
        raise UsageError("init keeps its model's outside knowledge, which has no encoder")
    return model
