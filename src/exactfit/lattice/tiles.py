"""A matrix product for kernels, which works in place on slices and skips zeros.

The transforms of a reduction are triangular or block diagonal, and most columns of a basis need
fewer limbs than its longest. BLAS would multiply all those zeros, and copy every slice.
"""

import numpy as np

from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Slice, inlined, kernel, subroutine
from exactfit.runtime.simd import (
    LANES,
    TILE,
    add_product,
    aligned_zeros,
    exceeds,
    load,
    splat,
    store,
    tile_product,
    track,
)

_CACHED = 1 << 16  # entries of the left factor that are worked on at once: half a megabyte


@subroutine
def _supports(left: Floats) -> np.ndarray:
    """For each tile of rows, the range of columns outside which it is zero."""
    rows, inner = left.shape
    supports = np.empty(((rows + TILE - 1) // TILE, 2), np.int64)
    for tile in range(len(supports)):
        start, stop = inner, 0
        for i in range(tile * TILE, min(rows, (tile + 1) * TILE)):
            low, high = 0, inner
            while low < start and left[i, low] == 0:
                low += 1
            while high > stop and left[i, high - 1] == 0:
                high -= 1
            start, stop = low, high
        supports[tile, 0], supports[tile, 1] = start, stop
    return supports


@inlined
def _is_zero(matrix: Floats, row: int, column: int) -> bool:
    return not exceeds(track(splat(0.0), load(matrix, row, column)), 0.0)


@subroutine
def accumulate(total: Floats, sign: float, left: Floats, right: Floats) -> None:
    """``total += sign * left @ right``. Rows are contiguous, and whole vectors in `right`."""
    rows, inner = left.shape
    supports, scratch = _supports(left), aligned_zeros(inner + TILE, LANES)
    panel, sums, factor = scratch[:inner], scratch[inner:], splat(sign)
    batch = max(1, _CACHED // (TILE * inner + 1))
    for first in range(0, len(supports), batch):
        last, start, stop = min(first + batch, len(supports)), inner, 0
        for tile in range(first, last):
            start, stop = min(start, supports[tile, 0]), max(stop, supports[tile, 1])
        for column in range(0, right.shape[1], LANES):
            low, high = start, stop
            while low < high and _is_zero(right, low, column):
                low += 1
            while low < high and _is_zero(right, high - 1, column):
                high -= 1
            for k in range(low, high):
                store(panel, k, 0, load(right, k, column))
            for tile in range(first, last):
                row, begin, end = (
                    tile * TILE,
                    max(low, supports[tile, 0]),
                    min(high, supports[tile, 1]),
                )
                if begin >= end:
                    continue
                tile_product(sums, left, row, panel, begin, end)
                for i in range(row, min(rows, row + TILE)):
                    value = add_product(load(total, i, column), factor, load(sums, i - row, 0))
                    store(total, i, column, value)


@kernel
def product(sign: float, left: Slice, right: Slice) -> Floats:
    """``sign * left @ right``, as in `accumulate`."""
    total = aligned_zeros(len(left), right.shape[1])
    accumulate(total, sign, left, right)
    return total
