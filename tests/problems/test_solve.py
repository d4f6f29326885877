"""The main job, on planted answers."""

import math
import pickle
from dataclasses import FrozenInstanceError
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from exactfit import InputError, solve, solve_many
from exactfit.paper.instances import decimal_instance, float_instance, integer_instance

BOX = {"denominator": 1, "bounds": (-100, 100)}
PLANTED = {
    "one sample": lambda: integer_instance(30, 1, 450),
    "ten doubles": lambda: float_instance(30, 10),
    "unknown denominator": lambda: decimal_instance(25, 1, 150, denominator=5040),
    "200-bit coefficients": lambda: integer_instance(12, 1, 3000, bound=2**200),
    "3000-bit coefficients": lambda: decimal_instance(3, 1, 4000, bound=2**3000),
    "one unknown": lambda: float_instance(1, 1),
    "tall": lambda: float_instance(8, 500),
    "very tall": lambda: float_instance(30, 20_000, gaussian=True, denominator=12),
    "square, long": lambda: decimal_instance(20, 20, 300, bound=2**300, denominator=2**200 + 1),
    "nearly square": lambda: float_instance(400, 350, gaussian=True, denominator=6),
    "nearly square, long": lambda: decimal_instance(220, 160, 100, bound=2**70),
    "200 unknowns": lambda: decimal_instance(200, 10, 100),
    "300 unknowns": lambda: decimal_instance(300, 20, 100),
    "sparse": lambda: decimal_instance(60, 1, 140, sparsity=0.95),
    "zero": lambda: float_instance(10, 3, bound=0),
}


@pytest.mark.parametrize("name", PLANTED)
def test_recovery_with_no_hints(name):
    instance = PLANTED[name]()
    fit = solve(instance.X, instance.y)
    assert (fit.status, fit.coef) == ("likely", instance.coef)
    assert fit.chance < 1e-6


@pytest.mark.parametrize(
    ("p", "n", "noise"),
    [(30, 10, math.exp(-20)), (8, 500, 0.05), (40, 200, 0.01), (250, 220, 1e-8)],
)
def test_noise_declared_or_not(p, n, noise):
    instance = float_instance(p, n, noise=noise, gaussian=n > 10)
    for options, status in (
        ({}, "noisy"),
        ({"noise": noise}, "likely"),
        ({"sigma": noise / 1.7}, "likely"),
    ):
        fit = solve(instance.X, instance.y, **options)
        assert (fit.status, fit.coef) == (status, instance.coef)
    if p < 100:
        assert solve(instance.X, instance.y, noise=0).coef is None


def test_each_row_is_weighed_by_its_own_error():
    instance = float_instance(12, 8)
    noise = np.array([0, 0, 0, 1, 1, 1, 1, 1]) * 0.5
    y = instance.y + noise * np.random.default_rng(0).uniform(-1, 1, 8)
    assert solve(instance.X, y, noise=noise).coef == instance.coef


@pytest.mark.parametrize("kind", [str, Decimal, Fraction, mpmath.mpf])
def test_kinds_of_numbers(kind):
    instance = decimal_instance(6, 1, 60, denominator=4)
    with mpmath.workdps(58):
        X, y = [[kind(text) for text in instance.X[0]]], [kind(instance.y[0])]
    assert solve(X, y).coef == instance.coef


def test_complex_rows_count_twice():
    rng = np.random.default_rng(0)
    X, b = rng.normal(size=(2, 16)) + 1j * rng.normal(size=(2, 16)), rng.integers(-100, 100, 16)
    assert solve(X, X @ b).coef == tuple(b)
    assert solve(X.real, X.real @ b).coef is None


def test_an_intercept_comes_last():
    fit = solve([0.1234, 2.5, 3.7], [3 * x + 0.5 for x in (0.1234, 2.5, 3.7)], intercept=True)
    assert fit.coef == (3, Fraction(1, 2))


@pytest.mark.parametrize("denominator", [None, 1])
@pytest.mark.parametrize(("p", "n"), [(5, 2), (30, 10), (20, 200), (140, 60)])
def test_dependent_columns_are_named(p, n, denominator):
    instance = float_instance(p, n)
    X = instance.X.copy()
    X[:, 3] = X[:, 0] - 2 * X[:, 1]
    y = X @ np.array(instance.coef, float)
    fit = solve(X, y, denominator=denominator)
    assert (fit.status, fit.dependencies) == ("ambiguous", ((1, -2, 0, -1, *[0] * (p - 4)),))
    assert "x3 = x0 - 2*x1" in fit.message
    first, second = (np.array(candidate, float) for candidate in fit.candidates)
    assert np.allclose(X @ first, y) and np.allclose(X @ second, y)
    assert abs(first @ fit.dependencies[0]) <= 3


def test_a_column_below_the_noise_is_ambiguous():
    X = np.random.default_rng(0).random((3, 4)) * [1, 1, 1, 1e-30]
    fit = solve(X, X @ [3, 4, 5, 6])
    assert (fit.status, fit.candidates[0]) == ("ambiguous", (3, 4, 5, 0))


@pytest.mark.parametrize(("p", "multiple"), [(30, 1.05), (60, 1.07), (100, 1.2)])
def test_close_to_the_counting_limit(p, multiple):
    for seed in range(3):
        instance = integer_instance(p, 1, math.ceil(multiple * p * math.log2(201)), seed=seed)
        assert solve(instance.X, instance.y, **BOX).coef == instance.coef


def test_a_long_feed_from_one_row_ends_when_the_digits_do():
    instance = decimal_instance(200, 1, 619)
    assert solve(instance.X, instance.y).coef in (None, instance.coef)


