"""The output formats, each with its writer, which yields its output a piece at a time.

`--help` lists the formats, so a writer's module is imported only when the writer is called.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NamedTuple

from chaintag.util.files import StrPath

if TYPE_CHECKING:
    from chaintag.core.tables import Row, Table
    from chaintag.document import Document
    from chaintag.formats.writers.tables import Columns

DocumentWriter = Callable[[Iterable["Document"]], Iterator[str]]
TableWriter = Callable[[Iterable["Row | Table"], "Columns"], Iterator[bytes]]


class OutputFormat(NamedTuple):
    """A format that `--to` can name. One without a writer needs more than documents or rows."""

    extension: str = ".jsonl"  # of a file that chaintag names itself
    endings: tuple[str, ...] = ()  # of the names that ask for this format
    write_documents: DocumentWriter | None = None
    write_table: TableWriter | None = None
    binary_name: str = ""  # what a message calls a file of a binary format
    import_library: Callable[[], object] | None = None  # which fails if an extra is missing


def _deferred(module: str, name: str) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        return getattr(import_module(f"{__name__}.{module}"), name)(*args, **kwargs)

    return call


_records, _tables = partial(_deferred, "json_records"), partial(_deferred, "tables")

OUTPUT_FORMATS = {
    "jsonl": OutputFormat(
        ".jsonl", (".jsonl", ".ndjson"), _records("write_jsonl"), _tables("write_json_rows")
    ),
    "csv": OutputFormat(".csv", (".csv",), write_table=_tables("write_csv")),
    "tsv": OutputFormat(".tsv", write_table=partial(_tables("write_csv"), delimiter="\t")),
    "xlsx": OutputFormat(
        ".xlsx",
        (".xlsx",),
        write_table=_tables("write_xlsx"),
        binary_name="A workbook",
        import_library=_deferred("workbooks", "xlsxwriter"),
    ),
    "parquet": OutputFormat(
        ".parquet",
        (".parquet",),
        write_table=_tables("write_parquet"),
        binary_name="Parquet",
        import_library=_tables("arrow"),
    ),
    "redacted": OutputFormat(),
    "conll": OutputFormat(
        ".conll", (".conll", ".tsv", ".iob", ".iob2", ".bio"), _deferred("columns", "write_conll")
    ),
    "html": OutputFormat(".html", (".html", ".htm")),
    "text": OutputFormat(),
    "doccano": OutputFormat(write_documents=_records("write_doccano")),
    "doccano-relations": OutputFormat(write_documents=_records("write_doccano_relations")),
    "label-studio": OutputFormat(".json", write_documents=_records("write_label_studio")),
    "prodigy": OutputFormat(write_documents=_records("write_prodigy")),
}
WRITERS = {name: f.write_documents for name, f in OUTPUT_FORMATS.items() if f.write_documents}
TABLE_WRITERS = {name: f.write_table for name, f in OUTPUT_FORMATS.items() if f.write_table}


def format_for_path(path: StrPath) -> str | None:
    """Return the format that the name of an output file asks for, if it asks for one."""
    ending = PurePath(path).suffix.lower()
    return next((name for name, each in OUTPUT_FORMATS.items() if ending in each.endings), None)
