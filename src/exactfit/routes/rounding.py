"""Unknowns that linear algebra determines: least squares, refined as needed, then rounded."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

import numpy as np

from exactfit.evidence.findings import Findings, Proof
from exactfit.evidence.judge import SIGNIFICANT
from exactfit.lattice.certificate import certify
from exactfit.lattice.integers import testing_work
from exactfit.model.equations import Equations
from exactfit.model.linear import ROUNDING, Factorisation, WeightedRows, spread_rows
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import log2, power_of_two
from exactfit.numbers.matrix import Floats
from exactfit.routes.inquiry import Inquiry, proposal
from exactfit.runtime.effort import Effort

_MAX_CONDITION = 2.0**40
_SIGMAS = 3.0  # log2 of how many usual errors a coefficient may be off
_SPARE_ROWS = 8  # enough to measure the noise by
_SPARE_BITS = 60  # kept below what a refinement step resolves


class BackSolver:
    """Finds the unknowns in the columns `order[:count]`, given those in the others."""

    def __init__(self, equations: Equations, effort: Effort) -> None:
        self.equations, self.effort = equations, effort
        self.rows = WeightedRows(equations)
        self.norms = np.sqrt(np.einsum("ij,ij->j", self.rows.X, self.rows.X))
        self.order = np.argsort(-self.norms, kind="stable")
        self.factors = Factorisation(self.rows.X[:, self.order], effort)
        self._sensitivities: dict[int, tuple[Floats, float]] = {}

    def sensitivities(self, count: int) -> tuple[Floats, float] | None:
        """As in `Factorisation`; None if the columns are too nearly dependent for float64."""
        if count not in self._sensitivities:
            self._sensitivities[count] = self.factors.sensitivities(count)
        found = self._sensitivities[count]
        return found if found[1] < _MAX_CONDITION else None

    @cached_property
    def certified(self) -> tuple[Floats, float] | None:
        """Proved `sensitivities` of all the unknowns, and the defect of that proof."""
        scales = np.exp2(-np.ceil(np.log2(self.norms[self.order])))
        checked = certify((self.rows.X[:, self.order] * scales).T, (self.factors.upper * scales).T)
        return checked and (np.linalg.norm(checked[0], axis=0) * scales, checked[1])

    def complete(
        self, known: Vector, is_multiple: bool, target: int, noise: float = -math.inf
    ) -> Vector | None:
        """The whole vector, if rounding singles one out.

        `known` holds the last unknowns in `order`. Unless its denominator `is_multiple` of the
        whole vector's, it is extended as needed. `noise` is log2 of undeclared noise in ``q y``.
        Each step gains what float64 resolves, for as long as the data are more precise still.
        """
        equations, rows = self.equations, self.rows
        count = equations.unknowns - len(known.numerators)
        if (sensitive := self.sensitivities(count)) is None:
            return None
        gains, unknown = np.log2(sensitive[0]), self.order[:count]
        values = np.zeros(equations.unknowns, object)  # the numerators, in units of 2^-shift
        values[self.order[count:]] = known.numerators
        shift, next_try, previous = 0, -math.inf, math.inf
        while True:
            bits = -rows.x_error if math.isfinite(rows.x_error) else shift
            testing = testing_work(equations.rows, equations.unknowns, shift, bits)
            self.effort.spend(1e-4 + 5e-8 * rows.X.size + testing)
            misfit = equations.misfit(values.tolist(), known.denominator << shift, target)
            scales = misfit.exponents - rows.exponents
            top = int(max((misfit.residuals - rows.exponents).max(), -(2**20)))
            if top - shift > previous - 4:  # what is left is noise, or a contradiction
                noise = max(noise, top - shift)
            previous = top - shift
            residual = np.ldexp(misfit.mantissas, scales - top)
            step, left = self.factors.solve(-residual, count)
            size = float(np.abs(step * self.norms[unknown]).sum() / math.sqrt(equations.rows))
            if not math.isfinite(size):
                return None
            float_error = (
                math.log2(ROUNDING * (size + 1)) + top - shift if residual.any() else -math.inf
            )
            scatter = np.log2(np.linalg.norm(left) / math.sqrt(len(left) or 1)) + top - shift
            if len(left) >= _SPARE_ROWS and scatter > float_error + 6:
                noise = max(noise, float(scatter))
            finer = max(0, math.ceil(-max(float_error + gains.min(), -shift - 200) + 8) - shift)
            values, shift = values << finer, shift + finer
            mantissas, exponents = np.frexp(step)
            whole = np.ldexp(mantissas, _SPARE_BITS).astype(np.int64).astype(object)
            exponents = (exponents + (top + finer - _SPARE_BITS)).astype(object)
            values[unknown] += (whole << np.maximum(exponents, 0)) >> np.maximum(-exponents, 0)
            largest = log2(max(map(abs, values.tolist()))) - shift
            data_error = max(
                rows.x_error + largest, rows.y_error + math.log2(known.denominator), noise
            )
            errors = np.maximum(gains + max(float_error, data_error) + _SIGMAS, 2 - shift)
            final = float_error < data_error + 1
            if final or -errors.max() > next_try:
                rounded = _round(values[unknown].tolist(), shift, errors, is_multiple)
                if rounded is not None:
                    numerators, extension = rounded
                    values[unknown] = numerators
                    values[self.order[count:]] = [value * extension for value in known.numerators]
                    return Vector.of(values.tolist(), known.denominator * extension)
                next_try = max(20.0, -1.3 * errors.max())
            if final or shift > self._useful_bits or (is_multiple and errors.max() < -40):
                return None

    @property
    def _useful_bits(self) -> float:
        """For exact data: more bits than this only spell out the ratio of two determinants."""
        return 2500 if self.equations.is_exact else math.inf


def _round(
    values: list[int], shift: int, errors: Floats, is_multiple: bool
) -> tuple[list[int], int] | None:
    """Whole numbers near ``extension * values / 2^shift``, and the extension, if there are any."""
    if errors.max() > -2:
        return None
    extension, half = 1, 1 << shift >> 1
    for j in np.argsort(errors).tolist():
        allowed = power_of_two(errors[j] + shift) * extension
        scaled = values[j] * extension
        if abs((scaled + half) % (1 << shift) - half) <= allowed:
            continue
        # A new denominator d has d^2 chances to fit, and this unknown alone must rule them out.
        largest = power_of_two((SIGNIFICANT - 2 - errors.max()) / 2) // extension
        if is_multiple or largest < 2:
            return None
        real = Fraction(scaled, 1 << shift)
        near = real.limit_denominator(largest)
        if abs(near - real) * (1 << shift) > allowed:
            return None
        extension *= near.denominator
    return [(value * extension + half) >> shift for value in values], extension


def propose(inquiry: Inquiry) -> Iterator[Findings]:
    """With at least as many rows as unknowns, settle the targets whose error bounds allow it."""
    whole, denominator = inquiry.equations, inquiry.problem.prior.denominator
    rows = spread_rows(whole, 2 * whole.unknowns + _SPARE_ROWS)
    solver = BackSolver(whole.take(rows), inquiry.effort)
    if solver.sensitivities(whole.unknowns) is None:
        return
    held_out = (whole.rows - len(rows)) * inquiry.problem.samples // whole.rows
    for problem in inquiry.problems:
        k = problem.target
        vector = solver.complete(Vector((), denominator or 1), denominator is not None, k)
        if vector is not None:
            yield proposal(problem, vector)._replace(held_out_rows=held_out)
            if problem.fits(vector) and solver.certified is not None:
                yield _enclose(problem, vector, solver, *solver.certified)


def _enclose(
    problem: Problem, solution: Vector, solver: BackSolver, gains: Floats, defect: float
) -> Findings:
    """Prove how close to the solution every real vector that fits must be.

    A difference d has ``|d[j]| <= gains[j] |u|`` for some u with ``|X d| >= (1 - defect) |u|``,
    and ``|X d|`` is at most twice the solution's tolerance plus the radii of X times ``|d|``.
    """
    equations, (numerators, q) = solver.equations, solution
    prior, spans = problem.prior, np.empty(len(gains), object)
    unit = math.floor(math.log2(gains.max())) - 40
    spans[solver.order] = (np.ceil(np.ldexp(gains, -unit) * 1.001) + 1).astype(np.int64).tolist()

    def tolerance(sizes: list[int], denominator: int) -> float:
        weighted = (
            equations.misfit(sizes, denominator, problem.target).tolerances - solver.rows.exponents
        )
        return float(weighted.max()) + math.log2(equations.rows) / 2

    if not tolerance(spans.tolist(), 0) + unit < math.log2(0.5 - defect):
        return Findings(problem.target)
    distance = tolerance(list(numerators), q) - math.log2(q) + 2.01 + math.log2(gains.max())
    largest = prior.largest_denominator
    if distance == -math.inf or (largest and distance + math.log2(largest * q) < 0):
        return Findings(problem.target, proof=Proof(frozenset([solution])))
    # Fractions with the denominators q and h differ by at least 1 / (q h).
    height = power_of_two(-distance - math.log2(q * (prior.denominator or 1)))
    return Findings(problem.target, height=height)
