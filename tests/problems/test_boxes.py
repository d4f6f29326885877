"""Exact systems in a box: first solutions, wide ranges, dependent columns and nearest totals."""

import itertools
import json
from fractions import Fraction
from random import Random

import numpy as np
import pytest

from benchmarks.boxes import KNAPSACKS, frobenius_number, hard_knapsack, planted_sum
from exactfit import LatticeRegressor, solve, solve_many, subset_sum
from exactfit.cli import main

BINARY = {"denominator": 1, "bounds": (0, 1)}


def market_split(rows, top, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, top, (rows, 10 * (rows - 1)))
    return X, X @ rng.integers(0, 2, X.shape[1])


@pytest.mark.parametrize(("rows", "top"), [(3, 50), (8, 200), (9, 50)])
def test_any_solution_of_a_market_split(rows, top):
    X, y = market_split(rows, top, 0)
    fit = solve(X, y, any_solution=True, **BINARY)
    assert fit.status == "feasible" and fit.candidates == (fit.coef,)
    assert set(fit.coef) == {0, 1} and (X @ np.array(fit.coef, int) == y).all()


def test_forked_chains_give_the_same_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr("exactfit.routes.reduction.restarts._FORK_ROUNDS", 0)
    monkeypatch.setattr("exactfit.routes.reduction.restarts._TOUR_SHARE", 0)
    monkeypatch.setattr("exactfit.routes.reduction.restarts._MOST_CHAINS", 4)
    monkeypatch.setattr("exactfit.routes.reduction.restarts._NEAR", 1e9)
    weights, total = planted_sum(70, 66, 3)
    one, three = (subset_sum(weights, total, any_solution=True, n_jobs=n) for n in (1, 3))
    assert one == three and sum(itertools.compress(weights, one.coef)) == total


def test_any_solution_in_every_form():
    assert subset_sum([1, 2, 3, 4], 7, any_solution=True).coef in [(0, 0, 1, 1), (1, 1, 0, 1)]
    assert subset_sum([2, 4, 6], 7, any_solution=True).status == "none"
    assert solve([[1, 2, 4]], [5], alphabet=[0, 1], any_solution=True).status == "feasible"
    weights, total = planted_sum(300, 20, 0)
    fit = subset_sum(weights, total, any_solution=True)
    assert fit.status == "feasible" and sum(itertools.compress(weights, fit.coef)) == total
    fits = solve_many([[1, 2, 3]], [[3, 4, 7]], any_solution=True, **BINARY)
    assert [fit.status for fit in fits] == ["feasible", "feasible", "none"]


def test_the_command_succeeds_with_any_solution(tmp_path, capsys):
    (path := tmp_path / "sum.csv").write_text("a,b,c,y\n1,2,3,3\n")
    for flags, status, code in ([], "ambiguous", 1), (["--any-solution"], "feasible", 0):
        with pytest.raises(SystemExit) as stop:
            main(["solve", str(path), "--denominator", "1", "--bounds", "0", "1", "--json", *flags])
        assert (json.loads(capsys.readouterr().out)["status"], stop.value.code) == (status, code)


def test_a_candidate_without_a_proof_comes_first_in_the_message():
    X, y = market_split(8, 200, 0)
    fit = solve(X, y, **BINARY)
    assert fit.coef is None and (X @ np.array(fit.candidates[0], int) == y).all()
    assert fit.message.startswith("The candidate fits; only its uniqueness is open.")


def test_the_frobenius_oracle():
    assert frobenius_number([6, 9, 20]) == 43
    assert frobenius_number(KNAPSACKS["cuww1"]) == 89643481


@pytest.mark.parametrize("weights", [*KNAPSACKS.values(), *map(hard_knapsack, range(4))])
def test_the_last_total_out_of_reach_and_the_next(weights):
    last = frobenius_number(weights)
    assert solve([weights], [last], denominator=1, bounds=(0, None)).status == "none"
    counts = solve([weights], [last + 1], denominator=1, bounds=(0, None)).candidates[0]
    assert min(counts) >= 0 and np.dot(counts, weights) == last + 1


