"""doccano's export as it is downloaded: a zip with all the texts once for each annotator."""

import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import PurePath
from typing import Any

from chaintag.errors import DataError
from chaintag.formats.decoding import PIECE
from chaintag.formats.findings import Reading
from chaintag.formats.records.documents import read_records
from chaintag.formats.records.entries import Value
from chaintag.formats.records.json_file import read_values
from chaintag.formats.records.span_lists import holds_spans
from chaintag.formats.source import MAX_UNPACKED, Purpose, Source

_UNANNOTATED = "unknown.jsonl"  # where doccano before 1.7 puts the texts that nobody has labelled


def sniff(source: Source) -> bool:
    """Return whether a file starts as a zip does."""
    return source.magic.startswith(b"PK\x03\x04")


def read(source: Source) -> Reading:
    """Read each text once, with the labels of the first annotator, by name, who gave it any."""
    return read_records(_one_copy_each(_members(source), source), source)


def _members(source: Source) -> dict[str, list[Value]]:
    remedy = "Export the data as CoNLL columns, CSV, JSON or plain text"
    try:
        with source.binary_file() as file, zipfile.ZipFile(file) as archive:
            members = [
                member
                for member in archive.infolist()
                if member.filename.endswith(".jsonl") and PurePath(member.filename).name[0] != "."
            ]
            if not members:
                cause = "this is a binary file, and not doccano's zip of .jsonl files"
                raise source.error(cause, f"Unpack it if it holds other data. {remedy}")
            if sum(member.file_size for member in members) > MAX_UNPACKED:
                raise source.too_large_unpacked()
            return {member.filename: _values(archive, member, source) for member in members}
    except DataError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        cause = f"this is a binary file that cannot be unpacked as a zip ({str(error)[:80]})"
        raise source.error(cause, remedy) from error


def _values(archive: zipfile.ZipFile, member: zipfile.ZipInfo, source: Source) -> list[Value]:
    with archive.open(member) as file:
        pieces = iter(partial(file.read, PIECE), b"")
        name = f"{source.name}, {member.filename}"
        inner = Source(name, pieces, source.options, Purpose.LABELS)
        values = list(read_values(inner))
    for fault in [inner.first_fault] * len(inner.fault_lines) if inner.first_fault else ():
        source.reject(fault)
    return values


def _one_copy_each(members: dict[str, list[Value]], source: Source) -> Iterator[Value]:
    copies: dict[object, list[Value]] = {}
    for name, values in sorted(members.items()):
        if name == _UNANNOTATED and source.reads_labels and len(members) > 1:
            source.count("records left out as not annotated", times=len(values))
            continue
        for place, (line, record) in enumerate(values):
            has_id = len(members) > 1 and isinstance(record, dict) and "id" in record
            key = repr((record["id"], record.get("text"))) if has_id else (name, place)
            copies.setdefault(key, []).append((line, record))
    for values in copies.values():
        labelled = [value for value in values if _has_spans(value[1])]
        if len(labelled) > 1 and source.reads_labels:
            kind = "further annotators' labellings of a text left out"
            source.count(kind, labelled[1][0], len(labelled) - 1)
        yield (labelled or values)[0]


def _has_spans(record: Any) -> bool:
    """Return whether a record has spans in its project's field.

    A project has one of these fields. The other, if it is there, came with the import.
    """
    if not isinstance(record, dict):
        return False
    return holds_spans(record.get("entities" if "relations" in record else "label"))
