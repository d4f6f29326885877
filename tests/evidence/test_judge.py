"""Ordinary tables: nothing is invented or rounded away, and easy answers are not refused."""

from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest

from benchmarks import nearly_right
from benchmarks.nearly_right_problems import DESIGNS, FLAWS, NO_TRACE
from exactfit import relation, solve

SEEDS = range(5)


def kinds(fit):
    return [note.kind for note in fit.notes]


def design(seed, n, p):
    rng = np.random.default_rng([seed, n, p])
    b = rng.integers(1, 10, p) * rng.choice([-1, 1], p)
    return rng, rng.normal(size=(n, p)), b


@pytest.mark.parametrize(("shape", "flaw"), list(product(DESIGNS, FLAWS)))
def test_a_nearly_right_model_gets_no_wrong_answer(shape, flaw):
    assert {nearly_right.run(shape, flaw, seed).fault for seed in range(3)} <= {None, NO_TRACE}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("options", [{}, {"sigma": 1e-3}, {"denominator": 1}])
def test_a_shift_that_the_rows_show_together_withholds_the_answer(seed, options):
    rng, X, b = design(seed, 900, 6)
    y = X @ b + 1e-3 * rng.normal(size=900)
    assert solve(X, y, **options).coef == tuple(b)
    fit = solve(X, y + 4e-4 * X[:, 2], **options)  # within every row's error, and 12 sigma in all
    assert fit.coef is None
    assert fit.settled == (*b[:2], None, *b[3:])


@pytest.mark.parametrize("seed", SEEDS)
def test_the_resolution_is_the_move_that_shows(seed):
    rng, X, b = design(seed, 300, 5)
    X[:, 1] *= 100
    y = X @ b + 1e-4 * rng.normal(size=300)
    resolution = np.array(solve(X, y).resolution)
    errors = 1e-4 / np.linalg.norm(X, axis=0)
    assert ((4 * errors < resolution) & (resolution < 10 * errors))[[0, 1]].all()
    for j in range(5):
        assert solve(X, y + 2.5 * resolution[j] * X[:, j]).coef is None


@pytest.mark.parametrize("seed", SEEDS)
def test_one_real_number_behind_all_the_coefficients_is_not_a_fraction(seed):
    rng, X, b = design(seed, 40, 9)
    t, steps = rng.uniform(0.3, 2), rng.integers(-3, 4, (2, 9))
    for real in (t * np.sign(b), b + t * 1e-5, b + t * steps[0], b + [t, t**0.5] @ steps):
        assert solve(X, X @ real).coef is None


def test_a_fraction_under_noise_needs_its_denominator_and_says_so():
    rng, X, b = design(0, 200, 6)
    y = X @ (b + 0.5) + 1e-3 * rng.normal(size=200)
    fit = solve(X, y)
    assert fit.coef is None
    assert "denominator=2" in fit.message
    assert solve(X, y, denominator=2).coef == tuple(b + 0.5)


@pytest.mark.parametrize("b", [[3], [2, -3], [1, 4, -7]])
@pytest.mark.parametrize("n", [200, 3000])
def test_whole_numbers_need_only_be_resolved(b, n):
    X = np.random.default_rng(n).uniform(-10, 10, (n, len(b)))
    assert solve(X.round(2), (X @ b).round(2)).coef == tuple(b)


def test_whole_numbers_that_are_not_resolved_need_a_declared_grid():
    rng, X, b = design(0, 100, 4)
    y = X @ b + 0.2 * rng.normal(size=100)
    assert "unresolved" in kinds(solve(X, y))
    assert solve(X, y, denominator=1).coef == tuple(b)


@pytest.mark.parametrize("cut", [np.trunc, np.floor, np.rint])
@pytest.mark.parametrize("n", [10, 400, 5000])
def test_more_rows_keep_the_answer(cut, n):
    _, X, b = design(0, n, 3)
    assert solve(X, cut(X @ b * 1e4) / 1e4).coef == tuple(b)


@pytest.mark.parametrize("power", [-9, -3, 1, 6])
@pytest.mark.parametrize("n", [4, 12, 500])
def test_a_column_may_have_any_scale(power, n):
    _, X, b = design(1, n, 4)
    y = X @ b
    X[:, 0] *= 10.0**power
    assert solve(X, y).coef == (b[0] / F(10) ** power, *b[1:])


def test_nearly_parallel_columns_such_as_timestamps():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X = np.column_stack([1.7e9 + rng.uniform(0, 1e5, 30), np.ones(30), rng.normal(size=30)])
        assert solve(X, X @ [2, 3, 5]).coef == (2, 3, 5)


def test_each_coefficient_may_have_its_own_denominator():
    X, b = np.random.default_rng(0).normal(size=(45, 30)), [F(k, k**3 + 2) for k in range(1, 31)]
    assert solve(X, X @ np.array(b, float)).coef == tuple(b)


def test_a_polynomial_in_ill_conditioned_powers():
    X, b = np.vander(np.linspace(1, 2, 40), 9), [F(k - 4, 3) for k in range(9)]
    assert solve(X, X @ np.array(b, float)).coef == tuple(b)


@pytest.mark.parametrize("is_whole", [True, False])
def test_a_tenth_of_the_rows_may_be_wrong(is_whole):
    rng, X, b = design(2, 120, 5)
    X = np.rint(300 * X).astype(int) if is_whole else X
    y, bad = X @ b, np.sort(rng.choice(120, 12, replace=False))
    y[bad] += rng.integers(1, 90, 12)
    assert solve(X, y).suspect_rows == tuple(bad)


def test_a_settled_value_is_as_sure_as_it_is_with_the_others_free():
    rng = np.random.default_rng(0)
    X = np.column_stack([1.7e9 + rng.uniform(0, 86400, 30), np.ones(30), rng.normal(size=30)])
    fit = solve(X, X @ [1 + 1e-8, 12.345678, 2] + 1e-3 * rng.normal(size=30))
    assert fit.settled == (1, None, 2)
    assert 1e-8 < fit.resolution[0] < 1e-6


def test_numbers_longer_than_least_squares_refines_get_a_verdict():
    digits = np.random.default_rng(0).integers(0, 10, (3, 3, 2000)).astype(str)
    table = [["0." + "".join(cell) for cell in row] for row in digits]
    assert solve([row[:2] for row in table], [row[2] for row in table]).status == "insufficient"


def test_repeated_measurements_have_no_relation():
    values = 1 + 1e-11 * np.random.default_rng(5).normal(size=(60, 3))
    assert not any(relation(row).coef for row in values)
    assert relation(["9.8066499708", "9.8066499880", "9.8066499752"]).coef is None


def test_a_zero_is_a_relation_beside_values_of_any_precision():
    assert relation([[1.25, 0], [7.51, 0], [3.02, 0]]).coef == (0, 1)


def test_a_relation_among_the_whole_values_is_judged():
    fit = relation([92350000000.0, 55.15, 31250.0])
    assert (fit.coef, fit.chance < 1e-6) == ((1, 0, -2955200), True)
