"""The fields of a record that hold its text, its tokens and its labels, as tools name them."""

import ast
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from chaintag.formats.names import plain, spelled_like
from chaintag.formats.records.span_lists import flat, holds_spans, span_items
from chaintag.formats.source import MAX_DEPTH, Source
from chaintag.formats.tags import is_sure_tag, is_tag
from chaintag.formats.token_rows.signature import is_running_text
from chaintag.schemes import OUTSIDE

Fields = Mapping[str, Any]

# The names are plain, without case and punctuation, and the surest come first.
TEXT_FIELDS = ("text", "data", "content", "sentence", "fulltext", "sourcetext", "rawtext", "body")
TOKEN_FIELDS = (
    "tokens",
    "words",
    "tokenizedtext",
    "token",
    "word",
    "text",
    "sentence",
    "sentences",
)
SPAN_FIELDS = ("entities", "spans", "label", "labels", "annotations", "ents", "ner", "annotation")

# An item of a flat list as Python or NumPy prints it. NumPy puts no commas between them.
_ITEM = r"""(?:'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|-?[0-9]++\.?+0?+)"""
_NUMPY_LIST = re.compile(rf"\[\s*+{_ITEM}(?:\s++{_ITEM})*+\s*+\]")
# Outside strings: the gaps between an array's objects, and the types that NumPy puts around values.
_NUMPY_SYNTAX = re.compile(
    r"""(?P<string>'(?:\\.|[^'\\])*+'?|"(?:\\.|[^"\\])*+"?)|(?P<gap>(?<=[]})])\s++(?=[\[{(a]))"""
    r"|\b(?:np\.\w++|array)(?=\()|,\s*+dtype=\w++"
)
_WORD = re.compile(r"[^\W\d_]{2}")


def at_path(value: Any, path: str) -> Any:
    """Return the value at a dotted path, or None.

    A list is indexed, or gives the values of its items.
    """
    if isinstance(value, Mapping) and path in value:
        return value[path]
    name, _, rest = path.partition(".")
    if isinstance(value, list) and not name.isdecimal():
        found = [inner for item in value if (inner := at_path(item, path)) is not None]
        return [item for inner in found for item in (inner if isinstance(inner, list) else [inner])]
    if isinstance(value, list):
        value = dict(zip(map(str, range(len(value))), value, strict=True))
    inner = value.get(name) if isinstance(value, Mapping) else None
    return at_path(parsed(inner), rest) if rest else inner


def paths_in(fields: Fields, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value with its dotted path, through nested objects."""
    for key, value in fields.items():
        yield prefix + key, value
        if isinstance(value, Mapping):
            yield from paths_in(value, f"{prefix}{key}.")


def parsed(value: Any) -> Any:
    """Return the list or object that a cell spells out as JSON or Python, or else the value."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    for parse in (json.loads, _from_python):
        with suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            return value if is_too_deep(found := parse(value.strip())) else found
    return value


def _from_python(code: str) -> Any:
    if _NUMPY_LIST.fullmatch(code):
        code = f"[{','.join(re.findall(_ITEM, code))}]"
    code = _NUMPY_SYNTAX.sub(lambda part: part["string"] or "," * bool(part["gap"]), code)
    return json.loads(json.dumps(ast.literal_eval(code)))


def is_too_deep(value: Any) -> bool:
    """Return whether lists and objects are nested past the limit."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        if not (level := [item for item in level if isinstance(item, list | dict)]):
            return False
        level = [item for v in level for item in (v.values() if isinstance(v, dict) else v)]
    return True


def is_null(value: Any) -> bool:
    """Return whether a value is None or NaN.

    pandas writes NaN for a missing text.
    """
    return value is None or (isinstance(value, float) and math.isnan(value))


def null_text_field(fields: Fields, source: Source) -> str | None:
    """Return the path at which a record would have its text, if that is null."""
    given = source.options.text_field
    nulls = [path for path, value in paths_in(fields) if is_null(value)]
    if given:
        return next((path for path in nulls if f"{given}.".startswith(f"{path}.")), None)
    return next(iter(spelled_like(TEXT_FIELDS, nulls)), None)


def text_field(fields: Fields, source: Source) -> str | None:
    """Return the key of the record's text."""
    given = source.options.text_field
    keys = [given] if given else spelled_like(TEXT_FIELDS, fields)
    strings = (key for key in keys if isinstance(fields.get(key), str))
    return next((key for key in strings if given or not _is_other_data(key, fields)), None)


def _is_other_data(key: str, fields: Fields) -> bool:
    """Return whether a field called "data" holds something other than the text.

    doccano once called the text "data", which is also a date in several languages.
    """
    if plain(key) != "data" or _WORD.search(fields[key]):
        return False
    others = (value for name, value in fields.items() if name != key and isinstance(value, str))
    return any(map(is_running_text, others)) and not span_fields(fields)


def token_field(fields: Fields, source: Source) -> str | None:
    """Return the key of a list of tokens, or of sentences of tokens."""
    given = source.options.text_field
    for key in [given] * bool(given) + spelled_like(TOKEN_FIELDS, fields):
        if key and isinstance(tokens := fields.get(key), list):
            is_plain = not any(isinstance(item, list | dict) for item in flat(tokens))
            is_text = plain(key) == "sentences" and any(isinstance(item, str) for item in tokens)
            if is_plain and (key == given or not is_text):
                return key
    return None


def joined_texts(value: Any) -> str | None:
    """Return a list of texts as one, with a blank line between them; None for any other value."""
    if not isinstance(value, list) or not all(isinstance(item, str | None) for item in value):
        return None
    return "\n\n".join(filter(None, value))


def holds_tags(value: Any) -> bool:
    """Return whether a list, or a string of them, is surely a tag for each token."""
    items = tags_in(value) if isinstance(value, str) else value
    tags = list(map(str, flat(items))) if isinstance(items, list) else []
    if tags.count(OUTSIDE) * 3 > len(tags) > 1 and isinstance(value, list):
        return True  # among bare types
    return any(map(is_sure_tag, tags)) and all(is_tag(tag) or tag in "BI" for tag in tags)


def tags_in(text: str) -> list[str]:
    """Return the tags that a string holds between spaces or commas."""
    return text.replace(",", " ").split()


def span_fields(fields: Fields) -> list[str]:
    """Return the keys of the lists of spans. Those with a usual name come first, even if empty."""
    usual = spelled_like(SPAN_FIELDS, fields)
    others = [
        key for key in fields if key not in (*usual, "tokens") and "predict" not in plain(key)
    ]
    usual = [key for key in usual if holds_spans(fields[key]) or span_items(fields[key]) == []]
    return usual + [
        key for key in others if holds_spans(fields[key]) and not _are_boxes(fields[key])
    ]


def _are_boxes(items: Iterable[Any]) -> bool:
    """Return whether items hold only numbers.

    Lists of numbers alone could as well be places on a page.
    """
    return all(isinstance(number, int | float) for number in flat(list(items)))
