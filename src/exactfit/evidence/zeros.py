"""Whether the data bear out the zeros of a sparse vector, in one pass over a table of any width."""

import math
from typing import NamedTuple

import numpy as np

from exactfit.evidence.residuals import Residuals
from exactfit.evidence.shifts import shifts
from exactfit.model.design import moments
from exactfit.model.equations import Misfit
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.matrix import Floats

_SCREENED = 24  # the columns nearest to the residuals, which get the full test


class Zeros(NamedTuple):
    """`resolution` is log2 of how far each coefficient could leave zero unseen.

    It is infinite for a column that is itself all zeros.
    """

    resolution: Floats
    shifted: tuple[int, ...]


def examine(problem: Problem, vector: Vector, sigma: Floats) -> Zeros:
    """`sigma` is log2 of each row's noise in ``X v - q y``."""
    equations, misfit = problem.equations, problem.misfit(vector)
    X, units, column_units = equations.design()
    top = float((units - sigma).max())
    r = np.sign(misfit.mantissas) * np.exp2(misfit.residuals - sigma)
    squares, products = moments(X, np.exp2(units - sigma - top), r)
    lengths = np.log2(squares) / 2 + top + column_units
    moves, support = np.nan_to_num(np.abs(products) / np.sqrt(squares), posinf=0), vector.support
    moves[support] = -1
    count = min(_SCREENED, len(moves) - len(support))
    screened = np.argpartition(-moves, count - 1)[:count]
    columns = [*support, *screened.tolist()]
    part = equations.take(columns=columns)
    rows = live_rows(part.design()[0], misfit)
    residuals = Residuals(
        part.take(rows), misfit.on(rows), vector.on(columns), None, width=len(moves)
    )
    found = shifts(residuals)
    # No column moves further, in units of its own standard error, than those that were screened.
    reaches = (found.resolution + residuals.weighted[1])[-count:]
    reach = reaches[np.isfinite(reaches)].max(initial=0.0)
    resolution = reach - lengths - math.log2(residuals.q)
    if len(faint := np.flatnonzero(squares == 0)):  # their squares may only have underflowed
        resolution[faint[abs(X[:, faint]).sum(axis=0) > 0]] = np.finfo(float).maxexp
    return Zeros(resolution, tuple(sorted(columns[j] for j in found.shifted)))


def live_rows(X: Floats, misfit: Misfit) -> np.ndarray:
    """The rows in which X or y is not zero: one at least."""
    is_live = X.any(axis=1) | (misfit.mantissas != 0)
    return np.flatnonzero(is_live) if is_live.any() else np.arange(1)
