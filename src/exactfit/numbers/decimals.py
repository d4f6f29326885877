"""Tables of plain decimals such as "-1.50e-3", read in a few passes over the whole table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactfit.numbers import limits
from exactfit.numbers.matrix import FloatMatrix, Floats, Integers, Matrix, RationalMatrix
from exactfit.numbers.precision import (
    DOUBLE_DIGITS,
    ROUND_TRIP_DIGITS,
    ColumnDigits,
    Precision,
    judge_decimals,
)
from exactfit.numbers.scalars import DOUBLE_BITS, make_binary, parse_integer, power_of_ten

Counts: TypeAlias = NDArray[np.int64]
Place: TypeAlias = Callable[[int, int], str]  # the words for a row and a column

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
    values: Floats  # the nearest doubles


def scan(texts: list[str], columns: int) -> Decimals | None:
    """Split a table given row by row; None unless all are plain decimals within the limits."""

    def counts(items: Iterable[int]) -> Counts:
        return np.fromiter(items, np.int64, len(texts)).reshape(-1, columns)

    letters = "".join(texts).encode(errors="replace").translate(None, b"0123456789+-.")
    if letters.translate(None, b"eE"):
        return None
    try:  # on these characters, float() accepts just what the grammar calls a plain decimal
        values = np.fromiter(map(float, texts), np.float64, len(texts)).reshape(-1, columns)
        powers, marked = np.zeros(values.shape, np.int64), np.zeros(values.shape, bool)
        if letters:
            parts = [text.lower().partition("e") for text in texts]
            texts = [part[0] for part in parts]
            powers = counts([int(part[2] or 0) for part in parts])
            marked = counts([len(part[1]) for part in parts]) > 0
    except (ValueError, OverflowError):
        return None
    lengths, points = counts(map(len, texts)), counts(map(str.find, texts, repeat(".")))
    bodies = [text.replace(".", "") for text in texts]
    if powers.max() > limits.MAX_EXPONENT or powers.min() < -limits.MAX_EXPONENT:
        return None
    if lengths.max() > limits.MAX_DIGITS and any(
        len(body.lstrip("+-")) > limits.MAX_DIGITS for body in bodies
    ):
        return None
    return Decimals(
        bodies,
        np.where(points < 0, powers, powers + points + 1 - lengths),
        counts(map(len, map(str.lstrip, bodies, repeat("+-0")))),
        counts(map(len, map(str.strip, bodies, repeat("+-0")))),
        (points < 0) & ~marked,
        values,
    )


def double_bits(entries: Iterable[tuple[float, str]]) -> int:
    """The longest binary mantissa if every entry is a double printed at length, else 0.

    An entry is its nearest double and its digits. The first that is no double ends the search.

    >>> [double_bits([(0.1, digits)]) for digits in ("1000000000000000055511", "1" + "0" * 21)]
    [52, 0]
    """
    longest = 0
    for value, body in entries:
        if digits := body.lstrip("+-0"):
            if f"{abs(value):.{len(digits) - 1}e}".replace(".", "").partition("e")[0] != digits:
                return 0
            mantissa = make_binary(value.as_integer_ratio()[0], 0, DOUBLE_BITS).mantissa
            longest = max(longest, mantissa.bit_length())
    return longest


def summarize(table: Decimals) -> list[ColumnDigits]:
    """The statistics by which each column is judged."""
    width = table.values.shape[1]
    present, leads = table.digits > 0, table.exponents + table.digits
    extremes = np.array(
        [
            (leads - table.kept).min(0, where=present, initial=_FAR),
            leads.max(0, where=present, initial=-_FAR),
            leads.min(0, where=present, initial=_FAR),
        ]
    )
    digits = table.digits.max(0).tolist()
    bits = [
        double_bits(zip(table.values[:, column], table.bodies[column::width], strict=True))
        if digits[column] > DOUBLE_DIGITS[-1]
        else 0
        for column in range(width)
    ]
    return list(
        map(
            ColumnDigits,
            digits,
            table.kept.max(0).tolist(),
            table.exponents.min(0).tolist(),
            *(extremes * present.any(0)).tolist(),
            np.all(table.whole, axis=0).tolist(),
            bits,
        )
    )


def decimal_matrix(table: Decimals, exact: bool, table_digits: int, place: Place) -> Matrix:
    """The balls that a table of decimals stands for."""
    columns = summarize(table)
    precisions = judge_decimals(columns, len(table.values), exact=exact, table_digits=table_digits)
    if all(map(fits_float, columns, precisions)):
        return float_matrix(table.values, columns, precisions)
    mantissas = np.array(list(map(parse_integer, table.bodies)), object).reshape(table.values.shape)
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
    digits, finest, double, exact = np.array(precisions).T
    # From 17 digits on, one ulp covers the printing and the parsing as well.
    round_trip = digits >= ROUND_TRIP_DIGITS
    relative = np.where(exact, 0.0, _ROUNDOFF * (1 + 2 * double - round_trip))
    absolute = _UP * 10.0 ** np.where(exact, -np.inf, finest)[None, :]
    tops = np.array([column.top for column in columns])
    floating = np.flatnonzero((tops - digits > finest) & (digits > 0) & ~round_trip & (exact == 0))
    if len(floating):
        absolute = absolute.repeat(len(values), axis=0)
        for column in floating:
            sizes = np.maximum(np.abs(values[:, column]), 10.0 ** finest[column])
            leads = np.floor(np.log10(sizes * _UP)) + 1
            absolute[:, column] = _UP * 10.0 ** np.maximum(leads - digits[column], finest[column])
    return FloatMatrix(values, relative, absolute, _ROUNDOFF * double)


def rational_matrix(
    mantissas: Integers,
    exponents: Counts,
    digits: Counts,
    precisions: Sequence[Precision],
    place: Place,
) -> RationalMatrix:
    """Align ``mantissas * 10**exponents``, of so many `digits`, on one denominator a column."""
    believed, finest, double, exact = np.array(precisions).T
    # A double's ulp is rounded up to the unit, so it gets a spare place.
    unit = np.minimum(np.minimum(finest - double, exponents.min(0)), 0)
    shifts = (exponents - unit) * (digits > 0)
    lengths = shifts + digits
    widths = np.maximum(lengths, finest - unit)
    widest = divmod(int(widths.argmax()), widths.shape[1])
    limits.check_total_digits(int(widths.sum() - unit.sum()), place(*widest))

    numerators = mantissas * _powers_of_ten(shifts) if shifts.any() else mantissas

    def last_places(lengths: Counts) -> Counts:
        return np.where(exact, 0, np.maximum(lengths - believed, finest - unit))

    least, most = last_places(np.array([lengths.min(0), lengths.max(0)]))
    is_even = not double.any() and (least == most).all()
    radii = _powers_of_ten(most[None, :] if is_even else last_places(lengths))
    radii[:, exact > 0] = 0
    if double.any():
        radii[:, double > 0] += (abs(numerators[:, double > 0]) >> (DOUBLE_BITS - 1)) + 1
    log2_roundoff = np.where(double, -DOUBLE_BITS, -np.inf)
    return RationalMatrix(numerators, _powers_of_ten(-unit[None, :]), radii, log2_roundoff)


def _powers_of_ten(exponents: Counts) -> Integers:
    needed = np.flatnonzero(np.bincount(exponents.ravel()))
    powers = np.empty(needed[-1] + 1, object)
    powers[needed] = np.array([power_of_ten(exponent) for exponent in needed.tolist()], object)
    return powers[exponents]
