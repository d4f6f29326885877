"""nearest_integers against brute force, constructions and published cases."""

import itertools
import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from benchmarks.ambiguities import problems
from exactfit import InputError, least_squares, nearest_integers
from exactfit.runtime.effort import Effort

CASES = Path(__file__).parents[3] / "shared" / "cases"


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_a_stack_against_brute_force(size):
    rng = np.random.default_rng(size)
    roots = rng.normal(size=(25, size, size))
    covs, estimates = roots @ roots.mT + np.eye(size) / 4, rng.normal(size=(25, size)) * 99
    found = nearest_integers(estimates, covs, k=4)
    assert found.optimal.all() and found.coef.shape == (25, size)
    box = np.array(list(itertools.product(range(-6, 7), repeat=size)))
    for i, (estimate, cov) in enumerate(zip(estimates, covs, strict=True)):
        points = box + np.rint(estimate)
        costs = (((points - estimate) @ np.linalg.inv(cov)) * (points - estimate)).sum(axis=1)
        best = np.argsort(costs)[:4]
        assert (found.candidates[i] == points[best]).all()
        assert found.costs[i] == pytest.approx(costs[best])
        assert found.ratio[i] == nearest_integers(estimate, cov).ratio


@pytest.mark.parametrize("size", [7, 8, 16, 33])
def test_floats_agree_with_the_exact_search(size):
    estimates, covs, _ = problems(size, 3, seed=size)
    found = nearest_integers(estimates, covs, k=3)
    for i in range(3):
        exact = least_squares(np.eye(size), estimates[i], k=3, cov=covs[i])
        assert found.optimal[i] and exact.optimal
        assert found.candidates[i].tolist() == [*map(list, exact.candidates)]
        assert found.costs[i] == pytest.approx(exact.costs)


def test_forty_dimensions_complete():
    estimates, covs, truths = problems(40, 2, seed=0)
    found = nearest_integers(estimates, covs)
    assert found.optimal.all() and (found.coef == truths).all()


def test_the_success_rate_is_a_close_lower_bound():
    rng = np.random.default_rng(0)
    cov = np.array([[6.290, 5.978, 0.544], [5.978, 6.292, 2.340], [0.544, 2.340, 6.288]]) / 16
    found = nearest_integers(rng.multivariate_normal([0, 0, 0], cov, 20_000), cov, k=1)
    observed = (found.coef == 0).all(axis=1).mean()
    assert observed - 0.04 < found.success_rate[0] < observed + 0.01 and found.ratio is None
    tied = nearest_integers([0.5, 0, 0], cov)
    assert tied.ratio == 1 and tied.success_rate == pytest.approx(found.success_rate[0], abs=0.01)


@pytest.mark.parametrize("step", [2.0**-53, -(2.0**-54)])
def test_a_tie_that_the_last_bit_breaks(step):
    found = nearest_integers([0.5 + step, 0.3], [[0.7, 0], [0, 1e-3]], k=1)
    assert found.optimal and found.coef == (int(step > 0), 0)


def test_variances_of_very_different_sizes():
    found = nearest_integers([0.4, 7.3, -2.2], np.diag([1e-200, 1e200, 1]), k=3)
    assert found.optimal and found.candidates == ((0, 7, -2), (0, 8, -2), (0, 6, -2))


def test_a_covariance_that_doubles_cannot_invert():
    change = np.array([[10**20 + 1, 10**20], [1, 1]], object)
    centre = np.array([Fraction(31, 10), Fraction(-17, 10)])
    found = nearest_integers(change @ centre, change @ change.T)
    assert found.optimal and found.costs == (0.1, 0.5)
    assert found.candidates == (tuple(change @ [3, -2]), tuple(change @ [3, -1]))


def test_large_estimates_lose_nothing():
    cov = [["0.2", "0.1"], ["0.1", "0.3"]]
    small = nearest_integers(["0.2", "0.61"], cov)
    large = nearest_integers([[f"{10**30}.2", "989457273.61"]], [cov])
    assert tuple(large.costs[0]) == small.costs
    assert (large.candidates[0] - [10**30, 989457273] == small.candidates).all()
    assert nearest_integers([2.0**80, 0.2], np.eye(2)).coef == (2**80, 0)
    assert nearest_integers([2**60 + 1, 0.2], np.eye(2)).coef == (2**60 + 1, 0)


