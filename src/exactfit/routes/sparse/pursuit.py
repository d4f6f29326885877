"""Orthogonal matching pursuit: take the column nearest to the residual, again and again."""

import math

import numpy as np

from exactfit.model.design import TERM_WORK, Design, pass_work
from exactfit.model.float_table import FloatTable
from exactfit.routes.sparse.supports import FLOAT_FLOOR, STRIKING, Support, best_support, scores
from exactfit.runtime.effort import Effort

_STEP_WORK = 4e-5  # nominal seconds of Python for each column taken
# A pass over a large table takes a column for each so many rows. That costs no measurable reach.
_LARGE, _ROWS_FOR_EACH = 2_000_000, 48
_DEPENDENT = 1e-9  # of a column's length, the least that is new in it
_PATIENCE, _PATIENT_FACTOR = 64, 3  # columns past a striking support, in case smaller terms follow


def work(X: Design, most: int) -> float:
    """The nominal seconds of a pursuit that finds nothing."""
    return most * (_STEP_WORK + pass_work(X) / _batch(X) + 8 * TERM_WORK * X.shape[0] * most)


def _batch(X: Design) -> int:
    n, p = X.shape
    return max(1, n // _ROWS_FOR_EACH) if n * p > _LARGE else 1


def pursue(table: FloatTable, most: int, effort: Effort) -> Support:
    """The best support among the first `most` columns that are taken."""
    (n, p), (lengths, products), r = table.X.shape, table.moments, table.y
    batch, order, left = _batch(table.X), list[int](), [float(np.linalg.norm(r))]
    weights, axes = np.where(lengths > 0, 1 / lengths, 0), np.empty((0, n))
    enough = max(FLOAT_FLOOR * left[0], 3 * float(np.linalg.norm(table.noise)))
    checked = 0
    while len(order) < most and left[-1] > enough and weights.any():
        nearness = np.abs(products if not order else r @ table.X) * weights
        nearest = np.argpartition(-nearness, batch)[:batch] if batch > 1 else [nearness.argmax()]
        chosen = sorted(map(int, nearest), key=lambda j: -nearness[j])
        new, weights[chosen] = table.unit_columns(chosen).T, 0
        for _ in range(2):  # twice is enough for Gram-Schmidt
            new = new - new @ axes.T @ axes
        fresh = np.empty((0, n))
        for column, axis in zip(chosen, new, strict=True):
            axis = axis - fresh @ axis @ fresh
            if (length := math.sqrt(axis @ axis)) > _DEPENDENT:
                fresh = np.vstack([fresh, axis / length])
                r = r - fresh[-1] * (fresh[-1] @ r)
                order.append(column)
                left.append(math.sqrt(r @ r))
        axes = np.vstack([axes, fresh])
        effort.spend(batch * (_STEP_WORK + 8 * TERM_WORK * axes.size) + pass_work(table.X))
        if len(order) >= checked + _PATIENCE:
            checked = len(order)
            by_size = scores(np.array(left[:n]) / left[0], n, p)
            best = int(by_size.argmax())
            is_overdue = len(order) > _PATIENT_FACTOR * best + _PATIENCE
            if is_overdue and by_size[best] > STRIKING:
                break
    return best_support(table, order, table.y)
