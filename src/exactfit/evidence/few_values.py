"""The evidence for a long vector of few values: one that is mostly zeros, or an image.

The rival is that all coefficients are real and Gaussian. The chance is the number of vectors as
simple, times the density of y under that rival over its density under the vector: a Bayes factor.
It needs only a Gram matrix of some rows, so it reaches tables that no lattice does.
"""

import math

import numpy as np
from scipy.linalg import blas, lapack

from exactfit.evidence.residuals import GRANULE, as_floats
from exactfit.evidence.rivals import MARGIN
from exactfit.lattice.index import log2_index
from exactfit.model.design import Design, gram, is_dense, moments
from exactfit.model.equations import Equations
from exactfit.model.grids import few_values_bits, is_sparse
from exactfit.model.linear import spread_rows
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import log2
from exactfit.numbers.matrix import Floats
from exactfit.numbers.scalars import DOUBLE_BITS
from exactfit.runtime.compiling import Counts, Line, kernel

_COARSE_BITS = 12  # a row whose entries are such small multiples of one unit is coarse
_UNIT_SLACK = 1e-6  # of the largest entry: what rounding, even to float32, leaves of a multiple
_LEAST_ENTRIES = 6  # fewer may be such multiples by accident
_GLANCE = 8  # rows that tell whether a table is coarse
_INDEPENDENT = 2.0**-36  # the least share of a row's square that a Gram matrix resolves
# Small counts hold less than a Gaussian of their variance. With so many squared granules taken off,
# it matches the entropy of a Poisson count to within 0.02 bits from a mean of 1, or is below it.
_DISCRETE = 3.0
_FIRST_ROWS, _SPARE = 32, 1.1  # to measure a row's worth; times as many as that says are needed
_MOST_ENTRIES = 80_000_000  # of the rows that are taken, and of their Gram matrix


@kernel
def _units(entries: Line, ends: Counts) -> Floats:
    """For each row, the unit of which its entries are small multiples, or else 0. By Euclid."""
    units = np.zeros(len(ends) - 1)
    for i in range(len(units)):
        row, largest, unit = entries[ends[i] : ends[i + 1]], 0.0, 0.0
        for value in row:
            largest = max(largest, abs(value))
        slack, least, inverse = _UNIT_SLACK * largest, largest * 2.0**-_COARSE_BITS, 0.0
        for value in row:
            if abs(value - np.rint(value * inverse) * unit) > slack:
                low, high = abs(value), unit
                while low > least:
                    low, high = abs(high - np.rint(high / low) * low), low
                unit = largest / np.rint(largest / high) if low <= slack else 0.0
                if not unit:
                    break
                inverse = 1 / unit
        units[i] = unit
    return units


def _row_units(X: Design) -> Floats:
    if is_dense(X):
        return _units(X.ravel(), np.arange(len(X) + 1) * X.shape[1])
    X = X.tocsr()
    return _units(X.data, X.indptr.astype(np.int64))


def is_coarse(equations: Equations) -> bool:
    """Whether X is made of small whole numbers, up to a factor in each row.

    Many whole vectors can then give the very same y, and its fine digits do not tell them apart.
    """
    if equations.unknowns < _LEAST_ENTRIES:
        return False
    units = _row_units(equations.design()[0][spread_rows(equations, _GLANCE)])
    return bool(2 * np.count_nonzero(units) > len(units))


