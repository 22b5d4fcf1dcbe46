"""Label Studio's tasks, as plain records of text and spans."""

import html
import re
import shlex
from collections.abc import Sequence
from typing import Any

from chaintag.formats.records.fields import Fields, at_path, span_fields, text_field
from chaintag.formats.source import Source

OTHER_ANNOTATIONS = "older annotations of a task, or those beside its ground truth, left out"
_MARKUP = re.compile(r"<(?:(br\b)|[/!a-z])[^<>]*>", re.IGNORECASE)


def is_task(record: Fields, source: Source) -> bool:
    """Return whether a record is a task: its text is in `data`, and no path leads into it."""
    if not isinstance(record.get("data"), dict) or text_field(record, source):
        return False
    has_own_spans = any(record[key] for key in span_fields(record))
    path = source.options.spans_field if source.reads_labels else None
    return not has_own_spans and not (path and path.split(".")[0] in record)


def as_record(task: Fields, source: Source, line: int | None) -> tuple[Fields, bool]:
    """Return a task's data with the spans of its surest annotation, and whether it has one."""
    record = {"id": task["id"], **task["data"]} if "id" in task else dict(task["data"])
    annotations = [
        annotation
        for annotation in _objects(task.get("annotations", task.get("completions")))
        if not (annotation.get("was_cancelled") or annotation.get("skipped"))
    ]
    surest = max(reversed(annotations), key=_rank) if annotations else {}
    regions = [
        result
        for result in _objects(surest.get("result") if source.reads_labels else None)
        if isinstance(result.get("value"), dict) and "start" in result["value"]
    ]
    targets = sorted({str(region.get("to_name")) for region in regions})
    if given := source.options.text_field:
        key = given.removeprefix("data.")
        if key in record:
            record[given] = record.pop(key)
        elif (text := at_path(task, given)) is not None:
            record[given] = text
        others = task["data"].keys() - {key}
        regions = [region for region in regions if str(region.get("to_name")) not in others]
    elif len(targets) > 1:
        cause = f"this task has spans in several texts ({', '.join(targets)})"
        raise source.error(cause, f"Choose one, as in --text-field {shlex.quote(targets[0])}", line)
    else:
        texts = [key for key, value in task["data"].items() if isinstance(value, str)]
        named = next((key for key in texts if key in targets), text_field(record, source))
        if named := named or max(texts, key=lambda key: len(record[key]), default=None):
            record["text"] = record.pop(named)
    if annotations and source.reads_labels:
        source.count(OTHER_ANNOTATIONS, line, len(annotations) - 1)
        for stale in span_fields(record):
            del record[stale]
        record[source.options.spans_field or "entities"] = _spans(regions, source, line)
        key = given or "text"
        if any("globalOffsets" in region["value"] for region in regions):
            record[key] = _shown_text(record.get(key))
    return record, bool(annotations)


def _spans(regions: list[Fields], source: Source, line: int | None) -> list[Fields]:
    """Return the typed spans of an annotation's regions.

    A region has a result for each control, of which only some give it a type.
    """
    control = source.options.spans_field
    spans: dict[str, list[Fields]] = {}
    for region in regions:
        value = region["value"]
        place = (
            value.get("globalOffsets") if isinstance(value.get("globalOffsets"), dict) else value
        )
        paths = value.get("taxonomy") if isinstance(value.get("taxonomy"), list) else []
        leaves = [path[-1] for path in paths if path and isinstance(path, list)]
        span = {"start": place.get("start"), "end": place.get("end"), "text": value.get("text")}
        known = spans.setdefault(str(span), [])
        if control and region.get("from_name") != control:
            continue
        if labels := value.get("labels") or value.get("hypertextlabels"):
            # Of two types on one span, nesting takes the first as the outer.
            known.insert(len(known) if source.options.nested else 0, span | {"labels": labels})
        elif leaves:
            known.append(span | {"labels": leaves})
    source.count("spans without a type left out", line, sum(not known for known in spans.values()))
    return [span for known in spans.values() for span in known]


def _shown_text(markup: Any) -> Any:
    """Return the text that HTML shows.

    The offsets of spans in HTML count the characters that are shown.
    """
    if not isinstance(markup, str):
        return markup
    return html.unescape(_MARKUP.sub(lambda match: "\n" * bool(match[1]), markup))


def superseded(records: Sequence[Fields]) -> set[int]:
    """Return the places of all but each task's surest row; CSV has a row an annotation."""
    tasks: dict[str, list[int]] = {}
    for place, record in enumerate(records):
        if "annotation_id" in record and "id" in record:
            tasks.setdefault(str(record["id"]), []).append(place)
    ordered = (sorted(places, key=lambda place: _rank(records[place])) for places in tasks.values())
    return {place for places in ordered for place in places[:-1]}


def _objects(value: Any) -> list[Fields]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _rank(annotation: Fields) -> tuple[bool, str, int, str]:
    """Rank the ground truth highest, then the latest.

    ISO times sort as text; ids grow with time.
    """
    number = str(annotation.get("annotation_id", annotation.get("id")))
    time = annotation.get("updated_at") or annotation.get("created_at") or ""
    return str(annotation.get("ground_truth")).lower() == "true", str(time), len(number), number
