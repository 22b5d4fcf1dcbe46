"""The webhook's events, as changes to the stored annotations."""

from collections.abc import Callable
from functools import partial

from chaintag.errors import DataError
from chaintag.server.label_studio.annotations import ProjectTasks
from chaintag.server.label_studio.interface import LabellingInterface
from chaintag.server.label_studio.messages import (
    AnnotatedTask,
    StudioAnnotation,
    StudioEvent,
    StudioItem,
)
from chaintag.server.label_studio.tasks import Task, document_of

Change = Callable[[ProjectTasks], None]


def changes_in(event: StudioEvent, interface: LabellingInterface) -> list[Change]:
    """Return the changes that an event asks for. All are checked before any is stored."""
    match event.action:
        case "ANNOTATION_CREATED" | "ANNOTATION_UPDATED" | "ANNOTATIONS_CREATED":
            return [
                partial(ProjectTasks.put, task=_checked(task, annotation, interface))
                for task, annotation in _annotated_tasks(event)
            ]
        case "ANNOTATIONS_DELETED":
            numbers = _ids(event.annotations, "annotations")
            return [partial(ProjectTasks.delete_annotations, numbers=numbers)]
        case "TASKS_DELETED":
            return [partial(ProjectTasks.delete_tasks, numbers=_ids(event.tasks, "tasks"))]
    return []


def _annotated_tasks(event: StudioEvent) -> list[tuple[AnnotatedTask, StudioAnnotation]]:
    tasks = event.task if isinstance(event.task, list) else [event.task]
    annotations = event.annotation if isinstance(event.annotation, list) else [event.annotation]
    if not annotations or len(tasks) != len(annotations):
        raise _incomplete("an annotation with each task")
    return list(zip(tasks, annotations, strict=True))


def _ids(items: list[StudioItem] | None, kind: str) -> set[int]:
    if items is None:
        raise _incomplete(f"the ids of the {kind}")
    return {item.id for item in items}


def _incomplete(missing: str) -> DataError:
    return DataError(f"this event lacks {missing}", "Have Label Studio's webhook send its payload")


def _checked(
    task: AnnotatedTask, annotation: StudioAnnotation, interface: LabellingInterface
) -> Task:
    """Return the annotated task, or refuse it if the reader would.

    One bad file would stop all training.
    """
    text = interface.text_in(task.data)
    record = annotation.model_dump(exclude_defaults=True, exclude={"result"})
    record["result"] = interface.on_text(annotation.result or [])
    try:
        document_of({"text": text}, record, nested=False)
    except DataError as error:  # whose message quotes the text
        cause = f"annotation {annotation.id} has a span that is malformed or not in its text"
        raise DataError(cause, f"Label task {task.id} again") from error
    return Task(task.id, text, [record])
