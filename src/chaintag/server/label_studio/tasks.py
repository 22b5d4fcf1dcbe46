"""A Label Studio task with its annotations, in a file that is laid out as an export is."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from chaintag.document import Document
from chaintag.formats import ReadOptions
from chaintag.formats.checks import read_whole
from chaintag.formats.records import json_file
from chaintag.formats.source import Purpose, Source
from chaintag.util.files import atomic_write, make_folder

Annotation = dict[str, Any]


@dataclass(frozen=True)
class Task:
    """What is known of a task. Its times are in ISO format and in UTC, so they sort as text."""

    id: int
    text: str
    annotations: list[Annotation] = field(default_factory=list)
    project: int | None = None  # its number, if an export gave it
    complete_at: str = ""  # when an export last listed all of its annotations

    @property
    def digest(self) -> str:
        """A short digest of the text."""
        return hashlib.sha256(self.text.encode(errors="surrogatepass")).hexdigest()[:16]

    def merged_with(self, other: "Task") -> "Task":
        """Return the latest state that two accounts of one task show. In a tie, `other` wins."""
        latest: dict[int, Annotation] = {}
        for task, rival in (self, other), (other, self):
            listed = {annotation["id"] for annotation in rival.annotations}
            for annotation in task.annotations:
                time, number = time_of(annotation), annotation["id"]
                was_deleted = number not in listed and "" < time <= rival.complete_at
                was_overtaken = "" < time < time_of(latest.get(number, {}))
                if not (was_deleted or was_overtaken):
                    latest[number] = annotation
        complete_at = max(self.complete_at, other.complete_at)
        return replace(other, annotations=list(latest.values()), complete_at=complete_at)

    def without(self, numbers: Iterable[int]) -> "Task":
        """Return the task without the annotations that have these ids."""
        gone = set(numbers)
        return replace(self, annotations=[a for a in self.annotations if a["id"] not in gone])


def time_of(annotation: Annotation) -> str:
    """Return when an annotation was last changed, or "" if that is not known."""
    return str(annotation.get("updated_at") or "")


def document_of(data: dict[str, Any], annotation: Annotation, *, nested: bool) -> Document:
    """Read one annotation of a task as training would. The error for a bad one quotes the text."""
    content = json.dumps([{"data": data, "annotations": [annotation]}]).encode()
    source = Source("", [content], ReadOptions(nested=nested), Purpose.LABELS)
    documents, _ = read_whole(json_file.read, source)
    return next(iter(documents), Document(""))


def load_task(path: Path) -> Task | None:
    """Read a file task-ID.json or task-ID-DIGEST.json. Training reports a damaged one."""
    with suppress(FileNotFoundError, ValueError):
        match json.loads(path.read_bytes()):
            case [{"data": {"text": str(text)}, "annotations": list(annotations)} as fields]:
                number, time = int(path.stem.split("-")[1]), fields.get("updated_at", "")
                return Task(number, text, annotations, fields.get("project"), time)
    return None


def save_task(path: Path, task: Task) -> None:
    """Write a task, or remove its file if it has only skips, which no reader would accept."""
    if annotations := [each for each in task.annotations if not each.get("was_cancelled")]:
        record = {"data": {"text": task.text}, "annotations": annotations}
        known = {"project": task.project, "updated_at": task.complete_at}
        write_durably(path, json.dumps([record | {k: v for k, v in known.items() if v}]))
    elif path.exists():
        path.unlink()
        sync(path.parent)


def write_durably(path: Path, line: str) -> None:
    """Replace a file in such a way that a power cut cannot undo it."""
    make_folder(path.parent)
    with atomic_write(path) as file:
        file.write(f"{line}\n".encode())
    sync(path.parent)


def sync(folder: Path) -> None:
    """Wait until the names in a folder are on disk."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
