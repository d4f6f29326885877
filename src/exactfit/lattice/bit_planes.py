"""Integers of any size, laid out so that their bits can be read a few at a time.

Bit planes have the shape (rows, columns, bytes), in little-endian two's complement.
"""

import math

import numpy as np

from exactfit.numbers.matrix import Floats, Integers
from exactfit.runtime.compiling import BitPlanes, Counts, Grid, kernel, subroutine


def from_integers(integers: Integers) -> tuple[BitPlanes, Counts]:
    """The planes, and the bit length of each column's largest entry."""
    columns = integers.T.tolist()
    tops = [max(max(column), -min(column)).bit_length() for column in columns]
    size = max(tops) // 8 + 1
    data = bytearray().join(
        [value.to_bytes(size, "little", signed=True) for value in integers.ravel().tolist()]
    )
    return np.frombuffer(data, np.uint8).reshape(*integers.shape, size), np.array(tops)


def to_integers(planes: BitPlanes) -> Integers:
    """The inverse of `from_integers`."""
    data, size = planes.tobytes(), planes.shape[2]
    starts = range(0, len(data), size)
    values = [int.from_bytes(data[k : k + size], "little", signed=True) for k in starts]
    return np.array(values, object).reshape(planes.shape[:2])


@kernel
def from_floats(floats: Grid) -> tuple[BitPlanes, Counts, Counts]:
    """As `from_integers` for ``floats * 2^scales``, and the scales that make each column whole."""
    rows, columns = floats.shape
    tops, scales, size = np.zeros(columns, np.int64), np.zeros(columns, np.int64), 1
    for j in range(columns):
        lowest, highest = 2000, -2000
        for i in range(rows):
            if floats[i, j] != 0:
                mantissa, exponent = math.frexp(floats[i, j])
                whole = np.int64(mantissa * 2.0**53)
                lowest = min(lowest, exponent - 54 + math.frexp(float(whole & -whole))[1])
                highest = max(highest, exponent)
        if highest > lowest:
            tops[j], scales[j] = highest - lowest, -lowest
            size = max(size, tops[j] // 8 + 1)
    planes = np.zeros((rows, columns, size), np.uint8)
    for i in range(rows):
        for j in range(columns):
            mantissa, exponent = math.frexp(floats[i, j])
            whole = np.int64(mantissa * 2.0**53)
            for k in range(size):
                shift = 8 * k + 53 - exponent - scales[j]
                if shift > -8:
                    planes[i, j, k] = (
                        whole >> min(shift, 63) if shift >= 0 else whole << -shift
                    ) & 255
    return planes, tops, scales


@subroutine
def _bits_from(planes: BitPlanes, i: int, j: int, position: int) -> np.int64:
    """At least 41 bits of an entry from `position` up, sign-extended; zeros below bit 0."""
    size, window = planes.shape[2], np.int64(0)
    for k in range((position >> 3) + 5, (position >> 3) - 1, -1):
        if k >= size:
            byte = 255 * (np.int64(planes[i, j, size - 1]) >> 7)
        else:
            byte = np.int64(planes[i, j, k]) if k >= 0 else np.int64(0)
        window = window << 8 | byte
    return (window << 16) >> (16 + (position & 7))


@kernel
def read(planes: BitPlanes, positions: Counts, widths: Counts, leading: bool) -> Floats:
    """Per column, `widths` bits from `positions` up; if `leading`, all the rest with its sign."""
    rows, columns, _ = planes.shape
    digits = np.empty((rows, columns))
    for i in range(rows):
        for j in range(columns):
            bits = _bits_from(planes, i, j, positions[j])
            digits[i, j] = bits if leading else bits & ((1 << widths[j]) - 1)
    return digits


def read_long(planes: BitPlanes, positions: Counts, widths: Counts) -> Integers:
    """As `read`, for any number of bits."""
    down, up = (np.maximum(sign * positions, 0).astype(object) for sign in (1, -1))
    return np.asarray((to_integers(planes) << up >> down) & ((1 << widths.astype(object)) - 1))
