"""Large arrays, placed for speed."""

import math
import mmap
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_LINE, _HUGE_PAGE = 64, 2 << 20  # bytes


def aligned_zeros(*shape: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """An array that starts on a cache line. A large one takes memory only as it is written.

    It asks for huge pages, with which the processor finds a row sooner.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < _HUGE_PAGE:
        buffer = np.zeros(size + _LINE, np.uint8)
    else:  # malloc might hand out used memory, and clear all of it
        pages = _fresh_pages(size + -size % _HUGE_PAGE)
        with suppress(AttributeError, OSError):
            pages.madvise(mmap.MADV_HUGEPAGE)
        buffer = np.frombuffer(pages, np.uint8)
    skip = -buffer.ctypes.data % _LINE
    return buffer[skip : skip + size].view(dtype).reshape(shape)


def reserve(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Room for a worst case that seldom comes, which takes memory a small page at a time."""
    size_in_bytes = size * np.dtype(dtype).itemsize
    if size_in_bytes < 2 * _HUGE_PAGE:  # from there on, NumPy would ask for huge pages
        return np.empty(size, dtype)
    return np.frombuffer(_fresh_pages(size_in_bytes), dtype)


def _fresh_pages(size: int) -> mmap.mmap:
    try:
        return mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    except OSError as error:
        raise MemoryError(f"cannot allocate {size:,} bytes") from error
