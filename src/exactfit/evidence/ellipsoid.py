"""How many grid points explain the data as well as a vector does, where y is unrelated to the grid.

Let some coefficients be real numbers, a priori Gaussian with given spreads. With B their columns
times those spreads over the noise, the values at least as probable as the vector's fill an
ellipsoid, whose axes are those of ``(I + B'B)^(-1/2)``. docs/significance.md has the derivation.
"""

import math
from typing import NamedTuple

import numpy as np

from exactfit.evidence.residuals import Residuals
from exactfit.lattice.enumeration import log2_ball
from exactfit.lattice.integers import independent_rows, to_flint, whole
from exactfit.lattice.triangular import factor
from exactfit.numbers.logarithms import log2
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Grid, Line, kernel

_FLOOR_BITS, _TRUSTED_BITS = 48, 43  # of float64's 53: the least ridge; the most cancellation
_SPARE = 1.5  # times the bits that the coefficients take, in the rows that are tried first
_SPARE_BITS = 100
_EXACT_WORK = 3e10  # size^4 times bits, up to which FLINT's determinant takes about a second
_GUARD_BITS = 8
_PROJECTIONS = 4  # tries at the index of a lattice


class Part(NamedTuple):
    """Columns, log2 of the spread of each numerator, and its distance from the mean in spreads."""

    columns: np.ndarray
    spreads: Floats
    offsets: Floats
    is_box: bool = False  # uniform, so that the offsets make no value less probable


@kernel
def _information(
    vectors: Grid, outer: Line, inner: Line, probe: Line
) -> tuple[float, float, float]:
    """For ``B = 2^outer vectors 2^inner``: log2 of ``sqrt(det(I + B B'))``, from below.

    Also the squared length of `probe` within the rows of ``[B | I]``, and the bits that float64
    could not resolve.
    """
    count, width = vectors.shape
    rows, scales, top = np.zeros((count, width + count)), np.empty(count), inner.max()
    factors = np.empty(width)
    for j in range(width):
        factors[j] = 2.0 ** (inner[j] - top)
    for i in range(count):
        largest = 1e-300
        for j in range(width):
            largest = max(largest, abs(vectors[i, j]) * factors[j])
        scales[i] = max(outer[i] + top + math.log2(largest), 0.0)
        scale = 2.0 ** min(outer[i] + top - scales[i], 1000.0)
        for j in range(width):
            rows[i, j] = vectors[i, j] * factors[j] * scale
        rows[i, width + i] = 2.0 ** -min(scales[i], _FLOOR_BITS)
    lower, profile = factor(rows, np.zeros(count, np.int64), np.zeros(count), probe.reshape(1, -1))
    bits, square, lost, inverse = 0.0, 0.0, 0.0, np.zeros((count, count))
    for i in range(count):  # a row of the inverse shows how much cancelled in that pivot
        row, cancellation = np.zeros(i + 1), 0.0
        row[i] = 1.0
        for k in range(i):
            multiple, earlier = lower[i, k], inverse[k]
            for j in range(k + 1):
                row[j] -= multiple * earlier[j]
        for j in range(i + 1):
            inverse[i, j] = row[j] / lower[i, i]
            cancellation = max(cancellation, abs(inverse[i, j]))
        if cancellation < 2.0**_TRUSTED_BITS:
            bits, square = bits + scales[i] + profile[i], square + lower[count, i] ** 2
        else:
            lost += max(scales[i] - _TRUSTED_BITS, 0.0) + 1
    return bits, square, lost


def log2_volume(residuals: Residuals, part: Part, enough: float) -> float:
    """log2 of the ellipsoid's volume, from above. It spares work once that is below `enough`."""
    X, size = residuals.X, len(part.columns)
    if (
        size == X.shape[1] <= len(X) and residuals.cholesky is not None
    ):  # the data alone may be enough
        square = residuals.explained[0] + max(float(part.offsets @ part.offsets), size)
        bits = float((np.log2(residuals.cholesky.diagonal()) + residuals.weighted[1]).sum())
        if (volume := log2_ball(size) + size * math.log2(square) / 2 - bits) < enough:
            return volume
    X = X if size == X.shape[1] else X[:, part.columns]
    scales, rows = part.spreads + residuals.column_scales[part.columns], np.arange(len(X))
    if len(X) > _GUARD_BITS:
        bits = np.maximum(np.log2(np.abs(X).max(axis=1)) + residuals.row_scales + scales.min(), 0)
        order, needed = np.argsort(-bits), _SPARE * (part.spreads + 2).sum() + _SPARE_BITS - enough
        count = int(np.searchsorted(np.cumsum(bits[order]), needed)) + 1
        if count < min(len(X), size) / 2:
            volume = _on_rows(residuals, part, X, scales, order[:count], enough, False)
            if volume < enough:
                return volume
    return _on_rows(residuals, part, X, scales, rows, enough, True)


