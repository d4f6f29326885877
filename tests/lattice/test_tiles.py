"""The product of slices against NumPy."""

import numpy as np
import pytest

from exactfit.lattice import tiles


@pytest.mark.parametrize(("rows", "inner"), [(1, 1), (7, 3), (13, 40), (330, 300)])
@pytest.mark.parametrize("shape", [np.array, np.tril, np.triu, np.zeros_like])
def test_zeros_are_skipped_and_nothing_else(rows, inner, shape):
    rng = np.random.default_rng(rows)
    left = shape(rng.integers(-9, 10, (rows, inner + 2)).astype(float))[:, 2:]
    right = np.tril(rng.integers(-9, 10, (inner, 51)).astype(float), 9)[:, 3:]
    right[:, 8:16] = right[: inner // 2, 16:24] = 0
    assert (tiles.product(-1.0, left, right) == -left @ right).all()
