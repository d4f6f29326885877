"""Exact integer matrices whose products run on float64 BLAS.

A matrix is an array of shape (rows, limbs, columns). Limb `t` counts units of 2^(21 t) and is at
most 2^20 in size. Every sum that BLAS forms is a whole number below 2^53, so none is rounded.
"""

import math
from typing import TypeAlias

import numpy as np

from exactfit.lattice.compiling import Counts, Cube, Grid, Line, kernel, subroutine
from exactfit.numbers.matrix import Floats, Integers

Limbs: TypeAlias = Cube
Exponents: TypeAlias = Counts

LIMB_BITS = 21
MAX_SHIFT = 36
_BASE = float(1 << LIMB_BITS)
_FLOAT_LIMBS = 12  # how many of a row's leading limbs reach its float64 image


@subroutine
def _carry(limbs: Limbs) -> int:
    """Bring every limb but the last back to size, and count the limbs in use."""
    rows, count, columns = limbs.shape
    used = 1
    for i in range(rows):
        for t in range(count - 1):
            live = False
            for j in range(columns):
                carry = np.rint(limbs[i, t, j] * (1 / _BASE))
                limbs[i, t, j] -= carry * _BASE
                limbs[i, t + 1, j] += carry
                live |= limbs[i, t + 1, j] != 0
            if live:
                used = max(used, t + 2)
    return used


@subroutine
def _resized(limbs: Limbs, count: int) -> Limbs:
    rows, present, columns = limbs.shape
    result = np.zeros((rows, count, columns))
    for i in range(rows):
        for t in range(min(count, present)):
            for j in range(columns):
                result[i, t, j] = limbs[i, t, j]
    return result


@subroutine
def _add_product(total: Limbs, plane: Floats, limbs: Limbs, offset: int) -> Limbs:
    """``total + 2^(21 offset) plane @ limbs``, where each row of `plane` sums to at most 2^32."""
    inner, count, columns = limbs.shape
    product = np.dot(plane, limbs.reshape(inner, count * columns))
    result = _resized(total, max(total.shape[1] + 1, offset + count + 2))
    for i in range(len(plane)):
        for t in range(count):
            start = np.uintp(t * columns)
            for j in range(columns):
                result[i, offset + t, j] += product[i, start + np.uintp(j)]
    return _resized(result, _carry(result))


@kernel
def multiply(factors: Grid, limbs: Limbs) -> Limbs:
    """The exact product of a matrix of finite whole floats, of any size, and `limbs`."""
    rows, inner = factors.shape
    total = np.zeros((rows, 0, limbs.shape[2]))
    rest, plane = factors.copy(), np.empty((rows, inner))
    while True:  # peel off the leading bits of the factors until none are left
        largest = 0.0
        for i in range(rows):
            row_sum = 0.0
            for j in range(inner):
                row_sum += abs(rest[i, j])
            largest = max(largest, row_sum)
        offset, unit = 0, 1.0
        while largest > unit * 2.0**31:
            offset, unit = offset + 1, unit * _BASE
        inverse = 1 / unit
        for i in range(rows):
            for j in range(inner):
                plane[i, j] = np.rint(rest[i, j] * inverse)
                rest[i, j] -= plane[i, j] * unit
        if largest > 0 or offset == 0:
            total = _add_product(total, plane, limbs, offset)
        if offset == 0:
            return total


def multiply_scaled(factors: Floats, outer: Exponents, inner: Exponents, limbs: Limbs) -> Limbs:
    """As `multiply`, for the whole numbers ``factors[i, j] * 2^(outer[i] - inner[j])``."""
    if not (outer.any() or inner.any()):
        return multiply(factors, limbs)
    # Beyond the range of float64: one band of exponents at a time.
    mantissas, exponents = np.frexp(factors)
    exponents = np.where(factors == 0, 0, exponents + outer[:, None] - inner)
    bands = np.maximum(exponents - 64, 0) // (4 * LIMB_BITS)
    total = np.zeros((len(factors), 4 * int(bands.max()) + limbs.shape[1] + 11, limbs.shape[2]))
    for band in np.unique(bands):
        inside = bands == band
        rows = np.flatnonzero(inside.any(axis=1))
        whole = np.ldexp(mantissas * inside, (exponents - 4 * LIMB_BITS * band) * inside)
        part = multiply(np.rint(whole[rows]), limbs)
        total[rows, 4 * band : 4 * band + part.shape[1]] += part
    return normalised(total)


