"""An input given back in its own form, with other strings in place of its own."""

from collections.abc import Sequence

from chaintag.formats.detection import DOCUMENTS
from chaintag.formats.rewriting import json_values, parquet, sheets, text, workbooks
from chaintag.formats.rewriting.records import Rewriting
from chaintag.formats.source import Source


def rewriting_of(source: Source, format: str, fields: Sequence[str], *, lines: bool) -> Rewriting:
    """Return an input's records, with the strings of these fields; with none, of all fields."""
    if format == "text":
        return text.each_line(source) if lines else text.whole_text(source)
    if format in DOCUMENTS:
        return text.extracted(DOCUMENTS[format].read(source))
    if format == "xlsx":
        return workbooks.rewriting(source, fields)
    if format == "json":
        return json_values.rewriting(source, fields)
    if format == "parquet":
        return parquet.rewriting(source, fields)
    if format == "rows" or (format in ("csv", "conll") and sheets.holds_no_tokens(source)):
        return sheets.rewriting(source, fields)
    raise source.error(
        f"this was read as labelled data ({format}), which cannot be given back redacted",
        "For a table with a record a row, use --format rows; for plain text, --format text",
    )
