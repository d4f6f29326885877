import subprocess
import sys
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

from exactfit import paper


def residuals(instance):
    return [
        Fraction(y) - sum(Fraction(x) * b for x, b in zip(row, instance.coef, strict=True))
        for row, y in zip(instance.X, instance.y, strict=True)
    ]


@pytest.mark.parametrize(
    "make",
    [
        partial(paper.integer_instance, 5, 2, 40),
        partial(paper.float_instance, 5, 2),
        partial(paper.decimal_instance, 5, 2, 40),
        partial(paper.figure1_instance, 10, 1.3),
        partial(paper.figure2_instance, 1e-6),
    ],
)
def test_the_seed_decides_the_instance(make):
    assert np.array_equal(make(seed=1).y, make(seed=1).y)
    assert make(seed=1).coef != make(seed=2).coef


def test_integers_are_exact_at_any_size():
    instance = paper.integer_instance(6, 3, 300, bound=10**40, denominator=7)
    assert residuals(instance) == [0, 0, 0]
    assert 10**38 < max(abs(7 * b) for b in instance.coef) <= 10**40


def test_noise_and_sparsity():
    instance = paper.integer_instance(200, 60, 20, denominator=3, sparsity=0.9, noise=2)
    assert set(residuals(instance)) == {-2, -1, 0, 1, 2}
    assert 165 < instance.coef.count(0) < 195
    assert 0.5e-3 < max(map(abs, residuals(paper.float_instance(4, 50, noise=1e-3)))) < 1.001e-3


def test_decimals_are_within_half_a_unit():
    instance = paper.decimal_instance(3, 200, 25, bound=4, denominator=3)
    allowed = (1 + sum(map(abs, instance.coef))) / (2 * 10**25)
    assert allowed / 3 < max(map(abs, residuals(instance))) <= allowed
    assert len(paper.decimal_instance(1, 1, 5000).X[0][0]) == 5002


def test_the_papers_families():
    first = paper.figure1_instance(n=10, alpha=1.3)
    assert residuals(first) == [0] * 10
    assert max(map(max, first.X)).bit_length() == 35
    assert all(1 <= b <= 100 for b in first.coef)
    sigma = Fraction(1, 2**2000)
    second = paper.figure2_instance(sigma)
    assert sigma / 2 < max(map(abs, residuals(second))) <= sigma
    assert 6 < second.coef.count(0) < 24


def test_planning_and_instances_load_no_heavy_library():
    code = (
        "import sys, exactfit; exactfit.paper.figure1_instance; exactfit.plan(3, 3);"
        "sys.exit(bool({'numba', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
