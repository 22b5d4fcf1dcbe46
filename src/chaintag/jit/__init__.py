"""The two decorators that make kernels.

Kernels run without Numba's runtime: they cannot allocate, so callers pass their outputs in, and
in return no reference is counted in a loop. They do not check bounds either; callers validate.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from chaintag.jit.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def routine(function: Function) -> Function:
    """Compile a function that only kernels may call: it has no entry point for Python."""
    return cast(Function, numba.extending.register_jitable(**_OPTIONS)(function))
