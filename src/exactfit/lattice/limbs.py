"""Exact integer matrices whose products run in float64.

A matrix is an array of shape (rows, limbs, columns), with the columns padded to whole vectors.
Limb `t` counts units of 2^(21 t) and is at most 2^20 in size. Every sum in a product is a
whole number below 2^53, so none is rounded.
"""

import math
from typing import TypeAlias

import numpy as np

from exactfit.lattice import bit_planes
from exactfit.lattice.tiles import accumulate
from exactfit.numbers.matrix import Floats, Integers
from exactfit.runtime.compiling import BitPlanes, Counts, Cube, Grid, Line, kernel, subroutine
from exactfit.runtime.simd import (
    LANES,
    add_product,
    aligned_empty,
    aligned_zeros,
    exceeds,
    keep_rolled,
    lane_sum,
    load,
    nearest,
    padded,
    splat,
    store,
    track,
)

Limbs: TypeAlias = Cube
Exponents: TypeAlias = Counts

LIMB_BITS = 21
_BASE = float(1 << LIMB_BITS)
_UNITS = 1 << LIMB_BITS * np.arange(3, dtype=np.int64)  # of the limbs that one word holds
_FACTOR_BITS = 31  # a row of factors may sum to this many bits, and one more after rounding
_MOST_TERMS = 3000  # products of two limbs that a sum has room for, beside those of such a row
_FLOAT_LIMBS = 12  # how many of a row's leading limbs reach its float64 image


@subroutine
def _flat(limbs: Limbs) -> Grid:
    return limbs.reshape(limbs.shape[0], limbs.shape[1] * limbs.shape[2])


@subroutine
def _widened(limbs: Limbs, count: int) -> Grid:
    """A flat copy with room for `count` limbs."""
    source = _flat(limbs)
    copy = aligned_empty(len(limbs), count * limbs.shape[2])
    for i in range(len(limbs)):
        for place in range(0, copy.shape[1], LANES):
            store(copy, i, place, load(source, i, place) if place < source.shape[1] else splat(0.0))
    return copy


@subroutine
def _carry(sums: Grid, width: int) -> int:
    """Turn whole sums below 2^52.9 into proper limbs, in place. Returns how many are in use.

    The last two limbs must be room for the carries.
    """
    used, one, down, up = 0, splat(1.0), splat(1 / _BASE), splat(-_BASE)
    for i in range(len(sums)):
        for lane in range(0, width, LANES):
            carry = splat(0.0)
            for place in range(lane, sums.shape[1], width):
                keep_rolled()
                value = add_product(carry, one, load(sums, i, place))
                carry = nearest(add_product(splat(0.0), value, down))
                value = add_product(value, carry, up)
                store(sums, i, place, value)
                if place > used and exceeds(track(splat(0.0), value), 0.0):
                    used = place
    return used // width + 1


@subroutine
def _trimmed(sums: Grid, count: int, width: int) -> Limbs:
    """The first `count` limbs, moved together in the same memory."""
    rows, length = len(sums), count * width
    kept = sums.reshape(sums.size)[: rows * length].reshape(rows, length)
    for i in range(rows):
        for place in range(0, length, LANES):
            store(kept, i, place, load(sums, i, place))
    return kept.reshape(rows, count, width)


@subroutine
def _scaled(value: float, exponent: int) -> float:
    """``ldexp``, without a call where the power of two is a float."""
    if abs(exponent) > 1000:
        return math.ldexp(value, exponent)
    return value * np.int64((exponent + 1023) << 52).view(np.float64)


@subroutine
def _row_bits(factors: Grid, outer: Exponents, inner: Exponents, is_level: bool) -> int:
    """A bound on the bits of the sum of the sizes in any row of the scaled factors."""
    (rows, columns), top = factors.shape, 0
    if is_level:
        peaks = np.zeros(columns)
        for i in range(rows):
            for j in range(columns):
                peaks[j] = max(peaks[j], abs(factors[i, j]))
        return math.frexp(peaks.sum())[1]
    for i in range(rows):
        for j in range(columns):
            if factors[i, j] != 0:
                top = max(top, math.frexp(factors[i, j])[1] + outer[i] - inner[j])
    return top + math.frexp(float(columns))[1]


