"""The tasks in a file that Label Studio has exported as JSON, JSON-MIN, CSV or TSV."""

from collections.abc import Mapping
from typing import Any

from chaintag.document import Document
from chaintag.errors import DataError
from chaintag.formats import Corpus, ReadOptions, read_corpus
from chaintag.formats.records import json_file
from chaintag.formats.source import Purpose, Source
from chaintag.formats.writers.json_records import label_studio_result
from chaintag.schemes import OUTSIDE
from chaintag.server.label_studio.tasks import Annotation, Task, document_of, time_of

_NESTED = ReadOptions(nested=True)  # so that nothing is lost to a model that nests entities


def exported_tasks(path: str, corpus: Corpus) -> list[Task]:
    """Return the tasks of a file that was read as `corpus`, or none if it is not an export."""
    if all(map(_is_row, corpus.documents)):
        return [
            Task(int(row.meta["id"]), row.text, [_annotation(row, row.meta, "annotation_id")])
            for row in read_corpus(path, _NESTED).documents
        ]
    if corpus.format != "json" or "id" not in corpus.documents[0].meta:
        return []
    source = Source.open(path, _NESTED, Purpose.LABELS)
    records: list[Any] = [value for _, value in json_file.read_values(source)]
    return [_task(record, path) for record in records] if all(map(_is_task, records)) else []


def _is_row(document: Document) -> bool:
    meta = document.meta
    return all(str(meta.get(key)).isdecimal() for key in ("id", "annotation_id"))


def _is_task(record: Any) -> bool:
    """Files that are made to be imported have the same layout, but name no project."""
    match record:
        case {"id": int(), "project": int(), "data": dict(), "annotations": list(annotations)}:
            return record["id"] >= 0 and all(
                isinstance(each, dict) and isinstance(each.get("id"), int) for each in annotations
            )
    return False


def _task(record: dict[str, Any], path: str) -> Task:
    listed = [each for each in record["annotations"] if not each.get("was_cancelled")]
    try:
        read = [document_of(record["data"], each, nested=True) for each in listed or [{}]]
    except DataError as error:
        raise DataError(f"in task {record['id']}, {error.cause}", error.remedy, path) from error
    text = max(read, key=lambda document: bool(document.entities)).text
    annotations = [
        _annotation(document, fields, "id")
        for document, fields in zip(read, listed, strict=False)
        if document.text == text or not document.entities
    ]
    complete_at = max(map(time_of, [record, *listed]))
    return Task(record["id"], text, annotations, record["project"], complete_at)


def _annotation(document: Document, fields: Mapping[str, Any], id_key: str) -> Annotation:
    entities = [entity for entity in document.entities if entity.label != OUTSIDE]
    return {
        "id": int(fields[id_key]),
        "ground_truth": str(fields.get("ground_truth")).lower() == "true",
        "updated_at": fields.get("updated_at") or fields.get("created_at"),
        "result": [label_studio_result(*numbered) for numbered in enumerate(entities)],
    }
