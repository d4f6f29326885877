"""The factor and size reduction against LAPACK."""

import numpy as np

from exactfit.lattice import triangular


def test_the_factor_agrees_with_lapack():
    rows = np.random.default_rng(0).normal(size=(37, 45))
    lower, _ = triangular.factor(rows[:33], np.zeros(33, np.int64), np.zeros(33), rows[33:])
    assert np.allclose(abs(lower), abs(np.linalg.qr(rows.T)[1].T[:, :33]))


def test_size_reduction_is_unimodular_and_shortens_the_rows():
    rng = np.random.default_rng(0)
    before = np.tril(rng.integers(-2, 3, (70, 70)) * (rng.random((70, 70)) < 0.1), -1) + np.eye(70)
    lower = before.copy()
    transform = triangular.size_reduce(lower, np.zeros(70, np.int64))
    assert (lower == np.eye(70)).all() and (transform @ before == lower).all()
