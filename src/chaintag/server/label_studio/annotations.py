"""Label Studio's annotations on disk: a file for each task, as its export would have it."""

import json
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from chaintag.errors import DataError
from chaintag.files import atomic_write, make_folder
from chaintag.formats import ReadOptions
from chaintag.formats.checks import sound_documents
from chaintag.formats.records import json_file
from chaintag.formats.source import Source

Annotation = dict[str, Any]


def check_readable(text: str, annotation: Annotation) -> None:
    """Refuse what the reader would, since one bad file would stop all training."""
    source = Source("", [_export(text, [annotation])], ReadOptions(), reads_labels=True)
    try:
        sound_documents(json_file.read(source), source)
    except DataError as error:  # whose message quotes the text
        cause = f"annotation {annotation['id']} has a span that is malformed or not in its text"
        raise DataError(cause, "Label that task again") from error


class AnnotationStore:
    """Each change is on disk when its call returns. Use it from one thread at a time.

    Each project has its own subfolder, as every new Label Studio numbers its tasks from 1.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "label-studio"

    def put(self, project: str, task: int, text: str, annotation: Annotation) -> None:
        """Add or update one. Which of a task's annotations counts is for the reader to say."""
        path = self._folder / project / f"task-{task}.json"
        old_text, stored = _stored(path)
        time = annotation.get("updated_at")
        for old in stored:
            if old["id"] == annotation["id"] and time and old.get("updated_at", "") > time:
                return  # events can overtake each other
        others = [old for old in stored if old["id"] != annotation["id"] and old_text == text]
        # A file with only skips would have no labels, which is an error.
        kept = others if annotation.get("was_cancelled") else [*others, annotation]
        _store(path, text, kept)

    def delete(self, project: str, annotations: Collection[int]) -> None:
        for path in self._paths(project):
            text, stored = _stored(path)
            kept = [old for old in stored if old["id"] not in annotations]
            if kept != stored:
                _store(path, text, kept)

    def delete_tasks(self, project: str, tasks: Collection[int]) -> None:
        names = {f"task-{task}.json" for task in tasks}
        for path in self._paths(project):
            if path.name in names:
                _store(path, "", [])

    def _paths(self, project: str) -> list[Path]:
        return list((self._folder / project).rglob("task-*.json"))


def _export(text: str, annotations: list[Annotation]) -> bytes:
    return json.dumps([{"data": {"text": text}, "annotations": annotations}]).encode()


def _stored(path: Path) -> tuple[str, list[Annotation]]:
    """A task's text and annotations. A damaged file has none; training reports it."""
    with suppress(FileNotFoundError, ValueError):
        match json.loads(path.read_bytes()):
            case [{"data": {"text": str(text)}, "annotations": list(annotations)}]:
                return text, annotations
    return "", []


def _store(path: Path, text: str, annotations: list[Annotation]) -> None:
    make_folder(path.parent)
    if annotations:
        with atomic_write(path) as file:
            file.write(_export(text, annotations) + b"\n")
    else:
        path.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)  # or a power cut could undo the rename
    finally:
        os.close(folder)
