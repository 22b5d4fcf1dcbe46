"""From labelled data to a tagger."""

from collections.abc import Sequence
from typing import Any

from chaintag.document import Document
from chaintag.errors import DataError, UsageError, warn
from chaintag.files import StrPath
from chaintag.formats import ReadOptions
from chaintag.learning.problem import Progress
from chaintag.options import whole_number
from chaintag.parallel import thread_count
from chaintag.tagger.model import Model, open_model
from chaintag.tagger.tagger import Tagger, decoder_of
from chaintag.training import checks
from chaintag.training.examples import tokenizer_for
from chaintag.training.knowledge import Knowledge, LexiconFiles, lexicon_files
from chaintag.training.presets import recipe_for
from chaintag.training.sources import paths_in, read_labelled, read_options
from chaintag.training.teachers import ModelTeacher, TeacherSource, open_teacher
from chaintag.training.teaching import Teaching
from chaintag.training.trainer import Trainer
from chaintag.training.unlabelled import read_unlabelled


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
    lexicon: LexiconFiles | None = None,
    vectors: StrPath | None = None,
    encoder: StrPath | None = None,
    unlabelled: Any = None,
    teacher: TeacherSource | None = None,
    silver: Any = None,
    max_tokens: int | None = None,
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

    has_data = data is not None and not (isinstance(data, list | tuple) and not data)
    is_taught = teacher is not None or silver is not None
    if (teacher is None) != (unlabelled is None):
        raise UsageError("a teacher labels raw text: give both --teacher and --unlabelled")
    if data is None and not is_taught:
        raise UsageError("give labelled data, or --unlabelled text and a --teacher, or --silver")
    if is_taught and recipe.learner == "hmm":
        raise UsageError("the HMM counts real labels alone. With a teacher, use crf or ssvm")
    if folds and is_taught and not has_data:
        raise UsageError("folds are made of labelled data. Give some, or leave them out")
    if max_tokens is not None:
        max_tokens = whole_number("max_tokens", max_tokens, least=1)

    documents = read_labelled(data, options) if has_data else []
    dev_documents = None if dev is None else read_labelled(dev, options)
    if dev_documents == []:
        raise DataError("the dev data is empty", "Give some labelled text, or leave dev out")
    checks.warn_of_unlabelled_runs(documents)
    knowledge = None if earlier else Knowledge.load(use_columns, lexicon, vectors, encoder)
    files = _read_silver(silver, options)
    source = None if teacher is None else open_teacher(teacher)
    if isinstance(source, str) and not documents:
        raise UsageError(
            f"{source} is a plain encoder, which has to learn from labelled data. Give some, "
            "or choose a teacher that tags already, such as dslim/bert-base-NER"
        )
    if folds and (earlier or isinstance(source, ModelTeacher)):
        warn("folds flatter the score wherever the init model or the teacher has seen this data")

    tokenizer = tokenizer_for(documents or [d for part in files.values() for d in part])
    if earlier:
        tokenizer = earlier.tokenizer
    elif isinstance(source, ModelTeacher) and not documents:
        tokenizer = source.model.tokenizer
    teaching = None
    if is_taught:
        # The reader flags describe the labelled data, where there is some.
        plain = ReadOptions(encoding=options.encoding) if documents or files else options
        texts = read_unlabelled(unlabelled, plain, tokenizer, max_tokens) if source else []
        teaching = Teaching(source, texts, files, documents, dev_documents or [], tokenizer, seed)
        del source  # so that the teacher's memory can be freed
    trainer = Trainer(
        recipe, knowledge, earlier, tokenizer, threads, documents, dev_documents, teaching
    )
    return Tagger(trainer.train(folds, progress or (lambda fraction: None)))


def _read_silver(silver: Any, options: ReadOptions) -> dict[str, list[Document]]:
    """Each file apart, since each may know its own types."""
    if silver is None:
        return {}
    sources = {path: path for path in paths_in(silver)} or {"the silver documents": silver}
    return {name: read_labelled(source, options) for name, source in sources.items()}


def _earlier_model(init: StrPath | Tagger, encoder: StrPath | None) -> Model:
    model = (
        decoder_of(init).model if isinstance(init, Tagger) else open_model(init, encoder=encoder)
    )
    if encoder and not model.space.encoding:
        raise UsageError("init keeps its model's outside knowledge, which has no encoder")
    return model
