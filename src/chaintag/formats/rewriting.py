"""An input given back in its own form, with other texts in place of its own."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, tee
from typing import Any

from chaintag.document import Document
from chaintag.formats import raw_text
from chaintag.formats.names import spelled_like
from chaintag.formats.records import frames, json_file, text_rows
from chaintag.formats.records.entries import Entry, wrapped_records
from chaintag.formats.records.fields import TEXT_FIELDS, is_null, text_field
from chaintag.formats.records.text_column import SAMPLE_ROWS, row_document, text_column
from chaintag.formats.records.unnamed import no_text
from chaintag.formats.source import Source
from chaintag.formats.writers.json_records import to_json
from chaintag.formats.writers.tables import arrow, parquet_file

# Takes the new text of each document, or of all of them together for a whole text file.
Rewrite = Callable[[Iterator[str]], Iterator[str | bytes]]
Rewritable = tuple[Iterator[Document], Rewrite]


def rewritable(source: Source, format: str, *, lines: bool) -> Rewritable:
    """An input's documents, and what writes it again. What lies between the two is held."""
    forms = {"text": _lines if lines else _text, "json": _json, "rows": _sheet, "parquet": _parquet}
    if format not in forms:
        raise source.error(
            f"this was read as {format}, which cannot be given back redacted",
            "Give a text a record, as JSON, CSV or Parquet. For plain text, use --format text",
        )
    return forms[format](source)


def _byte_order_mark(source: Source) -> str:
    """Excel needs it to take a file for UTF-8."""
    marks = codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
    return "\ufeff" * source.magic.startswith(marks)


def _text(source: Source) -> Rewritable:
    return raw_text.read(source), lambda texts: chain([_byte_order_mark(source)], texts)


def _lines(source: Source) -> Rewritable:
    lines, held = tee(source.lines(verbatim=True))
    documents = (
        Document(line.rstrip("\r\n"), source=source.name, line=number)
        for number, line in enumerate(lines, 1)
    )

    def rewrite(texts: Iterator[str]) -> Iterator[str]:
        yield _byte_order_mark(source)
        for text, line in zip(texts, held, strict=True):
            yield text + line[len(line.rstrip("\r\n")) :]

    return documents, rewrite


def _sheet(source: Source) -> Rewritable:
    sheet = text_rows.find_sheet(source)
    sample = [dict(zip(sheet.keys, row, strict=True)) for row in sheet.rows]
    column = text_column(sheet.keys, sample, source)
    if sheet.top > 1:
        source.count("lines above the header, copied as they are", 1, sheet.top - 1)

    def checked(row: text_rows.WrittenRow) -> text_rows.WrittenRow:
        if column in row.absent and any(map(str.isalpha, row.written)):
            cause = f'this row ends before the column "{column}", so its words would stay'
            raise source.error(cause, "Put texts that hold line breaks in quotes", row.line)
        return row

    every_row = text_rows.written_rows(sheet, source)
    rows, held = tee(filter(None, (source.attempt(checked, row) for row in every_row)))
    documents = (row_document(row.fields, column, row.line, source) for row in rows if row.fields)

    def rewrite(texts: Iterator[str]) -> Iterator[str]:
        yield _byte_order_mark(source)
        for row in held:
            yield sheet.with_cell(row, column, next(texts)) if row.fields else row.written

    return documents, rewrite


def _json(source: Source) -> Rewritable:
    values = json_file.read_values(source)
    found = (source.attempt(_json_slot, value, line, source) for line, value in values)
    slots, held = tee(filter(None, found))

    def rewrite(texts: Iterator[str]) -> Iterator[str]:
        is_list = json_file.is_list(source)
        yield "[" * is_list
        for number, (text, (_, record, holder, key)) in enumerate(zip(texts, held, strict=True)):
            if text:
                holder[key] = text
            yield ",\n" * bool(number) + to_json(record) if is_list else to_json(record) + "\n"
        yield "]\n" * is_list

    return (slot[0] for slot in slots), rewrite


def _json_slot(record: Any, line: int | None, source: Source) -> tuple[Document, Any, Any, Any]:
    """A record's document, the record, and the container and key of its text, now emptied."""
    if not isinstance(record, dict):
        remedy = 'To be redacted, each must be an object such as {"text": "..."}'
        raise source.error(f"{str(record)[:40]!r} is not a record", remedy, line)
    path = source.options.text_field or text_field(record, source)
    path = path or next(iter(spelled_like(TEXT_FIELDS, record)), "")
    holder: Any = None
    text: Any = record
    try:
        for name in [path] if path in record else path.split("."):
            holder, key = text, int(name) if isinstance(text, list) else name
            text = holder[key]
    except (LookupError, TypeError, ValueError):
        text = record
    if not (isinstance(text, str) or is_null(text)):
        if wrapped_records(record, source):
            remedy = "Save the records alone, as a list or as JSONL"
            raise source.error("records inside an object cannot be redacted", remedy, line)
        raise no_text(Entry(record, line), source)
    if isinstance(text, str):
        holder[key] = ""
    document = Document("" if is_null(text) else text, meta=record, source=source.name, line=line)
    return document, record, holder, key


def _parquet(source: Source) -> Rewritable:
    schema, all_batches = frames.open_parquet(source)
    batches, held = tee(all_batches)
    rows = chain.from_iterable(batch.to_pylist() for batch in batches)
    sample = list(islice(rows, SAMPLE_ROWS))
    column = text_column(schema.names, sample, source)
    field = schema.field(column)
    if "string" not in str(field.type) and str(field.type) != "null":
        cause = f'"{column}" holds values of the type {field.type}, not texts'
        raise source.error(cause, "Name a column of strings with --text-field")
    documents = (
        row_document(row, column, line, source) for line, row in enumerate(chain(sample, rows), 1)
    )

    def rewritten(batch: Any, texts: Iterable[str]) -> Any:
        cells = [old and new for old, new in zip(batch[column].to_pylist(), texts, strict=True)]
        place = schema.get_field_index(column)
        return batch.set_column(place, field, arrow().array(cells, field.type))

    def rewrite(texts: Iterator[str]) -> Iterator[bytes]:
        return parquet_file(schema, (rewritten(b, islice(texts, len(b))) for b in held))

    return documents, rewrite
