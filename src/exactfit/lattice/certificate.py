"""Floats that bound exact lengths from below, so that a walk over them misses no point.

Rows are factored as they are, and the factor is checked afterwards; docs/verdicts.md has the
proofs. A quadratic form has no rows. Rounding its Gram matrix G, factoring that and walking the
factor change the value at x by less than ``margin(size) * (sum(G[i, i] * x[i]**2) + reach)``, where
`reach` is the walk's distance of x = 0. So a diagonal lowered by the margin gives lower bounds.

Rows do not go by way of G, which squares their condition number: measured on 50 rows, the margin
fails from a condition of 2^20, and `certify` from 2^35.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import lapack

from exactfit.lattice import triangular
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Grid, kernel
from exactfit.runtime.simd import LANES, add_product, load, padded, splat, store

if TYPE_CHECKING:  # a search of forms need not load the kernels of feeding
    from exactfit.lattice.basis import Basis

_MAX_DEFECT = 0.02  # so that a ball is stretched by at most 8%


def _norm(matrix: Floats) -> float:
    flat = matrix.ravel(order="K")
    return math.sqrt(flat @ flat)


def _from_identity(product: Floats) -> float:
    product.flat[:: len(product) + 1] -= 1
    return _norm(product)


def certify(rows: Floats, lower: Floats) -> tuple[Floats, float] | None:
    """Check that `lower` is a triangular factor of `rows`, which may be off by 20 ulps of a row.

    Returns K, nearly the inverse of `lower`, and a defect: for every u, ``|u K rows|`` and
    ``|u K lower|`` are both within ``defect * |u|`` of ``|u|``. None if float64 cannot show it.
    The rows should be of similar lengths. Costs three matrix products.
    """
    size, width = rows.shape
    inverse, singular = lapack.dtrtri(lower.T)
    inverse = inverse.T
    # Any order of summation errs by at most gamma |A| |B| in a product A B.
    gamma = (size + width + 40) * 2.0**-52
    rounding = gamma * _norm(inverse) * (_norm(rows) + _norm(lower)) + 2 * gamma * size
    if singular or not rounding < _MAX_DEFECT:
        return None
    frame = inverse @ rows
    defect = _from_identity(frame @ frame.T) + _from_identity(inverse @ lower) + 2 * rounding
    return (inverse, defect) if defect < _MAX_DEFECT else None


@dataclass(frozen=True)
class Certificate:
    """Floats that stand in for an exact basis, and perhaps one target row as the last row.

    No vector is longer in ``2^exponents * lower`` than `stretch` times its true length, even
    after the rounding errors of enumerating it. A target row has an extra coordinate of
    ``2^exponents[-1]``, which keeps the factor far from singular. The rows of ``inverse @ rows``
    are the Gram-Schmidt directions, orthonormal to within a quarter of ``stretch - 1``.
    """

    lower: Floats
    exponents: np.ndarray
    stretch: float
    inverse: Floats
    rows: Floats

    @property
    def profile(self) -> Floats:
        """Lower bounds: a vector whose last non-zero coordinate is k is at least 2^profile[k]."""
        return np.log2(np.abs(self.lower.diagonal()) / self.stretch) + self.exponents - 1e-9


def certificate(basis: "Basis", target: int | None = None) -> Certificate | None:
    """A certificate for the basis as it stands, if it is reduced well enough to have one."""
    chosen = [*range(basis.rank), *([] if target is None else [basis.rank + target])]
    cut = basis.exponents[chosen]  # the floats lack what lies below 2^cut in each column
    if (
        cut.any()
        and (cut + np.log2(basis.weights.sum()) > basis.lengths[chosen] - 53)[cut > 0].any()
    ):
        return None
    exponents = np.ceil(basis.lengths[chosen]).astype(np.int64)
    rows = np.ldexp(basis.floats[chosen], (basis.exponents[chosen] - exponents)[:, None])
    if target is not None:
        rows = np.column_stack([rows, np.arange(len(rows)) == basis.rank])
    size, rows = len(rows), np.ascontiguousarray(rows)
    lower, _ = triangular.factor(rows, np.zeros(size, np.int64), np.zeros(size), rows[:0])
    checked = certify(rows, lower)
    if checked is None:
        return None
    return Certificate(lower, exponents, 1 + 4 * checked[1], checked[0], rows)


@kernel
def margin(size: int) -> float:
    """Eight roundoffs for each of the size^2 terms of the form."""
    return (size + 4) ** 2 * 2.0**-50


@kernel
def factor_form(gram: Grid, size: int, shift: float) -> tuple[Floats, Floats, Floats, bool]:
    """The walk's mu, lengths and target for ``x G x + 2 h x``, and whether G is positive definite.

    `gram` holds ``[G | h]``, padded to whole vectors, and is overwritten. G's diagonal is first
    multiplied by ``1 + shift``. O(size^3).
    """
    lengths, target, width = np.empty(size), np.empty(size), padded(size + 1)
    for k in range(size):
        gram[k, k] *= 1 + shift
    for k in range(size):
        row = np.uintp(k)
        if not gram[row, row] > 0:
            return gram, lengths, target, False
        lengths[row], inverse = gram[row, row], 1 / gram[row, row]
        target[row] = gram[row, np.uintp(size)] * inverse
        for i in range(k + 1, size):
            factor = splat(-gram[row, np.uintp(i)] * inverse)
            for column in range(i & -LANES, width, LANES):
                rest = add_product(load(gram, i, column), factor, load(gram, k, column))
                store(gram, i, column, rest)
    for k in range(size):
        inverse = 1 / lengths[k]
        for i in range(k + 1, size):
            gram[np.uintp(i), np.uintp(k)] = gram[np.uintp(k), np.uintp(i)] * inverse
    return gram, lengths, target, True


def factored(unit: Floats, shift: float) -> tuple[Floats, Floats, Floats, bool]:
    """`factor_form` for the rows ``[G | h]``, with mu as a unit triangle."""
    size = len(unit)
    gram = np.zeros((size, padded(size + 1)))
    gram[:, : size + 1] = unit
    mu, lengths, target, definite = factor_form(gram, size, shift)
    return np.tril(mu[:, :size], -1) + np.eye(size), lengths, target, definite
