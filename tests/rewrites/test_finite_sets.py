"""subset_sum, alphabets and phase retrieval, against brute force and planted answers."""

import cmath
import itertools
import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy

from exactfit import InputError, phase_retrieval, solve, subset_sum

ROOT2, ROOT3 = sympy.sqrt(2), sympy.sqrt(3)
ALPHABETS = [
    [-1, 1],
    [-3, -1, 1, 3],
    [0, 1, 1000],
    [10**6, 10**6 + 1],
    [0.1, 0.2, 0.35],
    [Fraction(1, 3), Fraction(1, 7), Fraction(22, 7)],
    [1 / 3, 2 / 3, 1],
    [0, 2**0.5, 3**0.5],
    [ROOT2, ROOT3, sympy.pi],
    [1, ROOT2, 1 + ROOT2, 2 * ROOT2],
    [1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j],
    [cmath.exp(2j * cmath.pi * k / 3) for k in range(3)],
    [ROOT2],
]


def verdict_for(solutions):
    return ["none", "unique", "ambiguous"][min(len(solutions), 2)]


def numeric(items):
    values = np.array([complex(item) for item in items])
    return values if values.imag.any() else values.real


def positive_first(vector):
    sign = next((1 if value > 0 else -1 for value in vector if value), 1)
    return tuple(sign * value for value in vector)


