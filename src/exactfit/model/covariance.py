"""Covariances: checked in floats with a rigorous margin, and turned into weights when asked.

Both kinds hold entry (i, j) as a float in units of ``2^(exponents[i] + exponents[j])``. Their
`whiten` works in floats, and gives costs in units of ``4^-exponents.min()``.
"""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from exactfit.errors import InputError
from exactfit.lattice.certificate import margin
from exactfit.lattice.closest.form import ASYMMETRY
from exactfit.lattice.integers import (
    ENTRY_WORK,
    common_multiple,
    longest,
    product,
    python_work,
    schur_complement,
    solve_work,
    to_flint,
    whole,
    whole_matrix,
)
from exactfit.lattice.limbs import Exponents
from exactfit.numbers.convert import as_matrix
from exactfit.numbers.face_value import float_parts, is_written, stacked_parts
from exactfit.numbers.matrix import Floats, Integers, Matrix
from exactfit.numbers.stacking import exact_floats, vstack
from exactfit.runtime.effort import Effort, OutOfTime

MAX_ROWS = 3_000  # of a matrix, whose factor cannot be cut short: 9e9 flops
# An exact inverse takes about the fourth power of the rows. It is taken up to the first count,
# and up to the second if floats would leave costs with a relative error above _ROUGHEST.
_EXACT_ROWS, _LARGEST_EXACT_ROWS, _ROUGHEST = 64, 250, 1e-6
_WEIGHT_BITS, _EXACT_WEIGHT_BITS = 100, 2000  # kept of a weight; the most for a common multiple
_BLOCK = 128  # rows that are whitened between looks at the clock


class Products(NamedTuple):
    """Inner products ``gram * unit``. Costs hold to a relative `error`; inf if none is known."""

    gram: Integers
    unit: Fraction
    error: float


@dataclass(frozen=True)
class Covariance:
    """The symmetric part of `matrix`. It is positive definite, surely so if `is_proved`."""

    matrix: Matrix
    unit: Floats
    exponents: Exponents
    lower: Floats  # the Cholesky factor of `unit`, its diagonal lowered or raised by the margin
    is_proved: bool = True

    @staticmethod
    def of(matrix: Matrix, name: str, effort: Effort) -> Covariance:
        size = matrix.shape[0]
        if size > MAX_ROWS:
            raise InputError(
                f"{name} has more than the limit of {MAX_ROWS:,} rows for a matrix, where a"
                " complex row counts twice; whiten the data first"
            )
        unit, places = float_parts(matrix)
        _check_variances(unit.diagonal(), name)
        exponents = (places.diagonal() + 1) // 2
        places -= exponents
        places -= exponents[:, None]
        np.ldexp(unit, places, out=unit)
        deviations, mirror = np.sqrt(unit.diagonal()), unit.T.copy()
        for start in range(0, size, _BLOCK):
            rows = slice(start, start + _BLOCK)
            skew = np.abs(unit[rows] - mirror[rows]) > np.outer(
                ASYMMETRY * deviations[rows], deviations
            )
            if skew.any():
                row, column = np.argwhere(skew)[0]
                raise InputError(f"{name} is not symmetric: see row {start + row}, column {column}")
        unit += mirror
        unit /= 2
        exponents = exponents.astype(np.int64)
        if (lower := _cholesky(unit, -margin(size))) is not None:
            return Covariance(matrix, unit, exponents, lower)
        refusal = InputError(f"{name} is not positive definite")
        if (lower := _cholesky(unit, margin(size))) is None:
            raise refusal
        if size > _LARGEST_EXACT_ROWS:
            raise InputError(f"{name} is singular, or too nearly so for its size")
        doubtful = Covariance(matrix, unit, exponents, lower, is_proved=False)
        try:
            if _has_positive_minors(doubtful._exact(effort)[0], effort):
                return replace(doubtful, is_proved=True)
        except OutOfTime:
            return doubtful
        raise refusal

    def _exact(self, effort: Effort) -> tuple[Integers, int]:
        integers, denominator = whole_matrix(self.matrix, effort)
        return integers + integers.T, 2 * denominator

    def floats(self) -> Floats:
        """In doubles, which may overflow."""
        return np.asarray(np.ldexp(self.unit, self.exponents[:, None] + self.exponents))

    def whiten(self, values: Floats, rows: slice) -> Floats:
        """All the rows, however few are asked for: none can be whitened alone."""
        scaled = np.ldexp(values, (self.exponents.min() - self.exponents)[:, None])
        return np.asarray(blas.dtrsm(1.0, self.lower, scaled, lower=1))

    def weigh(self, columns: Integers, effort: Effort, exactly: bool = False) -> Products:
        """``columns' cov^-1 columns``. Floats whiten if they are good enough, or time is short."""
        size = len(self.unit)
        effort.afford(size**3 * 3e-11)
        lower = _cholesky(self.unit, 0.0)
        inverse = lapack.dtrtri(self.lower if lower is None else lower, lower=1)[0]
        error = np.inf if lower is None else margin(size) * float(np.linalg.norm(inverse)) ** 2
        is_rough = not error < _ROUGHEST and size <= _LARGEST_EXACT_ROWS
        is_feasible = self.is_proved and solve_work(size, columns.shape[1], 1) < effort.room
        if is_feasible and (exactly or is_rough or size <= _EXACT_ROWS):
            with suppress(OutOfTime):
                integers, denominator = self._exact(effort)
                corner = np.zeros((columns.shape[1],) * 2, object)
                bordered = np.block([[integers, columns], [-columns.T, corner]])
                gram, _, scale = schur_complement(bordered, size, effort)
                return Products(gram, Fraction(denominator, scale), 0.0)
        places, parts = int(self.exponents.max()) + 64, []
        for start in range(0, size, _BLOCK):
            stop = start + _BLOCK
            effort.afford(
                inverse[start:stop, :stop].size * python_work(int(np.ptp(self.exponents)), 0)
            )
            block = whole(inverse[start:stop, :stop], places - self.exponents[:stop])
            parts.append(product(block, columns[:stop], effort))
        white = np.vstack(parts)
        return Products(product(white.T, white, effort), Fraction(4) ** -places, error)


