"""Equations in float64, with no Python object per entry."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from exactfit.lattice import bit_planes
from exactfit.lattice.limbs import Exponents
from exactfit.model.equations import (
    TYPICAL_SHARE,
    TYPICAL_SUMMATION,
    Equations,
    IntegerRows,
    Misfit,
    Noise,
)
from exactfit.model.integer_equations import IntegerEquations
from exactfit.numbers.matrix import FloatMatrix, Floats, Matrix
from exactfit.numbers.scalars import DOUBLE_BITS
from exactfit.runtime.compiling import BitPlanes, Grid, Line, ReadOnlyGrid, kernel
from exactfit.runtime.simd import product_error

_FAILS, _FITS, _UNDECIDED = range(3)
_SAFE = 400  # with exponents within this, no square overflows or vanishes


@kernel
def _test_rows(
    X: ReadOnlyGrid,
    relative: Line,
    absolute: Grid,
    v: Line,
    y: Line,
    given: Line,
    roundoff: float,
) -> tuple[NDArray[np.int8], Floats]:
    """Verdicts, and residuals, sizes and tolerances, for ``X v - y[0] * y[1:]``.

    Sums and products are split into a float and its exact error (Ogita, Rump and Oishi), so only
    the sum of the errors is rounded. Rows too close to call are left undecided.
    """
    rows, columns = X.shape
    verdicts, results = np.empty(rows, np.int8), np.empty((3, rows))
    gamma = (2 * columns + 16) * 2.0**-52
    for i in range(rows):
        total = -y[0] * y[i + 1]
        observed, errors = abs(total), product_error(-y[0], y[i + 1], total)
        doubt, terms, tolerance = abs(errors), 0.0, y[0] * given[i]
        radii = i if len(absolute) > 1 else 0
        for j in range(columns):
            term = X[i, j] * v[j]
            summed = total + term
            taken = summed - total
            lost, dropped = (
                (total - (summed - taken)) + (term - taken),
                product_error(X[i, j], v[j], term),
            )
            total, errors, doubt = (
                summed,
                errors + (lost + dropped),
                doubt + (abs(lost) + abs(dropped)),
            )
            terms += abs(term)
            tolerance += relative[j] * abs(term) + absolute[radii, j] * abs(v[j])
        tolerance += roundoff * terms
        residual = total + errors
        margin = gamma * (doubt + abs(residual) + tolerance)
        verdicts[i] = _UNDECIDED
        if terms + observed < 2.0**900 and (margin > 2.0**-900 or doubt + abs(residual) == 0):
            if abs(residual) + margin <= tolerance:
                verdicts[i] = _FITS
            elif abs(residual) - margin > tolerance:
                verdicts[i] = _FAILS
        results[0, i], results[1, i] = residual, observed if observed else terms
        results[2, i] = tolerance * (1 + gamma) + (2.0**-1000 if terms else 0.0)
    return verdicts, results


@kernel
def _log2_errors(X: ReadOnlyGrid, relative: Line, absolute: Grid) -> Floats:
    """log2 of the length of each row's errors."""
    rows, columns = X.shape
    lengths, errors = np.empty(rows), np.empty(columns)
    for i in range(rows):
        radii, largest, square = absolute[i if len(absolute) > 1 else 0], 2.0**-1000, 0.0
        for j in range(columns):
            errors[j] = abs(X[i, j]) * relative[j] + radii[j]
            largest = max(largest, errors[j])
        scale = 1 / largest
        for j in range(columns):
            square += (errors[j] * scale) ** 2
        lengths[i] = math.log2(math.sqrt(square) * largest)
    return lengths


