"""Standard output for results, standard error for the rest, and users' text safe in both."""

from __future__ import annotations

import gzip
import logging
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from chaintag.errors import ChaintagWarning
from chaintag.util.files import ANY_MODE, atomic_write, encoded

if TYPE_CHECKING:
    from chaintag.util.progress import Progress

# Control characters but TAB and LF, direction overrides, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

# The permissions that this command's outputs may have, which its inputs decide.
output_modes = ContextVar("output_modes", default=ANY_MODE)


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def note(message: str) -> None:
    """Print a line on standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def show(text: str = "") -> None:
    """Print a line of results for a person to read."""
    write([printable(text) + "\n"])


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> None:
    """Print the lines of `table_lines`."""
    write(table_lines(header, rows, left))


def table_lines(header: Sequence[str], rows: Iterable[Sequence[str]], left: int) -> Iterator[str]:
    """Yield a table whose first `left` columns are text and whose others are figures."""
    from rich.cells import cell_len

    table = [[printable(" ".join(cell.split())) for cell in row] for row in [header, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = zip(row, gaps, strict=True)
        padded = (cell + gap if at < left else gap + cell for at, (cell, gap) in enumerate(cells))
        yield "  ".join(padded).rstrip() + "\n"


def write(chunks: Iterable[str | bytes], output: str | None = None, *, live: bool = False) -> None:
    """Write UTF-8 in any locale: to standard output, or to a file, whole or not at all.

    A file whose name ends in .gz is gzipped. With `live`, someone is waiting for each chunk.
    """
    if output is None or output == "-":
        try:
            for chunk in chunks:
                _put(encoded(chunk), flush=live)
        finally:
            _put(b"", flush=True)
    else:
        with atomic_write(output, output_modes.get()) as file, ExitStack() as stack:
            target: Any = file
            if output.lower().endswith(".gz"):
                target = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
            target.writelines(map(encoded, chunks))


def _put(content: bytes, flush: bool) -> None:
    try:
        sys.stdout.buffer.write(content)
        if flush:
            sys.stdout.buffer.flush()
    except OSError as error:
        # Or Python would fail again as it exits, on what is left in the buffer.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(0)
        raise


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextmanager
def messages_on_stderr() -> Iterator[None]:
    """Print the library's log and warnings as plain lines."""

    def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
        note(f"warning: {message}")

    logger, handler = logging.getLogger("chaintag"), _NoteHandler()
    level, propagates = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", ChaintagWarning)
            warnings.showwarning = show_warning
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagates


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """Yield a function that draws a bar. Only a terminal gets one, since a log has its lines."""
    if not sys.stderr.isatty():
        yield lambda fraction: None
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    with progress.Progress(console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None)
        yield lambda fraction: bar.update(task, total=1, completed=fraction)
