"""How a new model splits raw text: as its data shows, unless the user has said."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from chaintag.document import Document
from chaintag.errors import DataError, UsageError, warn
from chaintag.formats.term_lists import read_lines
from chaintag.text import TokenizerSettings, infer_settings
from chaintag.text.settings import SENTENCES, TOKENS
from chaintag.text.span_conventions import suit_spans
from chaintag.util.files import StrPath


@dataclass(frozen=True)
class TokenizerOptions:
    """The user's choices of how text is split. None leaves a choice to the data."""

    tokens: str | None = None
    sentences: str | None = None
    abbreviations: str | None = None  # with spaces between them

    def __post_init__(self) -> None:
        for name, choices in (("tokens", TOKENS), ("sentences", SENTENCES)):
            if (value := getattr(self, name)) not in (None, *choices):
                raise UsageError(f"{name} is one of {', '.join(choices)}, not {value!r}")

    def settings_for(self, documents: Sequence[Document]) -> TokenizerSettings:
        inferred = infer_settings(documents)
        has_tokens = any(document.tokens for document in documents)
        if has_tokens and self.tokens and inferred.by_character != (self.tokens == "characters"):
            warn(
                f"the data's own tokens are not {self.tokens}, and training keeps them, so the "
                "model will do badly on raw text. Give the data as text and spans"
            )
        choose = {"tokens": self.tokens is None, "sentences": self.sentences is None}
        return suit_spans(self.applied_to(inferred), documents, **choose)

    def applied_to(self, settings: TokenizerSettings) -> TokenizerSettings:
        if self.tokens:
            by_character, by_whitespace = self.tokens == "characters", self.tokens == "whitespace"
            settings = replace(settings, by_character=by_character, by_whitespace=by_whitespace)
        if self.abbreviations is not None:
            settings = replace(settings, abbreviations=self.abbreviations)
        return replace(settings, sentences=self.sentences or settings.sentences)


def read_abbreviations(path: StrPath, encoding: str | None) -> str:
    """Read a file that has an abbreviation on each line, with or without its last full stop."""
    words = []
    for number, line in enumerate(read_lines(str(path), encoding).split("\n"), 1):
        if len(line.split()) > 1:
            remedy = "Write one on each line, without spaces"
            raise DataError(f"{line.strip()!r} is not one abbreviation", remedy, str(path), number)
        words += [word.removesuffix(".") + "." for word in line.split()]
    return " ".join(sorted(set(words)))
