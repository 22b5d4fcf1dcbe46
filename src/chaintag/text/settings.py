"""The tokeniser's settings, which a model saves."""

from dataclasses import asdict, dataclass
from typing import Any

from chaintag.errors import DataError

VERSION = 3
TOKENS = ("words", "whitespace", "characters")
SENTENCES = ("auto", "lines", "none")

_SINCE_VERSION_2 = ("by_whitespace", "sentences", "dashes_separate")
_SINCE_VERSION_3 = ("skips_markup", "inner_marks")


@dataclass(frozen=True, kw_only=True)
class TokenizerSettings:
    """How text is split. Lists of words are strings, with a space between the words.

    What given settings do is part of the model format: a change needs a new version.
    """

    version: int = VERSION
    by_character: bool = False
    by_whitespace: bool = False
    sentences: str = "auto"  # of SENTENCES
    dashes_separate: bool = True  # whether a dash that touches two words ends a sentence
    skips_markup: bool = True  # whether HTML and colour codes are left out of the tokens
    split_hyphens: bool = True
    # Marks that are part of a word where they stand between two letters.
    inner_marks: str = ""
    # Split off the end of a word or, if they end in their apostrophe, off its start.
    clitics: str = "'d 'll 'm 're 's 've all' d' dall' dell' j' l' n't nell' qu' sull' un'"
    # Those of "#" and "@" that are one token with the word after them.
    word_signs: str = ""
    # Words that keep their full stop, besides the built-in ones. 0 stands for any digit.
    abbreviations: str = ""

    def __post_init__(self) -> None:
        if self.version < 3:
            object.__setattr__(self, "skips_markup", False)

    @classmethod
    def from_record(cls, record: Any) -> "TokenizerSettings":
        """Return the settings in a record that `dataclasses.asdict` made, of any known version."""
        version = record.get("version") if isinstance(record, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise DataError(
                f"the model needs version {version} of the tokeniser, and this is {VERSION}",
                "Please upgrade chaintag",
            )
        defaults = asdict(cls())
        if version == 1:
            record = {name: defaults[name] for name in _SINCE_VERSION_2} | record
        if version in (1, 2):
            record = {name: defaults[name] for name in _SINCE_VERSION_3} | record
        is_known = version in (1, 2, VERSION) and record.get("sentences") in SENTENCES
        if not is_known or _field_types(record) != _field_types(defaults):
            raise DataError("the model's tokeniser settings are damaged", "Train it again")
        return cls(**record)


def _field_types(record: dict[str, Any]) -> dict[str, type]:
    return {name: type(value) for name, value in record.items()}
