"""Sparse answers: found with no options, and never claimed where the data allow another."""

import itertools
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import scipy.sparse

from benchmarks.sparse import Case, draw
from benchmarks.wide_problems import DESIGNS, sparse_vector
from exactfit import InputError, LatticeRegressor, least_squares, plan, relation, solve, solve_many
from exactfit.paper import baselines
from exactfit.routes.sparse import beam, linear_program
from exactfit.runtime.effort import Effort


def problem(n=50, p=1000, terms=5, design="gaussian", seed=0):
    rng = np.random.default_rng(seed)
    return DESIGNS[design](rng, n, p), sparse_vector(rng, p, terms)


@pytest.mark.parametrize("design", DESIGNS)
def test_every_design_gives_up_its_terms(design):
    X, b = problem(70, design=design)
    assert solve(X, X @ (b / 7)).coef == tuple(Fraction(int(value), 7) for value in b)


@pytest.mark.parametrize(("n", "terms"), [(5, 3), (22, 5), (42, 10)])
def test_far_fewer_rows_than_basis_pursuit_needs(n, terms):
    X, b = problem(n, terms=terms, seed=1)
    assert not np.allclose(baselines.basis_pursuit(X, X @ b), b)
    assert solve(X, X @ b).coef == tuple(b)


def test_one_sample_by_lattices_on_subsets():
    X, y, b = draw(Case(100, 5, 1, 45), 1)
    assert solve(X, y, max_terms=5).coef == tuple(b)
    found = relation([*X[0], *y], max_terms=6).coef
    assert found in {(*(sign * b), -sign) for sign in (1, -1)}


@pytest.mark.parametrize(("noise", "status"), [(0, "likely"), (1e-10, "noisy")])
def test_a_short_relation_among_many_columns(noise, status):
    X, _ = problem(30)
    X[:, 500] = 2 * X[:, 3] - X[:, 70] + 5 * X[:, 900]
    fit = relation(X + noise * np.random.default_rng(1).normal(size=X.shape))
    assert (fit.status, fit.formula()) == (status, "2*x3 - x70 - x500 + 5*x900 = 0")


def test_powers_that_doubles_cannot_tell_apart():
    rng = np.random.default_rng(0)
    b = sparse_vector(rng, 850, 3)
    with mpmath.workdps(60):
        X = [[mpmath.mpf(x) ** j for j in range(len(b))] for x in rng.uniform(0.95, 1, 12)]
        assert solve(X, [mpmath.fdot(row, b.tolist()) for row in X]).coef == tuple(b)


def test_small_noise_declared_or_not():
    X, b = problem()
    noise = np.random.default_rng(1).normal(size=len(X))
    fit = solve(X, X @ b + 1e-5 * noise)
    assert (fit.status, fit.coef) == ("noisy", tuple(b))
    assert solve(X, X @ b + 0.01 * noise, sigma=0.01, denominator=1).coef == tuple(b)


@pytest.mark.parametrize("column", ["in the support", "outside it"])
def test_a_real_coefficient_is_not_rounded_away(column):
    X, b = problem(p=850)
    j = np.flatnonzero(b if column == "in the support" else b == 0)[0]
    assert solve(X, X @ b + 1e-5 * np.pi * X[:, j] + 1e-7 * np.sin(np.arange(50))).coef is None


def test_real_coefficients_get_their_columns_named():
    X, b = problem()
    fit = solve(X, X @ b * np.pi)
    assert fit.coef is None
    assert ", ".join(f"x{j}" for j in np.flatnonzero(b)) in fit.message


def test_fine_digits_are_no_evidence_where_x_has_none():
    X, b = problem(9, 900, 1, "masks")
    assert solve(X, X @ b / 7).coef is None


@pytest.mark.parametrize("others", [1, 2])
def test_a_term_that_other_columns_make_up_is_ambiguous(others):
    X, b = problem()
    own, (one, two) = np.flatnonzero(b)[0], np.flatnonzero(b == 0)[-2:]
    X[:, two] = X[:, own] - (others - 1) * X[:, one]
    fit = solve(X, X @ b)
    assert fit.status == "ambiguous" and not (X @ fit.dependencies[0]).round(9).any()
    assert solve(X, X @ b, dependent="drop").coef == tuple(b)


def test_a_twin_of_a_term_in_one_sample():
    X, y, b = draw(Case(100, 3, 1, 45), 0)
    X[0][np.flatnonzero(b == 0)[0]] = X[0][np.flatnonzero(b)[0]]
    assert solve(X, y, max_terms=3).coef is None


@pytest.mark.parametrize("seed", range(12))
def test_max_terms_agrees_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    X, most = rng.integers(1, 30, (1, 7)), 1 + seed % 3
    y = X @ sparse_vector(rng, 7, 2, 1)
    box = np.array([*itertools.product([-1, 0, 1], repeat=7)])
    fitting = box[(box @ X[0] == y) & (np.count_nonzero(box, axis=1) <= most)]
    fit = solve(X, y, denominator=1, bounds=(-1, 1), max_terms=most, max_candidates=500)
    assert fit.status == ("none", "unique", "ambiguous")[min(len(fitting), 2)]
    assert set(fit.candidates) == {*map(tuple, fitting.tolist())}


def test_max_terms_bounds_every_interface():
    X, b = problem()
    assert solve(X, X @ b, max_terms=4).coef is None
    assert LatticeRegressor(max_terms=5).fit(X, X @ b).exact_coef_ == tuple(b)
    assert relation([1, 2, 3.5], exact=True, max_terms=1).coef is None
    with pytest.raises(InputError, match="max_terms must be a whole number"):
        solve(X, X @ b, max_terms=-1)


