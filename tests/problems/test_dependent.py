"""Redundant bases: their rules, and the answer in the earliest columns."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy

from exactfit import InputError, LatticeRegressor, solve
from exactfit.model.rules import as_rules


def test_even_zeta_values_reduce_to_the_first():
    with mpmath.workdps(80):
        z, pi = mpmath.zeta, mpmath.pi
        basis = {"z2^2": z(2) ** 2, "z3": z(3), "z4": z(4), "pi^4": pi**4, "z5": z(5)}
        y = 7 * z(4) - z(3) / 3 + pi**4 / 36
        reported, dropped = solve(basis, y), solve(basis, y, dependent="drop")
    assert reported.status == "ambiguous"
    assert reported.dependencies == ((2, 0, -5, 0, 0), (36, 0, 0, -1, 0)) == dropped.dependencies
    assert "5*z4 = 2*z2^2; pi^4 = 36*z2^2" in reported.message
    assert dropped.formula() == "y = 19/5*z2^2 - 1/3*z3"
    assert dropped.settled == dropped.coef and dropped.resolution[2] == np.inf


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("rows", "is_exact"), [(5, False), (40, False), (40, True)])
def test_the_columns_kept_are_the_pivots_of_sympy(rows, is_exact, seed):
    rng = np.random.default_rng(seed)
    mixing = rng.integers(-2, 3, (5, 9)) * (rng.random((5, 9)) < 0.4)
    free = rng.integers(-99, 99, (rows, 5)) if is_exact else rng.normal(size=(rows, 5))
    b = rng.integers(-5, 6, 9)
    echelon, pivots = sympy.Matrix(np.column_stack([mixing, mixing @ b])).rref()
    expected = [Fraction(0)] * 9
    for row, j in enumerate(pivots):
        expected[j] = Fraction(str(echelon[row, 9]))
    assert solve(free @ mixing, free @ mixing @ b, dependent="drop").coef == tuple(expected)


def test_dropping_goes_with_the_other_options():
    a, c, d = np.random.default_rng(0).normal(size=(3, 30))
    X, y = np.column_stack([a, 2 * a, np.ones(30), c, d]), 4 * a + 5 + np.pi * c - d
    fit = solve(X, y, dependent="drop", intercept=True, real=[3], bounds=(-9, 9))
    assert [fit.coef[j] for j in (0, 1, 2, 4, 5)] == [4, 0, 5, -1, 0] and fit.intercept
    assert fit.predict([[1, 2, 1, 0, 0]]) == (9,)
    model = LatticeRegressor(dependent="drop").fit(X[:, :2], 4 * a)
    assert model.exact_coef_ == (4, 0)
    with pytest.raises(InputError, match="column 1: it depends on earlier ones"):
        solve(X[:, :2], 4 * a, dependent="drop", bounds=(1, 9))
    with pytest.raises(InputError, match='must be "report" or "drop"'):
        solve(X, y, dependent=True)


def test_too_few_exact_rows_make_no_column_redundant():
    assert solve([[12, 35, 77]], [1000], dependent="drop").coef is None


def test_each_rule_has_a_last_column_of_its_own():
    relations = np.random.default_rng(0).integers(-3, 4, (4, 9))
    rules = np.array(as_rules([*map(tuple, relations.tolist())]))
    assert np.linalg.matrix_rank(np.vstack([rules, relations])) == 4
    assert (np.count_nonzero(rules[:, 5:], axis=0) == 1).all()


def test_a_repeated_row_is_no_spare_row():
    X = np.random.default_rng(0).integers(-9, 10, (8, 20))
    X = np.vstack([X, 3 * X[0]])
    assert solve(X, 2 * X[:, 18] + X[:, 19], dependent="drop").coef in (None, (0,) * 18 + (2, 1))


def test_no_proof_of_nothing_where_only_a_later_column_is_allowed():
    fit = solve([[2, 1], [4, 2], [6, 3]], [1, 2, 3], denominator=1, dependent="drop")
    assert fit.status == "ambiguous" and fit.candidates[0] == (0, 1)


def test_a_dropped_column_needs_zero_in_the_alphabet():
    X = np.random.default_rng(0).normal(size=(6, 2)) @ [[1, 0, 1], [0, 1, 1]]
    with pytest.raises(InputError, match="may not be 0"):
        solve(X, X @ [1, -1, 1], alphabet=[-1, 1], dependent="drop")
