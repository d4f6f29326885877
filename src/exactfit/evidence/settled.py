"""The coefficients that are significant even if the others are any real numbers."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactfit.evidence.judge import judge
from exactfit.evidence.residuals import Residuals
from exactfit.model.linear import Factorisation, float_equations
from exactfit.model.prior import Prior
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import log2
from exactfit.numbers.matrix import Floats
from exactfit.runtime.effort import Effort

_FLOAT_BITS = 46  # that are left of a row once columns have been projected out in float64
_TRIES = 4


class PartialFit(NamedTuple):
    """Exact `values` for some columns; `left` is the residual with the others at their best.

    `widths` are log2 of how far least squares leaves each coefficient open, where that is known.
    The fit `is_barren` if least squares explains no more of y than it would of unrelated data.
    """

    residuals: Residuals
    left: Floats
    values: Mapping[int, Fraction]
    widths: Floats | None = None
    is_barren: bool = False


class Settled(NamedTuple):
    """`resolution` is log2 of how far the value could move unseen, with the unsettled ones free."""

    value: Fraction
    resolution: float


def settled(problem: Problem, fit: PartialFit) -> dict[int, Settled]:
    """Those of the values that the judge accepts together. It sheds any that it objects to."""
    values = dict(sorted(fit.values.items()))
    for _ in range(_TRIES):
        part: Problem | None = problem
        if len(values) < problem.equations.unknowns:
            part = _with_others_real(problem, fit, values) if values else None
        if part is None:
            break
        ruling = judge(part, Vector.from_fractions([*values.values()]))
        if ruling.accepts:
            assert ruling.resolution is not None
            return dict(zip(values, map(Settled, values.values(), ruling.resolution), strict=True))
        doubtful = {[*values][j] for j in ruling.shifted + ruling.unresolved}
        if not doubtful:  # the finest denominator is the likeliest accident
            finest = max(value.denominator for value in values.values())
            doubtful = {j for j, value in values.items() if value.denominator == finest}
        values = {j: value for j, value in values.items() if j not in doubtful}
    return {}


def _with_others_real(
    problem: Problem, fit: PartialFit, values: Mapping[int, Fraction]
) -> Problem | None:
    """The problem of these columns, in the combinations of rows that the others do not reach."""
    (columns, lengths), exact = fit.residuals.weighted, [*values]
    real = np.delete(columns, exact, axis=1)
    if (
        real.shape[1] >= len(real)
        or max(abs(log2(abs(value) or 1)) for value in values.values()) > 300
    ):
        return None
    lengths = lengths[exact] + log2(fit.residuals.q)
    b = np.array([*values.values()], float)
    top = max(float(np.max(lengths + np.log2(np.abs(b) + 1))) - _FLOAT_BITS, 0.0)
    rows = np.column_stack([columns[:, exact] * np.exp2(lengths - top), fit.left * 2.0**-top])
    if real.size:
        rows = Factorisation(real, Effort()).rotate(rows)[real.shape[1] :]
    rows[:, -1] = rows[:, :-1] @ b - rows[:, -1]
    radii = np.exp2(lengths - top - _FLOAT_BITS) / len(real) ** 0.5
    equations = float_equations(
        np.ascontiguousarray(rows), radii, min(fit.residuals.stated, 1) * 2.0**-top
    )
    return Problem(equations, Prior(problem.prior.denominator), len(rows), targets=("y",))
