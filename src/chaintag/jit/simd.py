"""SIMD: a vector of eight float32 for kernels, which LLVM lowers for AVX2, AVX-512 or NEON.

Loops over a dozen labels are too short for the compiler to vectorise well by itself. No operation
here is fused or reordered, so infinities and NaN behave as usual.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from chaintag.core.arrays import Floats
from chaintag.jit import routine

LANES = 8

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


class Vector(Protocol):
    """What a type checker knows of a vector; only kernels can hold one."""

    def __add__(self, other: "Vector") -> "Vector": ...
    def __sub__(self, other: "Vector") -> "Vector": ...
    def __mul__(self, other: "Vector") -> "Vector": ...
    def __truediv__(self, other: "Vector") -> "Vector": ...


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


_VECTOR = _VectorType()


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    type_callable(function)(lambda _: lambda a, b: _VECTOR if a == b == _VECTOR else None)
    lower_builtin(function, _VECTOR, _VECTOR)(
        lambda _context, builder, _signature, operands: getattr(builder, instruction)(*operands)
    )


_define_operator(operator.add, "fadd")
_define_operator(operator.iadd, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _instruction(signature: Any, build: Callable[..., Any]) -> Any:
    """Return an intrinsic whose code `build(builder, *operands)` writes."""

    def generate(_context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        return build(builder, *operands)

    typers = {
        1: lambda _, a: (signature, generate),
        2: lambda _, a, b: (signature, generate),
        4: lambda _, a, b, c, d: (signature, generate),
    }
    return intrinsic(typers[len(signature.args)])


def _address(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    matrix = context.make_array(signature.args[0])(context, builder, operands[0])
    width = builder.extract_value(matrix.shape, 1)
    index = builder.add(builder.mul(operands[1], width), operands[2])
    return builder.bitcast(builder.gep(matrix.data, [index]), _FLOATS.as_pointer())


def _is_matrix(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.ndim == 2 and array.layout == "C")


def _load(_: Any, matrix: Any, row: Any, lane: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.load(_address(context, builder, signature, operands), typ=_FLOATS, align=4)

    return (_VECTOR(matrix, types.intp, types.intp), generate) if _is_matrix(matrix) else None


def _store(_: Any, matrix: Any, row: Any, lane: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        builder.store(operands[3], _address(context, builder, signature, operands), align=4)
        return context.get_dummy_value()

    signature = types.void(matrix, types.intp, types.intp, _VECTOR)
    return (signature, generate) if _is_matrix(matrix) else None


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    signature = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), operands)


def _constant(value: float, kind: Any = _FLOATS) -> Any:
    return ir.Constant(kind, [value] * LANES)


def _splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.Constant(_FLOATS, ir.Undefined), value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, _constant(0, _INTEGERS))


def _where_greater(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), then, otherwise)


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return _where_greater(builder, a, b, a, b)


def _across_lanes(combine: Callable[..., Any]) -> Any:
    def build(builder: Any, vector: Any) -> Any:
        for distance in (4, 2, 1):
            partners = ir.Constant(_INTEGERS, [lane ^ distance for lane in range(LANES)])
            vector = combine(builder, vector, builder.shuffle_vector(vector, vector, partners))
        return builder.extract_element(vector, cgutils.int32_t(0))

    return _instruction(types.float32(_VECTOR), build)


def _exp(builder: Any, x: Any) -> Any:
    """Emit exp(x) = 2^n exp(r), with n = round(x / ln 2) and a Taylor series for the rest r."""
    rounder = _constant(1.5 * 2**23)  # adding it leaves the nearest integer in the low bits
    shifted = builder.fadd(builder.fmul(x, _constant(1 / math.log(2))), rounder)
    n = builder.fsub(shifted, rounder)
    ln2_high = 355 / 512  # few bits, so that its product with n is exact
    rest = builder.fsub(x, builder.fmul(n, _constant(ln2_high)))
    rest = builder.fsub(rest, builder.fmul(n, _constant(math.log(2) - ln2_high)))
    series = _constant(1 / math.factorial(6))
    for power in range(5, -1, -1):
        series = builder.fadd(builder.fmul(series, rest), _constant(1 / math.factorial(power)))
    exponent = builder.shl(builder.bitcast(shifted, _INTEGERS), _constant(23, _INTEGERS))
    return builder.bitcast(builder.add(builder.bitcast(series, _INTEGERS), exponent), _FLOATS)


# load(matrix, row, lane) is matrix[row, lane : lane + LANES].
load: Callable[[Floats, Any, int], Vector] = intrinsic(_load)
store: Callable[[Floats, Any, int, Vector], None] = intrinsic(_store)
splat: Callable[[Any], Vector] = _instruction(_VECTOR(types.float32), _splat)
maximum: Callable[[Vector, Vector], Vector] = _instruction(_VECTOR(_VECTOR, _VECTOR), _maximum)
# where_greater(a, b, then, otherwise), lane by lane.
where_greater: Callable[[Vector, Vector, Vector, Vector], Vector] = _instruction(
    _VECTOR(_VECTOR, _VECTOR, _VECTOR, _VECTOR), _where_greater
)
# Only for arguments within ±87, where the result is a normal float32.
exp: Callable[[Vector], Vector] = _instruction(_VECTOR(_VECTOR), _exp)
sqrt: Callable[[Vector], Vector] = _instruction(
    _VECTOR(_VECTOR), lambda builder, x: _call(builder, f"llvm.sqrt.v{LANES}f32", _FLOATS, x)
)
lane_sum: Callable[[Vector], float] = _across_lanes(lambda builder, a, b: builder.fadd(a, b))
lane_max: Callable[[Vector], float] = _across_lanes(_maximum)


def padded(labels: int) -> int:
    """Return the width of a row of label scores, rounded up to a whole number of vectors."""
    return -(-labels // LANES) * LANES


def widened(matrix: Floats, width: int, fill: float) -> Floats:
    """Return a copy of a matrix with `width` columns, of which the new ones hold `fill`."""
    wider = np.full((len(matrix), width), fill, np.float32)
    wider[:, : matrix.shape[1]] = matrix
    return wider


# A band is three vectors side by side: a whole row of up to 24 labels, which can stay in registers.
# Where a row ends sooner, the band's last vector repeats. So a band is loaded whole before it is
# stored, and its lanes are never summed.
BAND = 3 * LANES

Band = tuple[Vector, Vector, Vector]
Lanes = tuple[int, int, int]  # where each of its vectors starts


@routine
def band_lanes(matrix: Floats, lane: int) -> Lanes:
    """Return the lanes of the band that starts at `lane`, in any matrix as wide as this one."""
    last = matrix.shape[1] - LANES
    return lane, min(lane + LANES, last), min(lane + 2 * LANES, last)


@routine
def load_band(matrix: Floats, row: int, lanes: Lanes) -> Band:
    return load(matrix, row, lanes[0]), load(matrix, row, lanes[1]), load(matrix, row, lanes[2])


@routine
def store_band(matrix: Floats, row: int, lanes: Lanes, band: Band) -> None:
    store(matrix, row, lanes[0], band[0])
    store(matrix, row, lanes[1], band[1])
    store(matrix, row, lanes[2], band[2])


@routine
def band_max(band: Band) -> float:
    return lane_max(maximum(band[0], maximum(band[1], band[2])))


@routine
def band_of(vector: Vector) -> Band:
    return vector, vector, vector


@routine
def plus(a: Band, b: Band) -> Band:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@routine
def times(band: Band, factor: Vector) -> Band:
    return band[0] * factor, band[1] * factor, band[2] * factor


@routine
def band_maximum(a: Band, b: Band) -> Band:
    return maximum(a[0], b[0]), maximum(a[1], b[1]), maximum(a[2], b[2])
