"""Good points in floats alone, for a problem whose exact form would take too long to search."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky

from exactfit.lattice.closest.flat_forms import PENALTY_BITS
from exactfit.lattice.closest.relaxation import descend, float_ends
from exactfit.lattice.closest.shortlist import Point, Range, clip, clipped, neighbours
from exactfit.lattice.integers import to_float, whole
from exactfit.lattice.limbs import Exponents
from exactfit.numbers.matrix import Floats

# Each is about a tenth of a second: the fit's flops and entries, and the entries of the list.
_FLOPS, _ENTRIES, _LISTED = 3e9, 2e6, 5e4
_to_floats: Any = np.frompyfunc(to_float, 2, 1)


class Guess(NamedTuple):
    """A point, with its cost and the values of the real unknowns in units of y's column."""

    cost: float
    point: Point
    real: Floats


def rough_points(
    table: Floats,
    order: list[int],
    units: tuple[float, Exponents],
    ranges: Sequence[Range],
    count: int,
    whiten: Callable[[Floats, slice], Floats],
) -> tuple[list[Guess], Exponents]:
    """Up to `count` guesses for the least ``|whiten(y - X b)|^2``, where `table` is ``[X | y]``.

    `order` lists the real columns and then those with `ranges`. A unit of the point's coordinate j
    is ``units[0] * 2^units[1][j]`` in b. A tall table is fitted on some rows, and costed on all.
    Also returns the exponents of the columns in `order`, and then of y, that the guesses use.
    """
    (rows, width), real = table.shape, len(order) - len(ranges)
    enough = max(2 * width, int(min(_FLOPS / width**2, _ENTRIES / width)))
    some = slice(0, rows, max(1, rows // enough))
    sample = np.nan_to_num(whiten(table, some)[:, [*order, -1]], copy=False)
    tops = np.frexp(np.abs(sample).max(axis=0))[1].astype(np.int64)
    sample = np.ldexp(sample, -tops)
    gram = sample.T @ sample
    gram[np.diag_indices(width)] += (gram.diagonal() + 1) * 2.0**-PENALTY_BITS
    upper = cholesky(gram, check_finite=False)
    step, shifts = units[0], units[1] + tops[real:-1] - tops[-1]

    def costed(points: list[Point]) -> list[Guess]:
        values = np.zeros((width, len(points)))
        values[real:-1] = step * _to_floats(np.array(points, object), shifts).astype(float).T
        values[-1] = -1
        if real:
            pull = -gram[:real] @ values
            values[:real] = cho_solve((upper[:real, :real], False), pull, check_finite=False)
        weights = np.empty_like(values)
        weights[[*order, -1]] = np.ldexp(values, -tops[:, None])
        costs = np.nan_to_num(
            (whiten(table @ weights, slice(None)) ** 2).sum(axis=0), nan=np.inf, posinf=np.inf
        )
        guesses = map(Guess, costs.tolist(), points, values[:real].T)
        return sorted(guesses, key=lambda guess: guess.cost)

    rest = upper[real:-1, real:] * np.append(np.full(len(ranges), step), 1)
    starts = [_nearest_plane(rest, shifts, ranges), _rounded_minimum(rest, shifts, ranges)]
    most = min(count, max(2, int(min(_LISTED / width, _ENTRIES / rows))))
    return costed([*islice(neighbours(costed(starts)[0].point, ranges), most)]), tops


def _nearest(values: Floats, shifts: Exponents) -> list[int]:
    return [*(whole(np.nan_to_num(values), 1 - shifts) + 1 >> 1)]


def _nearest_plane(upper: Floats, shifts: Exponents, ranges: Sequence[Range]) -> Point:
    """Babai's rule for ``|upper (x, -1)|``, where x is the point times 2^shifts."""
    point, left = [0] * len(ranges), upper[:, -1].copy()
    for j in reversed(range(len(ranges))):
        point[j] = clip(_nearest(left[j : j + 1] / upper[j, j], shifts[j])[0], ranges[j])
        left[:j] -= upper[:j, j] * to_float(point[j], int(shifts[j]))
    return tuple(point)


def _rounded_minimum(upper: Floats, shifts: Exponents, ranges: Sequence[Range]) -> Point:
    """The real minimum in the box, rounded: where many bounds press, it beats Babai's rule."""
    if not ranges:
        return ()
    gram = upper[:, :-1].T @ upper
    low, high = np.ldexp(np.array([float_ends(ends, 0) for ends in ranges]).T, shifts).copy()
    return clipped(_nearest(descend(gram, -gram[:, -1], low, high), shifts), ranges)
