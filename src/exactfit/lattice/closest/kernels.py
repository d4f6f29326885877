"""Floats that bound a quadratic form from below, so that a walk over them misses no point.

Rounding the Gram matrix G, factoring it and walking the factor change the value at x by less than
``margin(size) * (sum(G[i, i] * x[i]**2) + reach)``, where `reach` is the walk's distance of x = 0.
This holds at any condition number. A diagonal lowered by the margin therefore gives lower bounds.
"""

import numpy as np

from exactfit.lattice.enumeration import DISTANCE, FINISHED, FOUND, NODES, POINT, Walk, advance
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Grid, Line, kernel, subroutine
from exactfit.runtime.simd import LANES, add_product, load, padded, splat, store

ASYMMETRY = 1e-5  # of a correlation; filters in single precision leave about 1e-7
WHOLE_LIMIT = 2.0**50  # below this, sums of whole floats are exact
_LEAF_NODES = 20  # a point takes as long as this many nodes, besides its test


@kernel
def margin(size: int) -> float:
    """Eight roundoffs for each of the size^2 terms of the form."""
    return (size + 4) ** 2 * 2.0**-50


@kernel
def factor_form(gram: Grid, size: int, shift: float) -> tuple[Floats, Floats, Floats, bool]:
    """The walk's mu, lengths and target for ``x G x + 2 h x``, and whether G is positive definite.

    `gram` holds ``[G | h]``, padded to whole vectors, and is overwritten. G's diagonal is first
    multiplied by ``1 + shift``. O(size^3).
    """
    lengths, target, width = np.empty(size), np.empty(size), padded(size + 1)
    for k in range(size):
        gram[k, k] *= 1 + shift
    for k in range(size):
        row = np.uintp(k)
        if not gram[row, row] > 0:
            return gram, lengths, target, False
        lengths[row], inverse = gram[row, row], 1 / gram[row, row]
        target[row] = gram[row, np.uintp(size)] * inverse
        for i in range(k + 1, size):
            factor = splat(-gram[row, np.uintp(i)] * inverse)
            for column in range(i & -LANES, width, LANES):
                rest = add_product(load(gram, i, column), factor, load(gram, k, column))
                store(gram, i, column, rest)
    for k in range(size):
        inverse = 1 / lengths[k]
        for i in range(k + 1, size):
            gram[np.uintp(i), np.uintp(k)] = gram[np.uintp(k), np.uintp(i)] * inverse
    return gram, lengths, target, True


@subroutine
def _may_count(point: Floats, steps: Floats, box: Floats, room: float) -> bool:
    """Whether a point may lie in the box, with rebates that sum to at most `room`."""
    for j in range(len(steps)):
        value, size = 0.0, 0.0
        for k in range(steps.shape[1]):
            value += point[k] * steps[j, k]
            size += abs(point[k] * steps[j, k])
        if size < WHOLE_LIMIT:
            low, high, anchor, slope, curve = box[j, 0], box[j, 1], box[j, 2], box[j, 3], box[j, 4]
            if value < low or value > high:
                return False
            linear, square = slope * (value - anchor), curve * (value - anchor) ** 2
            room -= linear - square - 1e-11 * (linear + square)
    return not room < 0


@kernel
def sift(
    walk: Walk, bounds: Line, limits: Grid, steps: Grid, box: Grid, node_limit: int, most: int
) -> tuple[Floats, bool]:
    """The next points of a walk within `limits` that also suit `box`, and whether it has finished.

    Row j of `steps` gives an unknown's value v from a point. Row j of `box` holds its low and high
    ends, and the anchor a, slope and curve of the rebate ``slope (v - a) - curve (v - a)^2``, by
    which the true distance exceeds that of the walk.
    """
    size, levels = len(walk[0]), walk[2]
    points, count, outcome = np.empty((most, size)), 0, FOUND
    while count < most and outcome == FOUND:
        outcome = advance(walk, bounds, node_limit, limits)
        if outcome == FOUND:
            walk[3][NODES] += _LEAF_NODES + steps.size // 16
            if _may_count(levels[POINT], steps, box, bounds[0] * (1 + 1e-11) - levels[DISTANCE, 0]):
                for k in range(size):
                    points[count, k] = levels[POINT, k]
                count += 1
    return points[:count], outcome == FINISHED


@kernel
def descend(gram: Grid, slopes: Line, low: Line, high: Line, sweeps: int) -> Floats:
    """About the real x between `low` and `high` at which ``x G x + 2 slopes x`` is least.

    Starts from 0, and leaves half the gradient at x in `slopes`. O(size^2) a sweep.
    """
    point = np.zeros(len(slopes))
    for _ in range(sweeps):
        for i in range(len(point)):
            if gram[i, i] > 0:
                value = min(max(point[i] - slopes[i] / gram[i, i], low[i]), high[i])
                change, point[i] = value - point[i], value
                for j in range(len(point) if change else 0):
                    slopes[j] += change * gram[i, j]
    return point
