"""The steps of training, from the options to a tagger."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from chaintag.core.nesting import outer_level
from chaintag.document import Document
from chaintag.errors import DataError, UsageError, warn
from chaintag.formats import ReadOptions
from chaintag.rules import Rules
from chaintag.tagger.model import Model, model_without_weights
from chaintag.tagger.tagger import Tagger
from chaintag.text import TokenizerSettings
from chaintag.training.config import Config
from chaintag.training.data import checks
from chaintag.training.data.privacy import without_rare_words
from chaintag.training.data.sources import files_behind, paths_in, read_labelled, read_options
from chaintag.training.resources import Resources
from chaintag.training.results import with_dev_f1
from chaintag.training.teachers.model import ModelTeacher
from chaintag.training.teachers.opening import TeacherSource, open_teacher
from chaintag.training.teachers.teacher import Teacher
from chaintag.training.teachers.teaching import Teaching
from chaintag.training.teachers.unlabelled import Text, read_unlabelled
from chaintag.training.trainer import Trainer
from chaintag.util.files import StrPath, allowed_modes
from chaintag.util.options import Named
from chaintag.util.progress import Progress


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
    """Train a tagger. The keywords are the flags of `chaintag train`.

    An option of the optimiser that is left at None takes the preset's value.

    Args:
        data: The labelled data: paths, Documents, a data frame or a data set.
        dev: Labelled data on which to choose the epoch and to calibrate the confidences.
        learner: "crf", "ssvm" or "hmm". The default is that of `init`, or else "crf".
        preset: The features and settings, "default" or "classic". `init` keeps its preset.
        optimizer: "sgd", "adagrad" or "lbfgs".
        epochs: The number of passes over the data.
        step: The step size.
        l2: The strength of L2 regularisation.
        batch_size: The number of sentences in a step.
        average: Whether to average the weights of the epochs.
        seed: The seed of every random choice.
        threads: The number of threads, by default all cores. It never changes the result.
        folds: First estimate F1 by cross-validation with this many folds.
        init: A Tagger or a model file to train further.
        use_columns: The names of other columns to learn from, such as "pos".
        lexicon: Gazetteers, as a dict from names to files or as strings "NAME=FILE".
        pattern: Regular expressions whose matches are features, as a dict or as "NAME=REGEX".
        feature: Further feature templates, such as "lower[-2]".
        vectors: A file of word vectors, or a Hugging Face model whose embeddings serve as such.
        encoder: The name or folder of a transformer whose frozen states are features.
        unlabelled: Raw text for the teacher to label: paths or Documents.
        teacher: What labels that text: a Tagger, a model file, a transformer's name, a chat
            model's URL, a function, or "FILE.py:FUNCTION".
        teacher_model: The name of the chat model on its server.
        type: The types that a chat model is to find, as a dict or as "NAME=what it means".
        lines: Whether each line of the unlabelled text is a document.
        silver: Data that another system has labelled, in the same forms as `data`.
        max_tokens: The most unlabelled tokens to read.
        budget: The most tokens that the teacher labels, which are those that the student is
            least sure of. For a chat model the default is 50,000.
        rule: Rules that the model applies as it tags, as a dict or as strings "TYPE=SOURCE".
        tokens: How raw text is split: "words", "whitespace" or "characters". By default, this
            and `sentences` are inferred from the data.
        sentences: Where the sentences of raw text end: "auto", "lines" or "none".
        abbreviations: A file of words that keep their full stop, one on each line.
        min_documents: Store no word that occurs in fewer documents than this.
        description: A text to store in the model, which `chaintag inspect` shows.
        progress: A function that is called with the fraction of the epochs that is done.
        **reading: The keywords of `chaintag.read`, such as `format` and `nested`.
    """
    arguments: dict[str, Any] = locals() | {"reading": read_options(reading)}
    config = Config(**arguments)
    resources = Resources() if config.earlier else Resources.load(config)
    labelled, dev_documents = _read_data(config)
    modes = _permissions(config)
    if config.is_only_rules:
        model = _model_of_rules(config, dev_documents)
    else:
        model = _trainer(config, resources, labelled, dev_documents).train()
    if description is not None:
        model = replace(model, training={**model.training, "description": description})
    return Tagger(model, modes)


def _read_data(config: Config) -> tuple[list[Document], list[Document]]:
    """Return the labelled documents and the dev documents."""
    labelled = read_labelled(config.data, config.reading) if config.has_data else []
    dev = [] if config.dev is None else read_labelled(config.dev, config.reading)
    if config.dev is not None and not dev:
        raise DataError("the dev data is empty", "Give some labelled text, or leave dev out")
    checks.warn_of_unlabelled_runs(labelled)
    return labelled, dev


def _permissions(config: Config) -> int:
    """Return the permissions that the model's file may have, since it holds its inputs' words."""
    sources = config.data, config.unlabelled, config.silver, config.init
    return allowed_modes(files_behind(*sources, rule=config.rule, lexicon=config.lexicon))


def _model_of_rules(config: Config, dev: list[Document]) -> Model:
    """Return a model that has the rules, and no weights but those of an earlier model."""
    base = config.earlier or model_without_weights(_tokenizer(config, [], None))
    model = replace(base, rules=Rules(config.rules, by_character=base.tokenizer.by_character))
    return with_dev_f1(model, dev) if dev else model


def _trainer(
    config: Config, resources: Resources, labelled: list[Document], dev: list[Document]
) -> Trainer:
    """Open the sources of silver labels, and choose the tokeniser.

    Only the result refers to the teacher afterwards, so that it can free the teacher's memory.
    """
    files, teacher = _read_silver(config), _open_teacher(config, labelled)
    evidence = labelled or [document for part in files.values() for document in part]
    tokenizer, teaching = _tokenizer(config, evidence, teacher), None
    if config.is_taught:
        texts = _read_texts(config, tokenizer, has_labels=bool(evidence)) if teacher else []
        outer = outer_level(labelled) if config.reading.nested else labelled
        teaching = Teaching(config, teacher, texts, files, outer, dev, tokenizer, resources)
    rules = Rules(config.rules, by_character=tokenizer.by_character)
    return Trainer(config, resources, tokenizer, rules, labelled, dev, teaching)


def _read_silver(config: Config) -> dict[str, list[Document]]:
    """Return each file's documents by its name, since each file may know different types."""
    if config.silver is None:
        return {}
    paths = {path: path for path in paths_in(config.silver)}
    sources = paths or {"the silver documents": config.silver}
    files = {name: read_labelled(source, config.reading) for name, source in sources.items()}
    for name, documents in files.items() if config.reading.nested else ():
        files[name] = outer = outer_level(documents)
        if lost := sum(len(d.entities) for d in documents) - sum(len(d.entities) for d in outer):
            warn(f"{name}: --silver teaches the outer level. Inner entities left out: {lost:,}")
    return files


