"""Exact data, which exact linear algebra can settle with no bounds at all."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from flint import fmpz_mat

from exactfit.evidence.findings import Findings, Proof
from exactfit.lattice.integers import (
    ENTRY_WORK,
    independent_rows,
    lifting_work,
    longest,
    product_work,
    python_work,
    testing_work,
)
from exactfit.model.linear import best_rows
from exactfit.model.vector import Vector
from exactfit.routes.inquiry import Inquiry

# Up to so many entries, and bits in all of them, ranks and Hermite forms take no time.
_MAX_SMALL_ENTRIES, _MAX_SMALL_BITS = 2500, 200_000


def solve_square(inquiry: Inquiry) -> Iterator[Findings]:
    """Prove the one solution of equations of full column rank, or that there is none."""
    whole, p, effort = inquiry.equations, inquiry.equations.unknowns, inquiry.effort
    effort.reserve(2 * p * p * ENTRY_WORK + product_work(p**3, 0, 0) / 2)  # two ranks
    integers = whole.take(best_rows(whole, effort)).in_integers().integers
    rows, bits = integers.tolist(), longest(integers)
    independent = independent_rows([row[:p] for row in rows])
    if len(independent) < p:
        return
    effort.check()
    if len(rows) > p and len(independent_rows(rows)) > p:
        yield Findings(proof=Proof())
        return
    effort.reserve(lifting_work(p, bits))
    square = fmpz_mat([rows[i][:p] for i in independent])
    solved: Any = square.solve(fmpz_mat([rows[i][p:] for i in independent]))
    numerators, denominator = solved.numer_denom()
    length = max(value.bit_length() for value in (denominator, *numerators.entries()))
    # Python tests the vector on every row, and puts each coefficient in lowest terms.
    effort.reserve(testing_work(whole.rows, p, length, bits) + p * python_work(length, length))
    vector = Vector.of([*map(int, numerators.entries())], int(denominator))
    solution = vector if inquiry.problem.fits(vector) else None
    yield Findings(solution=solution, proof=Proof(frozenset([vector])))


def refute(inquiry: Inquiry) -> Iterator[Findings]:
    """Prove small exact equations of any rank inconsistent, or off their grid."""
    equations, denominator = inquiry.equations, inquiry.problem.prior.denominator
    if equations.rows * equations.unknowns > _MAX_SMALL_ENTRIES:
        return
    integers = equations.in_integers().integers
    if sum(value.bit_length() for value in integers.ravel().tolist()) > _MAX_SMALL_BITS:
        return
    scaled = integers * np.array([1] * equations.unknowns + [denominator or 1], object)
    with_y, without = fmpz_mat(scaled.T.tolist()), fmpz_mat(scaled.T[:-1].tolist())
    rank = without.rank()
    if with_y.rank() > rank or (
        denominator is not None and with_y.hnf().tolist()[:rank] != without.hnf().tolist()[:rank]
    ):
        yield Findings(proof=Proof())
