"""Data with no relation get no coefficients, and `chance` means what it says."""

import numpy as np
import pytest

from benchmarks.null_problems import FAMILIES
from exactfit import solve
from exactfit.paper.instances import float_instance

# Seeds at which evidence for one part of a problem is tempting to spend on another.
HARD = {
    "powers": [20036, 22625],
    "scaled-columns": [66, 263, 349, 378],
    "widened-singles": [39, 60, 81, 84, 93, 99],
    "one-unrelated-block": [237, 239, 284, 1319, 11105, 13663, 400289],
    "one-irrational-coefficient": [92, 129, 238, 271, 440, 453, 477, 32668],
}


@pytest.mark.parametrize("family", FAMILIES)
def test_no_relation_gives_no_coef(family):
    for seed in [*range(30), *HARD.get(family, ())]:
        problem = FAMILIES[family](seed)
        assert not problem.is_fault(solve(problem.X, problem.y, **problem.options)), seed


def test_chance_is_calibrated():
    tables = np.random.default_rng(0).random((1500, 5))
    chances = np.array([solve(row[:-1], row[-1]).chance or 1 for row in tables])
    for level in (0.3, 0.1, 0.03):
        assert level / 8 < np.mean(chances < level) < 1.2 * level


def test_too_few_digits_get_advice_that_works():
    instance = float_instance(30, 1)
    fit = solve(instance.X, instance.y)
    assert (fit.status, fit.coef) == ("insufficient", None)
    assert f"{fit.digits_needed} more digits" in fit.message
    enough = float_instance(30, 1 + fit.rows_needed)
    assert solve(enough.X, enough.y).coef == enough.coef


def test_one_irrational_coefficient_among_many_rows():
    for p in (3, 30):
        X = np.random.default_rng(p).normal(size=(200, p))
        assert solve(X, X @ [np.pi, *range(1, p)]).coef is None


def test_a_small_y_is_not_a_noisy_zero():
    rng = np.random.default_rng(0)
    assert solve(rng.normal(size=(500, 4)), 1e-9 * rng.normal(size=500)).coef is None


def test_hitting_the_last_digit_of_y_is_no_more_than_matching_it():
    X = [["1.000000000000000000000", "3.141592653589793238463", "2.718281828459045235360"]]
    assert solve(X, ["[0.5 +/- 1e-6]"]).coef is None
    assert solve(X, ["[0.5 +/- 1e-14]"]).coef == (0.5, 0, 0)
    assert (
        solve(1e-5 * np.random.default_rng(0).normal(size=(6, 3)), ["[0 +/- 0.01]"] * 6).coef
        is None
    )


def test_a_large_exact_kernel_is_not_mistaken_for_an_answer():
    rng = np.random.default_rng(0)
    X = rng.choice([-1, 1], (56, 144))
    fit = solve(X, X @ rng.integers(-100, 100, 144))
    assert (fit.status, fit.coef) == ("ambiguous", None)


def test_many_unrelated_doubles_are_not_dependent():
    values = np.random.default_rng(0).random(300)
    fit = solve(values[1:], values[0])
    assert (fit.status, fit.dependencies) == ("insufficient", ())
