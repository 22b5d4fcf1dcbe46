"""One input as the readers see it: its text, the user's options, and what to tell the user."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import PurePath

from chaintag.errors import DataError, warn
from chaintag.formats.decoding import read_text
from chaintag.formats.options import ReadOptions

MAX_RECORD = 50_000_000  # characters in a line or in a JSON record
_HEAD = 200_000  # characters that sniffers see
_LINE_END = re.compile("\r\r?\n|\r")  # CR CR LF is what Python's csv module writes on Windows


class Source:
    """An input that is read once, from start to end.

    With `reads_labels`, readers may hold all of it, so that every decision about labels rests on
    the whole file. Without, they pass over labels and work in flat memory.
    """

    # A tagger's output may repeat the gold tags, so its own are the last, however they look,
    # unless the gold file has the same column and it was passed over there.
    holds_predictions = False

    def __init__(
        self, name: str, pieces: Iterable[str], options: ReadOptions, *, reads_labels: bool
    ) -> None:
        self.name, self.options, self.reads_labels = name, options, reads_labels
        self.lines_arrived = 0
        rest = map(self._counted, pieces)
        first = next(rest, "")
        self.head = first[:_HEAD]
        self.pieces = chain([first], rest)
        # What the reader found: whether there are labels, and which columns or fields it used.
        self.has_labels = False
        self.description = ""
        self.passed_over: int | None = None  # a later column of tags than the one that was used
        self._notes: dict[str, tuple[int, int | None]] = {}

    def _counted(self, piece: str) -> str:
        self.lines_arrived += piece.count("\n")
        return piece

    @classmethod
    def open(
        cls, path: str, options: ReadOptions, *, reads_labels: bool, live: bool = False
    ) -> "Source":
        """A file, or standard input for "-"."""
        name = "standard input" if path == "-" else path
        pieces = read_text(path, name, options.encoding, live=live)
        return cls(name, pieces, options, reads_labels=reads_labels)

    @property
    def extension(self) -> str:
        """The name's ending, which only breaks ties that the content leaves."""
        return PurePath(self.name.lower().removesuffix(".gz")).suffix

    @cached_property
    def tag_names(self) -> dict[str, str]:
        """The user's name for each integer tag."""
        return self.options.names_by_number()

    @cached_property
    def sample(self) -> list[str]:
        """The first lines, for sniffers."""
        lines = _LINE_END.sub("\n", self.head).split("\n", 1000)
        is_cut = len(lines) > 1000 or len(self.head) == _HEAD
        return lines[:-1] if is_cut and len(lines) > 1 else lines

    def normalised(self) -> Iterator[str]:
        """The text in pieces, with LF for every line end and no marks left by joining files."""
        held = ""
        for piece in self.pieces:
            text = held + piece
            held = "\r\r" if text.endswith("\r\r") else "\r" if text.endswith("\r") else ""
            text = text.removesuffix(held)
            if "\r" in text:
                text = _LINE_END.sub("\n", text)
            yield re.sub("\n\ufeff(?![ \t])", "\n", text) if "\ufeff" in text else text
        yield "\n" * len(held)

    def lines(self) -> Iterator[str]:
        """Each line, without its end."""
        return chain.from_iterable(self._batches_of_lines())

    def _batches_of_lines(self) -> Iterator[list[str]]:
        unfinished, number = "", 1
        for piece in self.normalised():
            lines = piece.split("\n")
            lines[0] = unfinished + lines[0]
            if len(lines[0]) > MAX_RECORD:
                raise self.too_long("line", number)
            unfinished = lines.pop()
            number += len(lines)
            yield lines
        if unfinished:
            yield [unfinished]

    def error(self, cause: str, remedy: str, line: int | None = None) -> DataError:
        """An error that names this input."""
        return DataError(cause, remedy, self.name, line)

    def too_long(self, what: str, line: int) -> DataError:
        """The error for a line or record past the limit."""
        cause = f"this {what} is longer than the limit of {MAX_RECORD:,} characters"
        return self.error(cause, "Split it into smaller ones", line)

    def warn(self, message: str) -> None:
        """Say something once about the whole input."""
        warn(f"{self.name}: {message}")

    def count(self, kind: str, line: int | None = None, times: int = 1) -> None:
        """Count a repair or a loss, for `report`."""
        total, first_line = self._notes.get(kind, (0, line))
        self._notes[kind] = total + times, first_line

    def report(self) -> None:
        """Give one note for each kind of thing counted."""
        for kind, (total, line) in self._notes.items():
            self.warn(f"{kind}: {total:,}" + (f" (first on line {line})" if line else ""))
        self._notes.clear()
