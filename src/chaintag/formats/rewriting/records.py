"""What every form of input is taken apart into: records of strings."""

import codecs
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from chaintag.core.arrays import Offsets, offsets_of
from chaintag.core.strings import Strings
from chaintag.errors import DataError
from chaintag.formats.source import Source
from chaintag.util.batches import as_batches, in_batches

BATCH_CHARACTERS = 150_000
_RECORD_SIZE = 50  # what a record counts for besides its texts


class Record(NamedTuple):
    """Strings that belong together, and the function that puts others in their place."""

    texts: Sequence[str]
    fields: Sequence[str]  # the name of each text's field, for messages
    rebuild: Callable[[Sequence[str]], Any]
    line: int | None = None


class Records(NamedTuple):
    """Many records at once. `rebuild` gives the pieces that the file's `write` takes."""

    texts: Strings
    offsets: Offsets  # [records + 1] into texts
    fields: Offsets  # for each text, into `field_names`
    field_names: Sequence[str]
    rebuild: Callable[[Strings], Iterable[Any]]
    line: int | None  # of the last record


class Rewriting(NamedTuple):
    """An input's records, and the function that makes a file of the rebuilt ones."""

    records: Iterator[Record | Records]
    write: Callable[[Iterator[Any]], Iterable[str | bytes]]
    extension: str  # of the file that it makes
    # Whether a record's strings are the parts of one long text, which `rebuild` then gets whole.
    is_one_text: bool = False


def record_batches(records: Iterable[Record | Records]) -> Iterator[Records]:
    """Yield the records in batches. Those that are in one already stay so."""

    def size(record: Record) -> int:
        return _RECORD_SIZE + sum(map(len, record.texts))

    batched = partial(in_batches, size=size, limit=BATCH_CHARACTERS, is_stream=True)
    return as_batches(records, Records, lambda run: map(_together, batched(run)))


def _together(records: list[Record]) -> Records:
    offsets, numbers = offsets_of([len(record.texts) for record in records]), dict[str, int]()
    fields = [numbers.setdefault(name, len(numbers)) for r in records for name in r.fields]

    def rebuild(new_texts: Strings) -> list[Any]:
        new = new_texts.tolist()
        # There are fewer new texts than old ones where the parts of long texts have been joined.
        bounds = offsets.tolist() if len(new) == offsets[-1] else range(len(new) + 1)
        return [r.rebuild(new[a:b]) for r, (a, b) in zip(records, pairwise(bounds), strict=True)]

    texts = Strings.of([text for record in records for text in record.texts])
    fields_of_texts = np.array(fields, np.int64)
    return Records(texts, offsets, fields_of_texts, list(numbers), rebuild, records[-1].line)


def byte_order_mark(source: Source) -> str:
    """Return the mark if the input has one, since Excel needs it to take a file for UTF-8."""
    marks = codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
    return "\ufeff" * source.magic.startswith(marks)


def no_such_field(name: str, known: Iterable[str], source: Source) -> DataError:
    """Return the error for a misspelt field, which would otherwise stay as it is."""
    cause = f'there is no text in "{name}" (the fields: {", ".join(known)[:1000]})'
    return source.error(cause, "Correct --text-field, or leave it out to redact every field")
