"""Matrices of balls: every entry is an exact midpoint and a radius that holds the true value."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.object_]  # Python ints of any size
Counts: TypeAlias = NDArray[np.int64]
Index: TypeAlias = slice | list[int] | NDArray[np.intp]

ALL = slice(None)


def _part(array: NDArray[Any], rows: Index, columns: Index) -> NDArray[Any]:
    """Index an array that may be broadcast along its rows."""
    return (array if len(array) == 1 else array[rows])[:, columns]


def if_any(written: Counts) -> Counts | None:
    return written if written.any() else None


@dataclass(frozen=True)
class FloatMatrix:
    """Entries held in float64, each within ``relative * |value| + absolute`` of the truth.

    `relative` and `roundoff` have one entry per column; `absolute` is (1, columns) or full.
    `roundoff` is the unit roundoff of the arithmetic that may have summed the column, or 0.
    A column of short decimals may be exact as `written`, which is then their number of digits,
    and else 0. It is None if there is no such column.
    """

    values: Floats
    relative: Floats
    absolute: Floats
    roundoff: Floats
    written: Counts | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    @property
    def is_exact(self) -> bool:
        return not (self.relative.any() or self.absolute.any())

    @property
    def inexact_columns(self) -> NDArray[np.bool_]:
        return (self.relative > 0) | self.absolute.any(axis=0)

    def take(self, rows: Index = ALL, columns: Index = ALL) -> FloatMatrix:
        return FloatMatrix(
            self.values[rows][:, columns],
            self.relative[columns],
            _part(self.absolute, rows, columns),
            self.roundoff[columns],
            None if self.written is None else if_any(self.written[columns]),
        )

    def rational(self) -> RationalMatrix:
        """The same balls in integers. Costs a Python object per entry."""
        if self.is_exact and np.abs(self.values).max(initial=0) < 2.0**63:
            integers = self.values.astype(np.int64)
            if (integers == self.values).all():
                return exact_ratios(integers.astype(object))
        radii = self.relative * np.abs(self.values) + self.absolute
        radii = np.where(radii > 0, np.nextafter(radii * (1 + 2.0**-51), np.inf), 0.0)
        mantissas, exponents = np.frexp(np.stack([self.values, radii]))
        whole = np.ldexp(mantissas, 53).astype(np.int64)
        zeros = np.maximum(np.frexp((whole & -whole).astype(float))[1] - 1, 0)
        whole, exponents = whole >> zeros, np.where(whole == 0, 0, exponents - 53 + zeros)
        lowest = np.minimum(exponents.min(axis=(0, 1)), 0)
        numerators, spreads = whole.astype(object) << (exponents - lowest).astype(object)
        denominators = (1 << (-lowest).astype(object))[None, :]
        with np.errstate(divide="ignore"):
            log2_roundoff = np.log2(self.roundoff)
        return RationalMatrix(numerators, denominators, spreads, log2_roundoff, self.written)


@dataclass(frozen=True)
class RationalMatrix:
    """Entries ``numerators / denominators``, each within ``radii / denominators`` of the truth.

    All three hold Python ints. `denominators` (positive) and `radii` are (1, columns) or full.
    `log2_roundoff`, with minus infinity for none, and `written` are as in `FloatMatrix`.
    """

    numerators: Integers
    denominators: Integers
    radii: Integers
    log2_roundoff: Floats
    written: Counts | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.numerators.shape[0], self.numerators.shape[1]

    @property
    def is_exact(self) -> bool:
        return not any(self.radii.flat)

    @property
    def inexact_columns(self) -> NDArray[np.bool_]:
        return np.array([any(column) for column in self.radii.T])

    def take(self, rows: Index = ALL, columns: Index = ALL) -> RationalMatrix:
        return RationalMatrix(
            self.numerators[rows][:, columns],
            _part(self.denominators, rows, columns),
            _part(self.radii, rows, columns),
            self.log2_roundoff[columns],
            None if self.written is None else if_any(self.written[columns]),
        )

    def rational(self) -> RationalMatrix:
        return self

    def midpoints(self) -> NDArray[np.object_]:
        """The midpoints as Fractions."""
        return np.asarray(np.frompyfunc(Fraction, 2, 1)(self.numerators, self.denominators))


Matrix: TypeAlias = FloatMatrix | RationalMatrix


def exact_ratios(numerators: Integers, denominators: Integers | None = None) -> RationalMatrix:
    """Python ints, or their quotients, that are meant exactly."""
    shape = 1, numerators.shape[1]
    if denominators is None:
        denominators = np.ones(shape, object)
    none = np.full(shape[1], -np.inf)
    return RationalMatrix(numerators, denominators, np.zeros(shape, object), none)


@dataclass(frozen=True)
class Data:
    """What a user passed as a matrix or a vector (one column), read exactly."""

    real: Matrix
    imaginary: Matrix | None = None
    names: tuple[str, ...] | None = None
