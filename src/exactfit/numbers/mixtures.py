"""Tables whose entries are of any kind: decimals, balls, fractions and binary floats together."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from math import lcm, ldexp

import numpy as np

from exactfit.numbers import limits
from exactfit.numbers.decimals import Place, decimal_matrix, scan
from exactfit.numbers.matrix import Integers, Matrix, RationalMatrix
from exactfit.numbers.peers import SAMPLED_ROWS, known_digits
from exactfit.numbers.precision import (
    ROUND_BITS,
    SINGLE_DIGITS,
    has_short_repr,
    judge_mantissas,
    whole_bits,
)
from exactfit.numbers.scalars import DOUBLE_BITS, SINGLE_BITS, Ball, Binary, Real
from exactfit.numbers.shortest import short_columns

_DOUBLE_EXPONENT, _SINGLE_EXPONENT = 960, 100  # well inside the range of each


def mixed_matrix(
    entries: list[Real],
    width: int,
    exact: bool,
    table_digits: int,
    place: Place,
    table_places: Iterable[int] = (),
) -> Matrix:
    """The balls of a table given row by row. Each kind is judged among its own in the column."""
    columns = [entries[column::width] for column in range(width)]
    wide_bits = _judge_wide_floats(columns, table_digits)
    for index, bits in enumerate(wide_bits):
        column = _as_meant(columns[index]) if exact else _as_measured(columns[index], bits)
        entries[index::width] = columns[index] = column
    if all(isinstance(entry, str) for entry in entries):
        return _decimals_among(entries, width, exact, table_digits, place, table_places)
    _check_size(entries, width, wide_bits, place)
    balls, roundoffs = zip(
        *(_balls(column, bits, exact) for column, bits in zip(columns, wide_bits, strict=True)),
        strict=True,
    )
    log2_roundoff, written = np.array(roundoffs), None
    if any(isinstance(entry, str) for entry in entries):
        known = [known_digits(b.numerator, b.radius) for part in balls for b in part[:SAMPLED_ROWS]]
        digits = max(table_digits, *known)
        decimals = _decimals_among(entries, width, exact, digits, place, table_places).rational()
        log2_roundoff = np.maximum(log2_roundoff, decimals.log2_roundoff)
        if decimals.written is not None:
            written = decimals.written * [not any(b.radius for b in part) for part in balls]
        fields = np.broadcast_arrays(decimals.numerators, decimals.denominators, decimals.radii)
        for index, entry in enumerate(entries):
            if isinstance(entry, str):
                row, at = divmod(index, width)
                balls[at][row] = Ball(*(field[row, at] for field in fields))
    tops, bottoms, radii = (
        np.array(field, object).T for field in zip(*map(_aligned, balls), strict=True)
    )
    return RationalMatrix(tops, _collapsed(bottoms), _collapsed(radii), log2_roundoff, written)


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


def _as_measured(column: list[Real], wide_bits: int) -> list[Real]:
    """The column with its floats as decimals or as float32, where an array's would be."""
    floats = {row: entry for row, entry in enumerate(column) if isinstance(entry, Binary)}
    widths = {_bits_of(entry, wide_bits) for entry in floats.values()}
    if widths not in ({DOUBLE_BITS}, {SINGLE_BITS}) or _are_whole(floats.values()):
        return column
    longest = max(entry.mantissa.bit_length() for entry in floats.values())
    reach = max(abs(entry.exponent) for entry in floats.values())
    if reach > _DOUBLE_EXPONENT or longest > DOUBLE_BITS:
        return column
    values = np.array([[ldexp(entry.mantissa, entry.exponent)] for entry in floats.values()])
    is_single = longest <= SINGLE_BITS and reach < _SINGLE_EXPONENT
    if is_single and longest > ROUND_BITS and not has_short_repr(values.flat, SINGLE_DIGITS):
        values = values.astype(np.float32)
        floats = {row: x._replace(bits=SINGLE_BITS, native=True) for row, x in floats.items()}
    changed: Mapping[int, Real] = floats
    if has_short_repr(values.flat) and short_columns(values, np.arange(1), values.itemsize == 8):
        changed = dict(zip(floats, map(str, values.flat), strict=True))
    return [changed.get(row, entry) for row, entry in enumerate(column)]


def _bits_of(value: Binary, wide_bits: int) -> int:
    if value.native:
        return value.bits
    return min(value.bits, wide_bits) if value.recorded else wide_bits


def _are_whole(floats: Collection[Binary]) -> bool:
    return all(
        x.exponent >= 0
        and x.exponent + (abs(x.mantissa) - 1).bit_length() <= whole_bits(x.bits, len(floats))
        for x in floats
    )


def _decimals_among(
    entries: list[Real], width: int, exact: bool, digits: int, place: Place, places: Iterable[int]
) -> Matrix:
    """Read the decimals, with a zero, which says nothing of precision, for each other entry."""
    table = scan([entry if isinstance(entry, str) else "0" for entry in entries], width)
    assert table is not None  # the grammar makes only plain decimals within the limits
    return decimal_matrix(table, exact, digits, place, places)


def _judge_wide_floats(columns: Sequence[Sequence[Real]], table_digits: int) -> list[int]:
    wide = [[x for x in column if isinstance(x, Binary) and not x.native] for column in columns]
    return judge_mantissas(
        [max((x.mantissa.bit_length() for x in column), default=0) for column in wide],
        [max((x.bits for x in column), default=0) for column in wide],
        int(table_digits * limits.BITS_PER_DIGIT),
    )


def _check_size(entries: Sequence[Real], width: int, wide_bits: list[int], place: Place) -> None:
    sizes = [
        abs(entry.exponent) + _bits_of(entry, wide_bits[index % width])
        if isinstance(entry, Binary)
        else 0
        for index, entry in enumerate(entries)
    ]
    widest = divmod(sizes.index(max(sizes)), width)
    limits.check_total_digits(sum(sizes) / limits.BITS_PER_DIGIT, place(*widest))


def _balls(column: Sequence[Real], wide_bits: int, exact: bool) -> tuple[list[Ball], float]:
    """The balls of all but the decimals, and the column's log2 roundoff."""
    whole = _are_whole([entry for entry in column if isinstance(entry, Binary)])
    balls, roundoff = [], -np.inf
    for entry in column:
        if isinstance(entry, Binary):
            bits = 0 if exact or whole else _bits_of(entry, wide_bits)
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
