"""Python's lists and strings from inside a kernel, through CPython's stable C interface.

An object is its `id`, and the caller keeps it alive. Only a `python_kernel` may use these.
"""

from collections.abc import Callable
from typing import Any

from numba import types

from chaintag.jit import routine


def _function(name: str, arguments: int, result: Any = types.intp) -> Any:
    return types.ExternalFunction(name, result(*[types.intp] * arguments))


# For an object that is no string, this returns -1 and sets an error.
string_length: Callable[[int], int] = _function("PyUnicode_GetLength", 1)
clear_error: Callable[[], None] = _function("PyErr_Clear", 0, types.void)

# copy_string(string, address, room, 0) writes its code points as uint32.
copy_string: Callable[[int, int, int, int], int] = _function("PyUnicode_AsUCS4", 4)

new_list: Callable[[int], int] = _function("PyList_New", 1)  # 0 if memory is short
list_size: Callable[[int], int] = _function("PyList_Size", 1)
list_item: Callable[[int, int], int] = _function("PyList_GetItem", 2)  # lends a reference
set_item: Callable[[int, int, int], int] = _function("PyList_SetItem", 3, types.intc)  # takes one
add_reference: Callable[[int], None] = _function("Py_IncRef", 1, types.void)
_drop_reference: Callable[[int], None] = _function("Py_DecRef", 1, types.void)
_new_reference_to_type: Callable[[int], int] = _function("PyObject_Type", 1)


@routine
def type_of(instance: int) -> int:
    kind = _new_reference_to_type(instance)
    _drop_reference(kind)  # the instance keeps it alive
    return kind
