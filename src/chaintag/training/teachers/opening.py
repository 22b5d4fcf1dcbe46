"""Telling from a teacher's name what kind it is, and opening it."""

import os
from collections.abc import Sequence
from pathlib import Path
from reprlib import repr as brief

from chaintag.document import Document
from chaintag.errors import UsageError, warn
from chaintag.features.dense.transformer import is_token_classifier
from chaintag.tagger import Tagger, load, model_of
from chaintag.tagger.model import model_path, source_kind
from chaintag.text import TokenizerSettings, align
from chaintag.training.teachers.chat import ChatTeacher
from chaintag.training.teachers.chat_prompt import described_types
from chaintag.training.teachers.classifier import ClassifierTeacher
from chaintag.training.teachers.function import Function, FunctionTeacher, function_in_file
from chaintag.training.teachers.model import ModelTeacher
from chaintag.training.teachers.teacher import Teacher
from chaintag.util.files import StrPath
from chaintag.util.options import Named

TeacherSource = StrPath | Tagger | Function


def open_teacher(
    source: TeacherSource,
    chat_model: str | None = None,
    types: Named | None = None,
    labelled: Sequence[Document] = (),
) -> Teacher | str:
    """Return the teacher, or the name of a plain encoder, which has yet to learn the task.

    Only a chat model takes the other arguments. It is shown some of the `labelled` sentences.
    """
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
    kind = source_kind(name)
    if kind == "url":
        return _chat_teacher(name, chat_model, types, labelled)
    if chat_model is not None or types:
        raise UsageError("--teacher-model and --type describe a chat model. Give its URL")
    if isinstance(source, Tagger):
        return ModelTeacher(model_of(source), "a tagger")
    if callable(source):
        return FunctionTeacher(source)
    if not name:
        raise UsageError(
            f"a teacher is a name, a path, a URL, a Tagger or a function, not {brief(source)}"
        )
    if kind == "function":
        return function_in_file(name)
    if kind == "file" and not Path(model_path(name)).is_dir():
        return ModelTeacher(model_of(load(name)), name)
    return ClassifierTeacher(name) if is_token_classifier(name) else name


def _chat_teacher(
    url: str, model: str | None, given: Named | None, labelled: Sequence[Document]
) -> ChatTeacher:
    if not (model and isinstance(model, str)):
        raise UsageError("name the server's model with --teacher-model, as in qwen3")
    shown = {entity.label for document in labelled for entity in document.entities}
    types = described_types(given) or dict.fromkeys(shown, "")
    if not types:
        raise UsageError("say what to find with --type, as in --type 'Dish=a food or drink'")
    if shown and (others := sorted(types.keys() - shown)):
        warn(
            f"the labelled data has no {', '.join(others)}. Label any that it holds, "
            "or it teaches the student to miss them"
        )
    return ChatTeacher(url, model, types, align(labelled, TokenizerSettings(), quiet=True))
