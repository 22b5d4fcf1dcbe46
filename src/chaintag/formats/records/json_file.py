"""JSON and JSONL files: their values, each with its line."""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from chaintag.document import Document
from chaintag.errors import DataError
from chaintag.formats.records.documents import read_records
from chaintag.formats.records.entries import Value
from chaintag.formats.records.fields import is_too_deep
from chaintag.formats.source import MAX_DEPTH, MAX_RECORD, Source

_HELD = 8_000_000  # characters of a list, past which it is read as a stream if it can be
_GAP = re.compile(r"(?:[\s,]++|(?:#|//|```).*)*+")  # with comments and Markdown's fences
_LIST_OF_RECORDS = re.compile(r"\[\s*[\[{\]n]")
_SPREAD = re.compile(
    r'\A[^\n]*[\[{][ \t]*\n|\n[ \t]*["\]}]|\n[ \t]+\{'
)  # a value over several lines
_JSON_START = re.compile(
    r'\s*(\[\s*)*\{\s*"[^"\n]*"\s*:|\s*(\[\s*)+"(\\.|[^"\\\n])*"\s*,\s*\{|\s*\[\s*\]\s*$'
)
_PYTHON_LIST = re.compile(r"""\s*(\w+\s*=\s*)?(?=\[\s*\(\s*["'].*["'],\s*\{\s*["']entities)""")
# ijson frees what it has parsed only if a part ends outside a string, as at a record's end.
_PART = re.compile(r"[^}\n]*+[}\n]|[^}\n]++")
# Python's json writes these for missing numbers, and ijson refuses them.
_NOT_FINITE = re.compile(r'(?<=\w")\s*:\s*(?:NaN|-?Infinity)(?=\s*[,}]|\s*\Z)')
_decode = json.JSONDecoder().raw_decode


def sniff(source: Source) -> bool:
    """Whether the text opens as records do, and not as prose in brackets."""
    if source.extension in (".json", ".jsonl", ".ndjson"):
        return _opening(source)[:1] in "{["
    return bool(_JSON_START.match(source.head) or _PYTHON_LIST.match(source.head))


def read(source: Source) -> Iterator[Document]:
    """A document for each record of a file."""
    return read_records(read_values(source), source)


def _opening(source: Source) -> str:
    return _GAP.sub("", source.head, count=1)


def is_list(source: Source) -> bool:
    """Whether the file is a list of records, and not one record after another."""
    return bool(_LIST_OF_RECORDS.match(_opening(source)))


def read_values(source: Source) -> Iterator[Value]:
    """Each value, on one line or on many. A list of records gives its items."""
    if match := _PYTHON_LIST.match(source.head):
        yield 1, _python_list(source.whole()[match.end() :], source)
    elif not is_list(source) and not _SPREAD.search(_opening(source).replace("\r", "\n")):
        for number, line in enumerate(source.lines(), 1):
            yield from source.attempt(list, _values_in(line, number, source)) or ()
    else:
        pieces, held, size = source.normalised(), [], 0
        for piece in pieces:
            held.append(piece)
            size += len(piece)
            if size > _HELD and not source.reads_labels:
                yield from _streamed(chain(held, pieces), int(is_list(source)), source)
                return
        yield from _values_in("".join(held), 1, source)


def _python_list(text: str, source: Source) -> Any:
    """spaCy's manual writes training lists in Python."""
    try:
        return json.loads(json.dumps(ast.literal_eval(text)))
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError) as error:
        cause = "this is not a Python list of plain values"
        raise source.error(cause, "Save it as JSON", getattr(error, "lineno", None)) from error


def _values_in(text: str, line: int, source: Source) -> Iterator[Value]:
    """The values in a text that starts on a line. `json` parses each, and this steps between."""
    done, at, in_list = 0, 0, False
    while (gap := _GAP.match(text, at)) and (at := gap.end()) < len(text):
        line, done = line + text.count("\n", done, at), at
        if text[at] == "]" if in_list else _LIST_OF_RECORDS.match(text, at):
            at, in_list = at + 1, not in_list
            continue
        try:
            value, at = _decode(text, at)
        except json.JSONDecodeError as error:
            problem = re.sub("( starting)? at$", "", error.msg)
            raise _invalid(problem, line + text.count("\n", done, error.pos), source) from error
        except RecursionError:
            raise source.too_deep(line) from None
        except ValueError as error:
            raise _invalid("a number is too long", line, source) from error
        if at - done > MAX_RECORD:
            raise source.too_long("record", line)
        if text.count("[", done, at) + text.count("{", done, at) > MAX_DEPTH and is_too_deep(value):
            raise source.too_deep(line)
        yield line, value
    if in_list:
        raise _invalid("the list is not closed", line, source)


def _streamed(pieces: Iterable[str], top: int, source: Source) -> Iterator[Value]:
    """The values of a long file that lie `top` levels deep."""
    import ijson

    events = ijson.sendable_list()
    # The backend in C turns a lone surrogate into "?", and refuses long integers.
    parser = ijson.get_backend("python").basic_parse_coro(
        events, use_float=True, multiple_values=True
    )
    record, line, first_line, depth, size = ijson.ObjectBuilder(), 1, 1, 0, 0
    try:
        for part in _parts(pieces):
            size += len(part)
            if size > MAX_RECORD:
                raise source.too_long("record", first_line)
            parser.send(_NOT_FINITE.sub(":null", part).encode())
            for event, value in events:
                before, depth = depth, depth + event.startswith("start") - event.startswith("end")
                if depth - top > MAX_DEPTH:
                    raise source.too_deep(first_line)
                if min(before, depth) < top:  # the brackets of the outer list
                    continue
                first_line = line if before == top else first_line
                record.event(event, value)
                if depth == top:
                    yield first_line, record.value
                    record, size = ijson.ObjectBuilder(), 0
            events.clear()
            line += part.endswith("\n")
        parser.close()
    except DataError:
        raise
    except (ijson.JSONError, ValueError) as error:
        raise _invalid(str(error), line, source) from error
    finally:
        with suppress(ijson.JSONError):  # or a parser that was left halfway complains when freed
            parser.close()


def _parts(pieces: Iterable[str]) -> Iterator[str]:
    """The text, cut only after a brace or a line break, unless there is none within the limit."""
    rest = ""
    for piece in pieces:
        *parts, rest = _PART.findall(rest + piece) or [""]
        yield from parts
        if len(rest) > MAX_RECORD:
            break
    yield rest


def _invalid(problem: str, line: int, source: Source) -> DataError:
    return source.error(
        f"this is not valid JSON ({problem})", "Correct it or export it again", line
    )
