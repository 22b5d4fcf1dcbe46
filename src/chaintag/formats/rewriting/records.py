"""What every form of input is taken apart into: records of strings."""

import codecs
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from chaintag.errors import DataError
from chaintag.formats.source import Source


class Record(NamedTuple):
    """Strings that belong together, and the function that puts others in their place."""

    texts: Sequence[str]
    fields: Sequence[str]  # the name of each text's field, for messages
    rebuild: Callable[[Sequence[str]], Any]
    line: int | None = None


class Rewriting(NamedTuple):
    """An input's records, and the function that makes a file of the rebuilt ones."""

    records: Iterator[Record]
    write: Callable[[Iterator[Any]], Iterable[str | bytes]]
    extension: str  # of the file that it makes
    is_one_text: bool = False  # whether a record's strings are the parts of one long text


def byte_order_mark(source: Source) -> str:
    """Return the mark if the input has one, since Excel needs it to take a file for UTF-8."""
    marks = codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
    return "\ufeff" * source.magic.startswith(marks)


def no_such_field(name: str, known: Iterable[str], source: Source) -> DataError:
    """Return the error for a misspelt field, which would otherwise stay as it is."""
    cause = f'there is no text in "{name}" (the fields: {", ".join(known)[:1000]})'
    return source.error(cause, "Correct --text-field, or leave it out to redact every field")
