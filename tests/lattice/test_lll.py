"""LLL on a block, checked in exact rationals."""

from random import Random

import numpy as np
import pytest
from flint import fmpz_mat

from exactfit.lattice import lll
from exactfit.lattice.integers import whole
from tests.lattice.bases import gram_schmidt, integers, lovasz


@pytest.mark.parametrize(("size", "columns"), [(20, 3), (53, 1), (40, 12)])
@pytest.mark.parametrize("deep_passes", [0, 3])
@pytest.mark.parametrize("delta", [0.75, 0.99])
def test_a_block_is_size_reduced_and_meets_the_lovasz_condition(delta, deep_passes, size, columns):
    rows = np.hstack([np.eye(size, dtype=int), integers(Random(0), size, columns, 16)])
    lower = np.linalg.qr(rows.T.astype(float), mode="r").T.copy()
    table, _, _, health = lll.reduce(lower, np.zeros(size, np.int64), 0, size, delta, deep_passes)
    transform, health = lll.transform(table, health)
    reduced = whole(transform) @ rows
    assert health == lll.SOUND and abs(fmpz_mat(whole(transform).tolist()).det()) == 1
    assert lovasz(rows) < delta - 1e-6 < lovasz(reduced)
    assert (
        max(abs(int(mu.p) / int(mu.q)) for row in gram_schmidt(reduced)[1] for mu in row)
        < 0.5 + 1e-6
    )


def test_a_transform_too_large_for_floats_is_reported():
    lower = np.array([[1.0, 0], [2.0**60, 1]])
    assert lll.reduce(lower, np.zeros(2, np.int64), 0, 2, 0.99, 0)[3] == lll.BROKEN
