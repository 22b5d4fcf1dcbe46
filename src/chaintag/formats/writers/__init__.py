"""Documents to files. A writer gives its output a piece at a time."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath

from chaintag.document import Document
from chaintag.formats.writers.columns import write_conll
from chaintag.formats.writers.json_records import (
    write_doccano,
    write_doccano_relations,
    write_jsonl,
    write_label_studio,
    write_prodigy,
)
from chaintag.util.files import StrPath

WRITERS: dict[str, Callable[[Iterable[Document]], Iterator[str]]] = {
    "jsonl": write_jsonl,
    "conll": write_conll,
    "doccano": write_doccano,
    "doccano-relations": write_doccano_relations,
    "label-studio": write_label_studio,
    "prodigy": write_prodigy,
}
_EXTENSIONS = {
    "jsonl": (".jsonl", ".ndjson"),
    "conll": (".conll", ".tsv", ".iob", ".iob2", ".bio"),
    "html": (".html", ".htm"),
    "csv": (".csv",),
    "parquet": (".parquet",),
    "xlsx": (".xlsx",),
}


def format_for_path(path: StrPath) -> str | None:
    """The format that an output's name asks for, if it asks for one."""
    extension = PurePath(path).suffix.lower()
    return next((name for name, endings in _EXTENSIONS.items() if extension in endings), None)
