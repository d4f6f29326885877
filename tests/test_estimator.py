"""LatticeRegressor against scikit-learn's checks, known answers and brute force."""

import itertools
import pickle
from fractions import Fraction

import numpy as np
import pandas
import polars
import pytest

import exactfit
from exactfit import InputError
from exactfit.paper.instances import decimal_instance, integer_instance

pytest.importorskip("sklearn")

from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils import estimator_checks

from exactfit import LatticeRegressor


def ordinary(coef, rows=12, noise=0.4, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 1)) + 0.3 * rng.normal(size=(rows, len(coef)))
    return X, X @ coef + noise * rng.normal(size=rows)


@estimator_checks.parametrize_with_checks([LatticeRegressor()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_scikit_learn_conventions_on_feature_names():
    X, y = ordinary([2, 1])
    model = LatticeRegressor().fit(pandas.DataFrame(X, columns=["a", "b"]), y)
    with pytest.raises(ValueError, match="Feature names seen at fit time, yet now missing"):
        model.predict(pandas.DataFrame(X, columns=["a", "c"]))
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        model.predict(X)


def structured(columns):
    return np.rec.fromarrays(list(columns.values()), names=list(columns))


@pytest.mark.parametrize("fitted", [dict, structured, pandas.DataFrame])
@pytest.mark.parametrize("given", [dict, structured, pandas.DataFrame, polars.DataFrame])
def test_columns_are_matched_by_name(fitted, given):
    a, b = np.random.default_rng(0).normal(size=(2, 9))
    model = LatticeRegressor().fit(fitted({"a": a, "b": b}), 2 * a - 3 * b)
    assert model.predict(given({"b": b, "other": b, "a": a})) == pytest.approx(2 * a - 3 * b)
    for names in "ac", "cd":
        with pytest.raises(ValueError, match=r"no column|missing"):
            model.predict(given(dict(zip(names, (a, b), strict=True))))


@pytest.mark.parametrize(
    "instance",
    [
        decimal_instance(20, 1, 80, denominator=7),
        decimal_instance(12, 3, 20),
        integer_instance(10, 1, 200),
    ],
)
def test_defaults_recover_what_solve_does(instance):
    model = pickle.loads(pickle.dumps(LatticeRegressor().fit(instance.X, instance.y)))
    assert model.result_ == exactfit.solve(instance.X, instance.y)
    assert (model.exact_coef_, model.exact_intercept_) == (instance.coef, 0)
    assert model.coef_.tolist() == [float(value) for value in instance.coef]
    assert model.ranking_ is None
    assert model.predict(instance.X) == pytest.approx([float(y) for y in instance.y])


def test_an_intercept_is_found_from_one_sample():
    instance = decimal_instance(6, 1, 60)
    y = [Fraction(instance.y[0]) + Fraction(5, 4)]
    model = LatticeRegressor().fit(instance.X, y)
    assert (model.exact_coef_, model.exact_intercept_) == (instance.coef, Fraction(5, 4))
    assert LatticeRegressor(fit_intercept=True).fit(instance.X, y).intercept_ == 1.25
    assert LatticeRegressor(fit_intercept=False).fit(instance.X, y).exact_coef_ is None


def test_a_small_intercept_is_not_taken_for_noise():
    X = np.random.default_rng(0).normal(size=(30, 3)) * 1e6
    model = LatticeRegressor().fit(X, X @ [3, -2, 5] + 1)
    assert (model.status_, model.exact_intercept_) == ("likely", 1)


def test_an_intercept_that_fits_anything_is_no_recovery():
    model = LatticeRegressor().fit([[1, 5], [4, 2], [7, 3]], [3, 10, 4])
    assert model.exact_coef_ is None


def test_predictions_keep_digits_that_floats_would_cancel():
    X = [[10**30 + 7, 10**30], [3, 1], [5, 9]]
    model = LatticeRegressor().fit(X, [7, 2, -4])
    assert model.predict(X).tolist() == [7, 2, -4]
    assert model.score(X, ["7", "2", "-8/2"]) == 1


@pytest.mark.parametrize("fit_intercept", [False, "auto"])
@pytest.mark.parametrize("seed", range(3))
def test_ordinary_data_get_the_best_point_of_the_grid(fit_intercept, seed):
    X, y = ordinary([1.3, -0.6, 0.8], seed=seed)
    sigma = np.linspace(0.3, 0.9, len(y))
    model = LatticeRegressor(denominator=2, sigma=sigma, fit_intercept=fit_intercept).fit(X, y)
    grid = np.array([*itertools.product(np.arange(-8, 9) / 2, repeat=3)])
    residuals = y - grid @ X.T
    if fit_intercept:
        residuals -= np.average(residuals, axis=1, weights=sigma**-2)[:, None]
    assert model.coef_.tolist() == grid[((residuals / sigma) ** 2).sum(axis=1).argmin()].tolist()
    assert model.exact_coef_ is model.result_.coef is None
    assert model.ranking_.optimal


@pytest.mark.parametrize("fit_intercept", [False, True, "auto"])
@pytest.mark.parametrize("rows", [3, 60])
def test_with_no_grid_ordinary_data_get_ordinary_least_squares(fit_intercept, rows):
    X, y = ordinary([0.3, -0.2, 0.4, 0.17], rows, noise=0.1)
    sigma = np.linspace(0.1, 0.3, rows)
    model = LatticeRegressor(sigma=sigma, fit_intercept=fit_intercept).fit(X, y)
    theirs = LinearRegression(fit_intercept=bool(fit_intercept)).fit(X, y, sigma**-2)
    assert model.exact_coef_ is model.ranking_ is None
    assert [*model.coef_, model.intercept_] == pytest.approx([*theirs.coef_, theirs.intercept_])


def test_ordinary_least_squares_keeps_to_bounds_at_any_scale():
    X, y = ordinary([0.3, -0.2, 0.4], 60, noise=0.1)
    scales = np.array([1e-12, 1, 1e9])
    model = LatticeRegressor(bounds=(0, None)).fit(X * scales, y)
    assert model.coef_ * scales == pytest.approx(LinearRegression(positive=True).fit(X, y).coef_)
    pinned = LatticeRegressor(bounds=([1, None, None], [1, None, None])).fit(X, y)
    assert pinned.coef_ == pytest.approx([1, *LinearRegression().fit(X[:, 1:], y - X[:, 0]).coef_])


def test_the_fallback_keeps_to_bounds_alphabets_and_real_columns():
    X, y = ordinary([3.0, -2.0, 0.37], rows=200, noise=0.05)
    bounded = LatticeRegressor(denominator=1, bounds=(0, 2)).fit(X, y)
    assert bounded.coef_.tolist() in [[1, 0, 0], [2, 0, 0]]
    assert set(LatticeRegressor(alphabet=[-2, "1/3", 3]).fit(X, y).coef_) == {-2, 1 / 3, 3}
    partly_real = LatticeRegressor(denominator=1, real=[-1]).fit(X, y)
    assert partly_real.coef_ == pytest.approx([3, -2, 0.37], abs=0.02)


def test_dependent_columns_still_predict():
    X = np.random.default_rng(0).normal(size=(9, 2))[:, [0, 1, 0]]
    y = X @ [0.5, 0.25, 0]
    model = LatticeRegressor().fit(X, y)
    assert (model.status_, model.exact_coef_) == ("ambiguous", None)
    assert model.predict(X) == pytest.approx(y)


def test_each_target_has_its_own_verdict_and_name():
    X, noisy = ordinary([2, 1], noise=0.1)
    frame = pandas.DataFrame(X, columns=["a", "b"])
    Y = pandas.DataFrame({"u": X @ [1, -3], "v": noisy, "w": X @ [0.5, 2] + 4})
    model = LatticeRegressor(time_limit=20).fit(frame, Y)
    assert model.exact_coef_ == [(1, -3), None, (0.5, 2)]
    assert model.result_[2].formula() == "w = 1/2*a + 2*b + 4"
    assert model.feature_names_in_.tolist() == ["a", "b"]
    assert model.predict(frame).shape == Y.shape
    assert model.score(frame, Y) > 0.99


def test_pipelines_and_model_selection():
    x = np.random.default_rng(0).normal(size=(12, 1))
    y = 2 - x[:, 0] / 3 + 5 * x[:, 0] ** 2
    pipeline = make_pipeline(PolynomialFeatures(2), LatticeRegressor()).fit(x, y)
    assert pipeline[-1].exact_coef_ == (2, Fraction(-1, 3), 5)
    assert cross_val_score(pipeline, x, y, cv=2) == pytest.approx(1)
    search = GridSearchCV(LatticeRegressor(), {"denominator": [1, 4]}, cv=3)
    assert search.fit(*ordinary([0.25, 1.5], 60, 0.05)).best_params_ == {"denominator": 4}


def test_a_spent_time_limit_still_leaves_a_model():
    X, y = ordinary([2, 1], noise=0.05)
    assert LatticeRegressor(time_limit=0).fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize(
    ("options", "X", "words"),
    [
        ({"fit_intercept": "yes"}, [[1.5], [2.5]], "fit_intercept"),
        ({"denominator": 0}, [[1.5], [2.5]], "denominator"),
        ({}, [["1.5"], ["abc"]], "row 1, column 0"),
        ({}, [[1.5]], "1 row"),
    ],
)
def test_bad_input_is_named(options, X, words):
    with pytest.raises(InputError, match=words):
        LatticeRegressor(**options).fit(X, [1, 2])
