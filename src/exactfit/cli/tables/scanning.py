"""Kernels that read lines of plain decimals with no object per cell. They refuse all else.

Indices in the hot loops are unsigned, which spares Numba's test for a negative one.
"""

from fractions import Fraction
from typing import Annotated, TypeAlias

import numpy as np
from numba import types
from numpy.typing import NDArray

from exactfit.numbers.limits import MAX_DIGITS, MAX_EXPONENT
from exactfit.runtime.compiling import Counts, Line, kernel, subroutine
from exactfit.runtime.simd import product_error

Text: TypeAlias = Annotated[NDArray[np.uint8], types.Array(types.uint8, 1, "C", readonly=True)]
CountGrid: TypeAlias = Annotated[NDArray[np.int64], types.int64[:, ::1]]
Limbs: TypeAlias = Annotated[NDArray[np.uint32], types.uint32[:, ::1]]

FAR = 1 << 40  # beyond any exponent
REFUSED = -1
LIMB_DIGITS = 9
SPACED, WIDELY_SPACED = -1, -2  # in place of a delimiter
START, END, EXPONENT, DIGITS = range(4)  # the fields of a cell
_DIGITS, _KEPT, _FINEST, _FINEST_KEPT, _TOP, _BOTTOM, _FRACTIONAL, DOUBTFUL = range(8)  # a column's

_NEWLINE, _SPACE, _TAB, _QUOTE, _MINUS, _PLUS, _ZERO, _E, _SLASH = b'\n \t"-+0e/'
_HASH, _PERCENT, _BANG = b"#%!"
_LOWER_CASE = 32
_WORD_DIGITS, _EXPONENT_DIGITS = 19, 6
_REACH = 270  # up to this power of ten, no term in `_nearest_double` underflows or overflows
_MARGIN = 2.0**-96  # the terms dropped and rounded there come to less than 2^-102 of the value
_TENS = np.array(
    [
        (float(power), float(power - Fraction(float(power))))
        for power in (Fraction(10) ** exponent for exponent in range(-_REACH, _REACH + 1))
    ]
)
_TEN = np.uint64(10)


@subroutine
def _nearest_double(mantissa: np.uint64, exponent: int) -> float:
    """``mantissa * 10**exponent`` correctly rounded, or NaN if double-double leaves a doubt."""
    if abs(exponent) > _REACH:
        return np.nan
    high = float(mantissa)
    low = float(np.int64(mantissa - np.uint64(high)))
    power, power_low = (
        _TENS[np.uint64(exponent + _REACH), 0],
        _TENS[np.uint64(exponent + _REACH), 1],
    )
    product = high * power
    rest = product_error(high, power, product) + (high * power_low + low * power)
    below, above = product + (rest - product * _MARGIN), product + (rest + product * _MARGIN)
    return below if below == above else np.nan


@subroutine
def _digit_run(text: Text, at: int, mantissa: np.uint64) -> tuple[int, np.uint64]:
    """Append digits to a mantissa, modulo 2^64."""
    while True:
        digit = np.uint64(text[np.uint64(at)] - _ZERO)
        if digit >= _TEN:
            return at, mantissa
        mantissa = mantissa * _TEN + digit
        at += 1


@subroutine
def _lift(extremes: CountGrid, slot: int, field: int, value: int) -> None:
    extremes[np.uint64(slot), field] = max(extremes[np.uint64(slot), field], value)


@subroutine
def _label_end(text: Text, at: int, closing: int) -> int:
    """Where a cell that nobody asked for ends, or where it might start a comment or a quote."""
    while True:
        byte = text[at]
        if byte == closing or byte in (_NEWLINE, _QUOTE, _HASH, _PERCENT, _BANG):
            return at
        if byte == _SLASH and text[at + 1] == _SLASH:
            return at
        at += 1


