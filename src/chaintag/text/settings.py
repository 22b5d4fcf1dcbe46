"""The tokeniser's settings, which a model saves."""

from dataclasses import asdict, dataclass
from typing import Any

from chaintag.errors import DataError

VERSION = 1


@dataclass(frozen=True, kw_only=True)
class TokenizerSettings:
    """How text is split. Lists of words are strings, with a space between the words.

    What given settings do is part of the model format: a change needs a new version.
    """

    version: int = VERSION
    by_character: bool = False
    split_hyphens: bool = True
    # Split off the end of a word or, if they end in their apostrophe, off its start.
    clitics: str = "'d 'll 'm 're 's 've all' d' dall' dell' j' l' n't nell' qu' sull' un'"
    # Those of "#" and "@" that are one token with the word after them.
    word_signs: str = ""
    # Words that keep their full stop, besides the built-in ones. 0 stands for any digit.
    abbreviations: str = ""

    @classmethod
    def from_record(cls, record: Any) -> "TokenizerSettings":
        """The settings that `dataclasses.asdict` made a record of."""
        version = record.get("version") if isinstance(record, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise DataError(
                f"the model needs version {version} of the tokeniser, and this is {VERSION}",
                "Please upgrade chaintag",
            )
        if version != VERSION or _field_types(record) != _field_types(asdict(cls())):
            raise DataError("the model's tokeniser settings are damaged", "Train it again")
        return cls(**record)


def _field_types(record: dict[str, Any]) -> dict[str, type]:
    return {name: type(value) for name, value in record.items()}
