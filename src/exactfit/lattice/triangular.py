"""The triangular factor of a basis, and size reduction on it.

Row `i` of a factor stands for ``2^exponents[i]`` times itself, so that rows whose lengths differ
by more than the range of float64 can share it. Transforms are scaled in the same way.
"""

import math

import numpy as np
from scipy.linalg import blas

from exactfit.lattice.limbs import Exponents
from exactfit.lattice.tiles import accumulate, product
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Grid, Line, kernel, subroutine
from exactfit.runtime.simd import (
    LANES,
    add_product,
    aligned_zeros,
    lane_sum,
    load,
    padded,
    splat,
    store,
)

_LEAF = 32  # rows that Babai's rule takes whole; empirical
_PANEL, _MANY_ROWS = 32, 160  # reflections that are applied together, if to so many rows; empirical
_RISE, _CLIFF = 16, 200  # bits of rise: worth a cut if it lasts; too much for a block's squares


@subroutine
def _normal(work: Grid, k: int, normals: Grid, slot: int) -> float:
    """Store the normal, of squared length 2, that reflects row k onto axis k; return its image."""
    start, width, squares = k & -LANES, work.shape[1], splat(0.0)
    for j in range(start, width):
        normals[slot, j] = work[k, j] if j >= k else 0.0
    for j in range(start, width, LANES):
        squares = add_product(squares, load(normals, slot, j), load(normals, slot, j))
    length = math.copysign(math.sqrt(lane_sum(squares)), work[k, k])
    normals[slot, k] += length
    scale = splat(1 / math.sqrt(length * normals[slot, k]) if length else 0.0)
    for j in range(start, width, LANES):
        store(normals, slot, j, add_product(splat(0.0), scale, load(normals, slot, j)))
    return -length


@subroutine
def _reflect(work: Grid, first: int, stop: int, normals: Grid, start: int) -> None:
    """Reflect these rows in the one normal and then in the other."""
    width, products = work.shape[1], splat(0.0)
    for j in range(start, width, LANES):
        products = add_product(products, load(normals, 0, j), load(normals, 1, j))
    overlap = lane_sum(products)
    for i in range(first, stop):
        one, other = splat(0.0), splat(0.0)
        for j in range(start, width, LANES):
            row = load(work, i, j)
            one = add_product(one, row, load(normals, 0, j))
            other = add_product(other, row, load(normals, 1, j))
        along = lane_sum(one)
        one, other = splat(-along), splat(along * overlap - lane_sum(other))
        for j in range(start, width, LANES):
            row = add_product(load(work, i, j), one, load(normals, 0, j))
            store(work, i, j, add_product(row, other, load(normals, 1, j)))


@subroutine
def _reflect_together(rows: Floats, normals: Floats) -> None:
    """Reflect the rows in each normal in turn, by two products (Bischof and Van Loan's WY form)."""
    count, width = normals.shape
    turned, overlaps = np.ascontiguousarray(normals.T), np.zeros((count, count))
    accumulate(overlaps, 1.0, normals, turned)
    mixing = np.eye(count)  # the inverse of the overlaps' upper triangle, with ones on its diagonal
    for i in range(count - 1, -1, -1):
        for j in range(i + 1, count):
            for k in range(0, count, LANES):
                mixed = add_product(load(mixing, i, k), splat(-overlaps[i, j]), load(mixing, j, k))
                store(mixing, i, k, mixed)
    duals, along = aligned_zeros(width, count), aligned_zeros(len(rows), count)
    accumulate(duals, 1.0, turned, mixing)
    accumulate(along, 1.0, rows, duals)
    accumulate(rows, -1.0, along, normals)


@kernel
def factor(
    floats: Grid, exponents: Exponents, lengths: Line, others: Grid
) -> tuple[Floats, Floats]:
    """The rows, and then `others`, in the rows' Gram-Schmidt frame; and log2 of its lengths.

    Householder reflections, two at a time to halve the traffic with the cache, and a panel at a
    time while many rows are left. LAPACK is slower at these sizes, and no kernel can call it.
    """
    rank, columns = floats.shape
    rows, width = rank + len(others), padded(columns)
    work = aligned_zeros(rows, width)
    for i in range(rows):
        source = floats[i] if i < rank else others[i - rank]
        for j in range(columns):
            work[i, j] = source[j]
    lower, profile = np.zeros((rows, rank)), np.empty(rank)
    for first in range(0, rank, _PANEL):
        last = min(first + _PANEL, rank)
        stop = last if last - first == _PANEL and rows - last >= _MANY_ROWS else rows
        panel = aligned_zeros(_PANEL, width)
        for k in range(first, last, 2):
            start, count, normals = k & -LANES, min(2, rank - k), panel[k - first :]
            lower[k, k] = _normal(work, k, normals, np.int64(0))
            if count == 2:
                _reflect(work, k + 1, k + 2, normals, start)
                lower[k + 1, k + 1] = _normal(work, k + 1, normals, np.int64(1))
            _reflect(work, k + count, stop, normals, start)
        if stop < rows:
            _reflect_together(work[stop:, first:], panel[:, first:])
    for i in range(rows):
        for j in range(min(i, rank)):
            lower[i, j] = work[i, j]
        if i < rank:
            noise = lengths[i] - 53
            profile[i] = math.log2(abs(lower[i, i]) + 2.0**-900) + exponents[i]
            if profile[i] < noise:  # all rounding error, and unsafe to divide by
                profile[i], lower[i, i] = noise, 2.0 ** (noise - exponents[i])
    return lower, profile


