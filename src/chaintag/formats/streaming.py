"""Input to be tagged: documents without their labels, in flat memory."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from chaintag.document import Document
from chaintag.files import StrPath
from chaintag.formats import raw_text
from chaintag.formats.detection import FORMATS, detect
from chaintag.formats.options import ReadOptions
from chaintag.formats.records import documents as json_records
from chaintag.formats.source import Source
from chaintag.formats.tables import conll, conllu
from chaintag.formats.writers.echo import Echo

_ECHOED = {"conll": conll.rows, "conllu": conllu.rows}


@dataclass(frozen=True)
class Input:
    """An open input. A column file has an `echo`, to be called before any document is read."""

    format: str
    documents: Iterator[Document]
    echo: Callable[[Iterable[Document]], Iterator[str]] | None = None
    # Whether the input may pause after this document, which then must not wait for company.
    is_latest: Callable[[Document], bool] = lambda document: False


def open_input(
    path: StrPath, options: ReadOptions, *, lines: bool = False, labels: bool = False
) -> Input:
    """Open a file or standard input ("-"). With `lines`, each line of text is a document.

    With `labels`, documents keep their entities, and the input is read whole.
    """
    live = lines and path == "-" and os.name == "posix"  # elsewhere a pipe cannot be polled
    source = Source.open(os.fspath(path), options, reads_labels=labels, live=live)
    name, echo = detect(source), None
    if lines and FORMATS[name] is not json_records:
        name, documents = "text", raw_text.read(source, by_line=True)
    elif name in _ECHOED:
        echo = Echo(source, _ECHOED[name])
        documents = echo.documents()
    else:
        documents = FORMATS[name].read(source)

    def is_latest(document: Document) -> bool:
        return live and document.line == source.lines_arrived

    return Input(name, _then_report(documents, source), echo, is_latest)


def _then_report(documents: Iterator[Document], source: Source) -> Iterator[Document]:
    yield from documents
    source.report()