class FloatEquations(Equations):
    """Whatever floats cannot settle goes to the same equations in integers."""

    X: FloatMatrix
    Y: FloatMatrix

    @cached_property
    def _integers(self) -> IntegerEquations:
        return IntegerEquations(self.X, self.Y, self.noise)

    @cached_property
    def _values(self) -> Floats:
        return np.ascontiguousarray(self.X.values)

    @cached_property
    def _y_allowances(self) -> Floats:
        radii = self.Y.relative * np.abs(self.Y.values) + self.Y.absolute
        return radii if self.noise is None else radii + self.noise.bound.astype(float)[:, None]

    @cached_property
    def _row_exponents(self) -> Exponents:
        largest = np.maximum(self._values.max(axis=1), -self._values.min(axis=1))
        return np.frexp(largest)[1].astype(np.int64)

    @cached_property
    def x_errors(self) -> Floats:  # type: ignore[override]
        X = self.X
        summation = TYPICAL_SUMMATION * math.sqrt(self.unknowns) * self.Y.roundoff.max(initial=0)
        absolute = np.ascontiguousarray(TYPICAL_SHARE * X.absolute)
        return _log2_errors(self._values, TYPICAL_SHARE * X.relative + summation, absolute)

    @cached_property
    def y_rounding(self) -> Floats:  # type: ignore[override]
        radii = self.Y.relative * np.abs(self.Y.values) + self.Y.absolute
        return np.log2(TYPICAL_SHARE * radii.max(axis=1, initial=0))

    def misfit(self, numerators: Sequence[int], denominator: int, target: int = 0) -> Misfit:
        largest = max(max(numerators), -min(numerators), denominator)
        if largest >> DOUBLE_BITS and (
            largest >> _SAFE or any(float(value) != value for value in (*numerators, denominator))
        ):
            return self._integers.misfit(numerators, denominator, target)
        X, y, given, roundoff = self.X, np.zeros(self.rows + 1), np.zeros(self.rows), 0.0
        if self.targets:
            y[0], y[1:], given[:] = (
                denominator,
                self.Y.values[:, target],
                self._y_allowances[:, target],
            )
            roundoff = (self.unknowns + 1) * float(self.Y.roundoff[target])
        verdicts, results = _test_rows(
            self._values,
            np.array(X.relative),
            np.array(X.absolute, order="C"),
            np.array(numerators, float),
            y,
            given,
            roundoff,
        )
        sizes, tolerances = np.log2(results[1:])
        misfit = Misfit(
            verdicts == _FITS, results[0], np.zeros(self.rows, np.int64), sizes, tolerances
        )
        if verdicts.max() == _UNDECIDED:
            rows = np.flatnonzero(verdicts == _UNDECIDED)
            doubtful = self.take(rows)
            exact = IntegerEquations(doubtful.X, doubtful.Y, doubtful.noise)
            for field, decided in zip(
                misfit, exact.misfit(numerators, denominator, target), strict=True
            ):
                field[rows] = decided
        return misfit

    def bit_planes(
        self, centre: Sequence[int] | None, multiple: int
    ) -> tuple[BitPlanes, Exponents, Floats]:
        if centre is not None or multiple != 1:
            return self._integers.bit_planes(centre, multiple)
        columns = np.empty((self.unknowns + self.targets, self.rows))
        columns[: self.unknowns], columns[self.unknowns :] = self.X.values.T, -self.Y.values.T
        digits, tops, scales = bit_planes.from_floats(columns)
        return digits, tops, scales.astype(float)

    def floats(self) -> tuple[Floats, Exponents]:
        exponents = self._row_exponents
        return np.ldexp(np.hstack([self.X.values, self.Y.values]), -exponents[:, None]), exponents

    def design(self) -> tuple[Floats, Floats, Floats]:
        return self._values, np.zeros(self.rows), np.zeros(self.unknowns)

    def in_integers(self) -> IntegerRows:
        return self._integers.in_integers()


def equations_for(X: Matrix, Y: Matrix, noise: Noise | None) -> Equations:
    """The cheaper form that loses nothing."""
    tame = noise is None or (np.isinf(noise.typical) | (np.abs(noise.typical) < _SAFE)).all()
    if tame and isinstance(X, FloatMatrix) and isinstance(Y, FloatMatrix):
        return FloatEquations(X, Y, noise)
    return IntegerEquations(X, Y, noise)
