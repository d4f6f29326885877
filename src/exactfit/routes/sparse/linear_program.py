"""Basis pursuit within a box, by Mehrotra's interior-point method on the normal equations.

It is here for dense rows, on which one Gram matrix a step is far quicker than a sparse solver.
"""

import numpy as np
from scipy.linalg import lapack

from exactfit.model.design import Design, gram, gram_work
from exactfit.numbers.matrix import Floats
from exactfit.runtime.effort import Effort

_USUAL_STEPS, _MOST_STEPS, _STEP_WORK = 16, 50, 2e-4  # the last in nominal seconds of Python
_GAP = 1e-10  # of the first, at which it ends
_SHORT_OF_THE_WALL = 0.995
_RIDGE = 1e-13  # of each row's square, for rows that are dependent


def work(X: Design) -> float:
    return _USUAL_STEPS * (_STEP_WORK + gram_work(X))


def least_sum(
    X: Design, y: Floats, costs: Floats, low: Floats, high: Floats, effort: Effort
) -> Floats:
    """The b with ``X b = y`` between low and high that has the least sum of costs times sizes.

    The columns should be of about one length.
    """
    p, origin = X.shape[1], np.clip(0.0, low, high)
    # Each b is its origin, plus a rise and less a fall. These z lie between 0 and their room.
    room = np.concatenate([high - origin, origin - low])
    used = np.flatnonzero(room > 0)
    room, column, sign = room[used], used % p, np.where(used < p, 1.0, -1.0)
    capped, c, y = (
        np.flatnonzero(room < np.inf),
        costs[column] / (np.median(costs) or 1),
        y - X @ origin,
    )

    def total(z: Floats) -> Floats:
        return np.asarray(np.bincount(column, sign * z, p), float)

    # The slacks of the capped follow the z in `primal`, and their prices likewise in `dual`.
    count, usual = len(used), np.linalg.norm(y) / np.sqrt((X * X).sum())
    z = np.minimum(room / 2, usual or 1.0)
    primal = np.concatenate([z, room[capped] - z[capped]])
    dual, prices = np.concatenate([c, c[capped]]) + 1, np.zeros(len(y))
    first = primal @ dual

    def net(values: Floats, slack_sign: float) -> Floats:
        result = values[:count].copy()
        result[capped] += slack_sign * values[count:]
        return result

    for _ in range(_MOST_STEPS):
        gap = primal @ dual
        if not gap > _GAP * first:
            break
        effort.spend(_STEP_WORK + gram_work(X))
        weights = 1 / net(dual / primal, 1)
        normal = gram(X, np.sqrt(np.bincount(column, weights, p)), effort)
        normal[np.diag_indices(len(y))] += _RIDGE * normal.diagonal() + 1e-300
        lower, failed = lapack.dpotrf(normal, lower=1, clean=0, overwrite_a=1)
        if failed:
            break
        missing = y - X @ total(primal[:count])
        unpriced, aim = c - sign * (prices @ X)[column] - net(dual, -1), -primal * dual
        for is_predictor in (True, False):
            pull = net(aim / primal, -1) - unpriced
            change = lapack.dpotrs(lower, missing - X @ total(weights * pull), lower=1)[0]
            move = weights * (pull + sign * (change @ X)[column])
            move = np.concatenate([move, -move[capped]])
            turn = (aim - dual * move) / primal
            step, dual_step = _step(primal, move), _step(dual, turn)
            if is_predictor:
                reached = (primal + step * move) @ (dual + dual_step * turn)
                aim = aim - move * turn + (reached / gap) ** 3 * gap / len(primal)
        if not np.isfinite(move).all():
            break
        primal, dual = primal + step * move, dual + dual_step * turn
        prices += dual_step * change
    return origin + total(primal[:count])


def _step(values: Floats, change: Floats) -> float:
    """The share of a change that leaves the values positive."""
    return _SHORT_OF_THE_WALL / max(float((-change / values).max()), _SHORT_OF_THE_WALL)
