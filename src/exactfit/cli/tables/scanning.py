"""Kernels that find the cells of plain lines and read plain decimals. They only mark the rest.

Cell j of a row lies between ``bounds[row, j]`` and the byte before ``bounds[row, j + 1]``.
Indices in the hot loops are unsigned, which spares Numba's test for a negative one.
"""

from fractions import Fraction
from typing import Annotated, TypeAlias

import numpy as np
from numba import types
from numpy import uint64
from numpy.typing import NDArray

from exactfit.numbers.limits import MAX_DIGITS, MAX_EXPONENT
from exactfit.runtime.compiling import Counts, Grid, kernel, subroutine
from exactfit.runtime.simd import product_error

Bytes: TypeAlias = Annotated[NDArray[np.uint8], types.Array(types.uint8, 1, "C", readonly=True)]
Words: TypeAlias = Annotated[NDArray[np.uint32], types.uint32[:, ::1]]
CountGrid: TypeAlias = Annotated[NDArray[np.int64], types.int64[:, ::1]]

STARTS_CELL, IS_ODD, HAS_QUOTE, ENDS_LINE = 1, 2, 4, 8  # what a byte tells, after another
LIMB_DIGITS = 9  # that fit in 32 bits

_NEWLINE, _SPACE, _TAB, _QUOTE, _MINUS, _PLUS, _ZERO, _D, _E = b'\n \t"-+0de'
_LOWER_CASE = 32
_WORD_DIGITS = 19  # that fit in 64 bits
_REACH = 270  # up to this power of ten, no term in `_nearest_double` underflows or overflows
_MARGIN = 2.0**-96  # the terms dropped and rounded there come to less than 2^-102 of the value
_TENS = np.array(
    [
        (float(power), float(power - Fraction(float(power))))
        for power in (Fraction(10) ** exponent for exponent in range(-_REACH, _REACH + 1))
    ]
)
_TEN, _BYTE = uint64(10), uint64(8)


@subroutine
def _split_quoted(text: Bytes, at: int, delimiter: int, bounds: Words, row: int) -> int:
    """Count the cells of a line whose quotes each enclose a whole cell; else return 0."""
    for cell in range(bounds.shape[1]):
        bounds[row, cell] = at
        while text[at] == _SPACE:
            at += 1
        is_quoted = text[at] == _QUOTE
        at += is_quoted
        while text[at] != _NEWLINE and text[at] != _QUOTE and (is_quoted or text[at] != delimiter):
            at += 1
        if is_quoted != (text[at] == _QUOTE):
            break
        at += is_quoted
        if text[at] != delimiter:
            return cell + 1 if text[at] == _NEWLINE else 0
        at += 1
    return 0


@subroutine
def _events(text: Bytes, start: int, stop: int, pairs: Bytes) -> NDArray[np.uint64]:
    """The place of each byte that has flags, times 256, plus those flags."""
    events, count, previous = np.empty(stop - start + 1, np.uint64), uint64(0), uint64(_NEWLINE)
    for at in range(uint64(start), uint64(stop)):
        byte = uint64(text[at])
        flags = uint64(pairs[previous << _BYTE | byte])
        events[count] = at << _BYTE | flags  # always written, which is cheaper than a branch
        count, previous = count + uint64(flags != 0), byte
    return events


