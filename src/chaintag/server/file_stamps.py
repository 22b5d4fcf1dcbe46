"""Telling whether a file has changed, without reading it."""

from pathlib import Path

Stamp = tuple[int, int, int]


def stamp(path: Path) -> Stamp | None:
    """Return a file's inode, size and ctime, or None if there is no such file.

    Unlike the modification time, ctime cannot be carried over by a copy.
    """
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns
