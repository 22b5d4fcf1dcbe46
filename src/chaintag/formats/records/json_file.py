"""JSON and JSONL files: their values, each with its line."""

import ast
import json
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from chaintag.errors import DataError
from chaintag.formats.findings import Reading
from chaintag.formats.records.documents import read_records
from chaintag.formats.records.entries import Value
from chaintag.formats.records.fields import is_too_deep
from chaintag.formats.records.partitions import with_partitions
from chaintag.formats.records.plain import plain_table
from chaintag.formats.source import MAX_DEPTH, MAX_RECORD, Source

_LOOK_AHEAD = 1000  # characters, more than any number or escape sequence has
_GAP = re.compile(r"(?:[\s,]++|(?:#|//|```).*)*+")  # with comments and Markdown's fences
_LIST_OF_RECORDS = re.compile(r"\[\s*[\[{\]n]")
_SPREAD = re.compile(
    r'\A[^\n]*[\[{][ \t]*\n|\n[ \t]*["\]}]|\n[ \t]+\{'
)  # a value over several lines
_JSON_START = re.compile(
    r'\s*(\[\s*)*\{\s*"[^"\n]*"\s*:|\s*(\[\s*)+"(\\.|[^"\\\n])*"\s*,\s*\{|\s*\[\s*\]\s*$'
)
_PYTHON_LIST = re.compile(r"""\s*(\w+\s*=\s*)?(?=\[\s*\(\s*["'].*["'],\s*\{\s*["']entities)""")
_PLAIN_DECODER = json.JSONDecoder()


def sniff(source: Source) -> bool:
    """Return whether the text opens as records do, and not as prose in brackets."""
    if source.extension in (".json", ".jsonl", ".ndjson"):
        return _opening(source)[:1] in "{["
    return bool(_JSON_START.match(source.head) or _PYTHON_LIST.match(source.head))


def read(source: Source) -> Reading:
    """Read a document from each record of a file."""
    values = read_values(source, in_tables=not source.reads_labels)
    return with_partitions(read_records(values, source), source)


def _opening(source: Source) -> str:
    return _GAP.sub("", source.head, count=1)


def is_list(source: Source) -> bool:
    """Return whether the file is a list of records, and not one record after another."""
    return bool(_LIST_OF_RECORDS.match(_opening(source)))


def read_values(
    source: Source, decoder: json.JSONDecoder = _PLAIN_DECODER, *, in_tables: bool = False
) -> Iterator[Value]:
    """Yield each value, on one line or on many. A list of records gives its items.

    With `in_tables`, a block of lines whose records are plain and alike is one TextTable.
    """
    if match := _PYTHON_LIST.match(source.head):
        yield 1, _python_list(source.whole()[match.end() :], source)
    elif not is_list(source) and not _SPREAD.search(_opening(source).replace("\r", "\n")):
        for first, block in source.blocks():
            lines = block[:-1].split("\n")
            records = [_only_record(line, decoder) for line in lines]
            if in_tables and (table := plain_table(records, first, source)):
                yield first, table
                continue
            for number, line, record in zip(count(first), lines, records):
                if record:
                    yield number, record
                else:
                    values = _values_in(line, None, number, source, decoder)
                    yield from source.attempt(list, values) or ()
    else:
        yield from _values_in("", source.normalised(), 1, source, decoder)


def _only_record(line: str, decoder: json.JSONDecoder) -> Any:
    """Return the object that fills a line, as most lines have one. For any other, return None."""
    try:
        value, end = decoder.raw_decode(line)
    except (ValueError, RecursionError):
        return None
    is_record = end == len(line) <= MAX_RECORD and type(value) is dict
    return value if is_record and not _is_too_deep(value, line, 0, end) else None


def _is_too_deep(value: Any, text: str, start: int, end: int) -> bool:
    """Most records are short or flat, and few have so many brackets that they must be walked."""
    if end - start <= 2 * MAX_DEPTH:  # each level takes two brackets
        return False
    if type(value) is dict and {list, dict}.isdisjoint(map(type, value.values())):
        return False
    brackets = text.count("[", start, end) + text.count("{", start, end)
    return brackets > MAX_DEPTH and is_too_deep(value)


def _python_list(text: str, source: Source) -> Any:
    """Parse a list of records that is written in Python.

    spaCy's manual writes training lists in Python.
    """
    try:
        return json.loads(json.dumps(ast.literal_eval(text)))
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError) as error:
        cause = "this is not a Python list of plain values"
        raise source.error(cause, "Save it as JSON", getattr(error, "lineno", None)) from error


def _values_in(
    text: str, more: Iterator[str] | None, line: int, source: Source, decoder: json.JSONDecoder
) -> Iterator[Value]:
    """Yield the values in a text that starts on a line, and that goes on with `more`.

    `json` parses each value, and this steps between them. Only the current one is held whole.
    """
    done, at, in_list, is_cut_short = 0, 0, False, False
    while gap := _GAP.match(text, at):
        if more and (is_cut_short or gap.end() > len(text) - _LOOK_AHEAD):
            if len(text) - at > MAX_RECORD + _LOOK_AHEAD:
                raise source.too_long("record", line)
            line += text.count("\n", done, at)
            (text, more), done, at, is_cut_short = _doubled(text[at:], more), 0, 0, False
            continue
        if (at := gap.end()) == len(text):
            break
        line, done = line + text.count("\n", done, at), at
        if text[at] == "]" if in_list else _LIST_OF_RECORDS.match(text, at):
            at, in_list = at + 1, not in_list
            continue
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            is_at_end = error.pos > len(text) - _LOOK_AHEAD or error.msg.startswith("Unterminated")
            if is_cut_short := bool(more and is_at_end):
                continue
            problem = re.sub("( starting)? at$", "", error.msg)
            raise _invalid(problem, line + text.count("\n", done, error.pos), source) from error
        except RecursionError:
            raise source.too_deep(line) from None
        except ValueError as error:
            raise _invalid("a number is too long", line, source) from error
        if at - done > MAX_RECORD:
            raise source.too_long("record", line)
        if _is_too_deep(value, text, done, at):
            raise source.too_deep(line)
        yield line, value
    if in_list:
        raise _invalid("the list is not closed", line, source)


def _doubled(text: str, more: Iterator[str]) -> tuple[str, Iterator[str] | None]:
    """Read on until a text is twice as long, so that a long value is parsed only a few times."""
    pieces, size = [text], len(text)
    for piece in more:
        pieces.append(piece)
        if (size := size + len(piece)) > min(2 * len(text), MAX_RECORD + _LOOK_AHEAD):
            return "".join(pieces), more
    return "".join(pieces), None


def _invalid(problem: str, line: int, source: Source) -> DataError:
    return source.error(
        f"this is not valid JSON ({problem})", "Correct it or export it again", line
    )
