"""brat's standoff files: NAME.txt with its spans in NAME.ann."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from chaintag.errors import DataError
from chaintag.formats.findings import Reading
from chaintag.formats.offsets import RawSpan, SpanRecord
from chaintag.formats.source import Source
from chaintag.formats.spans import span_documents

_OFFSETS = r"[0-9]{1,12} [0-9]{1,12}"
_TEXT_BOUND = re.compile(rf"T\S*\s+(\S+) ({_OFFSETS}(?:;{_OFFSETS})*)(?:\s(.*))?")
_OTHER_ANNOTATION = re.compile(r"[REAMN#*]\S*\s")


def sniff(path: Path) -> bool:
    """Return whether a file is one of a pair."""
    if path.suffix == ".txt":
        return os.path.isfile(path.with_suffix(".ann"))  # noqa: PTH113  (Path.is_file can raise)
    return path.suffix == ".ann"


def read(paths: Sequence[Path], source: Source) -> Reading:
    """Read the documents of the pairs that these files belong to."""
    records = []
    for path in dict.fromkeys(path.with_suffix(".txt") for path in paths):
        text = "".join(Source.open(str(path), source.options).pieces)
        standoff = Source.open(str(path.with_suffix(".ann")), source.options)
        # A quote may hold a CR of its text, which ends no line here.
        content = "".join(standoff.pieces)
        lines = content.split("\n" if "\n" in content else "\r")
        spans = source.attempt(list, _spans(lines, standoff.name, text, source))
        if spans is not None:
            records.append(SpanRecord(text, spans, {"id": path.stem}, standoff.name, None))
    documents = filter(None, span_documents(records, source))
    return Reading(documents, has_labels=True, description="text in .txt, spans in .ann")


def _spans(lines: list[str], name: str, text: str, source: Source) -> Iterator[RawSpan]:
    for number, line in enumerate(lines, 1):
        if not line.strip() or _OTHER_ANNOTATION.match(line):
            continue
        match = _TEXT_BOUND.fullmatch(line.strip())
        if not match:
            raise DataError(
                "this is not a brat annotation",
                "A span is written as T1, a TAB, PER 0 3, a TAB and its text",
                name,
                number,
            )
        label, offsets, quote = match.groups()
        parts: list[list[int]] = []
        for start, end in sorted(tuple(map(int, part.split())) for part in offsets.split(";")):
            # brat cuts a span in two at a line break.
            if parts and not text[parts[-1][1] : start].strip():
                parts[-1][1] = end
            else:
                parts.append([start, end])
        if len(parts) > 1:
            source.count("discontinuous spans, each part read as an entity")
        for start, end in parts:
            yield RawSpan(start, end, label, number, quote if len(parts) == 1 else None)
