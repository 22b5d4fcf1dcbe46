"""The folder of a Label Studio project, and what is remembered of it besides its tasks."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pydantic import BaseModel

from chaintag.server.label_studio.messages import StudioProject
from chaintag.server.label_studio.tasks import Task, sync, time_of, write_durably

_HISTORY = ".history.json"  # hidden, so that no reader takes it for data
_CLOCK_SKEW = timedelta(minutes=5)  # by which Label Studio's clock may be ahead of ours


def project_folder(parent: Path, project: StudioProject) -> Path:
    """Return a project's folder, which is renamed if it lacks the project's present title.

    The name ends with the time of the project's creation, which alone identifies it: titles
    change, and every new Label Studio numbers its projects from 1.
    """
    created = re.sub("[^0-9T]", "", project.created_at)[:21]
    if not created:
        return parent
    title = "-".join(re.findall(r"\w+", (project.title or "")[:40]))
    number = "" if project.id is None else f"project-{project.id}"
    wanted = parent / "-".join(filter(None, [title, number, created]))
    known = [*parent.glob(f"*-{created}"), *parent.glob(created)]
    if not known or wanted in known:
        return wanted
    known[0].rename(wanted)
    sync(parent)
    return wanted


class History(BaseModel):
    """What a project's events have told, and its tasks' files do not show."""

    project: int | None = None
    created_at: str = ""
    annotation_count: int | None = None  # as Label Studio last reported it
    skipped: dict[int, str] = {}  # the digest of each skipped task
    # When each was deleted, so that an older export does not bring it back.
    deleted_tasks: dict[int, str] = {}
    deleted_annotations: dict[int, str] = {}

    @classmethod
    def load(cls, folder: Path) -> "History":
        with suppress(OSError, ValueError):
            return cls.model_validate_json((folder / _HISTORY).read_bytes())
        return cls()

    def save(self, folder: Path) -> None:
        if self != self.load(folder):
            write_durably(folder / _HISTORY, self.model_dump_json())

    def may_include(self, task: Task) -> bool:
        """Return whether an exported task could be of this project."""
        times = filter(None, map(time_of, task.annotations))
        has_number = None in (self.project, task.project) or self.project == task.project
        return has_number and max(times, default=self.created_at) >= self.created_at

    def deleted_from(self, task: Task) -> list[int]:
        """Return the ids of an exported task's annotations that this project has since deleted."""
        of_task = self.deleted_tasks.get(task.id, "")
        return [
            each["id"]
            for each in (task.annotations if self.may_include(task) else ())
            if time_of(each) < max(of_task, self.deleted_annotations.get(each["id"], ""))
        ]


def deleted_now(numbers: Iterable[int]) -> dict[int, str]:
    """Return the entries of a History for some tasks or annotations that were just deleted."""
    return dict.fromkeys(numbers, f"{datetime.now(UTC) + _CLOCK_SKEW:%Y-%m-%dT%H:%M:%S}Z")
