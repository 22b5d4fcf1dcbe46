"""A Python function or a spaCy pipeline as the teacher."""

import importlib.util
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from reprlib import repr as brief
from typing import Any

from chaintag.document import Document
from chaintag.errors import ChaintagError, DataError, UsageError
from chaintag.training.teachers.teacher import Answer, Teacher
from chaintag.util.containers import is_series

Function = Callable[[list[str]], Iterable[Any]]


class FunctionTeacher(Teacher):
    """A function from a list of texts to the spans of each. `file` is where it was loaded from."""

    reads = "passages"

    def __init__(self, function: Function, file: str = "") -> None:
        self._function, self._file = getattr(function, "pipe", function), file  # spaCy's batches
        self.name = getattr(function, "__name__", type(function).__name__)
        key = getattr(function, "cache_key", None)
        self.key = None if key is None else f"function {key}"

    def label(self, documents: Sequence[Document]) -> list[Answer]:
        with _errors_located(self._file) if self._file else nullcontext():
            answer = self._function([document.text for document in documents])
            results = list(islice(answer, len(documents) + 1)) if is_series(answer) else []
        spans = list(map(_spans_in, results))
        if len(spans) != len(documents) or not all(s is None or is_series(s) for s in spans):
            raise self._error(
                f"for {len(documents):,} texts it returned {brief(results or answer)}"
            )
        try:
            return [
                None
                if answer is None
                else Document(document.text, list(map(_entity, answer))).entities
                for document, answer in zip(documents, spans, strict=True)
            ]
        except ChaintagError as error:
            raise self._error(str(getattr(error, "cause", error))) from error

    def _error(self, cause: str) -> DataError:
        remedy = "It is given a list of texts, and returns a list of (start, end, label) for each"
        return DataError(cause, remedy, f"the teacher {self.name}")


def function_in_file(source: str) -> FunctionTeacher:
    """Run the file of `FILE.py:FUNCTION` as a module, and return its function as a teacher."""
    file, _, name = source.rpartition(":")
    if source.endswith(".py") or not name:
        raise UsageError(f"name the function too, as in {source.removesuffix(':')}:label")
    spec = importlib.util.spec_from_file_location(f"_teacher_{Path(file).stem}", file)
    if not (Path(file).is_file() and spec and spec.loader):
        raise DataError("there is no such file", "Check the path", file)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    if (folder := str(Path(file).resolve().parent)) not in sys.path:
        sys.path.append(folder)  # so that it can import its neighbours
    with _errors_located(file):
        spec.loader.exec_module(module)
    function: Any = getattr(module, name, None)
    if not callable(function):
        remedy = "Name one that takes a list of texts, and returns the spans of each"
        raise DataError(f"it has no function '{name}'", remedy, file)
    return FunctionTeacher(function, file)


@contextmanager
def _errors_located(file: str) -> Iterator[None]:
    """Turn an exception of the user's code into an error that names its line."""
    try:
        yield
    except Exception as error:
        frames, path = traceback.extract_tb(error.__traceback__), Path(file).resolve()
        lines = [frame.lineno for frame in frames if Path(frame.filename).resolve() == path]
        cause = f"{type(error).__name__}: {error}"
        raise DataError(cause, "Correct the teacher", file, lines[-1] if lines else None) from error


def _spans_in(result: Any) -> Any:
    """Return the spans of a spaCy Doc, with those of its span groups, or of a Document."""
    if not hasattr(result, "ents"):
        return getattr(result, "entities", result)
    groups = getattr(result, "spans", {}).values()
    return [*result.ents, *(span for group in groups for span in group if span.label_)]


def _entity(span: Any) -> Any:
    """Convert GLiNER's and transformers' dicts and spaCy's spans. Document checks the result."""
    if isinstance(span, Mapping):
        return span.get("start"), span.get("end"), span.get("label", span.get("entity_group"))
    return (span.start_char, span.end_char, span.label_) if hasattr(span, "start_char") else span
