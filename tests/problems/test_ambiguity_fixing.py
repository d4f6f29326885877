"""Partial fixes, fixed failure rates and equivariant estimates, against independent oracles."""

import itertools
import pickle
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import norm

from benchmarks.ambiguities import problems
from benchmarks.fixing import errors, is_wrong
from exactfit import InputError, least_squares, nearest_integers, partial_fix
from exactfit.model import equivariant

MIXING = np.array([[1, 2, -1], [3, 7, 1], [-2, -3, 7]])  # unimodular
VARIANCES = np.array([0.5, 0.004, 0.01])


def test_a_partial_fix_finds_the_combinations_that_were_mixed():
    own = np.array([7.3, -1.9, 4.15])
    fix = partial_fix(MIXING @ own, MIXING * VARIANCES @ MIXING.T)
    assert fix.fixed == 2 and fix.optimal
    assert fix.estimate == pytest.approx(MIXING @ [7.3, -2, 4])
    assert fix.cov == pytest.approx(MIXING * [0.5, 0, 0] @ MIXING.T)
    assert fix.success_rate == pytest.approx(np.prod(2 * norm.cdf(0.5 / VARIANCES[1:] ** 0.5) - 1))
    assert pickle.loads(pickle.dumps(fix)).fixed == 2


def test_the_rest_are_conditioned_on_the_fixed():
    cov = np.array([[9.0, 0.03], [0.03, 0.004]])
    fix = partial_fix([0.3, 1.1], cov)
    assert fix.estimate == pytest.approx([0.3 - 0.03 / 0.004 * 0.1, 1])
    assert fix.cov == pytest.approx(np.diag([9 - 0.03**2 / 0.004, 0]))


def test_all_or_nothing():
    estimates, covs, _ = problems(10, 5, seed=0)
    full, none = partial_fix(estimates, covs / 100), partial_fix(estimates, covs * 100)
    assert (full.fixed == 10).all() and not full.cov.any()
    assert (full.estimate == nearest_integers(estimates, covs).coef).all()
    assert not none.fixed.any() and (none.success_rate == 1).all()
    assert (none.estimate == estimates).all() and (none.cov == covs * 100).all()


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_stack_is_its_problems(is_shared):
    estimates, covs = errors("20-rising", 12, 3, is_shared)
    found, fix = nearest_integers(estimates, covs), partial_fix(estimates, covs, 0.9)
    means, accepted = found.equivariant(), found.accepted(failure_rate=0.001)
    assert fix.fixed.max() > 0 and accepted.any()
    for i, (estimate, cov) in enumerate(
        zip(estimates, np.broadcast_to(covs, (12, 20, 20)), strict=True)
    ):
        alone = partial_fix(estimate, cov, 0.9)
        assert alone.fixed == fix.fixed[i] and alone.cov == pytest.approx(fix.cov[i])
        assert alone.estimate == pytest.approx(fix.estimate[i], abs=1e-9)
        assert nearest_integers(estimate, cov).equivariant() == pytest.approx(means[i], abs=1e-9)
    assert (accepted == found.accepted(failure_rate=0.001, n_jobs=1)).all()


def test_an_empty_stack():
    for cov in (np.eye(2), np.zeros((0, 2, 2))):
        found = nearest_integers(np.zeros((0, 2)), cov)
        assert found.accepted(failure_rate=0.01).shape == (0,)
        assert (
            found.equivariant().shape == partial_fix(np.zeros((0, 2)), cov).estimate.shape == (0, 2)
        )


def test_partial_fixes_fail_as_often_as_they_say():
    estimates, covs = errors("6", 20_000, 0, False)
    fix = partial_fix(estimates, covs, 0.9)
    assert fix.success_rate.min() >= 0.9 and len({*fix.fixed}) > 3
    assert 0.6 < is_wrong(fix, covs).mean() / (1 - fix.success_rate.mean()) < 1.05


def test_a_covariance_too_ill_conditioned_for_floats():
    mixing = np.array([[1, 0], [10**7, 1]])
    cov, own = mixing * [1, 2.0**-6] @ mixing.T, np.array([0.25, 3.125])
    fix = partial_fix(mixing @ own, cov)
    assert fix.fixed == 1 and fix.estimate == pytest.approx(mixing @ [0.25, 3], abs=1e-6)


def test_text_and_large_estimates():
    estimate, cov = [Fraction(10**12) + Fraction(1, 10), "0.3"], [["0.004", 0], [0, "9"]]
    assert partial_fix(estimate, cov).estimate.tolist() == [1e12, 0.3]
    assert nearest_integers(estimate, cov).equivariant() == pytest.approx([1e12, 0.3], abs=1e-6)


