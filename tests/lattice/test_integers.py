"""Exact elimination against SymPy."""

from random import Random

import pytest
import sympy

from exactfit.lattice.integers import product, schur_complement
from exactfit.runtime.effort import Effort, OutOfTime
from tests.lattice.bases import integers


@pytest.mark.parametrize("count", [0, 1, 3, 5])
def test_the_schur_complement(count):
    matrix = integers(Random(count), 5, 7, 70)
    complement, solution, scale = schur_complement(matrix, count, Effort())
    theirs = sympy.Matrix(matrix)
    expected = theirs[:count, :count].inv() * theirs[:count, count:]
    assert scale > 0 and solution.tolist() == (expected * scale).tolist()
    rest = theirs[count:, count:] - theirs[count:, :count] * expected
    assert complement.tolist() == (rest * scale).tolist()


@pytest.mark.parametrize(("inner", "bits"), [(2, 60), (30, 60), (2, 9000)])
def test_products(inner, bits):
    left, right = integers(Random(0), 4, inner, bits), integers(Random(1), inner, 3, bits)
    assert (product(left, right, Effort()) == left @ right).all()


@pytest.mark.parametrize("time_limit", [None, 5])
def test_a_solve_that_would_run_over_is_not_begun(time_limit):
    with pytest.raises(OutOfTime):
        schur_complement(integers(Random(0), 100, 200, 3000), 100, Effort(time_limit))
