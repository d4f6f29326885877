import math
from fractions import Fraction

import pytest

from exactfit import InputError, paper


def recovered(fits_and_instances):
    """How many came back right; none may come back wrong."""
    pairs = [(fit.coef, instance.coef) for fit, instance in fits_and_instances]
    assert all(found in (None, truth) for found, truth in pairs)
    return sum(found is not None for found, _ in pairs)


def run_elo(instances, R_hat=100, W_hat=1):
    return recovered(
        (paper.elo(each.y, each.X, R_hat, W_hat, seed), each) for seed, each in enumerate(instances)
    )


def run_lbr(instances, N, Q_hat, R_hat, W_hat):
    return recovered(
        (paper.lbr(each.y, each.X, N, Q_hat, R_hat, W_hat, seed), each)
        for seed, each in enumerate(instances)
    )


@pytest.mark.parametrize(
    ("n", "alpha", "expected"),
    [(1, 0.75, 4), (1, 1.3, 4), (1, 1.9, 0), (10, 1.6, 4), (10, 2.25, 0)],
)
def test_figure1(n, alpha, expected):
    assert run_elo(paper.figure1_instance(n, alpha, seed) for seed in range(4)) == expected


@pytest.mark.parametrize(
    ("log_sigma", "N", "expected"),
    [(-math.inf, 20, 0), (-math.inf, 40, 4), (-20, 35, 4), (-20, 50, 0), (-4, 30, 0)],
)
def test_figure2(log_sigma, N, expected):
    sigma = math.exp(log_sigma)
    instances = (paper.figure2_instance(sigma, seed) for seed in range(4))
    assert run_lbr(instances, N, 1, 100, sigma) == expected


@pytest.mark.parametrize("p", [1, 2, 3])
def test_few_unknowns_where_the_gcd_fails(p):
    assert run_elo(paper.integer_instance(p, 1, 100, seed=seed) for seed in range(30)) == 30


def test_noise_where_the_sign_flips():
    instances = (paper.integer_instance(10, 3, 80, noise=1000, seed=seed) for seed in range(15))
    assert run_elo(instances, W_hat=1000) == 15


@pytest.mark.parametrize("Q_hat", [6, 600, 1, 7])
def test_any_guess_of_the_denominator(Q_hat):
    instances = (
        paper.decimal_instance(10, 1, 100, bound=60, denominator=6, seed=seed) for seed in range(4)
    )
    assert run_lbr(instances, 300, Q_hat, 10, 0) == 4


def test_the_generous_noise_bound_of_proposition_2_6():
    sigma = Fraction(1, 2**800)
    instances = (paper.figure2_instance(sigma, seed, n=1) for seed in range(2))
    assert run_lbr(instances, 760, 1, 100, W_hat=1) == 2


def test_doubles_are_noisy_data():
    instances = [paper.float_instance(30, 10, seed=seed) for seed in range(2)]
    assert run_lbr(instances, 50, 1, 100, 0) == 2
    assert run_lbr(instances, 100, 1, 100, 0) == 0


@pytest.mark.parametrize("bits", [2, 6, 12, 18, 24, 30])
@pytest.mark.parametrize("noise", [0, 1, 40])
def test_scarce_bits_give_no_wrong_vector(bits, noise):
    instances = [paper.integer_instance(3, 1, bits, noise=noise, seed=seed) for seed in range(12)]
    assert run_elo(instances, W_hat=max(noise, 1)) <= (0 if bits < 12 else 12)


def test_coefficients_beyond_the_bound_are_not_returned():
    assert run_elo([paper.integer_instance(10, 1, 200)], R_hat=10) == 0


def test_equal_columns_give_no_answer():
    X = [[3**80, 3**80, 5**55]]
    assert paper.elo([3 * 3**80 + 5**55], X, 10, 1).coef is None


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: paper.elo([1], [[1, 2.5]], 1, 1), "X, row 0, column 1"),
        (lambda: paper.elo([1, 2], [[1, 2]], 1, 1), "rows"),
        (lambda: paper.elo([1], [[1, 2]], 0, 1), "R_hat"),
        (lambda: paper.elo([1], [[1, 2]], 1, -1), "W_hat"),
        (lambda: paper.elo([1] * 400, [[1, 2]] * 400, 1, 1), "limit"),
        (lambda: paper.lbr([1j], [[1, 2]], 10, 1, 1, 0), "real"),
        (lambda: paper.lbr([1], [[1, 2]], 10**9, 1, 1, 0), "N must be at most"),
        (lambda: paper.lbr([1], [[1, 2]], 10, 1.5, 1, 0), "Q_hat"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(InputError, match=words):
        call()