@pytest.mark.parametrize(("deviation", "rate"), [(0.5, 1e-2), (0.2, 1e-3), (0.1, 1e-9)])
def test_the_threshold_in_one_dimension(deviation, rate):
    offsets = np.geomspace(1e-4, 0.5, 20_000)
    reach = offsets[
        nearest_integers(offsets[:, None], [[deviation**2]]).accepted(failure_rate=rate)
    ]
    wrong = np.arange(1, 9)
    failing = norm.sf((wrong - reach.max()) / deviation) - norm.sf(
        (wrong + reach.max()) / deviation
    )
    assert 2 * failing.sum() == pytest.approx(rate, rel=0.2, abs=0)


@pytest.mark.parametrize(
    ("model", "count", "rate", "is_shared"),
    [("10", 60_000, 0.003, True), ("10-weak", 30_000, 0.01, True), ("10-weak", 4000, 0.05, False)],
)
def test_the_failure_rate_is_the_one_asked_for(model, count, rate, is_shared):
    found = nearest_integers(*errors(model, count, 1, is_shared))
    failed = found.accepted(failure_rate=rate) & found.coef.any(axis=1)
    assert failed.mean() == pytest.approx(rate, rel=0.25)


def test_a_strong_model_accepts_any_ratio_and_a_weak_one_refuses_a_high_one():
    assert nearest_integers([0.49], [[0.001]]).accepted(failure_rate=0.001) is True
    weak = nearest_integers([0.1], [[1.0]])
    assert weak.accepted() and weak.accepted(failure_rate=0.001) is False
    assert nearest_integers([2.0], [[1.0]]).accepted(failure_rate=0.001)


def test_a_ranking_keeps_its_own_copy():
    cov = np.array([[1.0]])
    found = nearest_integers(np.array([0.1]), cov)
    cov /= 1e6
    assert not pickle.loads(pickle.dumps(found)).accepted(failure_rate=0.001)


@pytest.mark.parametrize("scale", [0.02, 0.2, 1.5])
@pytest.mark.parametrize("is_sampled", [False, True])
def test_the_equivariant_estimate_against_brute_force(scale, is_sampled, monkeypatch):
    rng = np.random.default_rng(0)
    roots, estimates = rng.normal(size=(6, 3, 3)), rng.normal(size=(6, 3)) * 99
    covs = scale * (roots @ roots.mT + np.eye(3) / 4) / 2
    if is_sampled:
        monkeypatch.setattr(
            equivariant, "_sum_points", lambda *given: given[-1].fill(np.nan) or len(given[2])
        )
    means = nearest_integers(estimates, covs).equivariant()
    box = np.array(list(itertools.product(range(-18, 19), repeat=3)))
    for estimate, cov, mean in zip(estimates, covs, means, strict=True):
        points = box + np.rint(estimate)
        costs = (((points - estimate) @ np.linalg.inv(cov)) * (points - estimate)).sum(axis=1)
        truth = np.average(points, axis=0, weights=np.exp((costs.min() - costs) / 2))
        assert mean == pytest.approx(truth, abs=0.1 * scale**0.5 if is_sampled else 1e-5)


def test_the_equivariant_estimate_has_the_least_error():
    estimates, cov = errors("10", 2000, 2, True)
    found = nearest_integers(estimates, cov)
    squares = [np.mean(each**2) for each in (found.equivariant(), found.coef, estimates)]
    assert squares[0] < 0.9 * min(squares[1:])
    vague = nearest_integers(np.full(40, 0.3), np.eye(40) * 0.6)  # far too many points to sum
    assert vague.equivariant() == pytest.approx(0.3, abs=0.1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: partial_fix([0.1], [[1.0]], 1), "between 0 and 1"),
        (lambda: partial_fix([0.1, 0], [[1.0, 2], [2, 1]]), "not positive definite"),
        (lambda: partial_fix([0.1, 0], [[1.0, 0.5], [0, 1]]), "not symmetric"),
        (lambda: partial_fix([[0.1], [np.nan]], [[1.0]]), "problem 1"),
        (lambda: partial_fix([0.1], np.eye(2)), "shape"),
        (lambda: partial_fix([10**20], [[1]]), "too large"),
        (lambda: nearest_integers([10**20], [[1]]).equivariant(), "too large"),
        (lambda: nearest_integers([0.1], [[1.0]]).accepted(3, failure_rate=0.1), "not both"),
        (lambda: nearest_integers([0.1], [[1.0]]).accepted(failure_rate=np.nan), "between 0"),
        (lambda: nearest_integers([0.1], [[1.0]]).accepted(failure_rate=1e-20), "limit"),
        (lambda: least_squares([[1.5]], [1], k=2).accepted(failure_rate=0.1), "nearest_integers"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
