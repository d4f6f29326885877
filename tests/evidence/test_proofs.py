"""`unique`, `none`, the lists of `ambiguous`, and heights, against brute force."""

import itertools
from fractions import Fraction
from random import Random

import numpy as np
import pytest

from benchmarks.small_problems import box_problem, small_problem
from exactfit import solve, solve_many
from exactfit.paper.instances import decimal_instance, float_instance, integer_instance

BOX = {"denominator": 1, "bounds": (-100, 100)}


@pytest.mark.parametrize("block", range(8))
def test_status_and_candidates_agree_with_brute_force(block):
    for seed in range(200 * block, 200 * block + 200):
        problem = small_problem(seed)
        assert problem.agrees(solve(problem.X, problem.y, **problem.options)), seed


@pytest.mark.parametrize("block", range(2))
def test_boxes_that_prune_or_branch_agree_with_brute_force(block):
    for seed in range(64 * block, 64 * block + 64):
        problem = box_problem(seed)
        assert problem.agrees(solve(problem.X, problem.y, **problem.options)), seed


def test_branching_alone_agrees_with_brute_force(monkeypatch):
    walk = "exactfit.routes.reduction.listing._Listing.walk"
    monkeypatch.setattr(walk, lambda listing, _: listing.branch(100.0))
    for problem in [*map(small_problem, range(150)), *map(box_problem, range(0, 80, 8))]:
        assert problem.agrees(solve(problem.X, problem.y, **problem.options)), problem


@pytest.mark.parametrize("denominator", [None, 1])
def test_nothing_else_fits_below_the_height(denominator):
    proved = 0
    for seed in range(150):
        rng = Random(seed)
        x = [rng.randrange(10**7) for _ in range(2)]
        y = rng.choice([rng.randrange(10**7), 2 * x[0] - x[1]])
        noise = rng.choice([1, 30, 1000])
        fit = solve([x], [y], noise=noise, denominator=denominator)
        height = min(fit.height or 0, 60)
        proved += height > 3
        span = np.arange(-height, height + 1)
        for q in range(1, height + 1) if denominator is None else [1][:height]:
            hits = np.argwhere(abs(np.add.outer(span * x[0], span * x[1]) - q * y) <= q * noise)
            assert {tuple(Fraction(int(v), q) for v in span[hit]) for hit in hits} <= {fit.coef}
    assert proved > 60


def test_a_hundred_unknowns_are_proved_both_ways():
    instance = decimal_instance(100, 1, 550)
    fit = solve(instance.X, instance.y, **BOX)
    assert (fit.status, fit.coef) == ("unique", instance.coef)
    assert solve(instance.X, decimal_instance(100, 1, 550, seed=1).y, **BOX).status == "none"


@pytest.mark.parametrize("p", [1, 3, 20])
def test_exact_data_of_full_rank_need_no_bounds(p):
    instance = integer_instance(p, p + 15, 40, denominator=7)
    fit = solve(instance.X, instance.y)
    assert (fit.status, fit.coef) == ("unique", instance.coef)
    assert solve(instance.X, [*instance.y[:-1], instance.y[-1] + 1]).status == "none"
    assert solve(instance.X, instance.y, bounds=(200, None)).status == "none"


def test_a_square_system_has_its_one_solution_however_complex():
    rng = Random(1)
    X = [[rng.getrandbits(200) for _ in range(15)] for _ in range(15)]
    y = [rng.getrandbits(200) for _ in range(15)]
    fit = solve(X, y)
    assert fit.status == "unique"
    assert list(np.array(X, object) @ fit.coef) == y


def test_exact_equations_without_a_solution():
    assert solve([[2, 4]], [3], denominator=1).status == "none"
    assert solve([[1, 2, 3], [2, 4, 6]], [1, 3]).status == "none"
    assert solve([[1, 2]], [3], denominator=1, bounds=(0.2, 0.8)).status == "none"


def test_least_squares_proves_uniqueness_on_a_grid():
    instance = float_instance(40, 300, gaussian=True)
    fit = solve(instance.X, instance.y, denominator=1)
    assert (fit.status, fit.coef) == ("unique", instance.coef)


def test_open_sides_are_closed_by_the_data():
    prices, total = [3, 7, 11, 20], 83
    counts = itertools.product(*(range(total // price + 1) for price in prices))
    expected = {b for b in counts if np.dot(b, prices) == total}
    for sign, bounds in ((1, (0, None)), (-1, (None, 0))):
        fit = solve([prices], [sign * total], denominator=1, bounds=bounds, max_candidates=10**4)
        assert {tuple(sign * v for v in b) for b in fit.candidates} == expected


def test_candidates_come_simplest_first():
    fit = solve([[1, 1]], [8], denominator=1, bounds=(-20, 20), max_candidates=3)
    assert fit.candidates == ((4, 4), (3, 5), (5, 3))


def test_bounds_can_exclude_a_dependency():
    X = np.random.default_rng(0).random((2, 5))
    X[:, 4] = 50 * X[:, 0]
    y = X @ [3, -2, 5, 1, 4]
    assert solve(X, y).status == "ambiguous"
    fit = solve(X, y, denominator=1, bounds=(-10, 10))
    assert (fit.status, fit.coef) == ("unique", (3, -2, 5, 1, 4))


def test_a_residual_exactly_at_the_noise_bound_fits():
    for X in (np.array([[8.0]]), [[8]]):
        assert solve(X, [25], noise=1, **BOX).coef == (3,)
        assert solve(X, [25], noise=1 - Fraction(1, 10**30), **BOX).status == "none"


def test_near_misses_among_dependent_columns_are_not_counted_as_fits():
    a, b = 10**30 + 57, 7**35
    fit = solve([[a, b, a + b]], [3 * a + 2 * b + 1], denominator=1, bounds=(0, 5))
    assert (fit.status, fit.candidates) == ("none", ())


def test_bounds_of_hundreds_of_bits_lose_no_solution():
    w, wide = 1500001, 2**260 + 1
    fit = solve([[w, wide]], [w * wide], denominator=1, bounds=(0, [wide, w]))
    assert (fit.status, set(fit.candidates)) == ("ambiguous", {(wide, 0), (0, w)})


def test_errors_far_above_the_values():
    X, y = [["5.8157e-178", "0.0000e+00"], ["0.0000e+00"] * 2], ["5.8157e-178", "0.0000e+00"]
    assert solve(X, y, denominator=1, bounds=(-2, 11)).status == "ambiguous"


def test_many_targets_get_the_proofs_that_one_does():
    X = np.array([[198857881372, 198857881373], [-505314061685] * 2, [677030533542] * 2])
    assert [fit.status for fit in solve_many(X, X @ [[1, 2], [3, -1]])] == ["unique"] * 2
