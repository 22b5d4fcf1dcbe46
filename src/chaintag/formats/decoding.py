"""A file's bytes, and those as text, a piece at a time."""

import codecs
import gzip
import io
import re
import select
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from chaintag.errors import DataError, warn

PIECE = 1 << 20  # bytes
_PAUSE_SECONDS = 0.02
_NAME_IT = "Name its encoding, as in --encoding euc-jp, or save it as UTF-8"


def read_text(path: str, name: str, encoding: str | None) -> Iterator[str]:
    """Yield the text of a word list, which is in the data's encoding or else in UTF-8."""
    data = b"".join(read_bytes(path, name))
    is_utf8 = not data.isascii() and _is_utf8(data, is_whole=True)
    return decode([data] if data else [], name, "utf-8" if is_utf8 else encoding)


def decode(pieces: Iterable[bytes], name: str, encoding: str | None) -> Iterator[str]:
    """Yield the pieces as text.

    The first that is not ASCII shows the encoding, if none is given.
    """
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    line, at_start = 1, True
    for data in chain(pieces, [b""]):
        if decoder is None and (b"\0" in data or not data.isascii()):
            encoding = _encoding_of(data, name)
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = decoder.decode(data, not data) if decoder else data.decode("ascii")
        except UnicodeError as error:
            line += data.count(b"\n", 0, getattr(error, "start", 0))
            raise DataError(f"the text is not valid {encoding}", _NAME_IT, name, line) from error
        yield text.removeprefix("\ufeff") if at_start else text
        line, at_start = line + text.count("\n"), False


def _is_utf8(data: bytes, *, is_whole: bool) -> bool:
    try:
        return "\0" not in codecs.utf_8_decode(data, "strict", is_whole)[0]
    except UnicodeDecodeError:
        return False


def _encoding_of(data: bytes, name: str) -> str:
    # UTF-8 is the default, and is not put to the library, which takes some of it for cp1252.
    if _is_utf8(data, is_whole=len(data) != PIECE):
        return "utf-8"
    from charset_normalizer import from_bytes

    # Nearly any bytes are valid UTF-16, so without its mark it must show the zeros of ASCII.
    known = ["utf_8", "utf_16", "utf_32", "cp1252", *["utf_16_le", "utf_16_be"] * (b"\0" in data)]
    best = from_bytes(data, cp_isolation=known, enable_fallback=False).best()
    if best is None and b"\0" in data:
        raise DataError("this is a binary file, or text in an unknown encoding", _NAME_IT, name)
    if best is None:
        return "utf-8"  # for the error that names a line
    if best.encoding == "cp1252":
        words = re.findall(r"\w{0,20}[^\0-\x7f]\w{0,20}", str(best))
        word = max(words[:20], key=len, default="")
        warn(
            f"{name}: not UTF-8, so read as Windows-1252, which gives {word!r}. "
            "If that is wrong, use --encoding"
        )
    return best.encoding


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
    while len(data) < PIECE:
        has_paused = data.endswith(b"\n") and not select.select([file], [], [], _PAUSE_SECONDS)[0]
        if has_paused or not (more := file.read1(PIECE - len(data))):
            break
        data += more
    return bytes(data)


def read_bytes(path: str, name: str, *, live: bool = False) -> Iterator[bytes]:
    """Yield the bytes of a file or of standard input ("-"), unpacked if they are gzipped.

    If `live`, a piece also ends with any line after which the input pauses.
    """
    try:
        with ExitStack() as stack:
            file: Any = (
                sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
            )
            read = partial(_read_until_pause, file) if live else partial(file.read, PIECE)
            data = read()
            if data.startswith(b"\x1f\x8b"):
                read = partial(gzip.GzipFile(fileobj=_Rewound(data, file)).read, PIECE)
                data = read()
            while data:
                yield data
                data = read()
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise DataError("the gzip data is damaged or cut short", "Copy it again", name) from error
    except (OSError, ValueError) as error:
        cause = f"cannot be read ({getattr(error, 'strerror', error)})"
        raise DataError(cause, "Check the path", name) from error