@kernel
def segments(profile: Line) -> tuple[Exponents, float]:
    """Cuts where the profile rises so that no swap can cross, and its deepest fall."""
    size = len(profile)
    lowest_after = np.empty(size)
    lowest = np.inf
    for k in range(size - 1, -1, -1):
        lowest = lowest_after[k] = min(lowest, profile[k])
    cuts, count = np.zeros(size + 1, np.int64), 1
    lowest, highest, fall = profile[0], profile[0], 0.0
    for k in range(1, size):
        if lowest_after[k] > max(highest, lowest + _RISE) or profile[k] > lowest + _CLIFF:
            cuts[count], count = k, count + 1
            lowest = highest = profile[k]
        lowest, highest = min(lowest, profile[k]), max(highest, profile[k])
        fall = max(fall, highest - profile[k])
    cuts[count] = size
    return cuts[: count + 1], fall


@kernel
def nearest_planes(
    rows: Grid, outer: Exponents, lower: Grid, inner: Exponents, nested: bool
) -> Floats:
    """The multiples that Babai's rule adds to `rows`, which it does in place. O(size^2) a row.

    If `nested`, `rows` is a copy of `lower`, and each is reduced against those before it.
    """
    multipliers = np.zeros((len(rows), len(lower)))
    for i in range(len(rows)):
        for j in range((i if nested else len(lower)) - 1, -1, -1):
            gap = max(-600, min(600, outer[i] - inner[j]))
            scale = math.ldexp(1.0, gap) if gap else 1.0
            multiple = np.rint(rows[i, j] / lower[j, j] * scale) / scale
            if multiple != 0:
                multipliers[i, j] = -multiple
                for k in range(np.uintp(j + 1)):
                    rows[i, k] -= multiple * lower[np.uintp(j), k]
    return multipliers


def _seysen(lower: Floats, exponents: Exponents, transform: Floats) -> None:
    """Reduce `lower` in place, by halves. O(size^3), nearly all in matrix products.

    Babai's rule alone lets the inverse of the factor grow exponentially with the size. Rounding a
    half's coordinates in the other half's basis (Seysen) keeps both small.
    """
    size = len(lower)
    if size <= _LEAF:
        rows = lower.copy()
        transform[:] = np.eye(size) + nearest_planes(rows, exponents, lower.copy(), exponents, True)
        lower[:] = rows
        return
    cut = padded(size // 2 - LANES // 2)
    top, bottom = slice(cut), slice(cut, size)
    for half in (top, bottom):
        _seysen(lower[half, half], exponents[half], transform[half, half])
    below = product(1.0, transform[bottom, bottom], lower[bottom, top])
    coordinates = np.ascontiguousarray(blas.dtrsm(1.0, lower[top, top].T, below.T).T)
    if np.ptp(exponents):
        gaps = np.clip(exponents[bottom, None] - exponents[top], -600, 600)
        multipliers = np.ldexp(np.rint(np.ldexp(coordinates, gaps)), -gaps)
    else:
        multipliers = np.rint(coordinates)
    lower[bottom, top] = below + product(-1.0, multipliers, lower[top, top])
    transform[bottom, top] = product(-1.0, multipliers, transform[top, top])


def size_reduce(lower: Floats, exponents: Exponents) -> Floats:
    """Size-reduce a factor in place, and return the transform, which has a column per basis row.

    The transform is triangular with a unit diagonal, hence unimodular whatever rounding did to
    it. Rows past the basis go to their nearest plane; their own unit entries are left out.
    """
    rank = lower.shape[1]
    transform = np.zeros(lower.shape)
    basis, rest = slice(rank), slice(rank, None)
    _seysen(lower[basis], exponents[basis], transform[basis])
    if len(lower) > rank:
        found = nearest_planes(lower[rest], exponents[rest], lower[basis], exponents[basis], False)
        transform[rest] = found @ transform[basis]
    return transform