@dataclass(frozen=True)
class Variances:
    """One variance for all the rows, or one for each."""

    matrix: Matrix
    unit: Floats
    exponents: Exponents

    @staticmethod
    def of(matrix: Matrix) -> Variances:
        mantissas, places = float_parts(matrix)
        mantissas, places = mantissas[:, 0], places[:, 0]
        _check_variances(mantissas, "cov")
        return Variances(matrix, np.ldexp(mantissas, places & 1), places >> 1)

    def whiten(self, values: Floats, rows: slice) -> Floats:
        own = rows if len(self.unit) > 1 else slice(None)
        weights = np.ldexp(self.unit[own] ** -0.5, self.exponents.min() - self.exponents[own])
        return np.asarray(values[rows] * weights[:, None])

    def inverses(self, effort: Effort) -> Products:
        """The weights as a column. Those of many distinct variances are rounded."""
        if self is EQUAL:
            return Products(np.ones((1, 1), object), Fraction(1), 0.0)
        effort.afford(len(self.unit) * 2 * ENTRY_WORK)
        variances, denominator = whole_matrix(self.matrix, effort)
        divisor = (
            math.gcd(denominator, *variances.flat) if longest(variances) < _EXACT_WEIGHT_BITS else 1
        )
        variances, denominator = variances // divisor, denominator // divisor
        distinct = set(variances.flat)
        is_exact = len(distinct) == 1 or sum(map(int.bit_length, distinct)) <= _EXACT_WEIGHT_BITS
        common = common_multiple(distinct, effort) if is_exact else max(distinct) << _WEIGHT_BITS
        bits = common.bit_length()
        effort.afford(
            len(variances) * python_work(bits, bits - min(distinct).bit_length())
            + python_work(bits, denominator.bit_length())
        )
        error = 0.0 if is_exact else 2.0**-_WEIGHT_BITS
        return Products(common // variances, Fraction(denominator, common), error)


EQUAL = Variances(exact_floats(np.ones((1, 1))), np.ones(1), np.zeros(1, np.int64))


def read_weights(
    cov: Any, samples: int, is_complex: bool, effort: Effort
) -> Variances | Covariance:
    """The `cov` of `least_squares`: one variance, one for each row, or a matrix."""
    if cov is None:
        return EQUAL
    data = as_matrix(cov, "cov", exact=is_written(cov), flat="column")
    shape = data.real.shape
    if shape not in ((1, 1), (samples, 1), (samples, samples)):
        raise InputError(
            f"cov is {shape[0]} by {shape[1]}, but there are {samples} rows: give one variance,"
            " one for each row, or a square matrix"
        )
    if data.imaginary is not None and shape[1] > 1 and is_complex:
        return Covariance.of(stacked_parts(data, True), "cov", effort)
    if data.imaginary is not None and float_parts(data.imaginary)[0].any():
        raise InputError("cov must be real, unless it is a matrix for complex data")
    if shape[1] > 1:
        return Covariance.of(stacked_parts(data, True) if is_complex else data.real, "cov", effort)
    return Variances.of(vstack([data.real] * (2 if is_complex and shape[0] > 1 else 1)))


def _check_variances(variances: Floats, name: str) -> None:
    if (variances <= 0).any():
        place = f", row {np.argmax(variances <= 0)}" if len(variances) > 1 else ""
        raise InputError(f"{name}{place}: the variance is 0 or less, so not positive definite")


def _cholesky(unit: Floats, shift: float) -> Floats | None:
    """The factor once the diagonal is multiplied by ``1 + shift``, if there is one."""
    shifted = unit.copy()
    np.fill_diagonal(shifted, unit.diagonal() * (1 + shift))
    lower, failed = lapack.dpotrf(shifted.T, lower=1, clean=1, overwrite_a=1)
    return None if failed or not np.isfinite(lower.diagonal()).all() else lower


def _has_positive_minors(integers: Integers, effort: Effort) -> bool:
    """Sylvester's criterion; the pivots of a fraction-free elimination are the leading minors."""
    size = len(integers)
    effort.afford(solve_work(size, 1 + size // 16, longest(integers)))
    permutation, _, _, upper = to_flint(integers).fflu()
    return all(permutation[i, i] == 1 and upper[i, i] > 0 for i in range(size))
