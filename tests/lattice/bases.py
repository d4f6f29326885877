"""Random lattices, and exact checks of their bases."""

import numpy as np
from flint import fmpq, fmpz_mat

from exactfit.lattice import bit_planes, limbs
from exactfit.lattice.basis import Basis
from exactfit.runtime.effort import Effort


def integers(rng, rows, columns, bits):
    values = [[rng.randint(-(2**bits), 2**bits) for _ in range(columns)] for _ in range(rows)]
    return np.array(values, object)


def fed_basis(data, rank=None, weight=1.0, feed=Basis.feed):
    """The reduced basis of [I | data], fed from its leading bits to its last."""
    rank = rank or len(data)
    digits, tops = bit_planes.from_integers(data)
    weights = np.r_[np.ones(rank), np.full(data.shape[1], weight)]
    basis = Basis(
        np.eye(len(data), rank), digits, np.full_like(tops, tops.max()), weights, Effort(n_jobs=1)
    )
    while basis.positions.any():
        feed(basis, np.zeros_like(tops), rank / 12)
    basis.reduce()
    return basis


def exact_rows(basis):
    return limbs.to_integers(basis.rows)[:, : len(basis.weights)]


def gram_schmidt(rows):
    """The squared lengths and the coefficients mu[i][j], from a fraction-free elimination."""
    matrix = fmpz_mat(rows.tolist())
    upper, size = (matrix * matrix.transpose()).fflu()[3], len(rows)
    minors = [1, *(upper[k, k] for k in range(size))]
    lengths = [fmpq(minors[k + 1], minors[k]) for k in range(size)]
    return lengths, [[fmpq(upper[j, i], upper[j, j]) for j in range(i)] for i in range(size)]


def lovasz(rows):
    """The largest delta for which the rows, once size-reduced, meet Lovász's condition."""
    lengths, mu = gram_schmidt(rows)
    rest = [row[-1] - (row[-1] + fmpq(1, 2)).floor() for row in mu[1:]]
    least = min(lengths[k + 1] / lengths[k] + m**2 for k, m in enumerate(rest))
    return int(least.p) / int(least.q)
