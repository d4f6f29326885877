"""Whole and windowed reduction, checked in exact rationals."""

from random import Random

import numpy as np
import pytest
from flint import fmpz_mat

from exactfit.lattice import bit_planes
from exactfit.lattice.basis import Basis
from exactfit.runtime.effort import Effort
from tests.lattice.bases import exact_rows, fed_basis, integers, lovasz


def test_stronger_reduction_flattens_the_profile_of_the_same_lattice():
    basis = fed_basis(integers(Random(2), 70, 1, 600))
    moments = []
    for options in ({}, {"deep_passes": 5}, {"block_size": 20}):
        for _ in range(4):
            basis.reduce(**options)
        moments.append(basis.profile @ np.linspace(1, -1, 70))
    assert moments[0] > moments[1] > moments[2]
    basis.scramble(1)
    assert abs(fmpz_mat(exact_rows(basis)[:, :70].tolist()).det()) == 1


@pytest.mark.parametrize(("rank", "columns", "bits"), [(30, 1, 300), (128, 8, 40), (150, 10, 40)])
def test_a_reduced_basis_meets_the_lovasz_condition(rank, columns, bits):
    basis = fed_basis(integers(Random(rank), rank, columns, bits))
    assert basis.is_settled and lovasz(exact_rows(basis)) > 0.99 - 1e-6


def test_windows_reduce_a_basis_that_was_not_fed():
    digits, tops = bit_planes.from_integers(integers(Random(0), 140, 12, 12))
    basis = Basis(np.eye(140), digits, 0 * tops, np.ones(152), Effort(n_jobs=1))
    assert lovasz(exact_rows(basis)) < 0.5
    basis.reduce(0.75)
    rows = exact_rows(basis)
    assert lovasz(rows) > 0.75 - 1e-6 and abs(fmpz_mat(rows[:, :140].tolist()).det()) == 1
