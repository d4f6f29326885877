"""Proved verdicts at the edges: extreme floats, huge bounds, shared walks and rewritten forms."""

import itertools
import re
from fractions import Fraction
from random import Random

import numpy as np
import pytest

from exactfit import phase_retrieval, solve


def proved_count(fit):
    exactly = re.match(r"Exactly ([\d,]+)", fit.message)
    return int(exactly[1].replace(",", "")) if exactly else {"none": 0, "unique": 1}[fit.status]


def dot(row, vector):
    return sum(x * b for x, b in zip(row, vector, strict=True))


@pytest.mark.parametrize("exponents", [(0, 1), (-1050, -1030), (-1000, -20), (880, 1000)])
def test_floats_of_any_scale_with_noise_for_each_row(exponents):
    rng, counts = np.random.default_rng(0), set()
    for _ in range(12):
        scales = 2.0 ** rng.integers(*exponents, 2)
        X = rng.normal(size=(2, 3)) * scales[:, None]
        y = X @ rng.uniform(-1, 1.5, 3)
        noise = [Fraction(scale) / int(rng.integers(2, 20)) for scale in scales]
        rows = [([*map(Fraction, x)], Fraction(v), w) for x, v, w in zip(X, y, noise, strict=True)]
        # No residual comes near enough to the noise for the roundoff to matter.
        expected = {
            b
            for b in itertools.product([Fraction(k, 2) for k in range(-2, 4)], repeat=3)
            if all(abs(dot(x, b) - v) <= w for x, v, w in rows)
        }
        bounds = Fraction(-4, 3), Fraction(7, 4)
        fit = solve(X, y, denominator=2, bounds=bounds, noise=noise, max_candidates=216)
        assert set(fit.candidates) == expected
        assert proved_count(fit) == len(expected)
        counts.add(min(len(expected), 2))
    assert len(counts) > 1


@pytest.mark.parametrize("bits", [60, 250, 260, 270, 400])
@pytest.mark.parametrize("small", [1_500_001, 2**25 - 1])
def test_both_corners_of_a_long_thin_box_are_found(bits, small):
    large = small * 2 ** (bits - 21) + 1
    fit = solve([[small, large]], [small * large], denominator=1, bounds=(0, [large, small]))
    assert set(fit.candidates) == {(large, 0), (0, small)}
    assert proved_count(fit) == 2


def subset_sums(weights):
    sums = np.zeros(1, np.int64)
    for weight in weights:
        sums = np.concatenate([sums, sums + weight])
    return sums


@pytest.mark.parametrize("p", range(26, 35, 2))
def test_counts_agree_with_meeting_in_the_middle(p):
    rng = Random(p)
    weights = [rng.getrandbits(p - 3) for _ in range(p)]
    total = sum(rng.sample(weights, p // 2))
    left, wanted = np.sort(subset_sums(weights[: p // 2])), total - subset_sums(weights[p // 2 :])
    count = (np.searchsorted(left, wanted + 1, "right") - np.searchsorted(left, wanted - 1)).sum()
    fit = solve([weights], [total], denominator=1, bounds=(0, 1), noise=1, max_candidates=1000)
    assert proved_count(fit) == count


def test_near_misses_among_dependent_columns_are_not_counted():
    a, b = 10**30 + 57, 7**35
    assert (
        solve([[a, b, a + b]], [3 * a + 2 * b + 1], denominator=1, bounds=(0, 5)).status == "none"
    )


def test_a_radius_far_above_its_row():
    X = [["5.8157e-178", "0.0000e+00"], ["0.0000e+00", "0.0000e+00"]]
    y = ["5.8157e-178", "0.0000e+00"]
    assert solve(X, y, denominator=1, bounds=(-2, 11), time_limit=20).status == "ambiguous"


@pytest.mark.parametrize(("y", "expected"), [(-12, []), (-11, [(-1,)]), (11, [(1,)]), (12, [])])
def test_an_alphabet_does_not_widen_the_tolerance(y, expected):
    fit = solve([["[10 +/- 1]"]], [y], alphabet=[-1, 1], noise=0)
    assert [*fit.candidates] == expected
    assert proved_count(fit) == len(expected)


def test_magnitudes_within_their_error_of_zero():
    assert phase_retrieval([[3]], [1], noise=1, denominator=1, bounds=(1, 1)).status == "none"
    assert phase_retrieval([["[1 +/- 3]"]], [1], denominator=1, bounds=(1, 1)).status == "unique"
