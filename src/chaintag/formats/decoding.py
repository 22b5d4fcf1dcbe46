"""A file's bytes as text, a piece at a time: gzip, byte-order marks and encodings."""

import codecs
import gzip
import io
import re
import select
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from chaintag.errors import DataError, warn

_PIECE = 1 << 20
_PAUSE_SECONDS = 0.02
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16, whose mark it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_BINARY_STARTS = (b"PK\x03\x04", b"%PDF-", b"PAR1\x15", b"\xd0\xcf\x11\xe0", b"BZh91AY")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_WESTERN_SIGNS = re.compile("[‘’“”„–—…•€£§°«»¡¿©®™ªº´·×½¼²±\xa0\xad]")
_ACCENTED = re.compile("[À-ÿŒœŠšŽžµ]")


def read_text(path: str, name: str, encoding: str | None, *, live: bool = False) -> Iterator[str]:
    """The text of a file or of standard input ("-"), with its line ends as they are.

    If `live`, a piece also ends with any line after which the input pauses.
    """
    pieces = _read_bytes(path, name, live)
    first = next(pieces, b"")
    encoding = encoding or _evident_encoding(first, name)
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    line, at_start = 1, True
    for data in chain([first], pieces, [b""]):
        if decoder is None and not data.isascii():
            encoding = _likely_encoding(data, len(data) < _PIECE, name)
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = decoder.decode(data, not data) if decoder else data.decode("ascii")
        except UnicodeError as error:
            raise DataError(
                f"the text is not valid {encoding}",
                "Name its encoding, as in --encoding euc-jp, or save it as UTF-8",
                name,
                line + data.count(b"\n", 0, getattr(error, "start", 0)),
            ) from error
        yield text.removeprefix("\ufeff") if at_start else text
        line, at_start = line + text.count("\n"), False


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def readinto(self, buffer: Any) -> int:
        data = self._start.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _read_until_pause(file: io.BufferedReader) -> bytes:
    data = bytearray()
    while len(data) < _PIECE:
        has_paused = data.endswith(b"\n") and not select.select([file], [], [], _PAUSE_SECONDS)[0]
        if has_paused or not (more := file.read1(_PIECE - len(data))):
            break
        data += more
    return bytes(data)


def _read_bytes(path: str, name: str, live: bool) -> Iterator[bytes]:
    try:
        with ExitStack() as stack:
            file: Any = (
                sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
            )
            read = partial(_read_until_pause, file) if live else partial(file.read, _PIECE)
            data = read()
            if data.startswith(b"\x1f\x8b"):
                read = partial(gzip.GzipFile(fileobj=_Rewound(data, file)).read, _PIECE)
                data = read()
            while data:
                yield data
                data = read()
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise DataError("the gzip data is damaged or cut short", "Copy it again", name) from error
    except (OSError, ValueError) as error:
        cause = f"cannot be read ({getattr(error, 'strerror', error)})"
        raise DataError(cause, "Check the path", name) from error


def _evident_encoding(data: bytes, name: str) -> str | None:
    """The encoding that a byte-order mark shows, or the zeros that UTF-16 puts beside ASCII."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return encoding
    head = data[:4096]
    if b"\0" in head:
        for encoding in ("utf-16-le", "utf-16-be"):
            text = head.decode(encoding, "replace")
            ascii_part = text.encode("ascii", "ignore")
            if len(ascii_part) * 4 > len(text) > 1 and not _CONTROL.search(ascii_part):
                return encoding
    if head.startswith(_BINARY_STARTS) or len(_CONTROL.findall(head)) > 2 + len(head) // 25:
        raise DataError(
            "this is a binary file, not text",
            "Export the data as CoNLL columns, CSV, JSON or plain text",
            name,
        )
    return None


def _likely_encoding(data: bytes, is_last: bool, name: str) -> str:
    try:
        codecs.utf_8_decode(data, "strict", is_last)
    except UnicodeDecodeError:
        if _is_western(data):
            warn(f"{name}: not UTF-8, so read as Windows-1252. If that is wrong, use --encoding")
            return "windows-1252"
    return "utf-8"


def _is_western(data: bytes) -> bool:
    """Whether Windows-1252 gives words. Nearly any bytes decode as it, but to nonsense."""
    as_utf8 = re.sub("[\0-\x7f]+", "", data.decode("utf-8", "replace"))
    if as_utf8.count("\ufffd") < 0.9 * len(as_utf8):
        return False  # damaged UTF-8

    def is_word(word: str) -> bool:
        plain, accents = _ACCENTED.subn("", _WESTERN_SIGNS.sub("", word))
        if not plain:
            return len(set(word)) == 1
        return plain.isascii() and accents <= max(1, 2 * sum(map(str.isalpha, plain)))

    words = [word for word in data.decode("cp1252", "replace").split() if not word.isascii()]
    return sum(map(is_word, words)) >= 0.9 * len(words)
