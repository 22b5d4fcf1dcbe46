"""Label Studio's tasks, as plain records of text and spans."""

from collections.abc import Sequence
from typing import Any

from chaintag.formats.records.fields import Record, text_field
from chaintag.formats.source import Source


def is_task(record: Record) -> bool:
    """Whether a record is a task, whose text lies in an object called data."""
    return isinstance(record.get("data"), dict) and text_field(record) is None


def as_record(task: Record, source: Source, line: int | None) -> tuple[Record, bool]:
    """A task's data with the spans of its latest annotation, and whether it has one."""
    record = {"id": task["id"], **task["data"]} if "id" in task else dict(task["data"])
    texts = [key for key, value in task["data"].items() if isinstance(value, str)]
    annotations = [
        annotation
        for annotation in _objects(task.get("annotations", task.get("completions")))
        if not (annotation.get("was_cancelled") or annotation.get("skipped"))
    ]
    latest = max(reversed(annotations), key=_time) if annotations else {}
    results = [
        result
        for result in _objects(latest.get("result"))
        if isinstance(result.get("value"), dict) and result["value"].get("labels")
    ]
    targets = {str(result.get("to_name")) for result in results}
    if len(targets) > 1 and source.reads_labels:
        cause = f"this task has spans in several texts ({', '.join(sorted(targets))})"
        raise source.error(cause, "Export one text a task", line)
    key = next((key for key in texts if key in targets), text_field(record))
    if key := key or max(texts, key=lambda key: len(record[key]), default=None):
        record["text"] = record.pop(key)
    if annotations and source.reads_labels:
        record["entities"] = [result["value"] for result in results]
    return record, bool(annotations)


def superseded(records: Sequence[Record]) -> set[int]:
    """The places of all but each task's latest row: JSON-MIN has a row for each annotation."""
    tasks: dict[str, list[int]] = {}
    for place, record in enumerate(records):
        if "annotation_id" in record and "id" in record:
            tasks.setdefault(str(record["id"]), []).append(place)
    ordered = (sorted(places, key=lambda place: _time(records[place])) for places in tasks.values())
    return {place for places in ordered for place in places[:-1]}


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _time(annotation: Record) -> tuple[str, int]:
    """ISO times sort as text; ids grow with time."""
    number = annotation.get("annotation_id", annotation.get("id"))
    time = annotation.get("updated_at") or annotation.get("created_at") or ""
    return str(time), number if isinstance(number, int) else 0
