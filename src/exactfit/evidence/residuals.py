"""A vector's residuals and the columns beside them, each row in units of its own noise."""

import math
from functools import cached_property
from itertools import cycle

import numpy as np
from scipy.linalg import blas, lapack

from exactfit.model.design import dense
from exactfit.model.equations import TYPICAL_SHARE, Equations, Misfit
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import log2, log2_norm
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Grid, Line, ReadOnlyGrid, kernel

CELL = 1 / 12  # the variance of rounding to a whole number
GRANULE = -math.log2(2 * math.pi * math.e) / 2  # noise with the entropy of one whole unit
_OVERSTATED = -4  # log2: declared noise is measured anew where the residuals are this far below it
_WIDEST = 400  # bits between the weights of rows that floats hold side by side
RANK_FLOOR = 1e-13  # of columns of length 1, what float64 takes for dependent
_WELL_POSED = 1e-10  # a reciprocal condition number that leaves six digits


def as_floats(integers: list[int]) -> tuple[Floats, int]:
    """Integers of any size, in units of a power of two that keeps their squares finite."""
    shift = max(0, max(max(integers), -min(integers)).bit_length() - _WIDEST)
    return np.array([value >> shift for value in integers] if shift else integers, float), shift


def log2_rms(logarithms: Floats) -> float:
    return log2_norm(logarithms) - math.log2(len(logarithms)) / 2


