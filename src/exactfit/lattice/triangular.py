"""The triangular factor of a basis, and size reduction on it.

Row `i` of a factor stands for ``2^exponents[i]`` times itself, so that rows whose lengths differ
by more than the range of float64 can share it. Transforms are scaled in the same way.
"""

import math

import numpy as np
from scipy.linalg import blas, lapack

from exactfit.lattice.compiling import Grid, Line, kernel
from exactfit.lattice.limbs import Exponents
from exactfit.numbers.matrix import Floats

_LEAF = 64


@kernel
def _lower_part(
    packed: Grid, exponents: Exponents, lengths: Line, rank: int
) -> tuple[Floats, Floats]:
    rows = len(packed)
    lower, profile = np.zeros((rows, rank)), np.empty(rank)
    for i in range(rows):
        for j in range(min(i + 1, rank)):
            lower[i, j] = packed[i, j]
        if i < rank:
            noise = lengths[i] - 53
            profile[i] = math.log2(abs(lower[i, i]) + 2.0**-900) + exponents[i]
            if profile[i] < noise:  # all rounding error, and unsafe to divide by
                profile[i], lower[i, i] = noise, 2.0 ** (noise - exponents[i])
    return lower, profile


def factor(
    floats: Floats, exponents: Exponents, lengths: Floats, rank: int
) -> tuple[Floats, Floats]:
    """Every row in the Gram-Schmidt frame of the first `rank`, and log2 of that frame's lengths."""
    block = min(32 if rank > 96 else 8, *floats.shape)
    return _lower_part(lapack.dgeqrt(block, floats.T)[0].T, exponents, lengths, rank)


@kernel
def _nearest_planes(
    rows: Grid, outer: Exponents, lower: Grid, inner: Exponents, nested: bool
) -> Floats:
    """Babai's multipliers for `rows`, which are reduced in place. O(size^2) a row.

    If `nested`, `rows` is a copy of `lower`, and each is reduced against those before it.
    """
    multipliers = np.zeros((len(rows), len(lower)))
    for i in range(len(rows)):
        for j in range((i if nested else len(lower)) - 1, -1, -1):
            gap = max(-600, min(600, outer[i] - inner[j]))
            scale = math.ldexp(1.0, gap) if gap else 1.0
            multiple = np.rint(rows[i, j] / lower[j, j] * scale) / scale
            if multiple != 0:
                multipliers[i, j] = multiple
                for k in range(j + 1):
                    rows[i, k] -= multiple * lower[j, k]
    return multipliers


def _seysen(lower: Floats, exponents: Exponents, transform: Floats) -> None:
    """Reduce `lower` in place, by halves. O(size^3), nearly all in BLAS.

    Babai's rule alone lets the inverse of the factor grow exponentially with the size. Rounding a
    half's coordinates in the other half's basis (Seysen) keeps both small.
    """
    size = len(lower)
    if size <= _LEAF:
        rows = lower.copy()
        transform[:] = np.eye(size) - _nearest_planes(
            rows, exponents, lower.copy(), exponents, True
        )
        lower[:] = rows
        return
    top, bottom = slice(size // 2), slice(size // 2, size)
    for half in (top, bottom):
        _seysen(lower[half, half], exponents[half], transform[half, half])
    below = transform[bottom, bottom] @ lower[bottom, top]
    coordinates = blas.dtrsm(1.0, lower[top, top].T, below.T).T
    if exponents.any():
        gaps = np.clip(exponents[bottom, None] - exponents[top], -600, 600)
        multipliers = np.ldexp(np.rint(np.ldexp(coordinates, gaps)), -gaps)
    else:
        multipliers = np.rint(coordinates)
    lower[bottom, top] = below - multipliers @ lower[top, top]
    transform[bottom, top] = -multipliers @ transform[top, top]


def size_reduce(lower: Floats, exponents: Exponents) -> Floats:
    """Size-reduce a factor in place, and return the transform, which has a column per basis row.

    The transform is triangular with a unit diagonal, hence unimodular whatever rounding did to
    it. Rows past the basis go to their nearest plane; their own unit entries are left out.
    """
    rank = lower.shape[1]
    transform = np.zeros(lower.shape)
    basis, rest = slice(rank), slice(rank, None)
    _seysen(lower[basis], exponents[basis], transform[basis])
    if len(lower) > rank:
        found = _nearest_planes(lower[rest], exponents[rest], lower[basis], exponents[basis], False)
        transform[rest] = -found @ transform[basis]
    return transform
