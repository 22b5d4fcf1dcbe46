"""Plain text and the text of documents, as one record or as a record a line."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, groupby

from chaintag.document import Document
from chaintag.formats import raw_text
from chaintag.formats.rewriting.records import Record, Rewriting, byte_order_mark
from chaintag.formats.source import Source


def whole_text(source: Source) -> Rewriting:
    """Return one record, with the parts into which a long text is cut for tagging."""

    def records() -> Iterator[Record]:
        parts = [document.text for document in raw_text.read(source).documents]
        yield Record(parts, ["text"] * len(parts), "".join)

    return Rewriting(records(), partial(chain, [byte_order_mark(source)]), ".txt", is_one_text=True)


def extracted(documents: Iterator[Document]) -> Rewriting:
    """Return a record for a document's text, or for each message of an mbox."""

    def records() -> Iterator[Record]:
        for _, run in groupby(documents, lambda document: document.meta.get("message")):
            parts = [document.text for document in run]
            yield Record(parts, ["text"] * len(parts), lambda new: "".join(new) + "\n\n")

    return Rewriting(records(), iter, ".txt", is_one_text=True)


def each_line(source: Source) -> Rewriting:
    """Return a record for each line. Its line break stays as it is."""

    def record(number: int, line: str) -> Record:
        text = line.rstrip("\r\n")
        return Record([text], ["text"], lambda new: new[0] + line[len(text) :], number)

    records = (record(*pair) for pair in enumerate(source.lines(verbatim=True), 1))
    return Rewriting(records, partial(chain, [byte_order_mark(source)]), ".txt")
