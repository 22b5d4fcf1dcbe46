"""What a user can tell the readers, where detection is not enough."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from chaintag.errors import DataError, UsageError
from chaintag.util.files import StrPath

TagNames = Sequence[str] | Mapping[Any, Any] | StrPath
TypeMap = Mapping[str, str] | Sequence[str]
OffsetUnit = Literal[
    "codepoints", "utf16", "crlf", "graphemes", "inclusive", "tokens", "tokens-inclusive"
]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The keywords of `chaintag.read`, which are also the command line's reader flags."""

    format: str | None = None
    encoding: str | None = None
    columns: Sequence[str] | None = None
    tag_names: TagNames | None = None
    unknown_tag: str | None = None
    offsets: OffsetUnit | None = None
    skip_unlabelled: bool = False
    text_field: str | None = None
    spans_field: str | None = None
    map_type: TypeMap | None = None
    skip_bad: bool = False
    nested: bool = False

    def __post_init__(self) -> None:
        if self.offsets not in (None, *get_args(OffsetUnit)):
            units = ", ".join(get_args(OffsetUnit))
            raise UsageError(f"offsets is one of {units}, not {self.offsets!r}")
        for field in (self.text_field, self.spans_field):
            if not isinstance(field, str | None):
                raise UsageError(f"a field is named by a string, as in 'data.body', not {field!r}")
        self.new_types()
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except (LookupError, TypeError, ValueError):
                raise UsageError(
                    f"{self.encoding!r} is not an encoding. Use a name such as utf-8 or euc-jp"
                ) from None

    def column_names(self) -> list[str]:
        """Return the names given to the columns, in order; none if they are to be detected."""
        return [] if self.columns is None else _as_list(self.columns)

    def new_types(self) -> dict[str, str]:
        """Return the new name of each type that is to be renamed; O drops it."""
        given = [self.map_type] if isinstance(self.map_type, str) else self.map_type or {}
        if isinstance(given, Mapping):
            pairs = list(given.items())
        else:
            pairs = [str(pair).rpartition("=")[::2] for pair in given]
        types: dict[str, str] = {}
        for old, new in pairs:
            if not all(isinstance(name, str) and name.strip() for name in (old, new)):
                raise UsageError("--map-type takes OLD=NEW, as in PERSON=PER, or MISC=O to drop")
            if types.setdefault(old.strip(), new.strip()) != new.strip():
                raise UsageError(f"--map-type gives {old} two new names. Keep one")
        return types

    def names_by_number(self) -> dict[str, str]:
        """Return the name of each integer tag, keyed by its digits."""
        names: Any = self.tag_names
        if names is None:
            return {}
        if isinstance(names, Path) or (
            isinstance(names, str) and ("," not in names or names.endswith(".json"))
        ):
            names = _load_names(Path(names))
        if not isinstance(names, Mapping):
            return {str(number): name for number, name in enumerate(_as_list(names))}
        if all(str(key).lstrip("-").isdecimal() for key in names):
            return {str(number): str(name) for number, name in names.items()}
        return {str(number): str(name) for name, number in names.items()}


def _as_list(names: Sequence[str]) -> list[str]:
    return [str(name).strip() for name in (names.split(",") if isinstance(names, str) else names)]


def _load_names(path: Path) -> list[Any] | dict[str, Any]:
    remedy = "Give the names as O,B-PER,... or as a JSON file with a list or a map of them"
    try:
        names = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        cause = f"the tags' names cannot be read ({getattr(error, 'strerror', error)})"
        raise DataError(cause, remedy, str(path)) from error
    if isinstance(names, dict):
        names = names.get("id2label", names)  # a Hugging Face model's config.json
    if not isinstance(names, list | dict):
        raise DataError("this is not a list or a map of names", remedy, str(path))
    return names
