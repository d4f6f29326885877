"""Least squares, and then one coefficient after another fixed at a simple value, sharpest first.

Each one that is fixed narrows the rest. No common denominator is needed, and no common scale.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from scipy.linalg import blas, lapack

from exactfit.evidence.findings import Findings
from exactfit.evidence.residuals import Residuals
from exactfit.evidence.settled import PartialFit
from exactfit.evidence.shifts import SIGMAS
from exactfit.lattice.integers import whole
from exactfit.model.float_equations import FloatEquations
from exactfit.model.linear import ROUNDING, Factorisation
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import log2
from exactfit.numbers.matrix import Floats
from exactfit.numbers.scalars import DOUBLE_BITS
from exactfit.numbers.simplest import decimal_places, simplest_between
from exactfit.routes.inquiry import Inquiry, proposal
from exactfit.runtime.effort import Effort

_MAX_CONDITION = 2.0**46  # beyond, a step of refinement in float64 gains next to nothing
_MOST_STEPS = 60  # of refinement: some 800 digits, which no separate denominator needs
_GUARD_BITS = 80
_SPARE_ROWS = 16  # that measure the noise well enough to tell that nothing else is there
# The mean and the deviation of log2(1 + z^2) / 2 for a normal z, and bits for a mean that y shares.
_CHANCE_BITS, _CHANCE_SPREAD, _MEAN_BITS = 0.385, 0.41, 8
# log2 of the chance of an accident that is worth a proposal: on the grid so far, and on a new one.
_ON_GRID, _NEW_GRID = -1.0, -10.0


def propose(inquiry: Inquiry) -> Iterator[Findings]:
    problem, effort = inquiry.problem, inquiry.effort
    if (fitted := _least_squares(problem, effort)) is None:
        return
    residuals, step, gains = fitted
    (columns, lengths), p = residuals.weighted, len(step)
    left, spare = residuals.values + columns @ step, len(columns) - p
    level = max(math.sqrt(left @ left / spare) if spare else 0, min(residuals.stated, 1), ROUNDING)
    sigmas = SIGMAS * level * (1 + bool(spare) / (spare or 1))
    units = -lengths - log2(residuals.q)  # log2 of a coefficient's change for a unit of its step
    start = Vector(tuple(residuals.numerators), residuals.q).fractions()
    has_last_bit = isinstance(problem.equations, FloatEquations)
    widths = np.log2(sigmas * np.linalg.norm(gains, axis=1)) + units

    estimates = np.exp2(residuals.shift + lengths) * residuals.v + step
    is_barren = spare >= _SPARE_ROWS and _is_chance(estimates / level, gains)

    values, grid = dict[int, Fraction](), problem.prior.denominator or 1
    tried = np.full(p, np.inf)
    while True:
        effort.spend(1e-4 + 1e-9 * gains.size)
        open_widths = np.log2(sigmas * np.linalg.norm(gains, axis=1)) + units
        ready = np.flatnonzero(open_widths < tried - 1)  # a second try needs half the width
        if not len(ready) or open_widths[j := int(ready[open_widths[ready].argmin()])] > _ON_GRID:
            break
        estimate, width = start[j] + _scaled(step[j], units[j]), _scaled(1.0, open_widths[j])
        width += abs(estimate) * Fraction(ROUNDING) * has_last_bit
        value, tried[j] = _simple_value(estimate, width, grid, problem), open_widths[j]
        if value is not None:
            values[j], grid, tried[j] = value, math.lcm(grid, value.denominator), -np.inf
            axis = gains[j] / np.linalg.norm(gains[j])
            along = gains @ axis
            step += along * (float((value - estimate) / _scaled(1.0, units[j])) / along[j])
            gains -= np.outer(along, axis)
            gains[j] = 0

    partial = PartialFit(residuals, residuals.values + columns @ step, values, widths, is_barren)
    yield Findings(
        partial_fit=partial,
        scatter=math.log2(level * math.sqrt(len(left))) - residuals.fitted[1],
    )
    if len(values) == p:
        yield proposal(problem, Vector.from_fractions([values[j] for j in range(p)]))


def _is_chance(estimates: Floats, gains: Floats) -> bool:
    """Whether y, along orthogonal columns and in units of its noise, holds no more bits than noise.

    The sum of the columns is one of those, so that a mean which all share counts once.
    """
    scores, common = blas.dtrsv(gains, estimates), blas.dtrsv(gains, np.ones(len(gains)))
    common /= np.linalg.norm(common)
    scores = np.append(scores - (scores @ common) * common, scores @ common)
    bits, count = np.log2(1 + scores**2).sum() / 2, len(gains)
    return bool(bits < _CHANCE_BITS * count + 3 * _CHANCE_SPREAD * math.sqrt(count) + _MEAN_BITS)


def _scaled(value: float, exponent: float) -> Fraction:
    floor = math.floor(exponent)
    return Fraction(value * 2 ** (exponent - floor)) * Fraction(2) ** floor


def _simple_value(
    estimate: Fraction, width: Fraction, grid: int, problem: Problem
) -> Fraction | None:
    """The value within `width` of the estimate that is least likely to be an accident, if any."""
    span, options = log2(2 * width), []
    for denominator in {grid, problem.prior.denominator or 1}:
        options.append(
            (
                span + log2(denominator) - _ON_GRID,
                Fraction(round(estimate * denominator), denominator),
            )
        )
    if problem.prior.denominator is None and span < _NEW_GRID:
        simplest = simplest_between(estimate - width, estimate + width)
        options.append((span + 2 * log2(simplest.denominator) - _NEW_GRID, simplest))
        decimal = round(estimate, math.floor((_NEW_GRID - span) * math.log10(2)))
        options.append(
            (span + (decimal_places(decimal.denominator) or 0) * math.log2(10) - _NEW_GRID, decimal)
        )
    within = [option for option in options if option[0] < 0 and abs(option[1] - estimate) <= width]
    return min(within)[1] if within else None


def _least_squares(problem: Problem, effort: Effort) -> tuple[Residuals, Floats, Floats] | None:
    """A vector near the least-squares solution, the last step to it, and a root of its covariance.

    The last two are for the columns of `Residuals.weighted`. None if those are dependent.
    """
    equations, p = problem.equations, problem.equations.unknowns
    numerators, places = np.zeros(p, object), 0
    for turn in range(_MOST_STEPS):
        vector = Vector(tuple(numerators.tolist()), 1 << places)
        residuals = Residuals(equations, equations.misfit(*vector), vector, None)
        columns, lengths = residuals.weighted
        if len(columns) < p or not np.isfinite(lengths).all():
            return None
        factors = Factorisation(columns, effort)
        if not factors.sensitivities(p)[1] < _MAX_CONDITION:
            return None
        step, left = factors.solve(-residuals.values, p)
        explained = residuals.values @ residuals.values - left @ left
        is_within_noise = explained <= max(left @ left, p * SIGMAS**2 * residuals.stated**2)
        is_past_floats = isinstance(equations, FloatEquations) and turn > 2
        if (turn and is_within_noise) or is_past_floats or turn == _MOST_STEPS - 1:
            break
        finer = max(0, math.ceil(lengths.max()) + _GUARD_BITS)
        exponents = np.floor(finer - lengths)
        change = whole(step * np.exp2(finer - lengths - exponents), exponents.astype(np.int64))
        numerators, places = (numerators << finer) + change, places + finer
        if isinstance(equations, FloatEquations):  # doubles keep the test of the rows in floats
            numerators, places = _as_doubles(numerators, places)
    return residuals, step, lapack.dtrtri(factors.upper[:p])[0]


def _as_doubles(numerators: np.ndarray, places: int) -> tuple[np.ndarray, int]:
    spare = [max(0, value.bit_length() - DOUBLE_BITS) for value in numerators.tolist()]
    dropped = min(places, *spare)
    return np.array(
        [v >> s << (s - dropped) for v, s in zip(numerators, spare, strict=True)], object
    ), places - dropped
