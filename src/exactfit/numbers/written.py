"""The other reading of short decimals: as exact values, such as prices or counts."""

import numpy as np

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
from exactfit.numbers.scalars import DOUBLE_BITS
from exactfit.numbers.shortest import leads, rounded
from exactfit.numbers.stacking import exact_floats, interleave

_INT64_DIGITS = 18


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
    else:
        is_short = (matrix.written > 0) & matrix.inexact_columns
        short, others = np.flatnonzero(is_short), np.flatnonzero(~is_short)
        part = _without_radii(matrix.take(columns=short), matrix.written[short])
    parts = [Data(part), Data(matrix.take(columns=others))]
    return interleave(parts[: 1 + bool(len(others))], [short.tolist(), others.tolist()]).real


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
