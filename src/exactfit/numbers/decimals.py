"""Tables of plain decimals such as "-1.50e-3", read in a few passes over the whole table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactfit.numbers import limits
from exactfit.numbers.expansions import binary_width
from exactfit.numbers.matrix import (
    Counts,
    FloatMatrix,
    Floats,
    Integers,
    Matrix,
    RationalMatrix,
    if_any,
)
from exactfit.numbers.precision import (
    DOUBLE_DIGITS,
    FEW_ROWS,
    ROUND_BITS,
    ROUND_TRIP_DIGITS,
    SAMPLED_ENTRIES,
    SINGLE_DIGITS,
    ColumnDigits,
    Precision,
    judge_decimals,
)
from exactfit.numbers.scalars import DOUBLE_BITS, SINGLE_BITS, parse_integer, power_of_ten
from exactfit.numbers.shortest import are_short, short_columns

Place: TypeAlias = Callable[[int, int], str]  # the words for a row and a column
Entries: TypeAlias = Iterable[tuple[str, int]]  # the digits of each, and their power of ten

_ROUNDOFF = 2.0**-DOUBLE_BITS
_FLOAT_EXPONENT = 280  # radii, too, must stay clear of overflow and underflow
_UP = 1 + 2.0**-48  # covers the rounding of a power or a logarithm
_FAR = 1 << 40  # beyond any exponent


@dataclass(frozen=True)
class Decimals:
    """Entries ``int(body) * 10**exponent``. The arrays are 2-D; `bodies` goes row by row."""

    bodies: list[str]
    exponents: Counts
    digits: Counts
    kept: Counts  # digits without trailing zeros
    whole: NDArray[np.bool_]
    texts: list[str]

    @cached_property
    def values(self) -> Floats:
        """The nearest doubles, which take long to find for long decimals."""
        return np.fromiter(map(float, self.texts), np.float64).reshape(self.digits.shape)


def scan(texts: list[str], columns: int) -> Decimals | None:
    """Split a table given row by row; None unless all are plain decimals within the limits."""

    def counts(items: Iterable[int]) -> Counts:
        return np.fromiter(items, np.int64, len(texts)).reshape(-1, columns)

    letters = "".join(texts).encode(errors="replace").translate(None, b"0123456789+-.")
    if letters.translate(None, b"eE"):
        return None
    mantissas, shape = texts, (len(texts) // columns, columns)
    powers, marked = np.zeros(shape, np.int64), np.zeros(shape, bool)
    if letters:
        parts = [text.lower().partition("e") for text in texts]
        mantissas, marked = (
            [part[0] for part in parts],
            counts([len(part[1]) for part in parts]) > 0,
        )
        try:
            powers = counts([int(part[2]) if part[1] else 0 for part in parts])
        except (ValueError, OverflowError):
            return None
    if (split := _split_at_points(mantissas)) is None:
        return None
    bodies, lengths, places = split[0], split[1].reshape(shape), split[2].reshape(shape)
    if powers.max() > limits.MAX_EXPONENT or powers.min() < -limits.MAX_EXPONENT:
        return None
    if lengths.max() > limits.MAX_DIGITS:
        return None
    return Decimals(
        bodies,
        powers - np.maximum(places, 0),
        counts(map(len, map(str.lstrip, bodies, repeat("+-0")))),
        counts(map(len, map(str.strip, bodies, repeat("+-0")))),
        (places < 0) & ~marked,
        texts,
    )


def _split_at_points(texts: list[str]) -> tuple[list[str], Counts, Counts] | None:
    """The texts without their points, how many digits they have, and how many after the point.

    The last is -1 with no point. None unless each is digits, with at most a point and a sign.
    """
    joined = "\n".join(texts)
    codes = np.frombuffer(f"\n{joined}\n".encode(), np.uint8)
    marks = np.flatnonzero(codes < ord("0"))
    is_end, is_point = codes[marks] == ord("\n"), codes[marks] == ord(".")
    ends, points, signs = np.flatnonzero(is_end), np.flatnonzero(is_point), ~(is_end | is_point)
    lengths = np.diff(marks[ends] - ends)  # the marks between two ends are no digits
    if not (
        is_end[points + 1].all() and (codes[marks[signs] - 1] == ord("\n")).all() and lengths.all()
    ):
        return None
    last = ends[1:]
    places = np.where(is_point[last - 1], marks[last] - marks[last - 1] - 1, -1)
    return joined.replace(".", "").split("\n"), lengths, places


def summarize(table: Decimals, exact: bool = False) -> list[ColumnDigits]:
    """The statistics by which each column is judged."""
    present, leads = table.digits > 0, table.exponents + table.digits
    extremes = np.array(
        [
            (leads - table.kept).min(0, where=present, initial=_FAR),
            leads.max(0, where=present, initial=-_FAR),
            leads.min(0, where=present, initial=_FAR),
        ]
    )
    columns = list(
        map(
            ColumnDigits,
            table.digits.max(0).tolist(),
            table.kept.max(0).tolist(),
            table.exponents.min(0).tolist(),
            *(extremes * present.any(0)).tolist(),
            np.all(table.whole, axis=0).tolist(),
        )
    )

    def entries(column: int, step: int) -> Entries:
        bodies = table.bodies[column :: step * len(columns)]
        return zip(bodies, table.exponents[::step, column].tolist(), strict=True)

    rows = len(table.digits)
    return columns if exact else with_binary_floats(columns, rows, lambda: table.values, entries)


def with_binary_floats(
    columns: list[ColumnDigits],
    rows: int,
    values: Callable[[], Floats],
    entries: Callable[[int, int], Entries],
) -> list[ColumnDigits]:
    """Add what shows columns to be printed floats. `entries(column, step)` samples one."""
    step = -(-rows // SAMPLED_ENTRIES)
    for index, column in enumerate(columns):
        is_long = column.digits >= SINGLE_DIGITS and not column.whole
        width = binary_width(entries(index, step), column.digits) if is_long else (0, 0.0)
        columns[index] = ColumnDigits(*column[:-2], *width)
    return with_short_doubles(columns, values)


def with_short_doubles(
    columns: list[ColumnDigits], values: Callable[[], Floats]
) -> list[ColumnDigits]:
    """Count what follows 6.78 in the double "6.780000000000000249" as zeros."""
    doubles = [
        index
        for index, column in enumerate(columns)
        if column.kept > DOUBLE_DIGITS[0]
        and (column.digits in DOUBLE_DIGITS or 0 < column.bits <= DOUBLE_BITS)
        and not column.whole
        and max(column.top, -column.bottom) < _FLOAT_EXPONENT
        and are_short(values()[:FEW_ROWS, index].tolist())
    ]
    for index, short in short_columns(values(), np.array(doubles), True).items() if doubles else ():
        if not ROUND_BITS < columns[index].bits <= SINGLE_BITS:
            columns[index] = columns[index]._replace(kept=short.kept, finest_kept=short.finest_kept)
    return columns


def decimal_matrix(
    table: Decimals, exact: bool, table_digits: int, place: Place, table_places: Iterable[int] = ()
) -> Matrix:
    """The balls that a table of decimals stands for."""
    columns, rows = summarize(table, exact), len(table.digits)
    precisions = judge_decimals(
        columns, rows, exact=exact, table_digits=table_digits, table_places=table_places
    )
    if all(map(fits_float, columns, precisions)):
        return float_matrix(table.values, columns, precisions)
    mantissas = np.array(list(map(parse_integer, table.bodies)), object).reshape(table.digits.shape)
    return rational_matrix(mantissas, table.exponents, table.digits, precisions, place)


def fits_float(column: ColumnDigits, precision: Precision) -> bool:
    """Whether doubles hold the column without a loss that matters."""
    if precision.exact:
        return column.finest_kept >= 0 and column.top <= DOUBLE_DIGITS[0]
    in_range = max(column.top, abs(precision.finest), -column.bottom) < _FLOAT_EXPONENT
    return in_range and precision.digits <= DOUBLE_DIGITS[-1]


def float_matrix(
    values: Floats, columns: Sequence[ColumnDigits], precisions: Sequence[Precision]
) -> FloatMatrix:
    """Give radii to the nearest doubles of columns that all pass `fits_float`."""
    digits, finest, _, exact, written = np.array(precisions).T
    roundoff = np.array([2.0 ** -min(p.bits, DOUBLE_BITS) if p.bits else 0.0 for p in precisions])
    # From 17 digits on, one ulp covers the printing and the parsing as well.
    is_printed = (digits < ROUND_TRIP_DIGITS) & (exact == 0)
    relative = 2 * roundoff + _ROUNDOFF * is_printed
    absolute = _UP * 10.0 ** np.where(exact, -np.inf, finest)[None, :]
    tops = np.array([column.top for column in columns])
    floating = np.flatnonzero((tops - digits > finest) & (digits > 0) & is_printed)
    if len(floating):
        absolute = absolute.repeat(len(values), axis=0)
        for column in floating:
            sizes = np.maximum(np.abs(values[:, column]), 10.0 ** finest[column])
            leads = np.floor(np.log10(sizes * _UP)) + 1
            absolute[:, column] = _UP * 10.0 ** np.maximum(leads - digits[column], finest[column])
    return FloatMatrix(values, relative, absolute, roundoff, if_any(written))


def rational_matrix(
    mantissas: Integers,
    exponents: Counts,
    digits: Counts,
    precisions: Sequence[Precision],
    place: Place,
) -> RationalMatrix:
    """Align ``mantissas * 10**exponents``, of so many `digits`, on one denominator a column."""
    believed, finest, bits, exact, written = np.array(precisions).T
    # A float's ulp is rounded up to the unit, so it gets a spare place.
    is_float = bits > 0
    unit = np.minimum(np.minimum(finest - is_float, exponents.min(0)), 0)
    shifts = (exponents - unit) * (digits > 0)
    lengths = shifts + digits
    widths = np.maximum(lengths, finest - unit)
    widest = divmod(int(widths.argmax()), widths.shape[1])
    limits.check_total_digits(int(widths.sum() - unit.sum()), place(*widest))

    numerators = mantissas * powers_of_ten(shifts) if shifts.any() else mantissas

    def last_places(lengths: Counts) -> Counts:
        return np.where(exact, 0, np.maximum(lengths - believed, finest - unit))

    least, most = last_places(np.array([lengths.min(0), lengths.max(0)]))
    is_even = not is_float.any() and (least == most).all()
    radii = powers_of_ten(most[None, :] if is_even else last_places(lengths))
    radii[:, exact > 0] = 0
    if is_float.any():
        ulps = abs(numerators[:, is_float]) >> (bits[is_float] - 1).astype(object)
        radii[:, is_float] += ulps + 1
    denominators, log2_roundoff = powers_of_ten(-unit[None, :]), np.where(is_float, -bits, -np.inf)
    short = if_any(written * (abs(exponents).max(0) < _FLOAT_EXPONENT)) if written.any() else None
    return RationalMatrix(numerators, denominators, radii, log2_roundoff, short)


def powers_of_ten(exponents: Counts) -> Integers:
    needed = np.flatnonzero(np.bincount(exponents.ravel()))
    powers = np.empty(needed[-1] + 1, object)
    powers[needed] = np.array([power_of_ten(exponent) for exponent in needed.tolist()], object)
    return powers[exponents]
