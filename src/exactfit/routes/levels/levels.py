"""The values that the unknowns may take, where these are few."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactfit.model.float_table import FloatTable
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.matrix import Counts, Floats

LEAST_SHARE = 0.01  # of one unknown, that every level keeps
_MOST_LEVELS, _MOST_GUESSED = 256, 24  # in a box; and with none, within so many deviations:
_GUESSED_SIGMAS = 3.0


class Levels(NamedTuple):
    """The values, ascending; the first guess of their shares; and which each unknown may take."""

    values: list[Fraction]
    shares: Floats
    first: Counts
    stop: Counts

    def vector(self, choices: Counts) -> Vector:
        numerators, q = Vector.from_fractions(self.values)
        return Vector.of([*map(numerators.__getitem__, choices.tolist())], q)


def levels_of(problem: Problem, table: FloatTable) -> Levels | None:
    """Those that the prior allows; or with no box, the grid around the size that y suggests."""
    prior, p = problem.prior, problem.equations.unknowns
    (low, high), q = prior.bounds.floats(p), prior.denominator or 1
    values, mean, spread = list(prior.levels), 0.0, math.inf
    if table.scales.any():
        return None
    if not values:
        least, most = low.min(), high.max()
        if not (most - least) * q < _MOST_GUESSED:
            sums = table.X @ np.ones(p)
            mean = float(sums @ table.y / (sums @ sums or 1))
            spread = float(np.linalg.norm(table.y - mean * sums) / np.linalg.norm(table.lengths))
            reach = _GUESSED_SIGMAS * spread + 0.5 / q
            if not (most - least) * q < _MOST_LEVELS:
                least, most = max(least, mean - reach), min(most, mean + reach)
                if not (most - least) * q < _MOST_GUESSED:
                    return None
        values = [Fraction(k, q) for k in range(math.ceil(least * q), math.floor(most * q) + 1)]
        if prior.bounds.is_closed and not prior.denominator:
            values = sorted({*values, *(side[0] or Fraction(0) for side in prior.bounds)})
    floats = np.array(values, float)
    first, stop = np.searchsorted(floats, low), np.searchsorted(floats, high, "right")
    if not 1 < len(values) <= _MOST_LEVELS or (first >= stop).any():
        return None
    shares = np.exp(-(((floats - mean) / (spread + 0.1 / q)) ** 2) / 2) + LEAST_SHARE / p
    return Levels(values, shares / shares.sum(), first, stop)
