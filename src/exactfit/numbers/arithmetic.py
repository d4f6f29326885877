"""Sums and products of tables of balls, real or complex. Every result holds the true value.

Results keep the first operand's roundoff. An operand of one row stands for every row.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from flint import fmpz
from numpy.typing import NDArray

from exactfit.numbers.matrix import ALL, Data, Index, Matrix, RationalMatrix

Fractions: TypeAlias = NDArray[np.object_]

_fractions = np.frompyfunc(Fraction, 2, 1)
_ratios = np.frompyfunc(lambda value: value.as_integer_ratio(), 1, 2)


def parts(data: Data) -> list[RationalMatrix]:
    """The real part, and the imaginary one if there is one."""
    return [part.rational() for part in (data.real, data.imaginary) if part is not None]


def _each(data: Data, change: Callable[[RationalMatrix], RationalMatrix]) -> Data:
    real, *imaginary = map(change, parts(data))
    return Data(real, imaginary[0] if imaginary else None)


def exact_table(real: Any, imaginary: Any = None) -> Data:
    """Rows of integers or Fractions, with no error."""

    def part(values: Any) -> RationalMatrix:
        tops, bottoms = _ratios(np.array(values, object))
        return RationalMatrix(tops, bottoms, 0 * tops[:1], np.full(tops.shape[1], -np.inf))

    return Data(part(real), None if imaginary is None else part(imaginary))


def take(data: Data, rows: Index = ALL, columns: Index = ALL) -> Data:
    return Data(
        data.real.take(rows, columns), data.imaginary and data.imaginary.take(rows, columns)
    )


def as_row(column: Data) -> Data:
    def turned(part: RationalMatrix) -> RationalMatrix:
        arrays = np.broadcast_arrays(part.numerators, part.denominators, part.radii)
        tops, bottoms, spreads = (array.T for array in arrays)
        return RationalMatrix(tops, bottoms, spreads, part.log2_roundoff.repeat(part.shape[0]))

    return _each(column, turned)


def centres(data: Data) -> Data:
    """The midpoints, as exact values."""
    return _each(data, lambda part: replace(part, radii=0 * part.radii[:1]))


def sizes(data: Data) -> Fractions:
    """``|real| + |imaginary|`` of every midpoint."""
    return reduce(np.add, (abs(part.midpoints()) for part in parts(data)))


def radii(data: Data) -> Fractions:
    """The sum of the real and the imaginary radius of every entry."""
    each: list[Any] = [_fractions(part.radii, part.denominators) for part in parts(data)]
    return np.broadcast_to(reduce(np.add, each), data.real.shape)


def widened(data: Data, factor: int = 1, extra: Any = 0) -> Data:
    """Every radius times `factor`, plus `extra`: a Fraction, or a row or a column of them."""
    tops, bottoms = _ratios(np.atleast_2d(np.array(extra, object)))

    def wider(part: RationalMatrix) -> RationalMatrix:
        zeros = 0 * part.numerators
        margin = RationalMatrix(zeros, bottoms, tops, part.log2_roundoff)
        return _plus(replace(part, radii=part.radii * factor), margin)

    return replace(_each(data, wider), names=data.names)


def _times(a: Matrix, b: Matrix) -> RationalMatrix:
    a, b = a.rational(), b.rational()
    spread = abs(a.numerators) * b.radii + (abs(b.numerators) + b.radii) * a.radii
    return RationalMatrix(
        a.numerators * b.numerators, a.denominators * b.denominators, spread, a.log2_roundoff
    )


def _plus(a: Matrix, b: Matrix, sign: int = 1) -> RationalMatrix:
    a, b = a.rational(), b.rational()
    common = np.lcm(a.denominators, b.denominators)
    left, right = common // a.denominators, common // b.denominators
    return RationalMatrix(
        a.numerators * left + b.numerators * (sign * right),
        common,
        a.radii * left + b.radii * right,
        a.log2_roundoff,
    )


def _imaginary(data: Data) -> Matrix:
    if data.imaginary is not None:
        return data.imaginary
    real = data.real.rational()
    return replace(real, numerators=0 * real.numerators, radii=0 * real.radii)


def difference(a: Data, b: Data) -> Data:
    is_real = a.imaginary is None and b.imaginary is None
    return Data(
        _plus(a.real, b.real, -1), None if is_real else _plus(_imaginary(a), _imaginary(b), -1)
    )


def product(a: Data, b: Data) -> Data:
    """Entry by entry.

    >>> ball = widened(exact_table([[3]]), extra=Fraction(1, 10))
    >>> sizes(product(ball, ball))[0, 0], radii(product(ball, ball))[0, 0]
    (Fraction(9, 1), Fraction(61, 100))
    """
    if b.imaginary is None:
        return _each(a, lambda part: _times(part, b.real))
    return Data(
        _plus(_times(a.real, b.real), _times(_imaginary(a), b.imaginary), -1),
        _plus(_times(a.real, b.imaginary), _times(_imaginary(a), b.real)),
    )


def inner_product(a: Data, b: Data) -> Data:
    """Entry by entry, the real part of a times the conjugate of b."""
    return Data(_plus(_times(a.real, b.real), _times(_imaginary(a), _imaginary(b))))


def row_sums(data: Data) -> Data:
    def summed(part: RationalMatrix) -> RationalMatrix:
        return reduce(_plus, (part.take(columns=[j]) for j in range(part.shape[1])))

    return _each(data, summed)


def powers(real: Fraction, imaginary: Fraction, radius: Fraction, degree: int, bits: int) -> Data:
    """One row 1, x, ..., x^degree for any x in a disc, rounded to `bits` binary places.

    The error is carried as a disc: a rectangle would grow by up to half a bit at every turn.
    """
    unit = 1 << bits

    def scaled(value: Fraction) -> Any:
        """Twice the value in units, rounded down. Python would take quadratic time."""
        return (fmpz(value.numerator) << (bits + 1)) // value.denominator

    a, b = (scaled(real) + 1) >> 1, (scaled(imaginary) + 1) >> 1
    error = int(1 - (scaled(-radius) >> 1))
    cut = max(0, bits - 64)  # the size of x is needed to a few digits only
    size = math.isqrt(((abs(a) >> cut) + 1) ** 2 + ((abs(b) >> cut) + 1) ** 2) + 1
    size += (error >> cut) + 1
    reals, imaginaries, errors = [unit], [0], [0]
    own_error = error  # times |x|^k, what the error of x adds to the next power
    for _ in range(degree):
        c, d = reals[-1], imaginaries[-1]
        reals.append(int((a * c - b * d) >> bits))
        imaginaries.append(int((a * d + b * c) >> bits))
        errors.append((errors[-1] * size >> (bits - cut)) + own_error + 3)
        own_error = (own_error * size >> (bits - cut)) + 1

    def part(values: list[int]) -> RationalMatrix:
        tops, bottoms, spreads = np.array([[values], [[unit] * len(values)], [errors]], object)
        return RationalMatrix(tops, bottoms, spreads, np.full(len(values), -np.inf))

    return Data(part(reals), part(imaginaries) if imaginary else None)
