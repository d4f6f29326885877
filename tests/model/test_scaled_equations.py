"""A fraction among many exact rows keeps them in doubles, and changes no result."""

from fractions import Fraction

import numpy as np
import pytest

from exactfit import solve
from exactfit.model.integer_equations import IntegerEquations
from exactfit.model.posing import pose
from exactfit.model.scaled_equations import ScaledEquations
from exactfit.numbers.convert import as_matrix, as_vector


def table(largest=999):
    X = np.random.default_rng(0).integers(-largest, largest, (1500, 3)).tolist()
    X[700][0] = Fraction(1, 3)
    return X, [5 * a - 2 * b + 7 * c for a, b, c in X]


@pytest.mark.parametrize("noise", [None, "0.5", [Fraction(row % 9, 3) for row in range(1500)]])
@pytest.mark.parametrize("rows", [slice(None), slice(300, 1400), [700, 3]])
def test_results_are_those_of_integers(noise, rows):
    X, y = table()
    y[5], y[700] = y[5] + 1, y[700] + Fraction(1, 2)
    ours = pose(as_matrix(X), as_vector(y), noise=noise).equations
    assert isinstance(ours, ScaledEquations)
    both = ours, theirs = ours.take(rows), IntegerEquations(ours.X, ours.Y, ours.noise).take(rows)
    with np.errstate(divide="ignore"):
        for vector in ([5, -2, 7], 1), ([11, -4, 14], 2), ([1, 2, 3], 0), ([3**50, 1, 1], 1):
            found, right = ours.misfit(*vector), theirs.misfit(*vector)
            assert (found.fits == right.fits).all()
            for field in "residuals", "sizes":
                assert np.allclose(getattr(found, field), getattr(right, field))
            assert np.allclose(np.exp2(found.tolerances), np.exp2(right.tolerances))
        assert np.allclose(ours.y_errors, theirs.y_errors)
    assert np.allclose(*(np.ldexp(e.floats()[0], e.floats()[1][:, None]) for e in both))
    assert np.allclose(*(e.design()[0] * np.exp2(e.design()[1])[:, None] for e in both))


@pytest.mark.parametrize(("largest", "kind"), [(999, ScaledEquations), (2**49, IntegerEquations)])
def test_only_products_that_doubles_hold_are_scaled(largest, kind):
    X, y = table(largest)
    assert isinstance(pose(as_matrix(X), as_vector(y)).equations, kind)
    assert solve(X, y).coef == (5, -2, 7)


def test_the_residual_is_in_the_units_of_the_data():
    X, y = table()
    y[700] += Fraction(1, 7)
    fit = solve(X, y, noise="0.2", intercept=True, denominator=1)
    assert fit.coef == (5, -2, 7, 0)
    assert float(fit.residual) == pytest.approx(1 / 7, rel=0.01)
    assert fit.predict([X[700]]) == (y[700] - Fraction(1, 7),)
