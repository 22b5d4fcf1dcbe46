"""Which of a file's records people have labelled, and which of the labels there are theirs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from chaintag.formats.names import named
from chaintag.formats.options import ReadOptions
from chaintag.formats.records import label_studio
from chaintag.formats.records.entries import Entry
from chaintag.formats.records.fields import Fields, holds_tags, is_null, span_fields
from chaintag.formats.source import Source

_OURS = "entities"  # the field that chaintag writes
_OUR_KEYS = {"start", "end", "label", "text"}


def annotated(
    entries: list[Entry], source: Source, *, are_rows: bool
) -> tuple[list[Entry], ReadOptions]:
    """Return the records whose labels are to be used, and the options that describe them.

    A model's old labels are taken out.
    """
    given = source.options.spans_field
    may_be_blank = are_rows or any(any(map(is_null, e.fields.values())) for e in entries)
    columns = ({given} if given else _label_columns(entries, source)) if may_be_blank else set()
    entries = _with_verdicts(entries, columns, are_rows)
    if all(entry.is_annotated is False for entry in entries):
        return entries, source.options  # tasks still to be labelled: a file without labels
    superseded = label_studio.superseded([entry.fields for entry in entries])
    kept = []
    for place, entry in enumerate(entries):
        if entry.is_annotated is False:
            source.count("records left out as not annotated, or cancelled", entry.line)
        elif place in superseded:
            source.count(label_studio.OTHER_ANNOTATIONS, entry.line)
        elif entry.fields.get("answer") in ("reject", "ignore"):
            source.count("records left out as rejected or ignored", entry.line)
        else:
            kept.append(entry)
    if source.holds_predictions and all(_are_ours(entry.fields.get(_OURS)) for entry in kept):
        # The flags describe the gold data, whose fields `tag` has passed on beside its own.
        return kept, replace(source.options, text_field=None, spans_field=_OURS, offsets=None)
    if not given:
        _drop_old_entities(kept, source)
    return kept, source.options


def _with_verdicts(entries: list[Entry], columns: set[str], are_rows: bool) -> list[Entry]:
    """Return the records, each marked as annotated or not where its tool shows that.

    Label Studio numbers each annotation, Prodigy has an answer, and a table a filled cell.
    """
    is_numbered = any(entry.fields.get("annotation_id") for entry in entries)

    def verdict(fields: Fields) -> bool | None:
        if fields.get("answer") == "accept" or fields.get("annotation_id"):
            return True
        is_unnumbered = is_numbered and ("annotation_id" in fields or not span_fields(fields))
        cells = [fields.get(key) for key in columns if are_rows or key in fields]
        is_blank = cells and all(is_null(cell) or (are_rows and cell == "") for cell in cells)
        return False if is_unnumbered or is_blank else None

    return [
        e._replace(is_annotated=verdict(e.fields)) if e.is_annotated is None else e for e in entries
    ]


def _label_columns(entries: Sequence[Entry], source: Source) -> set[str]:
    """Return the keys in which a blank means that nobody labelled the record."""
    keys = _label_keys(entries)
    are_old = all(_are_ours(entry.fields.get(_OURS) or []) for entry in entries)
    return keys - {_OURS} or keys if are_old and not source.holds_predictions else keys


def _label_keys(entries: Sequence[Entry]) -> set[str]:
    """Return the keys that hold spans or tags in some record."""
    keys = set()
    for fields, _, _ in entries:
        lists = [key for key, value in fields.items() if value and isinstance(value, list)]
        keys |= {key for key in span_fields(fields) if fields[key]}
        keys |= {key for key in lists if holds_tags(fields[key])}
        keys |= {lists[at] for at in named("tag", lists) if "tokens" in fields}
    return keys


def _drop_old_entities(entries: list[Entry], source: Source) -> None:
    """Take out chaintag's own entities where people have labelled a record.

    A tool exports the fields that it imported, so our own may stand beside the corrections.
    """
    with_ours = [entry for entry in entries if _are_ours(entry.fields.get(_OURS))]
    if len(with_ours) < sum(_OURS in entry.fields for entry in entries):
        with_ours = [entry for entry in with_ours if entry.fields[_OURS]]  # the empty may be theirs
    theirs = _label_keys(entries) - {_OURS} if with_ours else set()
    for fields, line, is_annotated in with_ours:
        is_predicted = any("confidence" in span for span in fields[_OURS])
        rivals = theirs | set(span_fields(fields) if is_predicted else ()) - {_OURS}
        was_reviewed = is_annotated and ("answer" in fields or "annotation_id" in fields)
        if rivals & fields.keys() or (was_reviewed and (theirs or is_predicted)):
            kind = f'spans in "{_OURS}" left out for people\'s labels (see --spans-field)'
            source.count(kind, line, len(fields.pop(_OURS)))


def _are_ours(spans: Any) -> bool:
    return isinstance(spans, list) and all(
        isinstance(span, dict) and span.keys() - {"confidence"} == _OUR_KEYS for span in spans
    )