@kernel
def scan(
    text: Text,
    delimiter: int,
    point: int,
    slots: Counts,
    extremes: CountGrid,
    values: Line,
    places: CountGrid,
    cells: CountGrid,
) -> int:
    """Read lines, the last one ended too, and count them; or return `REFUSED`.

    Args:
        slots: For each column of the text, its number among those wanted, or -1.
        extremes: For each slot, the running maxima of the fields of `ColumnDigits` up to `whole`,
            each turned so that its extreme is a maximum, and whether any of its doubles is NaN.
        values: Unless empty, gets the nearest doubles, with NaN for those left to `float`.
        places: For each slot, where its first double goes, and the step to its next.
        cells: Unless empty, gets for each cell the start and the end of its sign and digits, its
            exponent, and its count of significant digits.
    """
    at = row = 0
    while at < len(text):
        for column in range(len(slots)):
            slot, gap = slots[column], at
            while text[np.uint64(at)] == _SPACE or (delimiter < 0 and text[np.uint64(at)] == _TAB):
                at += 1
            if delimiter < 0 < column and at - gap < -delimiter and text[gap] != _TAB:
                return REFUSED
            quoted = delimiter > 0 and text[np.uint64(at)] == _QUOTE
            if quoted:
                at += 1

            if slot < 0 < delimiter:
                at = _label_end(text, at, _QUOTE if quoted else delimiter)
            else:
                start, negative = at, text[np.uint64(at)] == _MINUS
                first = at + (negative | (text[np.uint64(at)] == _PLUS))
                at, mantissa = _digit_run(text, first, np.uint64(0))
                mark = at
                pointed = text[np.uint64(at)] == point
                if pointed:
                    at, mantissa = _digit_run(text, at + 1, mantissa)
                end, exponent = at, mark + pointed - at
                if not 0 < end - first - pointed <= MAX_DIGITS:
                    return REFUSED
                if text[np.uint64(at)] | _LOWER_CASE == _E:
                    sign = text[at + 1]
                    unsigned = at + 1 + ((sign == _MINUS) | (sign == _PLUS))
                    at, power = _digit_run(text, unsigned, np.uint64(0))
                    if not 0 < at - unsigned <= _EXPONENT_DIGITS or power > MAX_EXPONENT:
                        return REFUSED
                    exponent += -np.int64(power) if sign == _MINUS else np.int64(power)

                if slot >= 0:
                    while first < end and text[np.uint64(first)] in (_ZERO, point):
                        first += 1
                    digits = end - first - (pointed & (first < mark))
                    if digits:
                        last = end - 1
                        while text[np.uint64(last)] in (_ZERO, point):
                            last -= 1
                        kept = last + 1 - first - ((first < mark) & (mark < last))
                        _lift(extremes, slot, _KEPT, kept)
                        _lift(extremes, slot, _FINEST_KEPT, kept - digits - exponent)
                        _lift(extremes, slot, _TOP, exponent + digits)
                        _lift(extremes, slot, _BOTTOM, -exponent - digits)
                    _lift(extremes, slot, _DIGITS, digits)
                    _lift(extremes, slot, _FINEST, -exponent)
                    _lift(extremes, slot, _FRACTIONAL, np.int64(at > mark))
                    if len(values):
                        size = np.nan
                        if digits <= _WORD_DIGITS:
                            size = _nearest_double(mantissa, exponent)
                        _lift(extremes, slot, DOUBTFUL, np.int64(np.isnan(size)))
                        place = places[slot, 0] + row * places[slot, 1]
                        values[np.uint64(place)] = size * (1 - 2 * negative)
                    if len(cells):
                        cell = np.uint64(row * len(extremes) + slot)
                        cells[cell, START], cells[cell, END] = start, end
                        cells[cell, EXPONENT], cells[cell, DIGITS] = exponent, digits

            if quoted:
                if text[at] != _QUOTE:
                    return REFUSED
                at += 1
            is_last = column == len(slots) - 1
            if delimiter > 0 or is_last:
                while text[np.uint64(at)] == _SPACE:
                    at += 1
                if text[np.uint64(at)] != (_NEWLINE if is_last else delimiter):
                    return REFUSED
                at += 1
        row += 1
    return row


@kernel
def to_binary(text: Text, cells: CountGrid, limbs: Limbs) -> None:
    """Fill rows of zeros with the digits of `cells` in base 2^32, lowest first, where they fit."""
    for cell in range(len(cells)):
        if cells[cell, DIGITS] > LIMB_DIGITS * limbs.shape[1]:
            continue
        used, end = 0, cells[cell, END]
        for at in range(cells[cell, START], end, LIMB_DIGITS):
            carry, scale = np.uint64(0), np.uint64(1)
            for position in range(at, min(at + LIMB_DIGITS, end)):
                digit = np.uint64(text[np.uint64(position)] - _ZERO)
                if digit < _TEN:
                    carry, scale = carry * _TEN + digit, scale * _TEN
            for limb in range(used):
                carry += limbs[cell, limb] * scale
                limbs[cell, limb] = carry
                carry >>= np.uint64(32)
            if carry:
                limbs[cell, used] = carry
                used += 1
