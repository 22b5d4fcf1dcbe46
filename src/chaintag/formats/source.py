"""One input as the readers see it: its content, the user's options, and what to tell the user."""

import io
import re
from bisect import insort
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePath
from typing import IO, Final, ParamSpec, TypeVar

from chaintag.errors import DataError, warn
from chaintag.formats.decoding import decode, read_bytes
from chaintag.formats.findings import TagColumns
from chaintag.formats.options import ReadOptions

P = ParamSpec("P")
T = TypeVar("T")

MAX_RECORD = 50_000_000  # characters in a line or in a record
MAX_DEPTH = 100  # levels of nesting in a record
MAX_UNPACKED = 1 << 30  # bytes in a zip or a DocBin
_MAGIC = 2048  # bytes
_HEAD = 200_000  # characters that signatures are sought in
_LINE_END = re.compile("\r\r?\n|\r")  # CR CR LF is what Python's csv module writes on Windows
_VERBATIM_END = re.compile("[\r\n]")
_VERBATIM_LINE = re.compile("[^\r\n]*+(?:\r*+\n|\r++)|[^\r\n]++")


class Purpose(Enum):
    """Why an input is read."""

    TEXT = auto()  # to be tagged: labels are ignored, and memory stays flat
    LABELS = auto()  # for its labels, keeping the records that nobody has labelled
    CORPUS = auto()  # for its labels, without the records that nobody has labelled
    # A tagger's output may repeat the gold labels. Its own are then the field "entities", or the
    # last tags, unless the gold file has the same column and it was passed over there.
    PREDICTIONS = auto()


@dataclass
class _Rejected:
    first: DataError | None = None
    lines: list[int] = field(default_factory=list)


