"""The factor and size reduction against LAPACK."""

import numpy as np
import pytest

from exactfit.lattice import triangular


@pytest.mark.parametrize(("rank", "others"), [(33, 4), (261, 0), (40, 200)])
def test_the_factor_agrees_with_lapack(rank, others):
    rows = np.random.default_rng(0).normal(size=(rank + others, rank + 12))
    lower, _ = triangular.factor(rows[:rank], np.zeros(rank, np.int64), np.zeros(rank), rows[rank:])
    assert np.allclose(abs(lower), abs(np.linalg.qr(rows.T)[1].T[:, :rank]))


def test_size_reduction_is_unimodular_and_shortens_the_rows():
    rng = np.random.default_rng(0)
    before = np.tril(rng.integers(-2, 3, (70, 70)) * (rng.random((70, 70)) < 0.1), -1) + np.eye(70)
    lower = before.copy()
    transform = triangular.size_reduce(lower, np.zeros(70, np.int64))
    assert (lower == np.eye(70)).all() and (transform @ before == lower).all()