def test_no_time_still_gives_candidates():
    estimates, covs, _ = problems(70, 2, seed=0)
    found = nearest_integers(estimates + 0.3, covs, time_limit=0)
    assert not found.optimal.any() and not found.accepted(1).any()
    residual = found.coef[0] - estimates[0] - 0.3
    assert found.costs[0, 0] == pytest.approx(residual @ np.linalg.solve(covs[0], residual))


def test_threads_change_nothing():
    estimates, covs, _ = problems(6, 700, seed=0)
    one, two = (nearest_integers(estimates, covs, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert one.to_json() == two.to_json()


@pytest.mark.parametrize(
    ("estimate", "cov", "words"),
    [
        ([0.1, 0.2], [[1, 2], [2, 1]], "not positive definite"),
        ([0.1, 0.2], [[1, 1], [1, 1]], "not positive definite"),
        ([0.1, 0.2], [["0.01", "0.03"], ["0.03", "0.09"]], "not positive definite"),
        ([0.1, 0.2], [[1, 0], [0, -1]], "not positive definite"),
        ([0.1, 0.2], [[1, 0.5], [0, 1]], "not symmetric"),
        ([0.1, np.nan], np.eye(2), "estimate, row 1"),
        ([[0.1], [0.2]], [[[1]], [[np.inf]]], "cov of problem 1"),
        ([0.1, 0.2], np.eye(3), "shape"),
        (["0.1", "0.2"], [[1, 0], [0]], "row 1"),
        ([], [], "estimate"),
        ([1j], [[1]], "real"),
    ],
)
def test_bad_input(estimate, cov, words):
    with pytest.raises(InputError, match=words):
        nearest_integers(estimate, cov)


@pytest.mark.skipif(not CASES.exists(), reason="the shared cases are absent")
@pytest.mark.parametrize("kind", [str, float])
def test_published_cases(kind):
    for case in json.loads((CASES / "gnss.json").read_text())["cases"]:
        estimate, cov = (np.array(case[key], kind) for key in ("float_ambiguities", "covariance"))
        found = nearest_integers(estimate, cov)
        assert found.optimal and [*map(list, found.candidates)] == [case["best"], case["second"]]
        assert found.costs == pytest.approx(case["squared_norms"], abs=case["tolerance"])


@pytest.mark.parametrize("kind", [float, str])
def test_problems_that_the_time_does_not_reach_are_rounded(kind, monkeypatch):
    monkeypatch.setattr(Effort, "GRACE", 0.0)
    estimates, covs, _ = problems(5, 4, seed=0)
    found = nearest_integers(estimates.astype(kind), covs, k=3, time_limit=0)
    assert not found.optimal.any() and not found.success_rate.any()
    for estimate, cov, points, costs in zip(
        estimates, covs, found.candidates, found.costs, strict=True
    ):
        assert np.rint(estimate).tolist() in points.tolist() and len(np.unique(points, axis=0)) == 3
        expected = [offset @ np.linalg.solve(cov, offset) for offset in points - estimate]
        assert costs == pytest.approx(sorted(expected)) and costs == pytest.approx(expected)
    with pytest.raises(InputError, match="estimate of problem 1"):
        nearest_integers([[0.1], [np.nan]], [[1]], time_limit=0)


def test_many_unknowns():
    rng = np.random.default_rng(0)
    root, truth = np.eye(150) + rng.normal(size=(150, 150)) / 30, rng.integers(-99, 99, 150)
    estimate, cov = truth + root @ rng.normal(size=150) / 50, root @ root.T / 2500
    found, offset = nearest_integers(estimate, cov, k=1), estimate - truth
    assert found.optimal and found.coef == tuple(truth)
    assert found.costs[0] == pytest.approx(offset @ np.linalg.solve(cov, offset))


def test_hard_problems_share_the_work_of_one_call(monkeypatch):
    monkeypatch.setattr(Effort, "MOST_WORK", 0.1)
    estimates, covs = np.random.default_rng(0).normal(size=(6, 70)), problems(70, 6, seed=0)[1]
    one, two = (nearest_integers(estimates, covs, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert not one.optimal.any() and one.to_json() == two.to_json()
    with pytest.raises(InputError, match="split the stack"):
        nearest_integers(np.zeros((1000, 70)), covs[0])
