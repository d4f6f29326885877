"""The real coefficients that go with exact ones, and the exact test of the two together."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq_mat
from numpy.typing import NDArray

from exactfit.evidence.agreement import Agreement, agreement
from exactfit.lattice.integers import longest, python_work, testing_work
from exactfit.model.equations import Equations, Misfit
from exactfit.model.float_equations import FloatEquations
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.matrix import Floats
from exactfit.rewrites.real_elimination import fractions, rationals

_WIDEST_WEIGHTS = 40  # bits between the tolerances of rows, in least squares
_HOPEFUL = 10.0  # a residual of more tolerances than this is beyond a minimax fit's repair
_MINIMAX_ROWS = 2000
# Nominal seconds for a completion, and more for each entry of the table; measured on doubles.
_CALL_WORK, _ENTRY_WORK = 1e-3, 1e-7
_TESTS, _GCDS = 3, 8  # of the whole vector, and on each real value


def completion_work(equations: Equations, pivots: NDArray[np.intp]) -> float:
    """Nominal seconds for one candidate, whose real values are as long as a determinant."""
    rows, p, count = equations.rows, equations.unknowns, len(pivots)
    bits = longest(equations.X.take(pivots).rational().numerators)
    testing = testing_work(
        rows * (not isinstance(equations, FloatEquations)), p, count * bits, bits
    )
    reducing = count * python_work(count * bits, count * bits)
    return _CALL_WORK + _ENTRY_WORK * rows * p + _TESTS * testing + _GCDS * reducing


class Completion(NamedTuple):
    """Real values, how well the whole vector does, and whether it fits.

    They are those of least squares, unless `any_solution` asks for some that fit.
    """

    values: list[float | Fraction]
    agreement: Agreement
    fits: bool


class Completer:
    """Real coefficients for given values of the other, `grid` coefficients."""

    def __init__(
        self, problem: Problem, real: list[int], pivots: NDArray[np.intp], grid: Sequence[Fraction]
    ) -> None:
        self.problem, self.real, equations = problem, real, problem.equations
        self.vector = np.zeros(equations.unknowns, object)
        self.vector[[j for j in range(equations.unknowns) if j not in real]] = grid
        values, self.exponents = equations.floats()
        self.columns = values[:, real]
        top = equations.X.take(pivots).rational()
        rest = equations.Y.take(pivots).rational().midpoints()[:, 0] - top.midpoints() @ self.vector
        square = fmpq_mat(rationals(top.numerators, top.denominators)[:, real].tolist())
        right = fmpq_mat([[rationals(*value.as_integer_ratio())] for value in rest])
        self.start = fractions(square.solve(right))[:, 0]

    def complete(self, weighted: bool) -> Completion:
        """If `weighted`, each row counts by its own error."""
        values = self.start
        whole, vector = self._tested(values)
        if self.problem.equations.is_exact:
            fits = whole.fits(vector)
            return Completion(list(values), agreement(whole, vector), fits)
        for _ in range(2):  # the second step mends the rounding of a large first one
            values = values + self._step(whole.misfit(vector), vector, weighted, minimax=False)
            whole, vector = self._tested(values)
        misfit, fits = whole.misfit(vector), whole.fits(vector)
        if not fits and (misfit.residuals - misfit.tolerances).max() < math.log2(_HOPEFUL):
            moved = values + self._step(misfit, vector, True, minimax=True)
            other, witness = self._tested(moved)
            if (fits := other.fits(witness)) and self.problem.any_solution:
                values, whole, vector = moved, other, witness
        return Completion(self._rounded(values, misfit, vector), agreement(whole, vector), fits)

    def _tested(self, values: Any) -> tuple[Problem, Vector]:
        """The whole vector, and a problem that can test it on all the rows."""
        equations, vector = self.problem.equations, self.vector.copy()
        q = Vector.from_fractions([*vector]).denominator
        vector[self.real] = values
        if isinstance(equations, FloatEquations) and equations.Y.roundoff.any():
            # Scaling their columns makes the real values whole, which keeps the test in floats.
            scales = np.ones(len(vector))
            for j in self.real:
                place = max(-300, _log2(vector[j] * q) - 51)
                if place < 300:
                    scales[j] = 2.0**place
                    vector[j] = Fraction(round(vector[j] * q / Fraction(scales[j])), q)
            X = equations.X
            X = replace(X, values=X.values * scales, absolute=X.absolute * scales)
            equations = FloatEquations(X, equations.Y, equations.noise)
        return replace(self.problem, equations=equations), Vector.from_fractions([*vector])

    def _step(self, misfit: Misfit, vector: Vector, weighted: bool, minimax: bool) -> Any:
        """The change of the real values that lessens the residuals most."""
        tolerances, top = misfit.tolerances, misfit.tolerances.max()
        weights = np.zeros(len(tolerances))
        if weighted and top > -np.inf:
            weights = np.minimum(top - tolerances, _WIDEST_WEIGHTS)
        reach, size = (self.exponents + weights).max(), (misfit.residuals + weights).max()
        if size == -np.inf:
            return 0
        reach, size = math.ceil(reach), math.ceil(size)
        columns = self.columns * np.exp2(self.exponents + weights - reach)[:, None]
        residuals = np.sign(misfit.mantissas) * np.exp2(misfit.residuals + weights - size)
        norms = np.abs(columns).max(axis=0) + np.finfo(float).tiny
        solver = _minimax if minimax else lambda a, b: np.linalg.lstsq(a, b)[0]
        step = solver(columns / norms, -residuals)
        unit = Fraction(2) ** (size - reach) / vector.denominator
        return np.array(
            [Fraction(s) / Fraction(n) * unit for s, n in zip(step, norms, strict=True)]
        )

    def _rounded(self, values: Any, misfit: Misfit, vector: Vector) -> list[float | Fraction]:
        """Floats, unless the data resolve more digits than those hold."""
        errors = np.maximum(misfit.tolerances, misfit.residuals) - math.log2(vector.denominator)
        sizes = np.log2(np.abs(self.columns)) + self.exponents[:, None]
        resolutions = np.nanmin(errors[:, None] - sizes, axis=0, initial=np.inf)
        rounded: list[float | Fraction] = []
        for value, resolution in zip(values, resolutions.tolist(), strict=True):
            if not math.isfinite(resolution):
                rounded.append(value)
            elif _log2(value) - 56 < resolution and abs(_log2(value)) < 1000:
                rounded.append(float(value))
            else:
                rounded.append(round(value, 2 - math.floor(resolution * math.log10(2))))
        return rounded


def _log2(value: Fraction) -> int:
    """To within one."""
    return value.numerator.bit_length() - value.denominator.bit_length()


def _minimax(columns: Floats, target: Floats) -> Floats:
    """The coefficients with the least largest residual in the rows where it is now large."""
    from scipy.optimize import linprog

    rows = np.argsort(-np.abs(target))[:_MINIMAX_ROWS]
    both = np.vstack([columns[rows], -columns[rows]])
    best = linprog(
        np.append(np.zeros(columns.shape[1]), 1),
        np.column_stack([both, -np.ones(len(both))]),
        np.concatenate([target[rows], -target[rows]]),
        bounds=(None, None),
    )
    return best.x[:-1] if best.success else np.zeros(columns.shape[1])
