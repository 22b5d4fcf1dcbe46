"""Running text with its entities marked, as in <ENAMEX TYPE="PER">Ada</ENAMEX> or <PER>Ada</PER>.

It is SGML and not XML: it needs no root, and may hold a bare & or <.
"""

import html
import re
from collections.abc import Iterator
from itertools import chain

from chaintag.document import Document
from chaintag.formats.offsets import RawSpan, SpanRecord
from chaintag.formats.source import MAX_RECORD, Source
from chaintag.formats.spans import exact_document

_MUC_NAMES = ("ENAMEX", "TIMEX", "NUMEX")
_MUC_MARK = re.compile(rf"<(?:{'|'.join(_MUC_NAMES)})\s[^<>]*\bTYPE=", re.IGNORECASE)
_NAMED_MARK = re.compile(r"<([A-Z][A-Z_-]+)>[^<>\n]+</\1>")
_ELEMENT = re.compile(
    r"<(/?)([A-Za-z][\w.-]*)((?:\s+[\w:-]+=(?:\"[^<>\"]*\"|'[^<>']*'|[^\s<>]+))*)\s*/?>|<[?!][^<>]*>"
)
_TYPE = re.compile(r"\bTYPE=(?:\"([^\"]+)|'([^']+)|([^\s\"']+))", re.IGNORECASE)
_DOCUMENT_END = re.compile("</DOC>", re.IGNORECASE)


def sniff(source: Source) -> bool:
    """Whether MUC's marks occur, or, in labelled data that is not HTML, marks in capitals."""
    if _MUC_MARK.search(source.head):
        return True
    is_markup = re.match(r"\s*(<[?!]|<[^<>]+>\s*<[^/])", source.head)
    return source.reads_labels and not is_markup and bool(_NAMED_MARK.search(source.head))


def read(source: Source) -> Iterator[Document]:
    """A document for each DOC element if there are any; else for each line, or a mark's lines."""
    is_muc, has_documents = _MUC_MARK.search(source.head), re.search(r"(?i)<DOC\b", source.head)
    held: list[str] = []
    size = depth = 0
    for number, line in enumerate(chain(source.lines(), [None]), 1):
        if line is not None:
            held.append(line)
            size += len(line) + 1
            if size > MAX_RECORD:
                raise source.too_long("record", number)
            depth += sum(
                -1 if m[1] else 1 for m in _ELEMENT.finditer(line) if _is_mark(m, bool(is_muc))
            )
            goes_on = (
                not _DOCUMENT_END.search(line) if has_documents else depth > 0 and line.strip()
            )
            if goes_on:
                continue
        first_line = number - len(held) + (line is not None)
        record = source.attempt(_record, "\n".join(held), first_line, bool(is_muc), source)
        if record and record.text.strip():
            yield exact_document(record, source)
        held, size, depth = [], 0, 0


def _is_mark(element: re.Match[str], is_muc: bool) -> bool:
    """Other elements, such as paragraphs, are only taken out."""
    name = element[2] or ""
    return (
        name.upper() in _MUC_NAMES
        if is_muc
        else name not in ("", "DOC", "TEXT") and element[0][-2] != "/"
    )


def _record(markup: str, line: int, is_muc: bool, source: Source) -> SpanRecord:
    pieces, spans, length, done, first_line = [], [], 0, 0, line
    opened: list[tuple[str, RawSpan]] = []
    for element in _ELEMENT.finditer(markup):
        pieces.append(_unescaped(markup[done : element.start()]))
        length, line = length + len(pieces[-1]), line + markup.count("\n", done, element.end())
        done = element.end()
        if not _is_mark(element, is_muc):
            continue
        if not element[1]:
            stated = _TYPE.search(element[3])
            label = next(filter(None, stated.groups())) if stated else element[2]
            opened.append((element[2].upper(), RawSpan(length, length, label, line)))
        elif opened and opened[-1][0] == element[2].upper():
            spans.append(opened.pop()[1]._replace(end=length))
        else:
            raise source.error(f"{element[0][:40]} closes no mark", "Open it, or remove it", line)
    if opened:
        raise source.error(f"<{opened[0][0]}> is not closed", "Close it", opened[0][1].line)
    source.has_labels = source.has_labels or bool(spans)
    text = "".join([*pieces, _unescaped(markup[done:])])
    return SpanRecord(text, spans if source.reads_labels else [], {}, source.name, first_line)


def _unescaped(text: str) -> str:
    return re.sub(r"&#?\w{1,10};", lambda match: html.unescape(match[0]), text)