def test_advice_and_plan_count_only_the_terms():
    X, b = problem(6, terms=6)
    more = solve(X, X @ b, max_terms=6).rows_needed
    assert 6 + more == plan(1000, 100, digits=16, max_terms=6).n < 40
    X, b = problem(6 + more, terms=6)
    assert solve(X, X @ b, max_terms=6).coef == tuple(b)


@pytest.mark.parametrize("values", ["whole", "real"])
def test_a_sparse_matrix_stays_sparse(values):
    rng, n, p = np.random.default_rng(0), 4000, 100_000  # past the limit on dense entries
    places = rng.integers(0, n, 12 * p), np.repeat(np.arange(p), 12)
    entries = np.ones(12 * p) if values == "whole" else rng.normal(size=12 * p)
    X, b = scipy.sparse.coo_array((entries, places), (n, p)), sparse_vector(rng, p, 20)
    fits = solve_many(X, np.column_stack([X @ b, X @ b + 3]), intercept=True)
    assert [fit.coef for fit in fits] == [(*b, 0), (*b, 3)]
    with pytest.raises(InputError, match="needs it in full"):
        solve(X, X @ b, real=[0])


def test_many_columns_of_zeros_may_hide_a_term():
    X, b = problem(p=3000)
    empty = np.flatnonzero(b == 0)
    X[:, empty[0]] = 0
    fit = solve(X, X @ b)
    assert fit.coef == tuple(b) and fit.resolution[empty[0]] == np.inf and "zeros" in fit.message
    X[:, empty[:300]] = 0
    assert solve(X, X @ b).status == "ambiguous"
    assert solve(X, X @ b, dependent="drop").coef == tuple(b)


def test_calls_with_no_use_for_sparsity_keep_their_limit():
    with pytest.raises(InputError, match="limit of 5,000 columns"):
        least_squares(np.ones((1, 5001)), [1])


@pytest.mark.parametrize("seed", range(5))
def test_the_interior_point_method_agrees_with_highs(seed):
    X, b = problem(20, 60, 12, seed=seed)
    ones = np.ones(60)
    found = linear_program.least_sum(X, X @ b, ones, -np.inf * ones, np.inf * ones, Effort())
    assert np.allclose(found, baselines.basis_pursuit(X, X @ b), atol=1e-4)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_full_beam_finds_the_best_supports_of_brute_force(n_jobs):
    columns = np.random.default_rng(0).normal(size=(40, 13))
    columns /= np.linalg.norm(columns, axis=0)

    def left(support):
        return np.linalg.lstsq(columns[:, support], columns[:, 12])[1][0]

    with Effort(n_jobs=n_jobs) as effort:
        found = [chosen for _, *chosen in beam.search(columns, range(12, 13), 500, 3, effort)]
    for size in (1, 2, 3):
        best = min(map(left, itertools.combinations(range(12), size)))
        assert min(left(each) for each in found if len(each) == size) == pytest.approx(best)


def rows_with(change, terms, seed=3):
    X, b = problem(60, seed=seed)[0], np.zeros(1000)
    rng = np.random.default_rng(seed)
    change(X, rng)
    b[terms] = 1
    return X, X @ b, rng


@pytest.mark.parametrize("options", [{}, {"bounds": (0, 1)}, {"alphabet": [0, 1]}, {"sigma": 1e-5}])
@pytest.mark.parametrize("gap", [0, 1e-9, 1e-6])
def test_columns_that_differ_by_less_than_the_noise_are_twins(gap, options):
    def change(X, rng):
        X[:, 7] = X[:, 500] + gap * rng.normal(size=60)

    X, y, rng = rows_with(change, [500, 20, 30])
    assert solve(X, y + 1e-5 * rng.normal(size=60), **options).coef is None


def test_columns_that_differ_by_more_than_the_noise_are_told_apart():
    def change(X, rng):
        X[:, 7] = X[:, 500] + 1e-3 * rng.normal(size=60)

    X, y, _ = rows_with(change, [500, 20, 30])
    assert np.flatnonzero(solve(X, y.round(7)).coef).tolist() == [20, 30, 500]


def two_factors(X, rng):
    X[:, :3], X[:, 3:6] = np.eye(3)[rng.integers(0, 3, (2, 60))]


def three_against_three(X, _):
    X[:, 905] = X[:, :3].sum(axis=1) - X[:, 903] - X[:, 904]


def a_pair_among_duplicates(X, _):
    X[:, 7], X[:, 100:400] = X[:, 0] + X[:, 1] - X[:, 8], X[:, 600:900]


@pytest.mark.parametrize("change", [two_factors, three_against_three, a_pair_among_duplicates])
def test_a_second_answer_in_several_other_columns_is_found(change):
    X, y, _ = rows_with(change, [0, 1, 2, 50])
    assert solve(X, y).status == "ambiguous"


def test_a_dense_vector_gains_nothing_from_the_digits_of_small_counts():
    rng = np.random.default_rng(5)
    for _ in range(8):
        X, b = rng.poisson(3, (7, 32)), sparse_vector(rng, 32, 6)
        written = np.char.mod("%.7e", np.column_stack([X, X @ b]).astype(float))
        assert solve(written[:, :-1], written[:, -1]).coef in (None, tuple(b))


def test_a_square_sparse_matrix_of_many_columns():
    rng = np.random.default_rng(0)
    X, b = scipy.sparse.diags_array(rng.uniform(1, 9, 2000)).tocsr(), rng.integers(1, 4, 2000)
    assert solve(X, X @ b).coef == tuple(b)
