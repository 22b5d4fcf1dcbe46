"""PubTator: a title, an abstract, and a line for each span."""

import re
from itertools import groupby

from chaintag.document import Document
from chaintag.formats.findings import Reading
from chaintag.formats.offsets import RawSpan, SpanRecord
from chaintag.formats.source import Source
from chaintag.formats.spans import span_documents

_PASSAGE = re.compile(r"([^\s|]+)\|[ta]\|(.*)")
_SPAN = re.compile(r"\S+\t([0-9]{1,12})\t([0-9]{1,12})\t([^\t]*)\t([^\t]*\S)(?:\s*\t.*| *)")
_RELATION = re.compile(r"\S+\t[^\t0-9][^\t]*\t.*")


def sniff(source: Source) -> bool:
    """Return whether the first line is a title, as in 101|t|Aspirin and gout."""
    return bool(re.match(r"\s*[^\s|]+\|t\|", source.head))


def read(source: Source) -> Reading:
    """Read a document from each article, with one character between title and abstract."""
    lines = ((number, line) for number, line in enumerate(source.lines(), 1) if line.strip())
    articles = groupby(lines, lambda numbered: re.split("[|\t]", numbered[1], maxsplit=1)[0])
    found = (source.attempt(_record, name, list(lines), source) for name, lines in articles)
    records = filter(None, found)
    if not source.reads_labels:
        return Reading(Document(r.text, meta=r.meta, source=r.name, line=r.line) for r in records)
    whole = list(records)
    documents = filter(None, span_documents(whole, source))
    return Reading(documents, has_labels=any(record.spans for record in whole))


def _record(name: str, lines: list[tuple[int, str]], source: Source) -> SpanRecord:
    passages, spans = [], []
    for number, line in lines:
        if match := _PASSAGE.fullmatch(line):
            passages.append(match[2])
        elif passages and (match := _SPAN.fullmatch(line)):
            start, end, quote, label = match.groups()
            spans.append(RawSpan(int(start), int(end), label, number, quote))
        elif not (passages and _RELATION.fullmatch(line)):
            raise source.error(
                "this is not a title, an abstract or a span of its article",
                "A span is written as the article's id, start, end, text and type, with TABs",
                number,
            )
    return SpanRecord(" ".join(passages), spans, {"id": name}, source.name, lines[0][0])
