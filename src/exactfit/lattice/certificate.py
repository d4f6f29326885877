"""Rigorous bounds on an exact basis from its float factor. docs/verdicts.md has the proofs."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from exactfit.lattice import triangular
from exactfit.lattice.basis import Basis
from exactfit.numbers.matrix import Floats

_MAX_DEFECT = 0.02


def _norm(matrix: Floats) -> float:
    flat = matrix.ravel(order="K")
    return math.sqrt(flat @ flat)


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
    frame, identity = inverse @ rows, np.eye(size)
    defect = _norm(frame @ frame.T - identity) + _norm(inverse @ lower - identity) + 2 * rounding
    return (inverse, defect) if defect < _MAX_DEFECT else None


@dataclass(frozen=True)
class Certificate:
    """Floats that stand in for an exact basis, and perhaps one target row as the last row.

    No vector is longer in ``2^exponents * lower`` than `stretch` times its true length, even
    after the rounding errors of enumerating it. A target row has an extra coordinate of
    ``2^exponents[-1]``, which keeps the factor far from singular.
    """

    lower: Floats
    exponents: np.ndarray
    stretch: float

    @property
    def profile(self) -> Floats:
        """Lower bounds: a vector whose last non-zero coordinate is k is at least 2^profile[k]."""
        return np.log2(np.abs(self.lower.diagonal()) / self.stretch) + self.exponents - 1e-9


def certificate(basis: Basis, target: int | None = None) -> Certificate | None:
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
    return None if checked is None else Certificate(lower, exponents, 1 + 4 * checked[1])
