"""Python's objects from inside a kernel, through CPython's stable C interface.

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
# as_integer(number, 0) does too for what is no whole number. It clips one that is too large.
as_integer: Callable[[int, int], int] = _function("PyNumber_AsSsize_t", 2)
clear_error: Callable[[], None] = _function("PyErr_Clear", 0, types.void)

# copy_string(string, address, room, 0) writes its code points as uint32.
copy_string: Callable[[int, int, int, int], int] = _function("PyUnicode_AsUCS4", 4)

# Each of these returns a reference of the caller's own, or 0 and sets an error if memory is short.
new_list: Callable[[int], int] = _function("PyList_New", 1)
new_slice: Callable[[int, int, int], int] = _function("PyList_GetSlice", 3)
new_instance: Callable[[int, int], int] = _function("PyType_GenericAlloc", 2)  # (type, 0)
new_integer: Callable[[int], int] = _function("PyLong_FromSsize_t", 1)
new_substring: Callable[[int, int, int], int] = _function("PyUnicode_Substring", 3)
new_float: Callable[[float], int] = types.ExternalFunction(
    "PyFloat_FromDouble", types.intp(types.float64)
)
new_reference: Callable[[int], int] = _function("Py_NewRef", 1)

# For an object that can be part of no cycle, and so need not slow the garbage collector.
untrack: Callable[[int], None] = _function("PyObject_GC_UnTrack", 1, types.void)

list_size: Callable[[int], int] = _function("PyList_Size", 1)
list_item: Callable[[int, int], int] = _function("PyList_GetItem", 2)  # borrowed: our lists only
set_item: Callable[[int, int, int], int] = _function("PyList_SetItem", 3, types.intc)  # takes one

_append: Callable[[int, int], int] = _function("PyList_Append", 2, types.intc)
_set_field: Callable[[int, int, int], int] = _function("PyObject_GenericSetAttr", 3, types.intc)
drop_reference: Callable[[int], None] = _function("Py_DecRef", 1, types.void)  # 0 is allowed
_new_reference_to_type: Callable[[int], int] = _function("PyObject_Type", 1)


@routine
def append(items: int, new: int) -> bool:
    """Hand a new reference over to a list. Return whether it could be made and added."""
    is_added = new != 0 and _append(items, new) == 0
    drop_reference(new)
    return is_added


@routine
def set_field(instance: int, name: int, new: int) -> bool:
    """Hand a new reference over to a field, even of a frozen dataclass. Return if it was set."""
    is_set = new != 0 and _set_field(instance, name, new) == 0
    drop_reference(new)
    return is_set


@routine
def type_of(instance: int) -> int:
    kind = _new_reference_to_type(instance)
    drop_reference(kind)  # the instance keeps it alive
    return kind
