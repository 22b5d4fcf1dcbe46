"""The values in JSON or JSONL, one at a time, each with its line."""

import ast
import json
import re
from collections.abc import Iterator
from typing import Any

from chaintag.errors import DataError
from chaintag.formats.source import MAX_RECORD, Source

MAX_DEPTH = 100
_GAP = re.compile(r"(?:[\s,]++|(?:#|//|```).*\n|```\Z)*+")  # with comments and Markdown's fences
_LIST_OF_RECORDS = re.compile(r"\[\s*[\[{\]n]")
_JSON_START = re.compile(
    r'\s*(\[\s*)*\{\s*"[^"\n]*"\s*:|\s*(\[\s*)+"(\\.|[^"\\\n])*"\s*,\s*\{|\s*\[\s*\]\s*$'
)
_PYTHON_LIST = re.compile(r"""\s*(\w+\s*=\s*)?(?=\[\s*\(\s*["'].*["'],\s*\{\s*["']entities)""")
_decode = json.JSONDecoder().raw_decode


def looks_like_json(source: Source) -> bool:
    """Whether the text opens as records do, and not as prose in brackets."""
    if source.extension in (".json", ".jsonl", ".ndjson"):
        return _GAP.sub("", source.head, count=1)[:1] in "{["
    return bool(_JSON_START.match(source.head) or _PYTHON_LIST.match(source.head))


def read_values(source: Source) -> Iterator[tuple[int, Any]]:
    """Each value, on one line or on many. A list of records gives its items."""
    if match := _PYTHON_LIST.match(source.head):
        return iter([(1, _python_list("\n".join(source.lines())[match.end() :], source))])
    return _Scanner(source).values()


def _python_list(text: str, source: Source) -> Any:
    """spaCy's manual writes training lists in Python."""
    if len(text) > MAX_RECORD:
        raise source.too_long("list", 1)
    try:
        return json.loads(json.dumps(ast.literal_eval(text)))
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError) as error:
        cause = "this is not a Python list of plain values"
        raise source.error(cause, "Save it as JSON", getattr(error, "lineno", None)) from error


class _Scanner:
    def __init__(self, source: Source) -> None:
        self._source, self._pieces = source, source.normalised()
        self._text, self._at, self._line = "", 0, 1

    def values(self) -> Iterator[tuple[int, Any]]:
        in_list = False
        while self._skip_gap():
            if in_list and self._text[self._at] == "]":
                in_list, self._at = False, self._at + 1
            elif not in_list and _LIST_OF_RECORDS.match(self._text, self._at):
                in_list, self._at = True, self._at + 1
            else:
                yield self._line, self._value()
        if in_list:
            raise self._invalid("the list is not closed", self._line)

    def _advance(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        """Double what is held, so that a long record is not parsed over and over."""
        pieces = [self._text[self._at :]]
        for piece in self._pieces:
            pieces.append(piece)
            if sum(map(len, pieces)) > min(2 * len(pieces[0]), MAX_RECORD):
                break
        self._text, self._at = "".join(pieces), 0
        return len(self._text) > len(pieces[0])

    def _skip_gap(self) -> bool:
        while gap := _GAP.match(self._text, self._at):
            self._advance(gap.end())
            if self._at < len(self._text) or not self._read_more():
                break
        return self._at < len(self._text)

    def _value(self) -> Any:
        while True:
            try:
                value, end = _decode(self._text, self._at)
                break
            except json.JSONDecodeError as error:
                line = self._line + self._text.count("\n", self._at, error.pos)
                is_cut = error.msg.startswith("Unterminated") or error.pos + 10 > len(self._text)
                if is_cut and len(self._text) - self._at > MAX_RECORD:
                    raise self._source.too_long("record", self._line) from error
                if not (is_cut and self._read_more()):
                    # A record that lacks its end is noticed only where the next one starts.
                    is_next = error.colno == 1 and line == self._line + 1
                    problem = re.sub("( starting)? at$", "", error.msg)
                    raise self._invalid(problem, line - is_next) from error
            except RecursionError:
                raise self._too_deep() from None
            except ValueError as error:
                raise self._invalid("a number is too long", self._line) from error
        brackets = self._text.count("[", self._at, end) + self._text.count("{", self._at, end)
        if brackets > MAX_DEPTH and _is_too_deep(value):
            raise self._too_deep()
        if end - self._at > MAX_RECORD:
            raise self._source.too_long("record", self._line)
        self._advance(end)
        return value

    def _invalid(self, problem: str, line: int) -> DataError:
        remedy = "Correct it or export it again; for plain text, use --format text"
        return self._source.error(f"this is not valid JSON ({problem})", remedy, line)

    def _too_deep(self) -> DataError:
        cause = f"this record is nested deeper than the limit of {MAX_DEPTH} levels"
        return self._source.error(cause, "Flatten it", self._line)


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, list | dict) else []
    for _ in range(MAX_DEPTH):
        inner = (item.values() if isinstance(item, dict) else item for item in level)
        level = [item for items in inner for item in items if isinstance(item, list | dict)]
    return bool(level)
