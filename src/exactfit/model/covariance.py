"""Covariance matrices: checked exactly, and turned into weights."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.linalg import lapack

from exactfit.errors import InputError
from exactfit.lattice.certificate import factored, margin
from exactfit.lattice.closest.form import ASYMMETRY, scaled
from exactfit.lattice.integers import schur_complement, to_array, to_flint, whole
from exactfit.numbers.convert import as_matrix
from exactfit.numbers.face_value import is_written, stacked_parts, whole_matrix
from exactfit.numbers.matrix import Floats, Integers, Matrix

# An exact inverse takes about the fourth power of the rows. It is always taken up to the first
# count, and up to the second if floats would leave costs with a relative error above _ROUGHEST.
_EXACT_ROWS, _LARGEST_EXACT_ROWS, _ROUGHEST = 64, 250, 1e-6
_WEIGHT_BITS, _EXACT_WEIGHT_BITS = 100, 2000  # kept of a weight; the most for a common multiple


@dataclass(frozen=True)
class Covariance:
    """A symmetric, positive definite matrix ``integers / denominator``."""

    integers: Integers
    denominator: int
    unit: Floats  # entry (i, j) of `integers` in units of 2^(exponents[i] + exponents[j])
    exponents: np.ndarray

    @staticmethod
    def of(matrix: Matrix, name: str) -> Covariance:
        integers, denominator = whole_matrix(matrix)
        variances = integers.diagonal()
        _check_variances(variances, name)
        skew = (integers - integers.T) ** 2 * round(ASYMMETRY**-2) > np.outer(variances, variances)
        if skew.any():
            row, column = np.argwhere(skew)[0]
            raise InputError(f"{name} is not symmetric: see row {row}, column {column}")
        integers = integers + integers.T
        refusal = InputError(f"{name} is not positive definite")
        if (integers**2 > 4 * np.outer(variances, variances)).any():
            raise refusal
        unit, exponents = scaled(np.column_stack([integers, 0 * variances]))
        if not factored(unit, -margin(len(unit)))[3]:
            if not factored(unit, margin(len(unit)))[3]:
                raise refusal
            if len(unit) > _LARGEST_EXACT_ROWS:
                raise InputError(f"{name} is singular, or too nearly so for its size")
            if not _has_positive_minors(integers):
                raise refusal
        return Covariance(integers, 2 * denominator, unit[:, :-1], exponents[:-1])

    def weigh(self, columns: Integers) -> tuple[Integers, Fraction]:
        """``columns' cov^-1 columns``, exactly: integers and their unit."""
        corner = np.zeros((columns.shape[1],) * 2, object)
        bordered = np.block([[self.integers, columns], [-columns.T, corner]])
        gram, _, denominator = schur_complement(bordered, len(columns))
        return gram, Fraction(self.denominator, denominator)

    def weigh_quickly(self, columns: Integers) -> tuple[Integers, Fraction, float]:
        """As `weigh`, and the relative error of any cost: a large matrix is whitened in floats."""
        size = len(self.unit)
        if size > _EXACT_ROWS:
            inverse = lapack.dtrtri(lapack.dpotrf(self.unit, lower=1, clean=1)[0], lower=1)[0]
            error = margin(size) * float((inverse**2).sum())
            if error < _ROUGHEST or size > _LARGEST_EXACT_ROWS:
                places = int(self.exponents.max()) + 64
                white = to_flint(whole(inverse, places - self.exponents)) * to_flint(columns)
                gram = to_array(white.transpose() * white)
                return gram, Fraction(self.denominator, 4**places), error
        return *self.weigh(columns), 0.0


@dataclass(frozen=True)
class RowWeights:
    """Inverse variances ``integers * unit``, for all rows or each, to a relative `error`."""

    integers: Integers
    unit: Fraction
    error: float = 0.0


def read_weights(cov: Any, samples: int, is_complex: bool) -> RowWeights | Covariance:
    """The `cov` of `least_squares`: one variance, one for each row, or a matrix."""
    if cov is None:
        return RowWeights(np.ones(1, object), Fraction(1))
    data = as_matrix(cov, "cov", exact=is_written(cov), flat="column")
    shape = data.real.shape
    if shape not in ((1, 1), (samples, 1), (samples, samples)):
        raise InputError(
            f"cov is {shape[0]} by {shape[1]}, but there are {samples} rows: give one variance,"
            " one for each row, or a square matrix"
        )
    if data.imaginary is not None and shape[1] > 1 and is_complex:
        return Covariance.of(stacked_parts(data, True), "cov")
    if data.imaginary is not None and data.imaginary.rational().numerators.any():
        raise InputError("cov must be real, unless it is a matrix for complex data")
    if shape[1] > 1:
        return Covariance.of(stacked_parts(data, True) if is_complex else data.real, "cov")
    integers, denominator = whole_matrix(data.real)
    variances = integers[:, 0]
    _check_variances(variances, "cov")
    distinct = set(variances)
    is_exact = len(distinct) == 1 or sum(map(int.bit_length, distinct)) <= _EXACT_WEIGHT_BITS
    common = math.lcm(*distinct) if is_exact else max(distinct) << _WEIGHT_BITS
    weights = np.tile(common // variances, 2 if is_complex and len(variances) > 1 else 1)
    return RowWeights(weights, Fraction(denominator, common), (not is_exact) * 2.0**-_WEIGHT_BITS)


def _check_variances(variances: Integers, name: str) -> None:
    if (variances <= 0).any():
        place = f", row {np.argmax(variances <= 0)}" if len(variances) > 1 else ""
        raise InputError(f"{name}{place}: the variance is 0 or less, so not positive definite")


def _has_positive_minors(integers: Integers) -> bool:
    """Sylvester's criterion; the pivots of a fraction-free elimination are the leading minors."""
    permutation, _, _, upper = to_flint(integers).fflu()
    return all(permutation[i, i] == 1 and upper[i, i] > 0 for i in range(len(integers)))
