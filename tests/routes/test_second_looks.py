"""Hidden noise and bad rows are found, and a table with neither takes few searches."""

from fractions import Fraction

import numpy as np
import pytest

import exactfit
from exactfit.paper.instances import decimal_instance
from exactfit.routes.reduction.search import Search


@pytest.mark.parametrize("count", [1, 3, 6])
def test_gross_errors_are_named_with_few_spare_rows(count):
    rng = np.random.default_rng(count)
    X, bad = rng.normal(size=(100, 50)), sorted(rng.choice(100, count, replace=False))
    y = X @ rng.integers(-9, 10, 50)
    y[bad] += rng.choice([-1e5, 1e5], count)
    assert list(exactfit.solve(X, y).suspect_rows) == bad


def test_unrelated_data_take_one_search(monkeypatch):
    runs, run = [], Search.run
    monkeypatch.setattr(Search, "run", lambda *given, **named: runs.append(run(*given, **named)))
    rng = np.random.default_rng(0)
    fit = exactfit.solve(rng.random((100, 50)), 100 * rng.random(100))
    assert fit.status == "insufficient" and fit.height > 10**9 and len(runs) == 1


@pytest.mark.parametrize("digits", range(108, 118, 2))
def test_an_answer_under_hidden_noise_is_found_wherever_the_steps_fall(digits):
    problem = decimal_instance(40, 1, 200, noise=Fraction(1, 10**digits), seed=digits)
    assert exactfit.solve(problem.X, problem.y).coef == problem.coef