def _on_rows(
    residuals: Residuals,
    part: Part,
    X: Floats,
    scales: Floats,
    rows: np.ndarray,
    enough: float,
    is_last: bool,
) -> float:
    X, row_scales, r = X[rows], residuals.row_scales[rows], residuals.values[rows]
    (n, size), own = X.shape, float(part.offsets @ part.offsets)
    if n < size:
        probe = np.concatenate([part.offsets, -r])
        bits, square, lost = _information(np.ascontiguousarray(X), row_scales, scales, probe)
        square = own + float(r @ r) - square
    else:
        probe = np.concatenate([r, part.offsets])
        bits, square, lost = _information(np.ascontiguousarray(X.T), scales, row_scales, probe)
    # A vector that happens to hit the centre is no better than one that is merely within the noise.
    square = max(square + (size - own) * part.is_box, size)
    volume = log2_ball(size) + size * math.log2(square) / 2 + float(part.spreads.sum())
    if part.is_box and n < size:  # a cube holds fewer points than the ball of its variance
        volume += math.log2(math.pi * size) / 2 - (size - n) * math.log2(math.pi * math.e / 6) / 2
    if residuals.equations.is_exact and n < size:
        volume += _log2_index(residuals, part, rows, enough + bits - volume)
    if is_last and volume - bits >= enough > volume - bits - lost:
        bits = max(bits, _exact_information(residuals, part, rows))
    return volume - bits


def _exact_information(residuals: Residuals, part: Part, rows: np.ndarray) -> float:
    """As `_information`, in integers; 0 if that would take too long."""
    rows, columns = residuals.rows[rows], residuals.columns[part.columns]
    places = math.ceil(part.spreads.max()) + _GUARD_BITS
    units = np.ceil(residuals.sigma[rows]).astype(np.int64) - places
    entries = residuals.equations.take(rows).in_integers().cut(units)[:, columns]
    exponents = np.floor(part.spreads)
    entries *= whole(np.exp2(part.spreads - exponents), exponents.astype(np.int64) + _GUARD_BITS)
    size = min(entries.shape)
    if size**4 * np.abs(entries).max().bit_length() > _EXACT_WORK:
        return 0.0
    matrix, unit = to_flint(entries if len(entries) == size else entries.T), places + _GUARD_BITS
    gram = matrix * matrix.transpose() + to_flint(np.eye(size, dtype=object) << 2 * unit)
    return log2(int(gram.det())) / 2 - size * unit


def _log2_index(residuals: Residuals, part: Part, rows: np.ndarray, harmless: float) -> float:
    """What exact rows share, as rows of +-1 share their parity, is no evidence.

    That is the greatest common divisor of their largest minors; a few of them bound it.
    """
    integers = residuals.equations.in_integers().integers[residuals.rows[rows]]
    divisors = np.array([[math.gcd(*row) or 1] for row in integers.tolist()], object)
    integers = (integers // divisors)[:, residuals.columns[part.columns]]
    if len(integers) == 1:
        return log2(math.gcd(*integers[0].tolist()) or 1)
    matrix, index, random = to_flint(integers), 0, np.random.default_rng(0)
    if matrix.rank() < len(integers):
        matrix = to_flint(integers := integers[independent_rows(integers.tolist())])
    for _ in range(_PROJECTIONS):
        if not index or log2(index) > harmless:
            mixing = to_flint(random.integers(-9, 10, integers.shape[::-1]))
            index = math.gcd(index, int((matrix * mixing).det()))
    return log2(index) if index else math.inf
