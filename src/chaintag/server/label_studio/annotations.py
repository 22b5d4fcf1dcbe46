"""The latest state of every Label Studio task, from events and from exports alike."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Lock

from chaintag.server.label_studio.messages import StudioProject
from chaintag.server.label_studio.projects import History, deleted_now, project_folder
from chaintag.server.label_studio.tasks import Task, load_task, save_task
from chaintag.util.files import make_folder

_EXPORTED = "exported"  # the folder of the tasks that only exports have told of


class AnnotationStore:
    """Keeps one file for each task. Each change is on disk when its call returns.

    Each project has its own subfolder, as every new Label Studio numbers its tasks from 1. An
    export does not say which Label Studio it is from, so its tasks are known by id and text.
    """

    def __init__(self, folder: Path) -> None:
        self._root, self._lock = folder / "label-studio", Lock()
        self._histories: dict[Path, History] | None = None  # by folder, until the next event

    def holds(self, path: Path) -> bool:
        """Return whether a file is one of the store's."""
        return path.is_relative_to(self._root) and path.match("task-*.json")

    @contextmanager
    def project(self, project: StudioProject) -> Iterator["ProjectTasks"]:
        """Open the tasks of the project that has sent an event."""
        with self._lock:
            folder, self._histories = project_folder(self._root, project), None
            history, count = History.load(folder), project.total_annotations_number
            history.project, history.created_at = project.id, project.created_at
            yield ProjectTasks(folder, self._root / _EXPORTED, history, count)
            history.annotation_count = count
            history.save(folder)

    def merge(self, exported: Sequence[Task]) -> None:
        """Take in the tasks of an export, but for what has been changed or deleted since."""
        self._histories = None
        for task in exported:
            with self._lock:  # for one task at a time, so that no event waits for a long export
                if self._histories is None:
                    folders = [self._root, *sorted(self._root.glob("*/"))]
                    self._histories = {folder: History.load(folder) for folder in folders}
                self._merge(task, self._histories)

    def _merge(self, task: Task, histories: dict[Path, History]) -> None:
        for history in histories.values():
            task = task.without(history.deleted_from(task))
        paths = [folder / f"task-{task.id}.json" for folder in histories]
        for path in [*paths, _exported_path(self._root / _EXPORTED, task)]:
            if (stored := load_task(path)) and stored.text == task.text:
                task = stored.merged_with(task)
                break
        save_task(path, task)


class ProjectTasks:
    """The changes that one event can make to a project's tasks."""

    def __init__(self, folder: Path, exported: Path, history: History, count: int | None) -> None:
        """`count` is the number of annotations that the event says the project now has."""
        self._folder, self._exported, self._history, self._count = folder, exported, history, count

    def put(self, task: Task) -> None:
        """Add or update a task's annotations. The reader chooses which of them counts."""
        path, exported = self._path(task.id), _exported_path(self._exported, task)
        if exported.exists():
            make_folder(self._folder)
            exported.replace(path)
        if any(annotation.get("was_cancelled") for annotation in task.annotations):
            self._history.skipped[task.id] = task.digest
        if (stored := load_task(path)) and stored.text == task.text:
            task = stored.merged_with(task)
        save_task(path, task)

    def delete_annotations(self, numbers: Collection[int]) -> None:
        self._history.deleted_annotations |= deleted_now(numbers)
        for path, task in self._tasks().items():
            if (rest := task.without(numbers)) != task:
                save_task(path, rest)

    def delete_tasks(self, numbers: Collection[int]) -> None:
        """Delete tasks, and move their annotations if Label Studio has removed duplicates.

        It sends no event for that move. The only sign is that no annotation has gone.
        """
        history, tasks = self._history, self._tasks()
        history.deleted_tasks |= deleted_now(numbers)
        history.skipped = {n: text for n, text in history.skipped.items() if n not in numbers}
        before = history.annotation_count or sum(len(task.annotations) for task in tasks.values())
        survivors: dict[str, tuple[int, Path]] = {}  # the first task that has each text
        if self._count is not None and self._count >= before:
            known = [(task.id, task.digest, path) for path, task in tasks.items()]
            known += [
                (number, text, self._path(number)) for number, text in history.skipped.items()
            ]
            for number, digest, path in sorted(known, key=lambda each: each[0]):
                if number not in numbers:
                    survivors.setdefault(digest, (number, path))
        for path, task in tasks.items():
            if task.id not in numbers:
                continue
            if task.digest in survivors:
                number, target = survivors[task.digest]
                twin = load_task(target) or Task(number, task.text)
                moved = task.without(each["id"] for each in twin.annotations).annotations
                save_task(target, replace(twin, annotations=twin.annotations + moved))
            save_task(path, Task(task.id, task.text))
        for number in numbers:  # a damaged file goes too
            save_task(self._path(number), Task(number, ""))

    def _path(self, number: int) -> Path:
        return self._folder / f"task-{number}.json"

    def _tasks(self) -> dict[Path, Task]:
        """Read the project's tasks, with the exported ones that nothing shows to be another's."""
        stored = _tasks_in(self._folder)
        return stored | {
            path: task
            for path, task in _tasks_in(self._exported).items()
            if self._history.may_include(task) and self._path(task.id) not in stored
        }


def _exported_path(folder: Path, task: Task) -> Path:
    return folder / f"task-{task.id}-{task.digest}.json"


def _tasks_in(folder: Path) -> dict[Path, Task]:
    return {path: task for path in folder.glob("task-*.json") if (task := load_task(path))}