class Source:
    """An input that is read once, from start to end, as text or else as a binary file.

    Readers consume it and report problems to it, but set none of its attributes: they return
    what they find as a `Reading`. When labels are read, a reader may hold the whole input, so
    that every decision about them rests on all of it.
    """

    def __init__(
        self,
        name: str,
        data: Iterable[bytes],
        options: ReadOptions,
        purpose: Purpose = Purpose.TEXT,
        *,
        gold_columns: TagColumns | None = None,
        live: bool = False,
    ) -> None:
        self.name: Final = name
        self.purpose: Final = purpose
        self.reads_labels: Final = purpose is not Purpose.TEXT
        self.holds_predictions: Final = purpose is Purpose.PREDICTIONS
        self.gold_columns: Final = gold_columns  # of the table that predictions were made for
        rest = iter(data)
        first = next(rest, b"")
        self.magic: Final = first[:_MAGIC]  # the bytes that identify binary formats and documents
        self.data: Final = chain([first] if first else [], rest)
        self._options, self._is_live, self.lines_arrived = options, live, 0
        self._rejected = _Rejected()
        self._notes: dict[str, tuple[int, int | None]] = {}

    @classmethod
    def open(
        cls,
        path: str,
        options: ReadOptions,
        purpose: Purpose = Purpose.TEXT,
        *,
        gold_columns: TagColumns | None = None,
        live: bool = False,
    ) -> "Source":
        """Open a file, or standard input for "-"."""
        name = "standard input" if path == "-" else path
        data = read_bytes(path, name, live=live)
        return cls(name, data, options, purpose, gold_columns=gold_columns, live=live)

    def with_options(self, options: ReadOptions) -> "Source":
        """Return a view of this input under other options. Its problems are reported here."""
        view = copy(self)
        view._options = options
        return view

    @property
    def options(self) -> ReadOptions:
        """Return the user's options."""
        return self._options

    @property
    def first_fault(self) -> DataError | None:
        """Return the error of the earliest record that was rejected."""
        return self._rejected.first

    @property
    def fault_lines(self) -> list[int]:
        """Return the lines of the rejected records, in order."""
        return self._rejected.lines

    @property
    def extension(self) -> str:
        """Return the name's ending, which only breaks ties that the content leaves."""
        return PurePath(self.name.lower().removesuffix(".gz")).suffix

    @cached_property
    def tag_names(self) -> dict[str, str]:
        """Return the user's name for each integer tag."""
        return self.options.names_by_number()

    def binary_file(self) -> IO[bytes]:
        """Return the content as a file that can seek.

        That of a pipe or of a gzip file is held whole.
        """
        if Path(self.name).is_file():
            file = Path(self.name).open("rb")  # noqa: SIM115
            if file.peek(len(self.magic)).startswith(self.magic):
                return file
            file.close()
        return io.BytesIO(b"".join(self.data))

    @cached_property
    def _text(self) -> tuple[str, Iterator[str]]:
        rest = map(self._counted, decode(self.data, self.name, self.options.encoding))
        first = next(rest)
        return first[:_HEAD], chain([first], rest)

    def _counted(self, piece: str) -> str:
        self.lines_arrived += piece.count("\n") if self._is_live else 0
        return piece

    @property
    def head(self) -> str:
        """Return the start of the text."""
        return self._text[0]

    @property
    def pieces(self) -> Iterator[str]:
        """Return the text, with its line ends as they are."""
        return self._text[1]

    @property
    def is_head_cut(self) -> bool:
        """Return whether more text may follow the head."""
        return len(self.head) == _HEAD

    @cached_property
    def head_lines(self) -> list[str]:
        """Return the lines of the head, of which the last may be cut short."""
        return _LINE_END.sub("\n", self.head).split("\n")

    @cached_property
    def sample(self) -> list[str]:
        """Return the first whole lines."""
        lines = self.head_lines
        return (lines[:-1] if self.is_head_cut and len(lines) > 1 else lines)[:1000]

    def normalised(self) -> Iterator[str]:
        """Yield the text in pieces, with LF as line end and no marks left by joining files."""
        held = ""
        for piece in self.pieces:
            text = held + piece
            held = "\r\r" if text.endswith("\r\r") else "\r" if text.endswith("\r") else ""
            text = text.removesuffix(held)
            if "\r" in text:
                text = _LINE_END.sub("\n", text)
            yield re.sub("\n\ufeff(?![ \t])", "\n", text) if "\ufeff" in text else text
        yield "\n" * len(held)

    def whole(self) -> str:
        """Return all of the normalised text, for formats in which a file is one record."""
        text = io.StringIO(newline="")
        for piece in self.normalised():
            text.write(piece)
            if text.tell() > MAX_RECORD:
                raise self.too_long("file", None)
        return text.getvalue()

    def lines(self, *, verbatim: bool = False) -> Iterator[str]:
        """Return each line without its end, or, if `verbatim`, with the end that it has."""
        if verbatim:
            return chain.from_iterable(map(_VERBATIM_LINE.findall, self.verbatim_blocks()))
        return chain.from_iterable(text[:-1].split("\n") for _, text in self.blocks())

    def blocks(self) -> Iterator[tuple[int, str]]:
        """Yield the normalised text in blocks of whole lines, each with the number of its first."""
        for number, text in self._whole_lines(self.normalised()):
            yield number, text if text.endswith("\n") else text + "\n"

    def verbatim_blocks(self) -> Iterator[str]:
        """Return the text in blocks of whole lines, with the ends that they have."""
        return (text for _, text in self._whole_lines(self.pieces))

    def _whole_lines(self, pieces: Iterable[str]) -> Iterator[tuple[int, str]]:
        """Yield the pieces cut at line ends. A long line is joined once, not for each piece."""
        unfinished, size, number = list[str](), 0, 1
        for piece in pieces:
            # A CR that ends a piece may be half of a CRLF.
            end = max(piece.rfind("\n"), piece.rstrip("\r").rfind("\r")) + 1
            room = max(MAX_RECORD + 1 - size, 0)
            if len(piece) >= room and not _VERBATIM_END.search(piece, 0, room):
                raise self.too_long("line", number)
            if end:
                text = "".join([*unfinished, piece[:end]])
                yield number, text
                number += text.count("\n") or text.count("\r")
                unfinished, size = [], 0
            unfinished.append(piece[end:])
            size += len(piece) - end
        if size:
            yield number, "".join(unfinished)

    def error(self, cause: str, remedy: str, line: int | None = None) -> DataError:
        """Return an error that names this input."""
        return DataError(cause, remedy, self.name, line)

    def too_long(self, what: str, line: int | None) -> DataError:
        """Return the error for a line or record past the limit."""
        cause = f"this {what} is longer than the limit of {MAX_RECORD:,} characters"
        return self.error(cause, "Split it into smaller ones", line)

    def too_deep(self, line: int) -> DataError:
        """Return the error for nesting past the limit."""
        cause = f"this record is nested deeper than the limit of {MAX_DEPTH} levels"
        return self.error(cause, "Flatten it", line)

    def too_large_unpacked(self) -> DataError:
        """Return the error for a compressed file past the limit."""
        cause = f"it unpacks to more than the limit of {MAX_UNPACKED:,} bytes"
        return self.error(cause, "Split it, or save it as JSONL")

    def reject(self, fault: DataError) -> None:
        """Set a bad record aside. A stream stops here, unless the user allows bad records.

        Labelled data is read on, so that the error can say whether the rest is sound.
        """
        if not (self.reads_labels or self.options.skip_bad):
            raise fault
        insort(self.fault_lines, fault.line or 0)
        if self.first_fault is None or (fault.line or 0) < (self.first_fault.line or 0):
            self._rejected.first = fault

    def attempt(self, read: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | None:
        """Return what a function makes of one record, or None if the record is rejected."""
        try:
            return read(*args, **kwargs)
        except DataError as fault:
            self.reject(fault)
            return None

    def warn(self, message: str) -> None:
        """Say something once about the whole input."""
        warn(f"{self.name}: {message}")

    def count(self, kind: str, line: int | None = None, times: int = 1) -> None:
        """Count a repair or a loss, for `report`."""
        if times:
            total, first_line = self._notes.get(kind, (0, line))
            self._notes[kind] = total + times, first_line

    def report(self) -> None:
        """Give one note for each kind of thing counted."""
        if fault := self.first_fault:
            place = f" on line {fault.line}" if fault.line else ""
            self.warn(
                f"bad records left out: {len(self.fault_lines):,} (first{place}: {fault.cause})"
            )
        for kind, (total, line) in self._notes.items():
            self.warn(f"{kind}: {total:,}" + (f" (first on line {line})" if line else ""))
        self._notes.clear()