@pytest.mark.parametrize("seed", range(40))
def test_subset_sum_agrees_with_brute_force(seed):
    rng = random.Random(seed)
    top = rng.choice([3, 30, 3000])
    weights = [rng.randint(-top * (seed % 2), top) for _ in range(rng.randint(1, 10))]
    target = sum(rng.sample(weights, len(weights) // 2)) + (seed % 3 == 0)
    subsets = itertools.product((0, 1), repeat=len(weights))
    solutions = [subset for subset in subsets if np.dot(subset, weights) == target]
    fit = subset_sum(weights, target)
    assert (fit.status, sorted(fit.candidates)) == (verdict_for(solutions), solutions)


@pytest.mark.parametrize(("count", "bits"), [(60, 75), (80, 240), (60, 30), (1000, 20)])
def test_large_subset_sums(count, bits):
    rng = random.Random(0)
    weights = [rng.getrandbits(bits) for _ in range(count)]
    subset = tuple(rng.getrandbits(1) for _ in weights)
    target = sum(itertools.compress(weights, subset))
    fit = subset_sum(weights, target)
    assert {sum(itertools.compress(weights, found)) for found in fit.candidates} == {target}
    assert fit.coef == (subset if bits > count else None)
    if bits > 2 * count:
        assert subset_sum(weights, target + 1).coef is None


def test_prices():
    fit = subset_sum(["19.99", "5.01", "7.25", "5.00"], "25.00", exact=True)
    assert (fit.status, fit.coef) == ("unique", (1, 1, 0, 0))


@pytest.mark.parametrize("alphabet", ALPHABETS, ids=str)
def test_one_sample_gives_the_users_own_items(alphabet):
    rng = np.random.default_rng(len(alphabet))
    X, b = rng.normal(size=(1, 9)), [alphabet[k] for k in rng.integers(len(alphabet), size=9)]
    fit = solve(X, X @ numeric(b), alphabet=alphabet)
    assert fit.status == "unique"
    assert all(found is item for found, item in zip(fit.coef, b, strict=True))
    assert solve(X, X @ numeric(b) + rng.normal(), alphabet=alphabet).status == "none"


@pytest.mark.parametrize("alphabet", ALPHABETS, ids=str)
@pytest.mark.parametrize("noise", [0.003, 0.1])
def test_alphabets_agree_with_brute_force(alphabet, noise):
    rng = np.random.default_rng(1)
    X, values = rng.normal(size=(1, 4)), numeric(alphabet)
    y = X @ rng.choice(values, 4) + noise * rng.uniform(-1, 1)
    gaps = {b: (X @ numeric(b) - y)[0] for b in itertools.product(alphabet, repeat=4)}
    solutions = {b for b, gap in gaps.items() if max(abs(gap.real), abs(gap.imag)) <= noise}
    fit = solve(X, y, alphabet=alphabet, noise=noise, max_candidates=999)
    assert (fit.status, set(fit.candidates)) == (verdict_for(solutions), solutions)


def test_symbolic_items_get_all_the_digits():
    rng = random.Random(0)
    b = tuple(rng.choice([1, ROOT2, ROOT3]) for _ in range(30))
    with mpmath.workdps(70):
        X = [mpmath.mpf(rng.getrandbits(230)) / 2**230 for _ in b]
        y = mpmath.fdot(X, [mpmath.mpf(sympy.N(item, 80)) for item in b])
        assert solve(X, y, alphabet=[1, ROOT2, ROOT3]).coef == b


def test_alphabets_with_the_other_options():
    rng = np.random.default_rng(0)
    X, b = rng.normal(size=(2100, 50)), rng.choice([-1, 1], 50)
    y = X @ b + rng.normal(size=len(X))
    assert solve(X, y, alphabet={-1, 1}, sigma=1).coef == tuple(b)
    x = X[:1, :2]
    fit = solve(x, x @ [1, 0] + 2**0.5, alphabet=[0, 1, ROOT2], intercept=True)
    assert fit.formula() == "y = x0 + sqrt(2)"
    assert solve(x, x @ [1, 2**0.5], alphabet=[0, 1, ROOT2], bounds=(0, 1.2)).status == "none"
    fit = solve(x[:, [0, 0, 1]], x @ [1, 2**0.5], alphabet=[0, 1, ROOT2])
    assert set(fit.candidates) == {(0, 1, ROOT2), (1, 0, ROOT2)}
    assert fit.dependencies == ((1, -1, 0),)


def measurements(rng, rows, p, is_complex):
    return rng.normal(size=(rows, p)) + (1j * rng.normal(size=(rows, p)) if is_complex else 0)


@pytest.mark.parametrize(
    ("rows", "p", "is_complex"),
    [(1, 4, False), (12, 30, False), (300, 10, False), (1, 2, True), (8, 6, True), (60, 9, True)],
)
@pytest.mark.parametrize("denominator", [1, 6])
def test_phase_retrieval(rows, p, is_complex, denominator):
    rng = np.random.default_rng(rows)
    X, numerators = measurements(rng, rows, p, is_complex), rng.integers(-20, 21, p)
    fit = phase_retrieval(X, abs(X @ (numerators / denominator)))
    assert fit.coef == positive_first([Fraction(int(v), denominator) for v in numerators])
    assert (fit.status, len(fit.row_digits)) == ("likely", rows)
    assert phase_retrieval(X, abs(rng.normal(size=rows))).coef is None


@pytest.mark.parametrize("seed", range(36))
def test_phase_retrieval_agrees_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    items, options = [
        ([-2, -1, 0, 1, 2], {"denominator": 1, "bounds": (-2, 2)}),
        ([-1, -0.5, 0, 0.5], {"denominator": 2, "bounds": (-1, 0.5)}),
        ([-3, 1, 3], {"alphabet": [-3, 1, 3]}),
    ][seed % 3]
    X = rng.integers(-4, 5, (rng.integers(1, 5), 3, 2)) @ [1, 1j * (seed % 2)]
    m = abs(X @ rng.choice(items, 3)) + (seed % 5 == 0)
    vectors = itertools.product(items, repeat=3)
    solutions = {positive_first(b) for b in vectors if np.allclose(abs(X @ b), m)}
    fit = phase_retrieval(X, m, max_candidates=999, **options)
    assert sorted(map(positive_first, fit.candidates)) == sorted(solutions)
    assert fit.status == verdict_for(solutions)
    assert all(value in items for vector in fit.candidates for value in vector)


@pytest.mark.parametrize("is_complex", [False, True])
def test_phase_retrieval_of_irrational_items_from_one_sample(is_complex):
    X, b = measurements(np.random.default_rng(0), 1, 4, is_complex), (-ROOT2, 0, 1, 1)
    assert phase_retrieval(X, abs(X @ numeric(b)), alphabet=[0, 1, -ROOT2]).coef == b


def test_fourier_magnitudes_hide_shifts_and_reflections():
    b = [1, 1, 0, 1, 0, 0, 0]
    X = np.fft.fft(np.eye(7))
    fit = phase_retrieval(X, abs(X @ b), alphabet=[0, 1], max_candidates=99)
    copies = {tuple(np.roll(vector, k)) for vector in (b, b[::-1]) for k in range(7)}
    assert (fit.status, set(fit.candidates)) == ("ambiguous", copies)


def test_noisy_magnitudes():
    rng = np.random.default_rng(0)
    X, b = rng.normal(size=(30, 6)), (3, -1, 4, 1, -5, 9)
    m = abs(X @ b) + 1e-5 * rng.normal(size=30)
    declared, hidden = phase_retrieval(X, m, sigma=1e-5), phase_retrieval(X, m)
    assert (declared.status, declared.coef, hidden.status, hidden.coef) == ("likely", b, "noisy", b)


def test_rows_that_the_search_skips_still_count():
    X = np.random.default_rng(0).normal(size=(20, 3))
    m = abs(X @ [1, 2, 3])
    m[-1] += 1
    assert phase_retrieval(X, m).coef is None


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: solve([1, 2], 3, alphabet=[]), "1 to 5,000 items"),
        (lambda: solve([1, 2], 3, alphabet=range(10**12)), "give bounds"),
        (lambda: solve([1, 2], 3, alphabet=5), "list of numbers"),
        (lambda: solve([1, 2], 3, alphabet=[1, "x"]), "item 1"),
        (lambda: solve([1, 2], 3, alphabet=[1, sympy.Symbol("x")]), "item 1"),
        (lambda: solve([1, 2], 3, alphabet=[1, ROOT2], denominator=2), "no denominator"),
        (lambda: subset_sum([1, float("nan")], 3), "weights, row 0, column 1"),
        (lambda: phase_retrieval([[1], [2]], [1, -2]), "row 1: must not be negative"),
        (lambda: phase_retrieval([1, 2], 1j), "must be real"),
        (lambda: phase_retrieval([1j] * 200, 1), "limits"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_subset_sum_names_its_weights_and_says_plainly_that_none_adds_up():
    bills = {"rent": 812.5, "gas": 63.17, "phone": 39.99, "car": 211.04}
    assert subset_sum(bills, 1063.53).formula() == "y = rent + phone + car"
    assert subset_sum(bills, 1063.54).message.startswith("It is proved that no subset")


def test_short_complex_decimals_in_an_alphabet_are_exact():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2, 6)) + 1j * rng.normal(size=(2, 6))
    fit = solve(X, X @ (np.array([1, 1j, -1, 1j, 1j, 1]) + 0.5), alphabet=["1.5", "0.5+1i", "-0.5"])
    assert fit.coef == ("1.5", "0.5+1i", "-0.5", "0.5+1i", "0.5+1i", "1.5")


def test_a_rewritten_problem_accepts_only_what_fits_the_original():
    assert solve([["[10 +/- 1]"]], ["12"], alphabet=[-1, 1], noise=0).status == "none"
    assert phase_retrieval([[3]], [1], noise=1, denominator=1, bounds=(1, 1)).status == "none"
    assert phase_retrieval([["[1 +/- 3]"]], [1], denominator=1, bounds=(1, 1)).coef == (1,)
    assert solve([["[10 +/- 1]"]], ["12"], alphabet=[-1, 1, "5i"], noise=0).status == "none"
    assert (
        phase_retrieval([["3+4i"]], ["61/10"], noise=1, denominator=1, bounds=(1, 1)).coef is None
    )


def test_signs_do_not_count_against_the_largest_denominator():
    options = {"denominator": 6, "max_denominator": 3, "bounds": (0, 2), "max_candidates": 99}
    fit = phase_retrieval([[-8, 9, -1], [5, 2, 3]], ["20/3", "32/3"], noise=1, **options)
    assert len(fit.candidates) == 13
