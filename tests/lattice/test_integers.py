"""Exact elimination against SymPy."""

from random import Random

import pytest
import sympy

from exactfit.lattice.integers import schur_complement
from tests.lattice.bases import integers


@pytest.mark.parametrize("count", [0, 1, 3, 5])
def test_the_schur_complement(count):
    matrix = integers(Random(count), 5, 7, 70)
    complement, solution, scale = schur_complement(matrix, count)
    theirs = sympy.Matrix(matrix)
    expected = theirs[:count, :count].inv() * theirs[:count, count:]
    assert scale > 0 and solution.tolist() == (expected * scale).tolist()
    rest = theirs[count:, count:] - theirs[count:, :count] * expected
    assert complement.tolist() == (rest * scale).tolist()
