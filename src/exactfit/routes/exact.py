"""Exact data, which exact linear algebra can settle with no bounds at all."""

from typing import Any

import numpy as np
from flint import fmpz_mat, nmod_mat

from exactfit.evidence.findings import Findings
from exactfit.model.integer_equations import IntegerEquations
from exactfit.model.linear import best_rows
from exactfit.model.vector import Vector
from exactfit.runtime.effort import Effort

_PRIME = 2**61 - 1
_MAX_SMALL_BITS = 200_000  # in all entries: up to here, ranks and Hermite forms take no time


def _pivots(rows: list[list[int]]) -> list[int]:
    """The first rows that are independent modulo a prime, and hence over the rationals."""
    echelon, rank = nmod_mat(rows, _PRIME).transpose().rref()
    pivots, column = [], 0
    for row in range(rank):
        while echelon[row, column] == 0:
            column += 1
        pivots.append(column)
    return pivots


def by_exact_algebra(found: Findings, effort: Effort) -> None:
    """Prove the one solution of equations of full column rank, or that there is none."""
    whole, p = found.problem.equations, found.problem.equations.unknowns
    part = whole.take(best_rows(whole, effort), [found.target])
    rows = IntegerEquations(part.X, part.Y, None).integers.tolist()
    independent = _pivots([row[:p] for row in rows]) if len(rows) >= p else []
    if len(independent) < p:
        return
    effort.check()
    if len(rows) == p or len(_pivots(rows)) == p:
        square = fmpz_mat([rows[i][:p] for i in independent])
        solved: Any = square.solve(fmpz_mat([rows[i][p:] for i in independent]))
        numerators, denominator = solved.numer_denom()
        vector = Vector.of([*map(int, numerators.entries())], int(denominator))
        found.offer(vector)
        if found.fits(vector):
            found.solution = vector
    found.complete = True


def has_no_solution(found: Findings) -> bool:
    """Whether small exact equations of any rank are proved inconsistent, or off their grid."""
    equations, denominator = found.problem.equations, found.problem.allowed.denominator
    if equations.rows * equations.unknowns > 2500:
        return False
    integers = IntegerEquations(
        equations.X, equations.Y.take(columns=[found.target]), None
    ).integers
    if sum(value.bit_length() for value in integers.ravel().tolist()) > _MAX_SMALL_BITS:
        return False
    scaled = integers * np.array([1] * equations.unknowns + [denominator or 1], object)
    with_y, without = fmpz_mat(scaled.T.tolist()), fmpz_mat(scaled.T[:-1].tolist())
    rank = without.rank()
    if with_y.rank() > rank:
        return True
    return denominator is not None and with_y.hnf().tolist()[:rank] != without.hnf().tolist()[:rank]