def _open_teacher(config: Config, labelled: list[Document]) -> Teacher | str | None:
    teacher = None
    if config.teacher is not None:
        teacher = open_teacher(config.teacher, config.teacher_model, config.type, labelled)
    if isinstance(teacher, str) and not labelled:
        raise UsageError(
            f"{teacher} is a plain encoder, which has to learn from labelled data. Give some, "
            "or choose a teacher that tags already, such as dslim/bert-base-NER"
        )
    if config.folds and (config.earlier or isinstance(teacher, ModelTeacher)):
        warn("folds flatter the score wherever the init model or teacher has already seen the data")
    return teacher


def _tokenizer(config: Config, data: list[Document], teacher: object) -> TokenizerSettings:
    """Return the initial model's tokeniser, or else the one that the data or teacher suggests."""
    splitting = config.splitting
    if config.init_model:
        return splitting.applied_to(config.init_model.tokenizer)
    if isinstance(teacher, ModelTeacher) and not data:
        settings = splitting.applied_to(teacher.model.tokenizer)
    else:
        settings = splitting.settings_for(data)
    if config.min_documents > 1 and not config.is_only_rules:
        settings = splitting.applied_to(without_rare_words(settings, data, config.min_documents))
    return settings


def _read_texts(config: Config, tokenizer: TokenizerSettings, *, has_labels: bool) -> list[Text]:
    """Read the unlabelled text. Where there are labels, most reader options describe those."""
    reading = config.reading
    if has_labels:
        reading = ReadOptions(
            encoding=reading.encoding, text_field=reading.text_field, skip_bad=reading.skip_bad
        )
    return read_unlabelled(
        config.unlabelled, reading, tokenizer, config.max_tokens, lines=config.lines
    )
