"""A kernel's Numba signature, read from its annotations."""

from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba import types

_SCALARS = {bool: types.boolean, int: types.int64, float: types.float64}


def signature_of(function: Callable[..., Any]) -> tuple[Any, ...]:
    """Return the Numba types of a function's parameters, or of a named tuple's fields."""
    hints = get_type_hints(function, include_extras=True)
    return tuple(_type_of(hint) for name, hint in hints.items() if name != "return")


def _type_of(hint: Any, axes: int = 1) -> Any:
    if get_origin(hint) is Annotated:  # with a number of axes, or with what kernels get instead
        inner, note = get_args(hint)
        return _type_of(inner, note) if isinstance(note, int) else _type_of(note)
    if hint in _SCALARS:
        return _SCALARS[hint]
    if hasattr(hint, "_fields"):
        return types.BaseTuple.from_types(signature_of(hint), hint)
    while get_args(hint):  # from NDArray[np.int32] down to np.int32
        hint = get_args(hint)[-1]
    return types.Array(numba.from_dtype(np.dtype(hint)), axes, "C")
