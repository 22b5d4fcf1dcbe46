"""Three vectors side by side: a whole row of up to 24 labels, which can stay in registers.

Where a row ends sooner, the band's last vector repeats. So a band is loaded whole before it is
stored, and its lanes are never summed.
"""

from chaintag.arrays import Floats
from chaintag.jit import routine
from chaintag.jit.vectors import LANES, Vector, load, maximum, store

BAND = 3 * LANES

Band = tuple[Vector, Vector, Vector]


@routine
def _lanes(matrix: Floats, lane: int) -> tuple[int, int]:
    last = matrix.shape[1] - LANES
    return min(lane + LANES, last), min(lane + 2 * LANES, last)


@routine
def load_band(matrix: Floats, row: int, lane: int) -> Band:
    second, third = _lanes(matrix, lane)
    return load(matrix, row, lane), load(matrix, row, second), load(matrix, row, third)


@routine
def store_band(matrix: Floats, row: int, lane: int, band: Band) -> None:
    second, third = _lanes(matrix, lane)
    store(matrix, row, lane, band[0])
    store(matrix, row, second, band[1])
    store(matrix, row, third, band[2])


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
