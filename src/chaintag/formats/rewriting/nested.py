"""The strings in nested lists and objects, as JSON and Parquet hold them."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

from chaintag.formats.column_names import is_column_name, is_usual_name
from chaintag.formats.rewriting.records import Record

# Is given a string or bytes and the name of its field, and returns what takes its place.
Change = Callable[[Any, str], Any]

NAMES_FIELD = "names of fields"


class NestedStrings:
    """Makes records of values. `fields` are dotted paths, as in `mail.body` or `mail.0.body`."""

    def __init__(self, fields: Sequence[str], *, changes_keys: bool) -> None:
        self._wanted, self._changes_keys = set(fields), changes_keys
        self.unseen = set(fields)  # the fields that no value has had yet

    def record(self, value: Any, line: int | None) -> Record:
        """Return the record of a value. Bytes must be UTF-8, and are taken for text."""
        texts, fields = list[str](), list[str]()

        def collect(text: str | bytes, field: str) -> str | bytes:
            texts.append(text if isinstance(text, str) else text.decode())
            fields.append(field)
            return text

        def rebuild(new_texts: Sequence[str]) -> Any:
            new = iter(new_texts)

            def swap(old: str | bytes, _: str) -> str | bytes:
                return next(new) if isinstance(old, str) else next(new).encode()

            return value if new_texts == texts else self._changed(value, swap, not self._wanted)

        self._changed(value, collect, not self._wanted)
        return Record(texts, fields, rebuild, line)

    def _changed(
        self, value: Any, change: Change, is_chosen: bool, paths: tuple[str, ...] = ("", "", "")
    ) -> Any:
        """`paths` spell this place with the positions in lists, without, and for messages."""
        if self._wanted and (named := self._wanted.intersection(p[1:] for p in paths[:2])):
            is_chosen, self.unseen = True, self.unseen - named
        exact, general, shown = paths
        if isinstance(value, str | bytes):
            return change(value, shown[1:] or "text") if is_chosen and value else value
        if isinstance(value, list | tuple):
            return type(value)(
                self._changed(item, change, is_chosen, (f"{exact}.{number}", general, shown))
                for number, item in enumerate(value)
            )
        if not isinstance(value, dict):
            return value
        changed: dict[str, Any] = {}
        for key, item in value.items():
            is_data = not is_column_name(key)  # as in {"Ada Lovelace": 3}
            may_change = is_chosen and self._changes_keys and not is_usual_name(key)
            inner = f"{exact}.{key}", f"{general}.{key}", f"{shown}.{'*' if is_data else key}"
            new_key = change(key, NAMES_FIELD) if may_change else key
            changed[distinct(new_key, changed)] = self._changed(item, change, is_chosen, inner)
        return changed


def distinct(name: str, taken: Any) -> str:
    """Two names may get one placeholder, and the second must not push out the first."""
    if name not in taken:
        return name
    return next(new for number in count(len(taken) + 1) if (new := f"{name} {number}") not in taken)
