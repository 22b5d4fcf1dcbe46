"""The decorators that make kernels.

Kernels run without Numba's runtime: they cannot allocate, so callers pass their outputs in, and
in return no reference is counted in a loop. They do not check bounds either; callers validate.
A negative index counts from the end only as a lone constant, as in `offsets[-1]`.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numba
import numpy as np

from chaintag.jit.cache import KernelCache
from chaintag.jit.compiler import KernelCompiler, RoutineCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for kernels. Numba compiles a routine again for each type of integer that it is given, a
# constant counting as a type of its own.
boolean = cast(Callable[[Any], bool], np.bool_)
int64 = cast(Callable[[Any], int], np.int64)

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}

checks_every_call = False  # the tests set it, to hold direct kernels to their first types


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return cast(Function, _dispatcher(function, nogil=True))


def direct_kernel(function: Function) -> Function:
    """A kernel that only Python calls, and always with the same types and array layouts.

    Only its first call works them out, which for many arrays takes longer than a short sentence.
    """
    return _direct(function, _dispatcher(function, nogil=True))


def python_kernel(function: Function) -> Function:
    """A direct kernel that holds the GIL, so that it may use `jit.objects`."""
    return _direct(function, _dispatcher(function, nogil=False))


def routine(function: Function) -> Function:
    """Compile a function that only kernels may call: it has no entry point for Python."""
    register = numba.extending.register_jitable(pipeline_class=RoutineCompiler, **_OPTIONS)
    return cast(Function, register(function))


def _dispatcher(function: Callable[..., Any], *, nogil: bool) -> Any:
    dispatcher = numba.njit(nogil=nogil, pipeline_class=KernelCompiler, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return dispatcher


def _direct(function: Function, dispatcher: Any) -> Function:
    compiled: list[Callable[..., Any]] = []

    @wraps(function)
    def call(*arguments: Any) -> Any:
        if not compiled or checks_every_call:
            types = tuple(map(numba.typeof, arguments))
            if dispatcher.signatures not in ([], [types]):
                raise TypeError(f"{function.__name__} takes {dispatcher.signatures}, not {types}")
            compiled[:] = [dispatcher.compile(types)]
        return compiled[0](*arguments)

    return cast(Function, call)
