"""Kernels through the tuned compiler and cache."""

from collections.abc import Callable
from functools import cache, partial, wraps
from typing import Any

import numba

from chaintag.jit import precompile
from chaintag.jit.cache import KernelCache
from chaintag.jit.compiler import KernelCompiler, RoutineCompiler
from chaintag.jit.signatures import signature_of

# Counting references to arrays (_nrt) makes kernels 5 to 7 times as slow. The C wrapper and the
# rewrites of array expressions are never used, and add up to 15% to the time of compiling.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}

checks_every_call = False  # the tests set it, to hold direct kernels to their annotations


def compile_kernel(function: Callable[..., Any], *, nogil: bool) -> Any:
    dispatcher = numba.njit(nogil=nogil, pipeline_class=KernelCompiler, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function, on_miss=precompile.compile_imported)
    precompile.KERNELS[f"{function.__module__}:{function.__name__}"] = dispatcher
    return dispatcher


def called_directly(dispatcher: Any) -> Any:
    """Wrap a kernel so that calls skip type dispatch, which would add 35% to `predict`."""
    function = dispatcher.py_func
    declared = cache(partial(signature_of, function))
    compiled: list[Callable[..., Any]] = []

    @wraps(function)
    def call(*arguments: Any) -> Any:
        if not compiled:
            compiled.append(dispatcher.compile(declared()))
        if checks_every_call and (given := tuple(map(numba.typeof, arguments))) != declared():
            raise TypeError(f"{function.__name__} takes {declared()}, not {given}")
        return compiled[0](*arguments)

    return call


def compile_routine(function: Callable[..., Any]) -> Any:
    return numba.extending.register_jitable(pipeline_class=RoutineCompiler, **_OPTIONS)(function)
