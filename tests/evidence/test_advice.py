"""What a result without an answer offers: the simplest candidate, and advice that works."""

from fractions import Fraction

import numpy as np
import pytest

from benchmarks import advice
from exactfit import minimal_polynomial, solve


@pytest.mark.parametrize("family", advice.FAMILIES)
def test_following_the_advice_gives_the_answer(family):
    assert sum(advice.rounds(family, seed) is not None for seed in range(10)) >= 9


def test_the_first_candidate_is_the_simplest_that_fits():
    assert solve([1], ["0.1667"]).candidates[0] == (Fraction(1, 6),)
    fit = minimal_polynomial("[1.41421356 +/- 1e-6]", 4)
    assert (fit.coef, fit.candidates[0]) == (None, (-2, 0, 1))


def test_pure_noise_is_not_promised_an_answer():
    table = np.random.default_rng(0).normal(size=(200, 5))
    fit = solve(table[:, 1:], table[:, 0])
    assert (fit.digits_needed, fit.rows_needed) == (None, None)


def test_exact_integers_are_not_asked_for_digits():
    fit = solve([[31, 47, 89, 101]], [1000])
    assert (fit.coef, fit.digits_needed, fit.rows_needed > 0) == (None, None, True)


def test_many_digits_suggest_a_higher_degree():
    root = "1.10408951367381233764950538762334472132532660078012416551453246414210632288038"
    (hint,) = (note for note in minimal_polynomial(root, 3).notes if note.kind == "higher_degree")
    assert minimal_polynomial(root, *hint.numbers).coef == (-2, 0, 0, 0, 0, 0, 0, 1)
