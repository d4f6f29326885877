"""The other readings of short decimals: as exact values such as prices, or as rounded ones."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from exactfit.numbers import arithmetic
from exactfit.numbers.decimals import powers_of_ten
from exactfit.numbers.matrix import (
    Counts,
    Data,
    FloatMatrix,
    Floats,
    Matrix,
    RationalMatrix,
    exact_ratios,
)
from exactfit.numbers.precision import SAMPLED_ENTRIES
from exactfit.numbers.scalars import DOUBLE_BITS
from exactfit.numbers.shortest import leads, rounded
from exactfit.numbers.simplest import decimal_places, meant_fraction
from exactfit.numbers.stacking import exact_floats, interleave

_INT64_DIGITS = 18
_BORROWED = 3  # a radius this far below the last digit written has come from another column


def as_written(data: Data) -> Data | None:
    """The table with no error, if all its inexact columns hold short decimals; else None.

    A table that is exact already is returned as it is.
    """
    parts = [part for part in (data.real, data.imaginary) if part is not None]
    if not all(map(_may_be_exact, parts)):
        return None
    if all(part.written is None for part in parts):
        return data
    return Data(_exact(data.real), data.imaginary and _exact(data.imaginary), data.names)


def _may_be_exact(matrix: Matrix) -> bool:
    if matrix.written is None:
        return matrix.is_exact
    if isinstance(matrix, FloatMatrix) and matrix.relative[matrix.written == 0].any():
        return False
    return not (matrix.inexact_columns & (matrix.written == 0)).any()


def _exact(matrix: Matrix) -> Matrix:
    if matrix.written is None or matrix.is_exact:
        return matrix
    if isinstance(matrix, FloatMatrix):
        short, others = np.flatnonzero(matrix.written), np.flatnonzero(matrix.written == 0)
        part = _decimals(matrix.values[:, short], matrix.written[short])
        if len(matrix.absolute) > 1:
            part = _with_fractions(part, matrix.take(columns=short))
    else:
        is_short = (matrix.written > 0) & matrix.inexact_columns
        short, others = np.flatnonzero(is_short), np.flatnonzero(~is_short)
        part = _without_radii(matrix.take(columns=short), matrix.written[short])
    parts = [Data(part), Data(matrix.take(columns=others))]
    return interleave(parts[: 1 + bool(len(others))], [short.tolist(), others.tolist()]).real


def _with_fractions(decimals: Matrix, floats: FloatMatrix) -> Matrix:
    """An entry with no last place, such as the double of an odd cell 1/3, is no short decimal."""
    is_fraction = (floats.absolute == 0) & (floats.values != np.rint(floats.values))
    if not is_fraction.any():
        return decimals
    whole = decimals.rational()
    tops, bottoms = whole.numerators, np.broadcast_to(whole.denominators, whole.shape).copy()
    meant = [meant_fraction(value).as_integer_ratio() for value in floats.values[is_fraction]]
    tops[is_fraction], bottoms[is_fraction] = np.array(meant, object).T
    return exact_ratios(tops, bottoms)


def _without_radii(matrix: RationalMatrix, digits: Counts) -> RationalMatrix:
    """A midpoint may be the double nearest to its decimal. Exact entries, such as 1/3, stay."""
    is_short = np.broadcast_to(matrix.radii != 0, matrix.shape)
    values = (np.where(is_short, matrix.numerators, 0) / matrix.denominators).astype(float)
    decimals = _decimals(values, digits).rational()
    if is_short.all():
        return decimals
    tops = np.where(is_short, decimals.numerators, matrix.numerators)
    return exact_ratios(tops, np.where(is_short, decimals.denominators, matrix.denominators))


def _decimals(values: Floats, digits: Counts) -> Matrix:
    """Each value rounded to its column's significant `digits`."""
    is_whole = (values == np.rint(values)) & (np.abs(values) <= 2.0**DOUBLE_BITS)
    if is_whole.all():
        return exact_floats(values)
    places = np.where(is_whole, 0, digits - leads(values))
    mantissas = rounded(values, places).astype(np.int64)
    unit = np.maximum(places.max(axis=0), 0)
    shifts = unit - places
    if (unit + leads(np.abs(values).max(axis=0))).max() <= _INT64_DIGITS:
        numerators = mantissas * 10 ** np.minimum(shifts, _INT64_DIGITS)
        # The places that no entry uses would only make the integers longer.
        unused = np.gcd(np.gcd.reduce(numerators, axis=0), 10 ** np.minimum(unit, _INT64_DIGITS))
        denominators = powers_of_ten(unit[None, :]) // unused.astype(object)
        return exact_ratios((numerators // unused).astype(object), denominators)
    numerators = mantissas.astype(object) * powers_of_ten(shifts)
    return exact_ratios(numerators, powers_of_ten(unit[None, :]))


def sharpened(data: Data) -> Data:
    """With the short columns exact, or as good as doubles can be, and the others as they are."""

    def sharp(matrix: Matrix) -> Matrix:
        if not isinstance(matrix, FloatMatrix) or matrix.written is None:
            return _exact(matrix)
        is_short = matrix.written > 0
        relative = np.where(is_short, np.maximum(matrix.relative, 2.0**-52), matrix.relative)
        return replace(
            matrix, relative=relative, absolute=matrix.absolute * ~is_short, written=None
        )

    return Data(sharp(data.real), data.imaginary and sharp(data.imaginary), data.names)


def as_rounded(data: Data) -> Data:
    """With each short column good to its own last digit, whatever it has borrowed from others."""
    if (written := data.real.written) is None:
        return data
    columns, extra = np.flatnonzero(written), np.zeros(len(written), object)
    short = data.real.take(slice(SAMPLED_ENTRIES), columns)
    radii, values = arithmetic.radii(Data(short)).max(axis=0), _exact(short).rational().midpoints()
    for j, radius, column in zip(columns, radii, values.T, strict=True):
        unit = Fraction(1, 10 ** max(1, *(decimal_places(v.denominator) or 0 for v in column)))
        extra[j] = unit if 0 < radius * _BORROWED < unit else 0
    if not extra.any():
        return data
    if isinstance(data.real, FloatMatrix) and data.imaginary is None:
        return replace(
            data, real=replace(data.real, absolute=data.real.absolute + extra.astype(float))
        )
    return arithmetic.widened(data, extra=extra[None, :])