def test_a_knapsack_is_settled_before_the_searches_that_take_all_the_time():
    weights = KNAPSACKS["cuww3"]
    last = frobenius_number(weights)
    assert (
        solve([weights], [last], denominator=1, bounds=(0, 10**5), time_limit=60).status == "none"
    )


def test_ranges_beyond_float64():
    a, b, c = 10**20 + 1, 10**20 + 2, 10**20 + 3
    last = (a - 2) // 2 * a + a - 1  # Roberts's formula for consecutive weights
    assert solve([[a, b, c]], [last], denominator=1, bounds=(0, None)).status == "none"
    assert solve([[a, b, c]], [last + 1], denominator=1, bounds=(0, None)).candidates


def fourier(truth):
    X = np.exp(-2j * np.pi * np.outer([0, 1], range(len(truth))) / len(truth))
    return solve(X, np.fft.fft(truth)[:2], **BINARY)


@pytest.mark.parametrize("length", [29, 31, 47, 61])
def test_two_fourier_coefficients_determine_a_prime_length(length):
    truth = np.random.default_rng(length).integers(0, 2, length)
    fit = fourier(truth)
    assert (fit.status, fit.coef) == ("unique", tuple(truth))


@pytest.mark.parametrize("length", [30, 42, 48, 60])
def test_opposite_pairs_that_can_be_swapped_are_ambiguous(length):
    for seed in range(3):
        truth = np.random.default_rng(seed).integers(0, 2, length)
        truth[[0, length // 2]], truth[[1, length // 2 + 1]] = 0, 1
        fit = fourier(truth)
        assert fit.status == "ambiguous" and len(fit.candidates) == 2


@pytest.mark.parametrize("seed", range(40))
def test_the_nearest_totals_agree_with_brute_force(seed):
    rng = Random(seed)
    top, unit = rng.choice([30, 10**4, 10**30]), rng.choice([2, 2, Fraction(1, 50)])
    weights = [unit * rng.randint(rng.choice([1, -top]), top) for _ in range(rng.randint(1, 11))]
    sums = {sum(each) for each in itertools.product(*((0, weight) for weight in weights))}
    total = rng.choice([*sorted(sums), min(sums) - unit, max(sums)]) + Fraction(unit, 2)
    fit = subset_sum(weights, total)
    below = max((each for each in sums if each < total), default=None)
    above = min((each for each in sums if each > total), default=None)
    assert fit.status == "none" and fit.notes[1].numbers == (below, True, above, True)


def test_the_nearest_totals_in_words():
    bills = ["19.99", "5.01", "7.25"]
    assert subset_sum(bills, "27.25").message.endswith("are 27.24 below and 32.25 above.")
    assert subset_sum(bills, "40").message.endswith("The nearest total is 32.25 below.")
    even = [2 * weight for weight in planted_sum(45, 10, 0)[0]]
    assert subset_sum(even, 20001).message.endswith("are 20000 below and 20002 above.")


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[8, 4, -1, -5, 6, -8], [4, 7, 7, 6, -5, 7], [3, 4, 5, 4, 0, 1]], [-7, 26, 17]),
        ([[-7, -4, -7], [-3, 0, -3], [-6, -4, -6]], [-6, -2, -5]),
    ],
)
def test_any_solution_beside_a_real_column_is_within_the_noise_and_settles_nothing(X, y):
    options = {"denominator": 1, "bounds": (0, 3), "real": [0], "noise": 1, "exact": True}
    fit = solve(X, y, any_solution=True, **options)
    assert fit.status == "feasible" and set(fit.settled) == {None}
    assert np.abs(np.array(X) @ np.array(fit.coef, float) - y).max() <= 1 + 1e-12


def test_the_estimator_takes_any_solution():
    model = LatticeRegressor(denominator=1, bounds=(0, 1), any_solution=True, fit_intercept=False)
    assert model.fit([[3, 3, 3]], [6]).coef_.sum() == 2