@kernel
def split(
    text: Bytes,
    pairs: Bytes,
    delimiter: int,
    wide: bool,
    block: tuple[int, int],
    bounds: Words,
    lines: CountGrid,
) -> int:
    """Write the bounds of the plain lines in a block of the text, and count them.

    `lines` gets where each line ends, and whether it is plain.
    `pairs` has the flags of each byte after each other. A `wide` gap is a tab or two blanks.
    """
    events, taken, at = _events(text, block[0], block[1], pairs), 0, block[0]
    width, row, in_quotes = bounds.shape[1] - 1, 0, False
    for line in range(len(lines)):
        start, cells, flags = at, 0, 0
        while not flags & ENDS_LINE:
            event = int(np.int64(events[uint64(taken)]))
            bounds[uint64(row), uint64(min(cells, width))] = at = event >> 8
            cells, flags, taken = cells + (event & STARTS_CELL), flags | event, taken + 1
        digit, at = start, at + 1
        while digit < at and uint64(text[uint64(digit)] - _ZERO) >= _TEN:
            digit += 1
        is_plain = digit < at and not flags & IS_ODD and not in_quotes
        if flags & HAS_QUOTE:
            cells = _split_quoted(text, start, delimiter, bounds, row)
            for position in range(start, start if cells else at):
                in_quotes ^= text[position] == _QUOTE  # a cell may go on in the next line
        is_plain &= cells == width
        for cell in range(1, width if wide and is_plain else 0):
            gap = np.int64(bounds[row, cell]) - 1
            is_plain &= (text[gap] == _TAB) | (text[gap - 1] <= _SPACE)
        bounds[row, width], lines[line, 0], lines[line, 1] = at, at, is_plain
        row += is_plain
    return row


@subroutine
def _trimmed(text: Bytes, start: int, end: int) -> tuple[int, int]:
    """A cell without the blanks and the quotes around it."""
    while start < end and text[uint64(start)] in (_SPACE, _TAB):
        start += 1
    while start < end and text[uint64(end - 1)] in (_SPACE, _TAB):
        end -= 1
    is_quoted = start < end and text[uint64(start)] == _QUOTE
    return start + is_quoted, end - is_quoted


@kernel
def gather(text: Bytes, spans: CountGrid) -> NDArray[np.uint8]:
    """The cells between these pairs of bounds, each followed by a NUL."""
    size = 0
    for cell in range(len(spans)):
        size += spans[cell, 1] - spans[cell, 0]
    joined, size = np.zeros(size, np.uint8), 0
    for cell in range(len(spans)):
        start, end = _trimmed(text, spans[cell, 0], spans[cell, 1] - 1)
        for at in range(end - start):
            joined[uint64(size + at)] = text[uint64(start + at)]
        size += end - start + 1
    return joined[:size]


@subroutine
def _digit_run(text: Bytes, at: int, mantissa: uint64) -> tuple[int, uint64]:
    """Append digits to a mantissa, modulo 2^64."""
    while True:
        digit = uint64(text[uint64(at)] - _ZERO)
        if digit >= _TEN:
            return at, mantissa
        mantissa, at = mantissa * _TEN + digit, at + 1


@subroutine
def _leading(text: Bytes, at: int, count: int) -> tuple[int, uint64]:
    """The next `count` digits as a number, past any decimal mark, and where they end."""
    mantissa = uint64(0)
    while count:
        digit = uint64(text[uint64(at)] - _ZERO)
        if digit < _TEN:
            mantissa, count = mantissa * _TEN + digit, count - 1
        at += 1
    return at, mantissa


@subroutine
def _nearest_double(mantissa: uint64, exponent: int) -> float:
    """``mantissa * 10**exponent`` correctly rounded, or NaN if double-double leaves a doubt."""
    if abs(exponent) > _REACH:
        return np.nan
    high = float(mantissa)
    low = float(np.int64(mantissa - uint64(high)))
    power, power_low = _TENS[uint64(exponent + _REACH), 0], _TENS[uint64(exponent + _REACH), 1]
    product = high * power
    rest = product_error(high, power, product) + (high * power_low + low * power)
    below, above = product + (rest - product * _MARGIN), product + (rest + product * _MARGIN)
    return below if below == above else np.nan


