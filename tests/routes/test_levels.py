"""Images: many unknowns of few levels, from fewer rows than the linear program needs."""

from fractions import Fraction

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from flint import fmpz_mat

from benchmarks.images import Case, draw
from exactfit import solve
from exactfit.lattice.index import log2_index


@pytest.mark.parametrize(
    "case", [Case(1024, 53), Case(1024, 78, levels=4), Case(1024, 30, lit=0.1)], ids=str
)
def test_the_single_pixel_camera(case):
    X, y, b = draw(case, 0)
    assert solve(X, y, alphabet=range(case.levels)).coef == tuple(b)


@pytest.mark.parametrize(
    ("scale", "options"),
    [(1, {}), (1, {"bounds": (0, 1)}), (255, {"alphabet": [0, 255]}), (255, {"bounds": (0, 255)})],
)
def test_the_levels_need_not_be_spelt_out(scale, options):
    X, y, b = draw(Case(900, 60), 0)
    assert solve(X, scale * y, **options).coef == tuple(scale * b)


def test_other_masks_and_noise():
    rng = np.random.default_rng(0)
    b = rng.integers(0, 2, 512)
    for X in rng.integers(0, 2, (320, 512)), rng.permutation(scipy.linalg.hadamard(512))[:320]:
        assert solve(X, X @ b, alphabet=[0, 1]).coef == tuple(b)
    fit = solve(X, X @ b + 0.01 * rng.normal(size=320), alphabet=[0, 1])
    assert (fit.status, fit.coef) == ("noisy", tuple(b))


def test_a_few_values_between_the_bounds():
    rng = np.random.default_rng(0)
    X, b = rng.normal(size=(540, 900)), [*map(Fraction, rng.integers(0, 2, 900).tolist())]
    b[:6] = [Fraction(k, 7) for k in range(1, 7)]
    assert solve(X, X @ np.array(b, float), bounds=(0, 1)).coef == tuple(b)


@pytest.mark.parametrize("size", [1, 2, 3, 8, 24])
def test_a_dependency_counts_only_if_the_levels_let_it_move_the_image(size):
    rng = np.random.default_rng(size)
    X, b = rng.normal(size=(540, 900)), rng.integers(0, 2, 900)
    X[:, 0] = X[:, 1:size].sum(axis=1)
    b[0], b[1:size] = 1, 0
    fit = solve(X, X @ b, alphabet=[0, 1])
    assert fit.status == "ambiguous" and tuple(b) in fit.candidates
    b[1] = 1
    assert size == 1 or solve(X, X @ b, alphabet=[0, 1]).coef == tuple(b)


@pytest.mark.parametrize(
    "build",
    [
        lambda rng: rng.choice([-1, 1], (30, 90)),
        lambda rng: rng.choice([1, 4], (30, 40)),
        lambda rng: rng.choice([-100, 101], (20, 120)),
        lambda rng: rng.permutation(scipy.linalg.hadamard(64))[:28],
        lambda rng: rng.integers(0, 2, (30, 90)),
    ],
)
def test_the_index_is_that_of_the_smith_form(build):
    X = build(np.random.default_rng(0))
    smith = fmpz_mat(X.tolist()).snf()
    expected = sum(np.log2(int(smith[i, i])) for i in range(len(X)))
    assert log2_index(X.astype(float)) == pytest.approx(expected)
    assert log2_index(scipy.sparse.csr_array(X.astype(float))) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_a_dependency_among_middle_levels(seed):
    rng = np.random.default_rng(seed)
    X, b = rng.normal(size=(720, 900)), rng.integers(0, 3, 900)
    X[:, 0], b[:5] = X[:, 1:5].sum(axis=1), 1
    assert solve(X, X @ b, alphabet=[0, 1, 2]).status == "ambiguous"
