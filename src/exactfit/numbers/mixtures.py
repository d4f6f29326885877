"""Tables whose entries are of any kind: decimals, balls, fractions and binary floats together."""

from collections.abc import Sequence
from math import lcm, ldexp, log10

import numpy as np

from exactfit.numbers import limits
from exactfit.numbers.decimals import Place, decimal_matrix, scan
from exactfit.numbers.matrix import Integers, Matrix, RationalMatrix
from exactfit.numbers.precision import ROUND_TRIP_DIGITS, has_short_repr, judge_mantissas
from exactfit.numbers.scalars import DOUBLE_BITS, Ball, Binary, Real

_SAMPLED_ROWS = 8


def digits_of(matrix: Matrix, last_place: int | None = None) -> int:
    """The digits that short entries may borrow: those of the best inexact entry in the first rows.

    Entries that end at the same `last_place` as the matrix does are small, not short, and get 0.
    """
    sample = matrix.take(slice(_SAMPLED_ROWS)).rational()
    units = zip(sample.radii[0], sample.denominators[0], strict=True)
    places = (log10(radius) - log10(denominator) for radius, denominator in units if radius)
    if last_place is not None and any(abs(place - last_place) < 1e-3 for place in places):
        return 0
    return max(_known_digits(*pair) for pair in np.broadcast(sample.numerators, sample.radii))


def _known_digits(numerator: int, radius: int) -> int:
    if not (numerator and radius):
        return 0
    digits = log10(abs(numerator)) - log10(radius)
    return ROUND_TRIP_DIGITS if 15.3 < digits < 16 else max(int(digits) + 1, 0)  # a double's ulp


def mixed_matrix(
    entries: list[Real], width: int, exact: bool, table_digits: int, place: Place
) -> Matrix:
    """The balls of a table given row by row. Each kind is judged among its own in the column."""
    if exact:
        for column in range(width):
            entries[column::width] = _as_meant(entries[column::width])
    if all(isinstance(entry, str) for entry in entries):
        return _decimals_among(entries, width, exact, table_digits, place)
    columns = [entries[column::width] for column in range(width)]
    wide_bits = _judge_wide_floats(columns, table_digits)
    _check_size(entries, width, wide_bits, place)
    balls, roundoffs = zip(
        *(_balls(column, bits, exact) for column, bits in zip(columns, wide_bits, strict=True)),
        strict=True,
    )
    log2_roundoff = np.array(roundoffs)
    if any(isinstance(entry, str) for entry in entries):
        known = [
            _known_digits(b.numerator, b.radius) for part in balls for b in part[:_SAMPLED_ROWS]
        ]
        table_digits = max(table_digits, *known)
        decimals = _decimals_among(entries, width, exact, table_digits, place).rational()
        log2_roundoff = np.maximum(log2_roundoff, decimals.log2_roundoff)
        fields = np.broadcast_arrays(decimals.numerators, decimals.denominators, decimals.radii)
        for index, entry in enumerate(entries):
            if isinstance(entry, str):
                row, column = divmod(index, width)
                balls[column][row] = Ball(*(field[row, column] for field in fields))
    tops, bottoms, radii = (
        np.array(field, object).T for field in zip(*map(_aligned, balls), strict=True)
    )
    return RationalMatrix(tops, _collapsed(bottoms), _collapsed(radii), log2_roundoff)


def _as_meant(column: list[Real]) -> list[Real]:
    """The column with its doubles as decimals, if all of them are short ones."""
    doubles = {
        row: ldexp(entry.mantissa, entry.exponent)
        for row, entry in enumerate(column)
        if isinstance(entry, Binary) and entry.native and entry.bits == DOUBLE_BITS
    }
    if not has_short_repr(doubles.values()):
        return column
    return [str(doubles[row]) if row in doubles else entry for row, entry in enumerate(column)]


def _decimals_among(
    entries: list[Real], width: int, exact: bool, table_digits: int, place: Place
) -> Matrix:
    """Read the decimals, with a zero, which says nothing of precision, for each other entry."""
    table = scan([entry if isinstance(entry, str) else "0" for entry in entries], width)
    assert table is not None  # the grammar makes only plain decimals within the limits
    return decimal_matrix(table, exact, table_digits, place)


def _judge_wide_floats(columns: Sequence[Sequence[Real]], table_digits: int) -> list[int]:
    wide = [[x for x in column if isinstance(x, Binary) and not x.native] for column in columns]
    return judge_mantissas(
        [max((x.mantissa.bit_length() for x in column), default=0) for column in wide],
        [max((x.bits for x in column), default=0) for column in wide],
        int(table_digits * limits.BITS_PER_DIGIT),
    )


def _check_size(entries: Sequence[Real], width: int, wide_bits: list[int], place: Place) -> None:
    sizes = [
        abs(entry.exponent) + (entry.bits if entry.native else wide_bits[index % width])
        if isinstance(entry, Binary)
        else 0
        for index, entry in enumerate(entries)
    ]
    widest = divmod(sizes.index(max(sizes)), width)
    limits.check_total_digits(sum(sizes) / limits.BITS_PER_DIGIT, place(*widest))


def _balls(column: Sequence[Real], wide_bits: int, exact: bool) -> tuple[list[Ball], float]:
    """The balls of all but the decimals, and the column's log2 roundoff."""
    floats = [entry for entry in column if isinstance(entry, Binary)]
    whole = all(
        x.exponent >= 0
        and x.exponent + (abs(x.mantissa) - 1).bit_length() <= min(x.bits, DOUBLE_BITS)
        for x in floats
    )
    balls, roundoff = [], -np.inf
    for entry in column:
        if isinstance(entry, Binary):
            bits = 0 if exact or whole else entry.bits if entry.native else wide_bits
            roundoff = max(roundoff, -bits or -np.inf)
            balls.append(_binary_ball(entry, bits))
        elif isinstance(entry, Ball):
            balls.append(entry._replace(radius=0) if exact else entry)
        else:
            balls.append(Ball(0))
    return balls, float(roundoff)


def _binary_ball(value: Binary, bits: int) -> Ball:
    """A float that is good to the last of `bits` bits, or exact if that is 0."""
    radius = int(bits > 0 and value.mantissa != 0)
    spare = radius * max(bits - value.mantissa.bit_length(), 0)
    mantissa, exponent = value.mantissa << spare, value.exponent - spare
    if exponent >= 0:
        return Ball(mantissa << exponent, 1, radius << exponent)
    return Ball(mantissa, 1 << -exponent, radius)


def _aligned(column: list[Ball]) -> tuple[Sequence[int], ...]:
    """Numerators, denominators and radii; on one denominator, unless that bloats the column."""
    tops, bottoms, radii = zip(*column, strict=True)
    affordable = 2 * sum(map(int.bit_length, bottoms)) // len(column) + 256
    common = 1
    for bottom in set(bottoms):
        if bottom.bit_length() > affordable:
            return tops, bottoms, radii
        common = lcm(common, bottom)
        if common.bit_length() > affordable:
            return tops, bottoms, radii
    factors = [common // bottom for bottom in bottoms]
    return (
        list(map(int.__mul__, tops, factors)),
        [common] * len(column),
        list(map(int.__mul__, radii, factors)),
    )


def _collapsed(array: Integers) -> Integers:
    return array[:1] if (array == array[0]).all() else array
