"""Float bounds against exact arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
import sympy

from exactfit.lattice.certificate import certify, factored, margin


def test_a_wrong_factor_gets_no_certificate():
    rows = np.random.default_rng(0).normal(size=(6, 9))
    lower = np.linalg.cholesky(rows @ rows.T)
    assert certify(rows, lower)[1] < 1e-10
    assert certify(rows, lower * 1.1) is None


@pytest.mark.parametrize("seed", range(5))
def test_a_lowered_diagonal_bounds_the_form_from_below(seed):
    rows = np.random.default_rng(seed).integers(-999, 1000, (5, 5)) + 10**6
    gram, exact = rows @ rows.T, np.frompyfunc(Fraction, 1, 1)
    mu, lengths, _, definite = factored(np.column_stack([gram, np.zeros(5)]), -margin(5))
    gap = gram - exact(mu) * exact(lengths) @ exact(mu).T
    assert definite and sympy.Matrix(gap).is_positive_definite