@kernel
def normalised(limbs: Limbs) -> Limbs:
    """The same numbers with every limb back to size. Overwrites `limbs`; its last must be 0."""
    return _resized(limbs, _carry(limbs))


@kernel
def append_digits(limbs: Limbs, digits: Grid, shifts: Exponents) -> Limbs:
    """Turn the rows ``[U | R]`` into ``[U | R 2^shifts + U digits]``.

    `digits` has a row for each column of U, then one for each of the last rows of `limbs`, which
    is added to that row alone. Digits and 2^shifts are at most 2^MAX_SHIFT.
    """
    rows, count, columns = limbs.shape
    fed = len(shifts)
    rank = columns - fed
    planes = np.zeros((columns, 2 * fed))
    for i in range(columns):
        for j in range(fed):
            value = digits[i, j] if i < rank else float(1 << shifts[j]) * (i - rank == j)
            planes[i, fed + j] = np.rint(value * (1 / _BASE))
            planes[i, j] = value - planes[i, fed + j] * _BASE
    product = np.dot(limbs.reshape(rows * count, columns), planes)
    result = _resized(limbs, count + 3)
    for i in range(rows):
        for j in range(fed):
            pending = digits[i, j] if i >= rank else 0.0
            for t in range(count):
                result[i, t, rank + j] = product[i * count + t, j] + pending
                pending = product[i * count + t, fed + j]
            result[i, count, rank + j] = pending
    return _resized(result, _carry(result))


@kernel
def approximate(limbs: Limbs, weights: Line) -> tuple[Floats, Exponents, Floats]:
    """Floats and row exponents for the rows times `weights`, and log2 of the rows' lengths."""
    rows, count, columns = limbs.shape
    floats = np.zeros((rows, columns))
    exponents, lengths = np.zeros(rows, np.int64), np.empty(rows)
    for i in range(rows):
        top = count - 1
        while top >= _FLOAT_LIMBS:
            live = False
            for j in range(columns):
                live |= limbs[i, top, j] != 0
            if live:
                break
            top -= 1
        bottom = max(0, top + 1 - _FLOAT_LIMBS)
        for t in range(top, bottom - 1, -1):
            for j in range(columns):
                floats[i, j] = floats[i, j] * _BASE + limbs[i, t, j]
        square = 2.0**-200
        for j in range(columns):
            floats[i, j] *= weights[j]
            square += floats[i, j] ** 2
        exponents[i] = bottom * LIMB_BITS
        lengths[i] = math.log2(square) / 2 + exponents[i]
    return floats, exponents, lengths


def stack(parts: list[Limbs]) -> Limbs:
    """One matrix with the rows of all `parts`."""
    if len(parts) == 1:
        return parts[0]
    count = max(part.shape[1] for part in parts)
    whole = np.zeros((sum(map(len, parts)), count, parts[0].shape[2]))
    start = 0
    for part in parts:
        whole[start : start + len(part), : part.shape[1]] = part
        start += len(part)
    return whole


def to_integers(limbs: Limbs) -> Integers:
    """The matrix as Python ints."""
    count = limbs.shape[1]
    if count <= 3:
        units = 1 << (LIMB_BITS * np.arange(count))
        return (units @ limbs.astype(np.int64)).astype(object)
    half = count // 2
    return to_integers(limbs[:, :half]) + (to_integers(limbs[:, half:]) << (LIMB_BITS * half))
