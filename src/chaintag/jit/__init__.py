"""The decorators that make kernels.

Kernels never allocate, so callers pass their outputs in. They do not check bounds either; callers
validate. A negative index counts from the end only as a lone constant, as in `offsets[-1]`.

The tuned compiler and cache build on Numba's internals, so they serve only the versions that they
were tested with. Any other version compiles the same kernels in its stock way, to the same results.
"""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

TUNED_VERSIONS = ("0.62.", "0.63.", "0.64.", "0.65.", "0.66.", "0.67.", "0.68.")
IS_TUNED = numba.__version__.startswith(TUNED_VERSIONS) and not os.getenv("CHAINTAG_STOCK_NUMBA")

if IS_TUNED:
    from chaintag.jit.tuned import called_directly, compile_kernel, compile_routine
else:
    from chaintag.jit.stock import called_directly, compile_kernel, compile_routine

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for kernels. Numba compiles a routine again for each type of integer that it is given, a
# constant counting as a type of its own.
boolean = cast(Callable[[Any], bool], np.bool_)
int64 = cast(Callable[[Any], int], np.int64)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return cast(Function, compile_kernel(function, nogil=True))


def direct_kernel(function: Function) -> Function:
    """Compile a kernel that only Python calls, and always with the types of its annotations."""
    return direct(kernel(function))


def direct(compiled: Function) -> Function:
    """Return an entry point without type checks for a kernel that other kernels call too."""
    return cast(Function, called_directly(compiled))


def python_kernel(function: Function) -> Function:
    """Compile a direct kernel that holds the GIL, so that it may use `jit.objects`."""
    return direct(cast(Function, compile_kernel(function, nogil=False)))


def routine(function: Function) -> Function:
    """Compile a function that only kernels may call: it has no entry point for Python."""
    return cast(Function, compile_routine(function))
