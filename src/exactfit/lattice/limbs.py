"""Exact integer matrices whose products run on float64 BLAS.

A matrix is an array of shape (rows, limbs, columns), with the columns padded to whole vectors.
Limb `t` counts units of 2^(21 t) and is at most 2^20 in size. Every sum that BLAS forms is a
whole number below 2^53, so none is rounded.
"""

import math
from typing import TypeAlias

import numpy as np

from exactfit.numbers.matrix import Floats, Integers
from exactfit.runtime.compiling import Counts, Cube, Grid, Line, kernel, subroutine
from exactfit.runtime.simd import (
    LANES,
    add_product,
    exceeds,
    lane_sum,
    load,
    nearest,
    splat,
    store,
    track,
)

Limbs: TypeAlias = Cube
Exponents: TypeAlias = Counts

LIMB_BITS = 21
_BASE = float(1 << LIMB_BITS)
_FACTOR_BITS = 31  # a row of factors may sum to this many bits, and one more after rounding
_FLOAT_LIMBS = 12  # how many of a row's leading limbs reach its float64 image


@subroutine
def _carried_sum(first: Grid, second: Grid, offset: int, width: int) -> Limbs:
    """``first + 2^(21 offset) second`` in proper limbs. Each row of either is its limbs in turn.

    Their entries are whole, and no two add up to more than 2^52.9.
    """
    rows, start = len(first), offset * width
    end = start + second.shape[1]
    length = max(first.shape[1], end) + 2 * width
    total, used = np.empty((rows, length)), 0
    one, down, up = splat(1.0), splat(1 / _BASE), splat(-_BASE)
    for i in range(rows):
        for lane in range(0, width, LANES):
            carry = splat(0.0)
            for place in range(lane, length, width):
                if place < first.shape[1]:
                    carry = add_product(carry, one, load(first, i, place))
                if start <= place < end:
                    carry = add_product(carry, one, load(second, i, place - start))
                value, carry = carry, nearest(add_product(splat(0.0), carry, down))
                value = add_product(value, carry, up)
                store(total, i, place, value)
                if place > used and exceeds(track(splat(0.0), value), 0.0):
                    used = place
    count = used // width + 1
    result = np.empty((rows, count * width))
    for i in range(rows):
        for place in range(0, count * width, LANES):
            store(result, i, place, load(total, i, place))
    return result.reshape(rows, count, width)


@subroutine
def _flat(limbs: Limbs) -> Grid:
    return limbs.reshape(limbs.shape[0], limbs.shape[1] * limbs.shape[2])


@kernel
def add_multiples(
    total: Limbs, factors: Grid, outer: Exponents, inner: Exponents, limbs: Limbs
) -> Limbs:
    """``total + F @ limbs``, exactly, for the whole numbers nearest to the finite floats
    ``F[i, j] = factors[i, j] * 2^(outer[i] - inner[j])``. They may be of any size."""
    rows, columns = factors.shape
    width, plain = limbs.shape[2], True
    for i in range(rows):
        row_sum = 0.0
        for j in range(columns):
            row_sum += abs(factors[i, j])
        plain &= row_sum <= 2.0**_FACTOR_BITS and outer[i] == inner[0]
    for j in range(columns):
        plain &= inner[j] == inner[0]
    plane, rest, offset = np.empty((rows, columns)), factors if plain else factors.copy(), 0
    while True:  # peel off the leading bits of the factors until none are left
        if plain:
            for i in range(rows):
                for j in range(columns):
                    plane[i, j] = np.rint(rest[i, j])
        else:
            top = 0
            for i in range(rows):
                for j in range(columns):
                    if rest[i, j] != 0:
                        top = max(top, math.frexp(rest[i, j])[1] + outer[i] - inner[j])
            excess = top + math.frexp(float(columns))[1] - _FACTOR_BITS
            offset = max(0, (excess + LIMB_BITS - 1) // LIMB_BITS)
            for i in range(rows):
                for j in range(columns):
                    shift = outer[i] - inner[j] - LIMB_BITS * offset
                    plane[i, j] = np.rint(math.ldexp(rest[i, j], shift))
                    rest[i, j] -= math.ldexp(plane[i, j], -shift)
        total = _carried_sum(_flat(total), np.dot(plane, _flat(limbs)), offset, width)
        if offset == 0:
            return total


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
    limbs: Limbs, digits: Grid, shifts: Exponents, rank: int, first_own: int
) -> Limbs:
    """Turn the rows ``[U | R]`` into ``[U | R 2^shifts + U digits[:rank]]``.

    Rows from `first_own` on also get one of the later rows of `digits` each. Digits and 2^shifts
    are at most 2^36, and `rank` at most 5,001.
    """
    rows, count, width = limbs.shape
    fed = len(shifts)
    planes = np.zeros((width, 2 * fed))
    for i in range(rank + fed):
        for j in range(fed):
            value = digits[i, j] if i < rank else float(1 << shifts[j]) * (i - rank == j)
            planes[i, fed + j] = np.rint(value * (1 / _BASE))
            planes[i, j] = value - planes[i, fed + j] * _BASE
    product = np.dot(limbs.reshape(rows * count, width), planes)
    source, result = _flat(limbs), np.empty((rows, (count + 1) * width))
    for i in range(rows):
        for place in range(0, (count + 1) * width, LANES):
            store(result, i, place, load(source, i, place) if place < count * width else splat(0.0))
        for j in range(fed):
            pending = digits[rank + i - first_own, j] if i >= first_own else 0.0
            for t in range(count):
                row = np.uintp(i * count + t)
                result[i, np.uintp(t * width + rank + j)] = product[row, j] + pending
                pending = product[row, np.uintp(fed + j)]
            result[i, count * width + rank + j] = pending
    return _carried_sum(result, np.empty((rows, 0)), np.int64(0), width)


@kernel
def approximate(limbs: Limbs, weights: Line) -> tuple[Floats, Exponents, Floats]:
    """Floats and row exponents for the rows times `weights`, and log2 of the rows' lengths.

    Rows within a limb or two of the longest share its exponent.
    """
    rows, count, width = limbs.shape
    source, scales = _flat(limbs), np.zeros((1, width))
    for j in range(len(weights)):
        scales[0, j] = weights[j]
    floats, exponents, lengths = np.empty((rows, width)), np.zeros(rows, np.int64), np.empty(rows)
    for i in range(rows):
        top = count - 1
        if count > _FLOAT_LIMBS:
            place = count * width - LANES
            while place > 0 and not exceeds(track(splat(0.0), load(source, i, place)), 0.0):
                place -= LANES
            top = top if place // width >= top - 3 else place // width
        bottom, squares = max(0, top + 1 - _FLOAT_LIMBS), splat(0.0)
        for lane in range(0, width, LANES):
            value = splat(0.0)
            for t in range(top, bottom - 1, -1):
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


def to_integers(limbs: Limbs) -> Integers:
    """The matrix as Python ints."""
    rows, count, columns = limbs.shape
    words = np.zeros((rows, 3 << ((count - 1) // 3).bit_length(), columns), np.int64)
    words[:, :count] = limbs
    whole = (
        words[:, ::3] + (words[:, 1::3] << LIMB_BITS) + (words[:, 2::3] << 2 * LIMB_BITS)
    ).astype(object)
    bits = 3 * LIMB_BITS
    while whole.shape[1] > 1:
        whole, bits = whole[:, ::2] + (whole[:, 1::2] << bits), 2 * bits
    return whole[:, 0]
