"""Writing files whole or not at all, and where caches live."""

import errno
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from chaintag.errors import ChaintagError

StrPath = str | os.PathLike[str]

_DESCRIPTORS = re.compile(r"/(dev|proc/.+)/fd")
ANY_MODE = 0o777
_NAME_START = 40  # characters of a file's name that its temporary file's repeats


def check_output(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Refuse an output that cannot be written or that is an input, before any work is done.

    Among the inputs, "-" is standard input.
    """
    target = Path(path)
    try:
        if target.is_dir():
            raise ChaintagError(f"{path}: this is a folder. Name a file to write")
        if target.is_file() and any(_is_same_file(target, source) for source in inputs):
            raise ChaintagError(f"{path}: this is also an input. Choose another output")
        if not _is_stream(target):
            probe = _temporary_beside(_replaceable(target))
            probe.touch()
            probe.unlink()
    except OSError as error:
        raise _cannot_write(path, error) from error


@contextmanager
def atomic_write(path: StrPath, modes: int = ANY_MODE) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once all of it is on disk.

    It has the permissions of the file that it replaces, or else the usual ones, within `modes`.
    """
    target = Path(path)
    try:
        if _is_stream(target):
            with target.open("ab") as stream:
                yield stream
            return
        target = _replaceable(target)
        temporary = _temporary_beside(target)
        try:
            with open(temporary, "xb", opener=partial(os.open, mode=modes & 0o666)) as file:
                with suppress(OSError):
                    temporary.chmod(stat.S_IMODE(target.stat().st_mode) & modes)
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            with suppress(OSError):
                temporary.unlink()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _cannot_write(path, error) from error


def allowed_modes(inputs: Iterable[StrPath], output: StrPath | None = None) -> int:
    """Return the permissions that open an output to nobody who cannot read all of these files.

    A private folder around an input counts too, unless it also holds the `output`.
    """
    modes, files = ANY_MODE, set(filter(None, inputs)) if os.name == "posix" else set()
    folders = {
        folder for path in files if output for folder in Path(os.path.realpath(path)).parents
    }
    folders -= set(Path(os.path.realpath(output)).parents) if output else set()
    for path in [*files, *folders]:
        with suppress(OSError, ValueError):
            found = os.fstat(0) if path == "-" else Path(path).stat()
            is_folder = stat.S_ISDIR(found.st_mode)
            others, group = (
                (stat.S_IXOTH, stat.S_IXGRP) if is_folder else (stat.S_IROTH, stat.S_IRGRP)
            )
            if (is_folder or stat.S_ISREG(found.st_mode)) and not found.st_mode & others:
                is_our_group = found.st_mode & group and found.st_gid == os.getegid()
                modes &= stat.S_IRWXU | (stat.S_IRWXG if is_our_group else 0)
    return modes


def encoded(piece: str | bytes) -> bytes:
    """A piece of output, as UTF-8 if it is text."""
    return piece if isinstance(piece, bytes) else piece.encode("utf-8", "backslashreplace")


def remove_temporaries(folder: Path, outputs: Iterable[Path]) -> None:
    """Remove what `atomic_write` left for these outputs in a killed process, and nothing else."""
    starts = {output.name[:_NAME_START] for output in outputs}
    with suppress(OSError):
        for path in folder.glob(".*.????????????.tmp"):
            if path.name[1:].rsplit(".", 2)[0] in starts:
                path.unlink(missing_ok=True)


def make_folder(folder: Path) -> None:
    """Make an output folder, unless it is there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ChaintagError(
            f"{folder}: cannot be made a folder ({error.strerror}). Choose another output"
        ) from error


def cache_folder() -> Path:
    """Where compiled kernels and encoded corpora are kept. It may not exist, nor be writable."""
    if chosen := os.environ.get("CHAINTAG_CACHE_DIR"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("chaintag", appauthor=False)


def _is_same_file(path: Path, source: StrPath) -> bool:
    with suppress(OSError, ValueError):
        return os.path.samestat(path.stat(), os.fstat(0) if source == "-" else Path(source).stat())
    return False


def _is_stream(path: Path) -> bool:
    """Devices, pipes and open descriptors are added to, since a rename would replace them."""
    if not path.exists() or path.is_dir():
        return False
    if not path.is_file() or _DESCRIPTORS.fullmatch(str(path.parent.resolve())):
        return True
    return path.is_symlink() and _is_stream(path.parent / path.readlink())


def _replaceable(path: Path) -> Path:
    """The file that a path leads to. A rename would replace even a read-only one, so ask first."""
    with suppress(FileNotFoundError):
        if not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
            raise PermissionError(errno.EACCES, "it is read-only")
    return path.resolve()


def _temporary_beside(path: Path) -> Path:
    return path.with_name(f".{path.name[:_NAME_START]}.{os.urandom(6).hex()}.tmp")


def _cannot_write(path: StrPath, error: OSError) -> ChaintagError:
    return ChaintagError(
        f"{path}: cannot be written ({error.strerror or error}). "
        "Choose a file that may be written, in a folder that exists and has room"
    )


def is_folder(path: StrPath) -> bool:
    """Whether a path names a folder. Why any other cannot be read is told when it is opened."""
    return path != "-" and os.path.isdir(path)  # noqa: PTH112  (Path.is_dir can raise)
