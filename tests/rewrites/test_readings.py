"""Short decimals may be exact or rounded. Either may give an answer; only the wider a proof."""

from fractions import Fraction

import numpy as np
import pytest

from exactfit import phase_retrieval, solve, subset_sum

BOX = {"denominator": 1, "bounds": (-3, 3)}


def text(values, places):
    return np.vectorize(f"{{:.{places}f}}".format)(values).tolist()


@pytest.mark.parametrize(("x_places", "y_places"), [(3, 1), (6, 2), (6, 4), (30, 3)])
def test_a_y_with_fewer_decimals_than_x_is_never_refuted(x_places, y_places):
    rng = np.random.default_rng(x_places)
    for _ in range(30):
        X, b = rng.normal(size=(2, 2)), rng.integers(-3, 4, 2)
        fit = solve(text(X, x_places), text(X @ b, y_places), max_candidates=49, **BOX)
        assert tuple(b) in fit.candidates


def test_rounded_magnitudes_are_not_refuted():
    X = np.random.default_rng(0).normal(size=(2, 3))
    assert phase_retrieval(X, text(abs(X @ [1, 2, 3]), 4), **BOX).coef == (1, 2, 3)


def test_zeros_that_were_not_written_are_no_evidence():
    assert solve([[5.071090804744014e-05]], ["0.00"], **BOX).status == "ambiguous"
    assert solve(np.sqrt(np.arange(1000, 1008)), ["0.000"] * 8).coef == (0,)


@pytest.mark.parametrize("seed", range(10))
def test_floats_and_text_of_the_same_digits_agree(seed):
    X = np.random.default_rng(seed).uniform(1, 9, (2, 2))
    floats, texts = solve(X.round(2), (X @ [2, 8]).round(2)), solve(text(X, 2), text(X @ [2, 8], 2))
    assert (floats.status, floats.coef) == (texts.status, texts.coef) == ("insufficient", None)


def test_prices_are_found_from_totals():
    X = np.random.default_rng(0).integers(0, 5, (12, 3))
    fit = solve(X, text(X @ [1.99, 0.45, 12.3], 2))
    assert (fit.status, fit.coef) == ("likely", tuple(map(Fraction, ["1.99", "0.45", "12.3"])))
    assert "as_written" in [note.kind for note in fit.notes]


def test_rounded_real_coefficients_do_not_pass_for_exact_decimals():
    rng = np.random.default_rng(0)
    for _ in range(30):
        X = rng.integers(0, 2, (30, 3))
        fit = solve(X, text(X @ rng.uniform(1, 9, 3), 4))
        assert fit.coef is None
    assert solve(X, text(X @ [1.2345, 2, 3], 4), exact=True).coef[0] == Fraction("1.2345")


def test_a_row_that_is_only_rounded_is_no_suspect():
    X = np.random.default_rng(0).uniform(10, 60, (8, 2)).round(2)
    X[7] = 88.13, 97.41
    assert solve(X, [f"{value:#.5g}" for value in X @ [0.3, 0.9]]).suspect_rows == ()


def test_amounts_add_up_to_the_cent():
    assert subset_sum(["19.99", "5.01", "7.25"], "27.25").status == "none"
    assert subset_sum([19.99, 5.01, 7.25], 27.24).coef == (1, 0, 1)
