"""Leaps keep the exact lattice, reduce it as well as single steps, and miss no answer."""

from fractions import Fraction
from random import Random

import numpy as np
import pytest
from flint import fmpz_mat

import exactfit
from exactfit.lattice import surrogates
from exactfit.paper.instances import decimal_instance
from tests.lattice.bases import exact_rows, fed_basis, integers, lovasz


@pytest.fixture
def leaps(monkeypatch):
    """Leap wherever that is possible, whether it pays or not. Lists the depth of each leap."""
    taken, leap = [], surrogates._leap

    def counted(basis, *arguments):
        history = leap(basis, *arguments)
        taken.append(2 if basis.multipliers else 1)
        return history

    monkeypatch.setattr(surrogates, "_SPARE_BITS", -(10**9))
    monkeypatch.setattr(surrogates, "_leap", counted)
    return taken


@pytest.mark.parametrize(("rank", "columns", "bits"), [(2, 1, 9000), (7, 3, 4000), (20, 1, 20_000)])
def test_the_lattice_is_kept_and_reduced(leaps, rank, columns, bits):
    data = integers(Random(rank), rank, columns, bits)
    rows = exact_rows(fed_basis(data, feed=surrogates.feed))
    assert set(leaps) == {1, 2}
    assert abs(fmpz_mat(rows[:, :rank].tolist()).det()) == 1
    assert (rows[:, rank:] == rows[:, :rank] @ data).all() and lovasz(rows) > 0.98


@pytest.mark.parametrize("is_target", [False, True])
def test_a_long_row_ends_at_its_hidden_vector(leaps, is_target):
    rng = Random(1)
    data, hidden = integers(rng, 5, 1, 16_000), integers(rng, 1, 5, 3000)
    basis = fed_basis(np.vstack([data, -hidden @ data]), 6 - is_target, feed=surrogates.feed)
    row = exact_rows(basis)[-1 if is_target else 0]
    assert leaps and abs(row[:5]).tolist() == abs(hidden[0]).tolist() and row[-1] == 0


@pytest.mark.parametrize("seed", range(6))
def test_a_leap_does_not_pass_an_answer_that_noise_soon_hides(leaps, seed):
    noise = Fraction(1, 10 ** (1840 + seed))
    problem = decimal_instance(6, 1, 4000, bound=10**300, noise=noise, seed=seed)
    assert exactfit.solve(problem.X, problem.y).coef == problem.coef and leaps


def test_a_leap_is_undone_if_a_long_row_is_overtaken(leaps, monkeypatch):
    monkeypatch.setattr(surrogates, "_LEAD_BITS", -40)
    rng = Random(2)
    data = integers(rng, 4, 1, 8000)
    data = np.vstack([data, integers(rng, 1, 4, 1500) @ data])
    rows = exact_rows(fed_basis(data, feed=surrogates.feed))
    assert abs(fmpz_mat(rows[:, :5].tolist()).det()) == 1
    assert (rows[:, 5:] == rows[:, :5] @ data).all()