def log2_chance(problem: Problem, vector: Vector, sigma: Floats, enough: float) -> float:
    """From above; it takes no more rows than bring it below `enough`.

    `sigma` is log2 of each row's noise in ``X v - q y``: minus infinity where that is exact.
    """
    equations, declared = problem.equations, problem.prior.denominator
    bits = few_values_bits(vector.numerators, 1 if declared else vector.denominator or 1)
    is_boxed = declared and not is_sparse(vector.terms, equations.unknowns) and problem.is_finite
    if is_boxed and problem.prior.admits(vector):
        bits = min(bits, _box_bits(problem))
    # On coarse rows the rival is granted the vector's common factor, so that needs no name.
    primitive = Vector.of(vector.numerators, 0).numerators
    factor_bits = max(bits - few_values_bits(primitive, 1), 0) if is_coarse(equations) else 0.0
    null, bits = _Null(equations, vector, sigma), bits - MARGIN  # a Bayes factor needs none
    per_row = equations.unknowns if is_dense(null.X) else math.isqrt(_MOST_ENTRIES)
    most, count = min(equations.rows, _MOST_ENTRIES // per_row), _FIRST_ROWS
    while True:
        count = min(count, most)
        evidence, is_all_coarse = null.evidence(spread_rows(equations, count))
        evidence += factor_bits * is_all_coarse
        if bits - evidence < enough or count == most:
            return bits - evidence
        count = math.ceil(count * _SPARE * (bits - enough) / max(evidence, 1))


def _box_bits(problem: Problem) -> float:
    if problem.prior.levels:
        return problem.equations.unknowns * math.log2(len(problem.prior.levels))
    return sum(math.log2((high or 0) - (low or 0) + 1) for low, high in problem.ranges)


class _Null:
    """Gaussian coefficients with the vector's own mean, and the spread that suits y best."""

    def __init__(self, equations: Equations, vector: Vector, sigma: Floats) -> None:
        self.X, self._units, self._column_units = equations.design()
        self._sigma, self._q = sigma, vector.denominator
        self._v, self._shift = as_floats([*vector.numerators])
        first = vector.numerators[0]
        self._step = math.gcd(*(value - first for value in set(vector.numerators))) or 1

    def evidence(self, rows: np.ndarray) -> tuple[float, bool]:
        """The bits that these rows hold, less what they share; and whether all are coarse."""
        X = self.X[rows]
        scales, z = self._spreads(X)
        K = gram(X, scales)
        lengths = np.sqrt(K.diagonal())
        lengths[lengths == 0] = np.inf
        K /= lengths * lengths[:, None]
        lower, order, rank, _ = lapack.dpstrf(K, _INDEPENDENT, lower=1, overwrite_a=1)
        if not rank or not np.isfinite(lower.diagonal()[:rank]).all():
            return 0.0, False
        kept, lower = order[:rank] - 1, lower[:rank, :rank]
        fitted = blas.dtrsv(lower, (X @ (scales * z))[kept] / lengths[kept], lower=1)
        # All in the units of each row of X: the spread of y given the rows before, and its noise.
        pivots, units = np.log2(lower.diagonal() * lengths[kept]), _row_units(X)[kept]
        noise = (self._sigma - self._units)[rows[kept]] - self._shift
        spread = np.log2(z @ z / len(z)) / 2
        fine = np.where(noise > -np.inf, noise, np.log2(lengths[kept]) + spread - _COARSE_BITS)
        granules = np.log2(units) + (log2(self._step) - self._shift + GRANULE)
        pivots -= np.where(units > 0, np.maximum(noise, granules), fine)
        if not (is_seen := pivots + spread > 0).any():
            return 0.0, False
        pivots = pivots[is_seen] + np.log2(np.mean(fitted[is_seen] ** 2)) / 2
        shares = 1 - np.exp2(-2 * np.maximum(pivots, 0)) * _DISCRETE * (units[is_seen] > 0)
        bits = float(np.fmax(pivots + np.log2(shares) / 2, 0).sum())
        coarse = is_seen & (units > 0)
        if not coarse.any():
            return bits, False
        whole = X[kept[coarse]] * (1 / units[coarse, None])
        whole = np.rint(whole, out=whole) if is_dense(X) else whole.rint().tocsr()
        # Whatever factor all of y shares is no evidence either: a fraction could be made to fit.
        is_known = not self._shift and np.abs(self._v).sum() < 2.0 ** (DOUBLE_BITS - _COARSE_BITS)
        shared = math.gcd(*map(int, (whole @ self._v).tolist())) if is_known else self._q
        shared //= math.gcd(shared, self._step)
        return bits - log2_index(whole, shared or 1), bool(coarse.sum() == is_seen.sum())

    def _spreads(self, X: Design) -> tuple[Floats, Floats]:
        """Each coefficient's relative spread, and the vector's deviations from its mean in these.

        A column far longer than the vector's own would swamp the rival's y, so it counts for less.
        """
        v, scales = self._v.copy(), np.exp2(self._column_units)
        lengths = np.sqrt(moments(X, np.ones(X.shape[0]), np.zeros(X.shape[0]))[0]) * scales
        if (longest := lengths[v != 0].max(initial=0)) > 0:
            scales *= np.fmin(longest / lengths, 1)
        if not self._q:  # the largest term of a relation plays the part of y
            pivot = np.argmax(np.abs(v) * lengths)
            v[pivot] = scales[pivot] = 0
        return scales, v - v.mean()
