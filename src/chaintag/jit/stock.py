"""Kernels through Numba's documented interface alone."""

from collections.abc import Callable
from typing import Any

import numba


def compile_kernel(function: Callable[..., Any], *, nogil: bool) -> Any:
    try:
        return numba.njit(function, nogil=nogil, error_model="numpy", cache=True)
    except RuntimeError:  # no folder is writable, or there is no source file to watch
        return numba.njit(function, nogil=nogil, error_model="numpy")


def called_directly(dispatcher: Any) -> Any:
    return dispatcher


def compile_routine(function: Callable[..., Any]) -> Any:
    return numba.extending.register_jitable(error_model="numpy")(function)
