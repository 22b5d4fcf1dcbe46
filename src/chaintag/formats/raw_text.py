"""Text without labels, as documents of bounded size."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from chaintag.core.strings import Strings
from chaintag.core.tables import Item, Items, Table, TextTable
from chaintag.document import Document
from chaintag.formats.findings import Reading
from chaintag.formats.source import Source

MAX_DOCUMENT = 100_000  # characters
_LINE_END = re.compile("\r\n?|\n")
# Where to cut, the best first. Each finds its last match, as `.*` takes all that it can.
_BOUNDARIES = [
    re.compile(f"(?s:.*)(?:{boundary})")
    for boundary in (
        r"\n[ \t\r]{0,9}\n",
        r"[.!?][\"'”’)]?\r?\n",
        r"[a-z]{3}[.!?] |[。！？]",
        "\n",
        r"\s",
    )
]


def sniff(source: Source) -> bool:
    """Return True, since anything can be text."""
    return True


def read(source: Source, *, by_line: bool = False) -> Reading:
    """Read the whole text, or each line, as one document; as several with offsets if it is long."""
    first_line = next((line for line in source.sample if line.strip()), "")
    advice = (
        f"It starts with {first_line[:60]!r}, which fits no layout of labels. If it has a token a "
        "line, name the columns with --columns; if a text a row, use --text-field and --spans-field"
    )
    return Reading(Items(_cut(source.pieces, source.name, by_line)), advice=advice)


def parts_of(text: str, name: str) -> Iterable[Document]:
    """Return a text as one document, or as several if it is long."""
    return Items(_cut([text], name, by_line=False))


def _cut(pieces: Iterable[str], name: str, by_line: bool) -> Iterator[Item]:
    """Yield the documents of a text that comes in pieces, from the file of this name."""
    text, start, offset, line, is_cut = "", 0, 0, 1, False

    def document(end: int) -> Document:
        meta = {"offset": offset + start} if is_cut else {}
        return Document(text[start:end], meta=meta, source=name, line=line)

    for piece in chain(pieces, [None]):
        text, start, offset = text[start:] + (piece or ""), 0, offset + start
        if by_line and not is_cut and (lines := _short_lines(text)):
            numbers = np.arange(line, line + len(lines))
            yield TextTable(Strings.of(lines), Table({}, len(lines)), numbers, name)
            start, line = text.rfind("\n") + 1, line + len(lines)
        while True:
            found = _LINE_END.search(text, start, start + MAX_DOCUMENT + 1) if by_line else None
            line_end = found and _LINE_END.match(text, found.start())
            # A CR that ends a piece may be half of a CRLF.
            if line_end and (piece is None or line_end.end() < len(text) or text[-1] == "\n"):
                yield document(line_end.start())
                start, line, is_cut = line_end.end(), line + 1, False
            elif not line_end and len(text) - start > MAX_DOCUMENT:
                end, is_cut = _best_cut(text, start), True
                yield document(end)
                start, line = end, line + text.count("\n", start, end)
            else:
                break
    if start < len(text) or not by_line:
        yield document(len(text))


def _short_lines(text: str) -> list[str]:
    """Return all the finished lines of a text, or none if one is so long that it must be cut."""
    whole = text[: text.rfind("\n") + 1]
    lines = (_LINE_END.split(whole) if "\r" in whole else whole.split("\n"))[:-1]
    return lines if max(map(len, lines), default=0) <= MAX_DOCUMENT else []


def _best_cut(text: str, start: int) -> int:
    end = start + MAX_DOCUMENT
    earliest = end - MAX_DOCUMENT // 10
    for boundary in _BOUNDARIES:
        if match := boundary.match(text, earliest, end):
            return match.end()
    unmarked = (at for at in range(end, earliest, -1) if unicodedata.category(text[at])[0] != "M")
    return next(unmarked, end)
