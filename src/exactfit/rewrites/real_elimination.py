"""Equations without their real columns, which every solution of the whole still satisfies.

With A the real columns, Z the others and y, and P as many pivot rows as A has columns, the rows
``Z - M Z[P]`` with ``M = A A[P]^-1`` are free of A. Ball arithmetic covers every A and Z within
the data's error, so nothing need be assumed about the size of the real coefficients.
"""

import math
import threading
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat
from numpy.typing import NDArray
from scipy.linalg import qr

from exactfit.lattice.integers import schur_complement
from exactfit.model.equations import Equations
from exactfit.model.linear import WeightedRows, best_rows, spread_rows
from exactfit.numbers.arithmetic import Fractions, exact_table
from exactfit.numbers.matrix import Data, Matrix, RationalMatrix
from exactfit.numbers.stacking import hstack
from exactfit.runtime.effort import Effort

_ENTRIES = 40_000  # about how many entries of a tall table are kept
_SPARE_BITS = 128
_precision_lock = threading.Lock()  # FLINT has one precision for all threads
_fractions = np.frompyfunc(Fraction, 2, 1)


class Elimination(NamedTuple):
    """`table` is ``[X | y]`` for the original `rows`; `reach` bounds the size of M's entries."""

    table: Matrix
    rows: NDArray[np.intp]
    pivots: NDArray[np.intp]
    reach: Fractions

    def carry(self, sizes: Fractions) -> Fractions:
        """From a bound on the noise of each original row, or its deviation, to one for these."""
        return sizes[self.rows] + self.reach @ sizes[self.pivots]


def eliminate(equations: Equations, real: list[int], effort: Effort) -> Elimination | None:
    """None if the real columns may be dependent. Of a tall table, only some rows are kept."""
    p = equations.unknowns
    columns = WeightedRows(equations).X[:, real]
    columns /= np.abs(columns).max(axis=0) + np.finfo(float).tiny
    pivots = qr(columns.T, mode="r", pivoting=True)[1][: len(real)].astype(np.intp)
    rows = spread_rows(equations, max(2 * p + 8, _ENTRIES // p))
    if len(rows) < equations.rows:
        rows = np.union1d(rows, best_rows(equations, effort))
    rows = np.setdiff1d(rows, pivots)
    kept = equations.take(np.concatenate([pivots, rows]))
    table = hstack([Data(kept.X), Data(kept.Y)]).real.rational()
    others = [j for j in range(p + 1) if j not in real]
    try:
        if table.is_exact:
            result, reach = _exactly(table, real, others)
        else:
            result, reach = _in_balls(table, real, others, effort)
    except ZeroDivisionError:
        return None
    return Elimination(result, rows, pivots, reach)


def rationals(numerators: Any, denominators: Any) -> Any:
    return np.frompyfunc(fmpq, 2, 1)(numerators, denominators)


def fractions(matrix: fmpq_mat) -> Fractions:
    return np.array([[Fraction(int(v.p), int(v.q)) for v in row] for row in matrix.tolist()])


def _exactly(table: RationalMatrix, real: list[int], others: list[int]) -> tuple[Matrix, Fractions]:
    count, bottoms = len(real), np.broadcast_to(table.denominators, table.shape)
    common = np.lcm.reduce(bottoms, axis=1, keepdims=True)
    rows = (table.numerators * (common // bottoms))[:, real + others]
    result, multipliers, scale = schur_complement(rows.T, count)
    units = scale * common[count:]
    reach = _fractions(abs(multipliers * common[:count]).T, units)
    return exact_table(_fractions(result.T, units)).real, reach


def _in_balls(
    table: RationalMatrix, real: list[int], others: list[int], effort: Effort
) -> tuple[Matrix, Fractions]:
    count, width = len(real), table.shape[1]
    sizes = np.abs(table.numerators)
    bits = max(sizes.max(), table.denominators.max()).bit_length() + _SPARE_BITS
    with _precision_lock, ctx.workprec(bits):
        # A y that was summed in floats may be off by a few roundoffs of every term.
        roundoff = table.log2_roundoff[-1]
        shares = np.zeros(width, object)
        shares[:-1] = 0 if roundoff == -math.inf else width * arb(2) ** math.ceil(roundoff)
        balls = np.frompyfunc(arb, 2, 1)(table.numerators, table.radii + sizes * shares)
        balls = balls / table.denominators
        effort.check()
        top, rest = (arb_mat(part[:, real].tolist()) for part in (balls[:count], balls[count:]))
        above, below = (
            arb_mat(part[:, others].tolist()) for part in (balls[:count], balls[count:])
        )
        inverse = top.inv()
        # With the midpoint solution taken out first, the errors of M multiply next to nothing.
        solution = top.mid().solve(above.mid()).mid()
        multipliers = rest * inverse
        result = below - rest * solution - multipliers * (above - top * solution)
        reach = [[_fraction(entry.abs_upper()) for entry in row] for row in multipliers.tolist()]
        return _as_matrix(result), np.array(reach)


def _fraction(value: arb) -> Fraction:
    mantissa, exponent = map(int, value.man_exp())
    return mantissa * Fraction(2) ** exponent


def _as_matrix(balls: arb_mat) -> RationalMatrix:
    """Each column in units a little finer than its least radius."""
    pairs = [[*entry.mid().man_exp(), *entry.rad().man_exp()] for entry in balls.entries()]
    parts = np.frompyfunc(int, 1, 1)(np.array(pairs, object))
    middles, places, radii, scales = parts.T.reshape(4, balls.nrows(), balls.ncols())
    units = np.minimum(np.where(radii == 0, places, scales).min(axis=0, keepdims=True), 0)
    dropped = np.maximum(units - places, 0)
    numerators = middles << np.maximum(places - units, 0) >> dropped
    radii = (radii << np.maximum(scales - units, 0)) + (dropped > 0)
    return RationalMatrix(numerators, 1 << -units, radii, np.full(balls.ncols(), -np.inf))