def _last_units(equations: Equations) -> Floats:
    """log2 of the greatest number of which each row's entries are whole multiples.

    With spare rows it is that of the table: a y that shares a factor with its row is evidence.
    """
    integers, scales = equations.in_integers()
    units = [math.gcd(*row) for row in integers.tolist()]
    if len(units) > equations.unknowns:
        distinct = {*zip(units, cycle(scales))}
        scale = math.lcm(*(scale for _, scale in distinct))
        unit = math.gcd(*(unit * (scale // own) for unit, own in distinct))
        return np.full(len(units), log2(unit or 1) - log2(scale))
    return np.array([log2(unit or 1) for unit in units]) - [*map(log2, scales)]


@kernel
def _weigh(X: ReadOnlyGrid, scales: Line) -> tuple[Floats, float]:
    """``2^scales X`` in units of a power of two. Rows too sharp for a float count as less."""
    n, p = X.shape
    sizes, low, high = np.empty(n), np.inf, -np.inf
    for i in range(n):
        largest = 0.0
        for j in range(p):
            largest = max(largest, abs(X[i, j]))
        sizes[i] = math.log2(largest) + scales[i]
        low, high = min(low, sizes[i]), max(high, sizes[i])
    top, weighted = min(high, max(low, 0.0) + _WIDEST) if high > -np.inf else 0.0, np.empty((n, p))
    for i in range(n):
        weight = 2.0 ** min(scales[i] - max(sizes[i], top), 1000.0)
        for j in range(p):
            weighted[i, j] = X[i, j] * weight
    return weighted, top


@kernel
def _normalize(columns: Grid) -> Floats:
    """Scale each column to length 1. Returns log2 of the lengths that they had."""
    n, p = columns.shape
    squares, lift = np.zeros(p), 2.0**_WIDEST  # entries are at most about 1, and may be tiny
    for i in range(n):
        for j in range(p):
            squares[j] += (columns[i, j] * lift) ** 2
    lengths, factors = np.empty(p), np.empty(p)
    for j in range(p):
        lengths[j] = math.log2(squares[j]) / 2 - _WIDEST
        factors[j] = lift / math.sqrt(squares[j]) if squares[j] else 0.0
    for i in range(n):
        for j in range(p):
            columns[i, j] *= factors[j]
    return lengths


class Residuals:
    """``X v - q y`` for numerators v on a grid of step 1. Identical rows count once.

    A relation is read as a fit of its largest term, the `pivot`, by the others. Errors that the
    rows have `shared` are projected out. An exact y that `may_be_rounded` is good to its last unit.

    Attributes:
        sigma: log2 of each row's noise: the stated error, or more if the residuals show more.
        values: The residuals in those units.
        is_estimated: Whether the level of the noise was taken from the residuals.
        stated, rounding: The share of `sigma` that is stated, and that is the digits' own.
        X, row_scales, column_scales: ``X[i, j] 2^(row_scales[i] + column_scales[j])`` is an
            entry over its row's noise.
        width: How many columns these were screened from, if they were.
        choice_bits: What every rival is allowed for the choice of these columns.
    """

    def __init__(
        self,
        equations: Equations,
        misfit: Misfit,
        vector: Vector,
        denominator: int | None,
        shared: Floats | None = None,
        may_be_rounded: bool = False,
        width: int | None = None,
    ) -> None:
        numerators, q = list(vector.numerators), vector.denominator
        X, units, self.column_scales = equations.design()
        X = dense(X)
        self.equations, self.fits = equations, bool(misfit.fits.all())
        self.pivot: int | None = None
        self.width, self.choice_bits = width, 0.0
        self.has_noise = equations.noise is not None and equations.noise.is_random
        self.columns, multiple = np.arange(len(numerators)), (denominator or q) // q if q else 1
        self.numerators, self.q = [value * multiple for value in numerators], q * multiple
        self.v, self.shift = as_floats(self.numerators)
        self.size = math.log2(self.v @ self.v / len(self.v) + CELL) / 2 + self.shift
        self.residuals = misfit.residuals + math.log2(multiple)
        self._measure_noise(misfit.tolerances + math.log2(multiple))
        self.sigma: Floats = self.sigma + (log2(self.q) if may_be_rounded else 0.0)
        self.values = np.sign(misfit.mantissas) * np.exp2(self.residuals - self.sigma)
        self.X, self.row_scales = X, units - self.sigma
        self.rows = self._distinct_rows(misfit)
        if len(self.rows) < len(X):
            self.X, self.values = X[self.rows], self.values[self.rows]
            self.row_scales = self.row_scales[self.rows]
        if not q:
            self._take_pivot()
        self._shared = None
        if shared is not None and len(self.rows) > 2 * shared.shape[1] + len(self.v):
            weights = -self.sigma[self.rows, None]
            self._shared = np.linalg.qr(shared[self.rows] * np.exp2(weights - weights.max()))[0]
            self.values = self.values - self._shared @ (self.values @ self._shared)

    def _measure_noise(self, tolerances: Floats) -> None:
        equations, q, residuals = self.equations, log2(self.q), self.residuals
        # The first is sharp for coefficients of one size, and the second if one term dominates.
        ceiling = np.where(tolerances > -np.inf, tolerances + math.log2(TYPICAL_SHARE), np.inf)
        self.x_rounding = np.minimum(equations.x_errors + self.size, ceiling)
        rounding = stated = np.logaddexp2(2 * self.x_rounding, 2 * (equations.y_rounding + q)) / 2
        if equations.noise is not None:
            stated = np.logaddexp2(2 * rounding, 2 * (equations.noise.typical + q)) / 2
            rounding = rounding if self.has_noise else stated
        if rounding.min() == -np.inf:  # an exact row cannot match more than its last unit
            rounding = np.where(rounding == -np.inf, GRANULE + _last_units(equations), rounding)
            stated = np.where(stated == -np.inf, rounding, stated)
        level = log2_rms(residuals - stated)
        self.is_estimated = not self.fits or (
            self.has_noise and level < _OVERSTATED and (rounding < stated).all()
        )
        self.sigma = stated + max(level, 0.0)
        if not self.fits:  # the likelier of noise in proportion to the errors, and even noise
            even = np.maximum(stated, log2_rms(residuals))
            self.sigma = even if even.sum() < self.sigma.sum() else self.sigma
        elif self.is_estimated:
            self.sigma = np.maximum(stated + level, rounding)
        self.stated = 2 ** log2_rms(stated - self.sigma)
        self.rounding = 2 ** log2_rms(rounding - self.sigma) if self.has_noise else self.stated

    def _distinct_rows(self, misfit: Misfit) -> np.ndarray:
        keys = np.sort(misfit.mantissas + misfit.sizes)
        if not (keys[1:] == keys[:-1]).any():
            return np.arange(len(keys))
        sums = self.X @ np.sin(np.arange(1, self.X.shape[1] + 1))  # tells unlike rows apart
        return np.sort(np.unique(sums + 1j * (misfit.mantissas + misfit.sizes.clip(-1e9)), True)[1])

    def _take_pivot(self) -> None:
        terms = np.log2(np.abs(self.v) * np.abs(self.X).max(axis=0)) + self.column_scales
        self.pivot = int(np.where(self.v != 0, terms.clip(-1e9), -np.inf).argmax())
        self.q = abs(self.numerators.pop(self.pivot))
        self.columns = np.delete(self.columns, self.pivot)
        self.X, self.v = self.X[:, self.columns], self.v[self.columns]
        self.column_scales = self.column_scales[self.columns]

    @cached_property
    def weighted(self) -> tuple[Floats, Floats]:
        """The columns over the noise, scaled to length 1, and log2 of their lengths."""
        columns, top = _weigh(np.ascontiguousarray(self.X), self.row_scales)
        if self._shared is not None:
            columns -= self._shared @ (self._shared.T @ columns)
        return columns, _normalize(columns) + top + self.column_scales

    @cached_property
    def cholesky(self) -> Floats | None:
        """The triangle of the `weighted` columns, if the normal equations can be trusted."""
        columns = self.weighted[0]
        if len(columns) < columns.shape[1]:
            return None
        upper, is_singular = lapack.dpotrf(gram := columns.T @ columns)
        if is_singular or not lapack.dpocon(upper, lapack.dlange("1", gram.T))[0] > _WELL_POSED:
            return None
        return upper

    @cached_property
    def explained(self) -> tuple[float, int]:
        """The part of the squared residuals that real coefficients would remove, and the rank."""
        columns, r = self.weighted[0], self.values
        if self.cholesky is not None:
            moves = blas.dtrsv(self.cholesky, r @ columns, trans=1)
            return float(moves @ moves), len(moves)
        solution, _, rank, _ = np.linalg.lstsq(columns, r, RANK_FLOOR)
        return float(r @ (columns @ solution)), int(rank)

    @cached_property
    def fitted(self) -> tuple[Floats, float]:
        """``X v`` over the noise, scaled to length 1, and log2 of its length."""
        columns, lengths = self.weighted
        terms = np.log2(np.abs(self.v)) + lengths
        top = max(terms.max(), -1e9)
        total = columns @ (np.sign(self.v) * np.exp2(terms - top))
        norm = math.sqrt(total @ total)
        return total / (norm or 1), float(np.log2(norm)) + top + self.shift