def test_bounds_save_digits():
    X = integer_instance(20, 1, 130).X
    rng = np.random.default_rng(0)
    widths = np.array([1] * 15 + [10**6] * 5)
    b = (10**9 + rng.integers(0, widths + 1)).tolist()
    y = [sum(map(int.__mul__, X[0], b))]
    assert solve(X, y, denominator=1).coef is None
    assert solve(X, y, denominator=1, bounds=(10**9, 10**9 + widths)).coef == tuple(b)


def test_one_sided_bounds_save_digits():
    X = [[x - 2**257 for x in integer_instance(30, 1, 258).X[0]]]
    b = np.random.default_rng(0).integers(0, 201, 30).tolist()
    y = [sum(map(int.__mul__, X[0], b))]
    assert solve(X, y, denominator=1).coef is None
    assert solve(X, y, denominator=1, bounds=(0, None)).coef == tuple(b)


def test_options_rule_answers_out():
    instance = decimal_instance(4, 1, 60, denominator=7)
    assert solve(instance.X, instance.y, max_denominator=7).coef == instance.coef
    assert solve(instance.X, instance.y, denominator=14).coef == instance.coef
    for options in ({"max_denominator": 6}, {"denominator": 3}, {"bounds": (200, None)}):
        assert solve(instance.X, instance.y, **options).coef is None


@pytest.mark.parametrize(("p", "n"), [(2, 9), (5, 9), (12, 8), (2, 40), (20, 400)])
def test_a_corrupt_row_is_named(p, n):
    instance = float_instance(p, n, gaussian=True)
    for row in (0, n // 2, n - 1):
        y = instance.y.copy()
        y[row] += 0.73
        fit = solve(instance.X, y)
        assert fit.suspect_rows == (row,) and f"row {row} " in fit.message
        assert fit.coef in (None, instance.coef)


def test_spare_rows_are_held_out():
    instance = float_instance(8, 500)
    fit = solve(instance.X, instance.y)
    assert fit.held_out_rows >= 480 and len(fit.row_digits) == 500 and fit.digits_matched > 11


def test_messages_point_onwards():
    prices = [["19.99", "5.25"], ["3.10", "7.45"]]
    assert "exact=True" in solve(prices, ["49931.24", "22635.30"]).message
    noisy = float_instance(4, 30, noise=5.0)
    assert "least_squares" in solve(noisy.X, noisy.y).message


def test_the_result_does_not_depend_on_the_threads():
    instance = float_instance(150, 45)
    assert solve(instance.X, instance.y, n_jobs=1) == solve(instance.X, instance.y, n_jobs=3)


def test_time_limit_and_progress():
    instance, stages = decimal_instance(100, 1, 400), []
    assert solve(instance.X, instance.y, time_limit=0).status == "timeout"
    solve(instance.X, instance.y, progress=lambda *report: stages.append(report))
    assert stages and all(0 <= fraction <= 1 for _, fraction in stages)


def test_too_many_unknowns_are_refused_with_the_reason():
    instance = float_instance(3000, 2)
    fit = solve(instance.X, instance.y)
    assert fit.status == "insufficient" and "800 unknowns" in fit.message


@pytest.mark.parametrize(("n", "options"), [(8, {}), (8, {"denominator": 1}), (8, BOX), (50, {})])
def test_many_targets(n, options):
    rng = np.random.default_rng(0)
    X, B = rng.random((n, 20)), rng.integers(-100, 100, (20, 6))
    Y = X @ B
    Y[:, 2] = rng.random(n)
    expected = [None if k == 2 else tuple(B[:, k]) for k in range(6)]
    assert [fit.coef for fit in solve_many(X, Y, **options)] == expected


def test_a_fit_is_immutable_and_pickles():
    instance = float_instance(5, 2)
    fit = solve(instance.X, instance.y)
    assert pickle.loads(pickle.dumps(fit)) == fit
    with pytest.raises(FrozenInstanceError):
        fit.coef = None


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"X": [[1.0, math.nan]]}, "row 0, column 1"),
        ({"y": [math.inf]}, "y, row 0"),
        ({"X": [[1, 2], [3]], "y": [1, 2]}, "row 1"),
        ({"X": []}, "X"),
        ({"y": [1, 2]}, "1 row"),
        ({"denominator": 0}, "denominator"),
        ({"denominator": 1.5}, "denominator"),
        ({"bounds": 5}, "pair"),
        ({"bounds": (2, 1)}, "column 0"),
        ({"bounds": ([1, 2, 3], 9)}, "3 lower bounds"),
        ({"noise": -1}, "negative"),
        ({"noise": [1, 2]}, "2 values"),
        ({"noise": 1, "sigma": 1}, "not both"),
        ({"max_candidates": 0}, "max_candidates"),
        ({"time_limit": -1}, "time_limit"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_input_names_the_place(arguments, words):
    with pytest.raises(InputError, match=words):
        solve(**({"X": [[1.5, 2.5]], "y": [1.25]} | arguments))


def test_a_dict_of_numbers_is_one_sample():
    fit = solve({"pi": math.pi, "e": math.e}, math.pi + 2 * math.e)
    assert fit.formula() == "y = pi + 2*e"


def test_a_rounded_y_keeps_its_own_digits_beside_a_long_x():
    X = np.random.default_rng(0).normal(size=(6, 2))
    fit = solve(X, [f"{value:.2f}" for value in X @ [3, -2]], denominator=1, bounds=(-5, 5))
    assert (fit.status, fit.coef) == ("unique", (3, -2))