@kernel
def add_multiples(
    total: Limbs, factors: Grid, outer: Exponents, inner: Exponents, limbs: Limbs
) -> Limbs:
    """``total + F @ limbs``, exactly, for the whole numbers nearest to the finite floats
    ``F[i, j] = factors[i, j] * 2^(outer[i] - inner[j])``. They may be of any size.

    `limbs` may have up to 7,000 rows.
    """
    (rows, columns), (_, count, width), is_level = factors.shape, limbs.shape, True
    for i in range(rows):
        is_level &= outer[i] == inner[0]
    for j in range(columns):
        is_level &= inner[j] == inner[0]
    excess = _row_bits(factors, outer, inner, is_level) - _FACTOR_BITS
    highest = max(0, (excess + LIMB_BITS - 1) // LIMB_BITS)
    sums, plane = _widened(total, max(total.shape[1], highest + count) + 2), np.empty_like(factors)
    if is_level and not highest:
        np.rint(factors, plane)
        accumulate(sums, 1.0, plane, _flat(limbs))
        return _trimmed(sums, _carry(sums, width), width)
    rest, terms = factors.copy(), 0
    for offset in range(highest, -1, -1):  # peel off the leading bits of the factors
        is_last, is_zero = True, True
        for i in range(rows):
            for j in range(columns):
                shift = outer[i] - inner[j] - LIMB_BITS * offset
                plane[i, j] = np.rint(_scaled(rest[i, j], shift))
                rest[i, j] -= _scaled(plane[i, j], -shift)
                is_last, is_zero = is_last & (rest[i, j] == 0), is_zero & (plane[i, j] == 0)
        if not is_zero:
            if terms and terms + columns > _MOST_TERMS:
                _carry(sums, width)
                terms = 0
            accumulate(sums[:, offset * width :], 1.0, plane, _flat(limbs))
            terms += columns
        if is_last:
            break
    return _trimmed(sums, _carry(sums, width), width)


@kernel
def multiply(factors: Grid, limbs: Limbs) -> Limbs:
    """The exact product of a matrix of finite whole floats and `limbs`."""
    rows, columns = factors.shape
    nothing = np.empty((rows, 0, limbs.shape[2]))
    return add_multiples(
        nothing, factors, np.zeros(rows, np.int64), np.zeros(columns, np.int64), limbs
    )


@kernel
def append_digits(
    limbs: Limbs, digits: Grid, shifts: Exponents, rank: int, first_own: int, first: int
) -> Limbs:
    """Turn the rows ``[U | R]`` into ``[U | R 2^shifts + U digits[:rank]]``.

    Rows from `first_own` on also get one of the later rows of `digits` each. The multipliers U are
    read from the column `first` on. Digits and 2^shifts are at most 2^36, and `rank` at most 5,001.
    """
    rows, count, width = limbs.shape
    fed = len(shifts)
    span, both = padded(fed), padded(2 * fed)
    planes, product = np.zeros((rank, both)), np.zeros((rows * count, both))
    for i in range(rank):
        for j in range(fed):
            planes[i, fed + j] = np.rint(digits[i, j] * (1 / _BASE))
            planes[i, j] = digits[i, j] - planes[i, fed + j] * _BASE
    accumulate(product, 1.0, limbs.reshape(rows * count, width)[:, first : first + rank], planes)
    residuals = aligned_zeros(rows, (count + 3) * span)
    for j in range(fed):
        high = float((1 << shifts[j]) >> LIMB_BITS)
        low = 0.0 if high else float(1 << shifts[j])
        for i in range(rows):
            pending = digits[rank + i - first_own, j] if i >= first_own else 0.0
            for t in range(count):
                row, old = np.uintp(i * count + t), limbs[i, t, np.uintp(rank + j)]
                residuals[i, np.uintp(t * span + j)] = product[row, j] + old * low + pending
                pending = product[row, np.uintp(fed + j)] + old * high
            residuals[i, count * span + j] = pending
    count = max(count, _carry(residuals, span))
    result = _widened(limbs, count)
    for i in range(rows):
        for t in range(count):
            for j in range(fed):
                keep_rolled()
                result[i, np.uintp(t * width + rank + j)] = residuals[i, np.uintp(t * span + j)]
    return result.reshape(rows, count, width)


@kernel
def approximate(limbs: Limbs, weights: Line) -> tuple[Floats, Exponents, Floats]:
    """Floats and row exponents for the rows times `weights`, and log2 of the rows' lengths.

    Rows within a limb or two of the longest share its exponent. Columns past `weights` are ignored.
    """
    rows, count, width = limbs.shape
    source, columns = _flat(limbs), padded(len(weights))
    scales, floats = np.zeros((1, columns)), aligned_empty(rows, columns)
    for j in range(len(weights)):
        scales[0, j] = weights[j]
    exponents, lengths = np.zeros(rows, np.int64), np.empty(rows)
    for i in range(rows):
        top = count - 1
        if count > _FLOAT_LIMBS:
            place = count * width - LANES
            while place > 0 and not exceeds(track(splat(0.0), load(source, i, place)), 0.0):
                place -= LANES
            top = top if place // width >= top - 3 else place // width
        bottom, squares = max(0, top + 1 - _FLOAT_LIMBS), splat(0.0)
        for lane in range(0, columns, LANES):
            value = splat(0.0)
            for t in range(top, bottom - 1, -1):
                keep_rolled()
                value = add_product(load(source, i, t * width + lane), value, splat(_BASE))
            value = add_product(splat(0.0), value, load(scales, 0, lane))
            store(floats, i, lane, value)
            squares = add_product(squares, value, value)
        exponents[i] = bottom * LIMB_BITS
        lengths[i] = math.log2(lane_sum(squares) + 2.0**-400) / 2 + exponents[i]
    return floats, exponents, lengths


def stack(parts: list[Limbs]) -> Limbs:
    """One matrix with the rows of all `parts`."""
    if len(parts) == 1:
        return parts[0]
    count = max(part.shape[1] for part in parts)
    whole = np.empty((sum(map(len, parts)), count, parts[0].shape[2]))
    start = 0
    for part in parts:
        rows = slice(start, start := start + len(part))
        whole[rows, : part.shape[1]], whole[rows, part.shape[1] :] = part, 0
    return whole


@kernel
def _to_bytes(limbs: Limbs) -> BitPlanes:
    rows, count, columns = limbs.shape
    planes = np.empty((rows, columns, LIMB_BITS * count // 8 + 1), np.uint8)
    for i in range(rows):
        for j in range(columns):
            pending, bits, t = np.int64(0), 0, 0
            for k in range(planes.shape[2]):
                if bits < 8 and t < count:
                    pending += np.int64(limbs[i, t, j]) << bits
                    bits, t = bits + LIMB_BITS, t + 1
                planes[i, j, k], pending, bits = pending & 255, pending >> 8, bits - 8
    return planes


@kernel
def from_bytes(planes: BitPlanes) -> Limbs:
    """The matrix that is on these bit planes."""
    rows, columns, size = planes.shape
    width = padded(columns)
    sums = aligned_zeros(rows, (8 * size // LIMB_BITS + 3) * width)
    for i in range(rows):
        for j in range(columns):
            for k in range(size):
                byte = np.int64(planes[i, j, k] if k < size - 1 else np.int8(planes[i, j, k]))
                sums[i, 8 * k // LIMB_BITS * width + j] += byte << 8 * k % LIMB_BITS
    return _trimmed(sums, _carry(sums, width), width)


def to_integers(limbs: Limbs) -> Integers:
    """The matrix as Python ints."""
    if (count := limbs.shape[1]) <= len(_UNITS):
        return np.asarray(_UNITS[:count] @ limbs.astype(np.int64), object)
    return bit_planes.to_integers(_to_bytes(np.ascontiguousarray(limbs)))