@kernel
def scan(
    text: Bytes,
    bounds: Words,
    columns: Counts,
    point: int,
    extremes: CountGrid,
    values: Grid,
    parts: CountGrid,
) -> int:
    """Read the cells of some columns, and count those that are left to the caller.

    Args:
        extremes: For each column, the running maxima of the fields of `ColumnDigits` up to
            `whole`, each turned so that its extreme is a maximum.
        values: Gets the nearest doubles: a signed NaN if in doubt, infinity for no plain decimal.
        parts: Unless empty, gets for each plain decimal where its significant digits start, their
            count, and its exponent.
    """
    left = 0
    for row in range(len(bounds)):
        for slot in range(len(columns)):
            column = uint64(columns[slot])
            start, stop = np.int64(bounds[row, column]), np.int64(bounds[row, column + uint64(1)])
            stop -= 1
            if min(text[uint64(start)], text[uint64(max(start, stop - 1))]) <= _QUOTE:  # or a blank
                start, stop = _trimmed(text, start, stop)
            negative = text[uint64(start)] == _MINUS
            first = start + (negative | (text[uint64(start)] == _PLUS))
            mark, mantissa = _digit_run(text, first, uint64(0))
            end, pointed = mark, (mark < stop) & (text[uint64(mark)] == point)
            if pointed:
                end, mantissa = _digit_run(text, mark + 1, mantissa)
            at, exponent = end, mark + pointed - end
            is_plain = 0 < end - first - pointed <= MAX_DIGITS
            if at < stop and text[uint64(at)] | _LOWER_CASE in (_D, _E):
                sign = text[at + 1]
                unsigned = at + 1 + ((sign == _MINUS) | (sign == _PLUS))
                at, power = _digit_run(text, unsigned, uint64(0))
                is_plain &= 0 < at - unsigned <= _WORD_DIGITS and power <= MAX_EXPONENT
                exponent += -np.int64(power) if sign == _MINUS else np.int64(power)
            if at != stop or not is_plain:
                values[row, slot], left = np.inf, left + 1
                continue

            while first < end and text[uint64(first)] in (_ZERO, point):
                first += 1
            digits = end - first - (pointed & (first < mark))
            extremes[slot, 0] = max(extremes[slot, 0], digits)
            extremes[slot, 2] = max(extremes[slot, 2], -exponent)
            extremes[slot, 6] = max(extremes[slot, 6], np.int64(at > mark))
            if digits:
                last = end - 1
                while text[uint64(last)] in (_ZERO, point):
                    last -= 1
                kept = last + 1 - first - ((first < mark) & (mark < last))
                extremes[slot, 1] = max(extremes[slot, 1], kept)
                extremes[slot, 3] = max(extremes[slot, 3], kept - digits - exponent)
                extremes[slot, 4] = max(extremes[slot, 4], exponent + digits)
                extremes[slot, 5] = max(extremes[slot, 5], -exponent - digits)
            if len(parts):
                cell = row * len(columns) + slot
                parts[cell, 0], parts[cell, 1], parts[cell, 2] = first, digits, exponent

            if digits <= _WORD_DIGITS:
                size = _nearest_double(mantissa, exponent)
            else:  # the digits dropped seldom matter
                mantissa = _leading(text, first, _WORD_DIGITS)[1]
                exponent += digits - _WORD_DIGITS
                size = _nearest_double(mantissa, exponent)
                size = size if size == _nearest_double(mantissa + uint64(1), exponent) else np.nan
            values[row, slot], left = np.copysign(size, 0.5 - negative), left + np.isnan(size)
    return left


@kernel
def to_binary(text: Bytes, parts: CountGrid, limbs: Words) -> None:
    """Fill rows of zeros with the digits of `parts` in base 2^32, lowest first, where they fit."""
    for cell in range(len(parts)):
        at, digits, used = parts[cell, 0], parts[cell, 1], 0
        while 0 < digits <= LIMB_DIGITS * limbs.shape[1]:
            count = (digits - 1) % LIMB_DIGITS + 1  # only the first run is short
            at, carry = _leading(text, at, count)
            for limb in range(used):
                carry += limbs[cell, limb] * uint64(10**LIMB_DIGITS)
                limbs[cell, limb] = carry
                carry >>= uint64(32)
            limbs[cell, used], used, digits = carry, used + 1, digits - count
