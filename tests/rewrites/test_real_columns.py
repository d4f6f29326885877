"""solve(real=...) on planted problems, and its proofs against linear programming."""

import itertools
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy.optimize import linprog

from exactfit import InputError, solve


def planted(n, p, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, p)), rng.integers(-50, 51, p).astype(float), rng


@pytest.mark.parametrize(("n", "p"), [(5, 8), (12, 30), (40, 6), (20_000, 5)])
def test_doubles(n, p):
    X, b, rng = planted(n, p)
    b[[0, 3]] = rng.normal(size=2)
    fit = solve(X, X @ b, real=[0, 3])
    assert fit.status == "likely" and "(x0, x3) are estimates" in fit.message
    assert np.delete(fit.coef, [0, 3]).tolist() == np.delete(b, [0, 3]).tolist()
    assert [fit.coef[0], fit.coef[3]] == pytest.approx(b[[0, 3]], abs=1e-11)
    assert len(fit.row_digits) == n and fit.residual < 1e-11


def test_long_digits_reach_the_real_coefficient():
    with mpmath.workdps(80):
        X = [[mpmath.sqrt(2 + i) * mpmath.log(2 + i + j * j) for j in range(5)] for i in range(2)]
        y = [mpmath.fdot(row, [mpmath.mpf(3) / 4, -2, 11, 0, 5]) + mpmath.pi for row in X]
        fit = solve(X, y, intercept=True, real=["1"])
        assert fit.coef[:5] == (Fraction(3, 4), -2, 11, 0, 5) and fit.intercept
        assert abs(mpmath.mpf(fit.coef[5].numerator) / fit.coef[5].denominator - mpmath.pi) < 1e-75


def test_exact_data():
    X = [[7, 1, 2], [14, 5, 1], [21, 2, 8], [0, 1, 1]]
    fit = solve(X, [1, 17, -4, 1], real=[0], denominator=1)
    assert fit.status == "unique" and fit.coef == (Fraction(2, 7), 3, -2)
    assert solve(X, [1, 17, -4, 2], real=[0]).status == "none"


@pytest.mark.parametrize("option", ["noise", "sigma", None])
def test_noise_gives_least_squares_values(option):
    X, b, rng = planted(300, 4)
    b[1] = 0.123
    y = X @ b + rng.uniform(-1e-6, 1e-6, 300)
    fit = solve(X, y, real=["x1"], **({option: 1e-6} if option else {}))
    assert fit.status == ("likely" if option else "noisy")
    assert np.delete(fit.coef, 1).tolist() == np.delete(b, 1).tolist()
    best = np.linalg.lstsq(X[:, [1]], y - np.delete(X, 1, 1) @ np.delete(b, 1))[0][0]
    assert fit.coef[1] == pytest.approx(best, abs=1e-12)


def test_a_large_real_term_counts_its_columns_error():
    X, b, _ = planted(8, 4)
    b[0] = 1e9 * np.pi
    fit = solve(X, X @ b, real=[0], denominator=1, bounds=(-50, 50))
    assert fit.status == "unique" and list(fit.coef[1:]) == list(b[1:])


def test_complex_rows_and_an_alphabet():
    X, _, rng = planted(3, 6)
    X = X + 1j * rng.normal(size=X.shape)
    b = [0.777, 2**0.5, 0, 1, 2**0.5, 1]
    fit = solve(X, X @ b, real=[0], alphabet=[0, 1, 2**0.5])
    assert list(fit.coef[1:]) == b[1:] and fit.coef[0] == pytest.approx(0.777)


@pytest.mark.parametrize("seed", range(25))
def test_verdicts_agree_with_linear_programming(seed):
    X, _, rng = planted(4, 3, seed)
    y = X @ [rng.normal(), 1, -1] + rng.uniform(-0.3, 0.3, 4)
    noise = rng.uniform(0.02, 0.4)

    def fits(z):
        rest, A = y - X[:, 1:] @ z, X[:, :1]
        limits = np.concatenate([rest + noise, noise - rest])
        return linprog([0], np.vstack([A, -A]), limits, bounds=(None, None)).success

    fitting = set(filter(fits, itertools.product((-1, 0, 1), repeat=2)))
    fit = solve(X, y, real=[0], denominator=1, bounds=(-1, 1), noise=noise, max_candidates=9)
    assert {vector[1:] for vector in fit.candidates} == fitting
    expected = {"none": {0}, "unique": {1}, "ambiguous": set(range(2, 10)), "insufficient": {0, 1}}
    assert len(fitting) in expected[fit.status]


@pytest.mark.parametrize("seed", range(10))
def test_an_irrational_coefficient_on_the_grid_gives_no_answer(seed):
    X, _, rng = planted(4 + seed, 4, seed)
    assert solve(X, X @ rng.normal(size=4), real=[0]).coef is None


def test_dependent_columns_and_too_few_rows():
    X, b, _ = planted(9, 3)
    X[:, 2] = X[:, 0] * 0.3
    assert solve(X, X @ b, real=[0]).coef is None
    assert "dependent" in solve(X, X @ b, real=[0, 2]).message
    assert solve(X[:2], X[:2] @ b, real=[0, 1]).rows_needed == 1
    with pytest.raises(InputError, match="every column"):
        solve(X, X @ b, real=[0, 1, 2])


def test_a_real_term_that_drowns_the_others_gives_no_answer():
    X, b, _ = planted(7, 4)
    X[:, 0] = 1
    assert solve(X, np.full(7, 5.2e20) + X @ b, real=[0]).coef is None
