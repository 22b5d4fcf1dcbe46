"""The webhook's events, as changes to the stored annotations."""

from collections.abc import Callable
from functools import partial

from chaintag.errors import DataError
from chaintag.server.label_studio.annotations import Annotation, AnnotationStore, check_readable
from chaintag.server.label_studio.interface import LabellingInterface
from chaintag.server.label_studio.messages import (
    AnnotatedTask,
    StudioAnnotation,
    StudioEvent,
    StudioItem,
)

Change = Callable[[], None]


def changes_in(
    event: StudioEvent, interface: LabellingInterface, store: AnnotationStore
) -> list[Change]:
    """All of an event is checked here, before any of it is stored."""
    project = event.project.folder
    match event.action:
        case "ANNOTATION_CREATED" | "ANNOTATION_UPDATED" | "ANNOTATIONS_CREATED":
            return [
                partial(store.put, project, task.id, *_checked(task, annotation, interface))
                for task, annotation in _annotated_tasks(event)
            ]
        case "ANNOTATIONS_DELETED":
            return [partial(store.delete, project, _ids(event.annotations, "annotations"))]
        case "TASKS_DELETED":
            return [partial(store.delete_tasks, project, _ids(event.tasks, "tasks"))]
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
) -> tuple[str, Annotation]:
    text = interface.text_in(task.data)
    record = annotation.model_dump(exclude_defaults=True, exclude={"result"})
    record["result"] = interface.on_text(annotation.result or [])
    check_readable(text, record)
    return text, record
