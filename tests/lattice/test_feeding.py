"""Gradual feeding against FLINT."""

from random import Random

import numpy as np
import pytest
from flint import fmpz_mat

from tests.lattice.bases import exact_rows, fed_basis, integers


@pytest.mark.parametrize(
    ("rank", "columns", "bits"),
    [(2, 1, 3000), (12, 1, 2500), (40, 3, 150), (140, 20, 60)],
)
def test_feeding_keeps_the_exact_lattice_and_reduces_it(rank, columns, bits):
    data = integers(Random(rank), rank, columns, bits)
    rows = exact_rows(fed_basis(data))
    assert abs(fmpz_mat(rows[:, :rank].tolist()).det()) == 1
    assert (rows[:, rank:] == rows[:, :rank] @ data).all()
    if rank <= 40:
        theirs = fmpz_mat(np.hstack([np.eye(rank, dtype=int), data]).tolist()).lll().tolist()
        assert min((rows * rows).sum(axis=1)) <= 4 * sum(int(value) ** 2 for value in theirs[0])


def test_rows_thousands_of_bits_apart():
    data = integers(Random(0), 6, 1, 9000)
    data[1], data[2] = 3 * data[0], data[2] >> 4000
    rows = exact_rows(fed_basis(data))
    assert abs(fmpz_mat(rows[:, :6].tolist()).det()) == 1
    assert sorted(map(abs, rows[0])) == [0, 0, 0, 0, 0, 1, 3]
    assert max(abs(value).bit_length() for value in rows.flat) < 9000 // 5 + 10


def test_a_target_row_ends_at_its_hidden_vector():
    rng = Random(1)
    data, hidden = integers(rng, 20, 1, 400), integers(rng, 1, 20, 5)
    basis = fed_basis(np.vstack([data, -hidden @ data]), rank=20)
    assert exact_rows(basis)[-1].tolist() == [*hidden[0], 0]
