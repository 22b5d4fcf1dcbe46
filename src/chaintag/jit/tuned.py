"""Kernels through the tuned compiler and cache."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numba

from chaintag.jit.cache import KernelCache
from chaintag.jit.compiler import KernelCompiler, RoutineCompiler

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}

checks_every_call = False  # the tests set it, to hold direct kernels to their first types


def compile_kernel(function: Callable[..., Any], *, nogil: bool) -> Any:
    dispatcher = numba.njit(nogil=nogil, pipeline_class=KernelCompiler, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return dispatcher


def compile_direct(function: Callable[..., Any], *, nogil: bool) -> Any:
    """Only the first call works out the arguments' types."""
    dispatcher = compile_kernel(function, nogil=nogil)
    compiled: list[Callable[..., Any]] = []

    @wraps(function)
    def call(*arguments: Any) -> Any:
        if not compiled or checks_every_call:
            types = tuple(map(numba.typeof, arguments))
            if dispatcher.signatures not in ([], [types]):
                raise TypeError(f"{function.__name__} takes {dispatcher.signatures}, not {types}")
            compiled[:] = [dispatcher.compile(types)]
        return compiled[0](*arguments)

    return call


def compile_routine(function: Callable[..., Any]) -> Any:
    return numba.extending.register_jitable(pipeline_class=RoutineCompiler, **_OPTIONS)(function)
