"""Running text with its entities marked, as in <ENAMEX TYPE="PER">Ada</ENAMEX> or <PER>Ada</PER>.

It is SGML and not XML: it needs no root, and may hold a bare & or <.
"""

import html
import re
from collections.abc import Iterator

from chaintag.document import Document
from chaintag.formats.findings import Reading
from chaintag.formats.offsets import RawSpan, SpanRecord
from chaintag.formats.source import MAX_RECORD, Source
from chaintag.formats.spans import exact_document

_MUC_NAME = re.compile("ENAMEX|TIMEX|NUMEX", re.IGNORECASE)
_MUC_MARK = re.compile(rf"<(?:{_MUC_NAME.pattern})\s[^<>]*\bTYPE=", re.IGNORECASE)
_CAPITAL_NAME = re.compile(r"(?!DOC$|TEXT$|H[1-6]\b)[A-Z][A-Z0-9_-]+")
_WRAPPERS = ("DOC", "TEXT", None)  # None is a comment or a declaration
_CAPITAL_MARK = re.compile(rf"<({_CAPITAL_NAME.pattern})>[^<>\n]+</\1>")
_ATTRIBUTE = r"""\s++[\w:-]++=(?>"[^<>"]*"|'[^<>']*'|[^\s<>]+)"""
_ELEMENT = re.compile(rf"<(/?)([A-Za-z][\w.-]*)((?:{_ATTRIBUTE})*+)\s*/?>|<[?!][^<>]*>")
_TYPE = re.compile(r"\bTYPE=(?:\"([^\"]+)|'([^']+)|([^\s\"']+))", re.IGNORECASE)


def sniff(source: Source) -> bool:
    """Return whether MUC's marks occur, or, in labelled data, many marks in capitals."""
    if _MUC_MARK.search(source.head):
        return True
    is_markup = re.match(r"\s*(<[?!]|<[^<>]+>\s*<[^/])", source.head)
    marked = [bool(_CAPITAL_MARK.search(line)) for line in source.sample if line.strip()]
    return source.reads_labels and not is_markup and sum(marked) * 4 > len(marked)


def read(source: Source) -> Reading:
    """Read a document from each DOC element, or else from each line or each mark's lines."""
    # Other elements, such as paragraphs, are only taken out.
    names = _MUC_NAME if _MUC_MARK.search(source.head) else _CAPITAL_NAME
    stretches = _stretches(names, source)
    found = (source.attempt(_record, markup, line, names, source) for line, markup in stretches)
    records = (record for record in found if record and record.text.strip())
    if not source.reads_labels:
        return Reading(Document(r.text, source=r.name, line=r.line) for r in records)
    whole = list(records)
    documents = [exact_document(record, source) for record in whole]
    return Reading(documents, has_labels=any(record.spans for record in whole))


def _stretches(names: re.Pattern[str], source: Source) -> Iterator[tuple[int, str]]:
    """Yield the markup of each document, with its first line."""
    has_documents = re.search(r"(?i)<DOC\b", source.head)
    held: list[str] = []
    first, size, depth = 1, 0, 0
    for number, line in enumerate(source.lines(), 1):
        held.append(line)
        size += len(line) + 1
        if size > MAX_RECORD:
            raise source.too_long("record", first)
        marks = (
            element for element in _ELEMENT.finditer(line) if names.fullmatch(element[2] or "")
        )
        depth += sum(-1 if mark[1] else 1 for mark in marks)
        if "</DOC>" in line.upper() if has_documents else depth <= 0 or not line.strip():
            yield first, "\n".join(held)
            held, first, size, depth = [], number + 1, 0, 0
    yield first, "\n".join(held)


def _record(markup: str, line: int, names: re.Pattern[str], source: Source) -> SpanRecord:
    pieces, spans, length, done, first_line = [], list[RawSpan](), 0, 0, line
    opened: list[tuple[str, int]] = []  # each mark's name, and its place among the spans
    for element in _ELEMENT.finditer(markup):
        pieces.append(_unescaped(markup[done : element.start()]))
        length, line = length + len(pieces[-1]), line + markup.count("\n", done, element.end())
        done = element.end()
        if not names.fullmatch(element[2] or ""):
            if names is _CAPITAL_NAME and not element[1] and element[2] not in _WRAPPERS:
                source.count("elements taken out, as only names in capitals mark entities", line)
            continue
        if not element[1]:
            stated = _TYPE.search(element[3])
            label = next(filter(None, stated.groups())) if stated else element[2]
            opened.append((element[2].upper(), len(spans)))
            spans.append(RawSpan(length, length, label, line))
        elif opened and opened[-1][0] == element[2].upper():
            place = opened.pop()[1]
            spans[place] = spans[place]._replace(end=length)
        else:
            raise source.error(f"{element[0][:40]} closes no mark", "Open it, or remove it", line)
    if opened:
        raise source.error(f"<{opened[0][0]}> is not closed", "Close it", spans[opened[0][1]].line)
    text = "".join([*pieces, _unescaped(markup[done:])])
    return SpanRecord(text, spans, {}, source.name, first_line)


def _unescaped(text: str) -> str:
    return re.sub(r"&#?\w{1,10};", lambda match: html.unescape(match[0]), text)
