"""Float64 linear algebra on the rows of a problem, each weighed by its own error."""

import numpy as np
from scipy.linalg import blas, lapack

from exactfit.model.equations import TYPICAL_SHARE, Equations
from exactfit.model.float_equations import FloatEquations
from exactfit.numbers.matrix import FloatMatrix, Floats
from exactfit.runtime.effort import Effort

ROUNDING = 2.0**-52  # of a row, what its conversion and its QR typically cost
_PANEL = 256  # columns between checks of the deadline
_CHUNK = 1 << 21  # entries that are converted at a time
_SPARE_ROWS = 8


class WeightedRows:
    """``[X | Y]`` in floats, with each row in units of 2^exponent so that the errors are alike."""

    def __init__(self, equations: Equations) -> None:
        self.values, sizes = equations.floats()
        # The weights suit coefficients of a few bits.
        errors = np.maximum(np.maximum(equations.x_errors, equations.y_errors - 4), sizes - 52)
        lowered = np.minimum(np.rint(errors - sizes + 52), 900).astype(np.int64)
        lowered -= lowered.min()
        if lowered.any():
            self.values *= np.exp2(-lowered)[:, None]
        self.exponents = sizes + lowered
        self.X = self.values[:, : equations.unknowns]
        self.x_error = float((equations.x_errors - self.exponents).max())
        self.y_error = float((equations.y_errors - self.exponents).max())


class Factorisation:
    """Householder QR, made in panels so that it can be interrupted."""

    def __init__(self, matrix: Floats, effort: Effort) -> None:
        packed = np.array(matrix, order="F")
        self.size = min(packed.shape)
        self._panels: list[tuple[int, Floats, Floats]] = []
        for start in range(0, self.size, _PANEL):
            stop = min(start + _PANEL, self.size)
            vectors, blocks, _ = lapack.dgeqrt(min(32, stop - start), packed[start:, start:stop])
            packed[start:, start:stop] = vectors
            self._panels.append((start, vectors, blocks))
            if stop < packed.shape[1]:
                packed[start:, stop:] = lapack.dgemqrt(
                    vectors, blocks, packed[start:, stop:], trans="T"
                )[0]
            effort.spend(1e-10 * vectors.size * (packed.shape[1] - start))
        self.upper = np.triu(packed[: self.size])

    def rotate(self, columns: Floats, back: bool = False) -> Floats:
        """Q' times `columns`, or Q times them if `back`."""
        result = np.array(columns, order="F")
        for start, vectors, blocks in self._panels[:: -1 if back else 1]:
            result[start:] = lapack.dgemqrt(
                vectors, blocks, result[start:], trans="N" if back else "T"
            )[0]
        return result

    def solve(self, column: Floats, count: int) -> tuple[Floats, Floats]:
        """The least-squares coefficients in the first `count` columns, and what is left."""
        rotated = self.rotate(column[:, None])
        return blas.dtrsm(1.0, self.upper[:count, :count], rotated[:count])[:, 0], rotated[
            count:, 0
        ]

    def sensitivities(self, count: int) -> tuple[Floats, float]:
        """How far unit noise moves each of those coefficients, and the scaled condition number."""
        corner = self.upper[:count, :count]
        inverse, singular = lapack.dtrtri(corner)
        norms = np.sqrt(np.einsum("ij,ij->i", inverse, inverse))
        condition = float(np.linalg.norm(norms * np.sqrt(np.einsum("ij,ij->j", corner, corner))))
        return norms, np.inf if singular or np.isnan(condition) else condition


def _chunks(equations: Equations) -> list[slice]:
    step = max(2 * equations.unknowns, _CHUNK // equations.unknowns)
    return [slice(start, start + step) for start in range(0, equations.rows, step)]


def spread_rows(equations: Equations, count: int) -> np.ndarray:
    """At most `count` rows, spread evenly."""
    count = min(count, equations.rows)
    return np.arange(count) * equations.rows // count


def best_rows(equations: Equations, effort: Effort) -> np.ndarray:
    """A few more rows than unknowns: those that pivoting finds most precise and independent."""
    p = equations.unknowns
    if equations.rows <= p + _SPARE_ROWS:
        return np.arange(equations.rows)
    chosen = np.empty(0, np.intp)
    for chunk in _chunks(equations):
        rows = np.concatenate([chosen, np.arange(equations.rows)[chunk]])
        swaps = lapack.dgetrf(WeightedRows(equations.take(rows)).X)[1]
        for place, other in enumerate(swaps):
            rows[[place, other]] = rows[[other, place]]
        chosen = rows[:p]
        effort.spend(1e-10 * len(rows) * p * p)
    return np.union1d(chosen, spread_rows(equations, _SPARE_ROWS))


def float_equations(rows: Floats, x_radii: Floats, y_radius: float) -> FloatEquations:
    """Equations ``[X | y] = rows`` whose entries usually err by these amounts."""

    def part(values: Floats, radii: Floats) -> FloatMatrix:
        nothing = np.zeros(values.shape[1])
        return FloatMatrix(values, nothing, (radii / TYPICAL_SHARE + nothing)[None, :], nothing)

    return FloatEquations(part(rows[:, :-1], x_radii), part(rows[:, -1:], np.array(y_radius)), None)


def compress(equations: Equations, effort: Effort) -> tuple[FloatEquations, float] | None:
    """p orthogonal combinations of very many rows, in which their noise averages out.

    Also returns log2 of the least-squares residual over the length of y. None if floats overflow.
    """
    p, noise = equations.unknowns, equations.noise
    upper, unit, declared = np.empty((0, p + 1)), None, np.zeros(2)
    for chunk in _chunks(equations):
        part = equations.take(chunk)
        values, exponents = part.floats()
        sizes = exponents.astype(float)
        if noise is not None and len(noise.bound) > 1:
            sizes -= np.logaddexp2(np.logaddexp2(part.x_errors, part.y_errors), sizes - 52)
        unit = sizes.max() if unit is None else unit
        for k, errors in enumerate((part.x_errors, part.y_errors)):
            declared[k] += np.exp2(2 * (errors - exponents + sizes - unit)).sum() / equations.rows
        upper = Factorisation(
            np.vstack([upper, values * np.exp2(sizes - unit)[:, None]]), effort
        ).upper
    norms = np.linalg.norm(upper, axis=0)
    if not np.isfinite(norms).all() or norms[p] == 0:
        return None
    # The residual measures the noise, declared or not.
    spare = equations.rows - p
    noise_level = abs(upper[p, p]) / np.sqrt(spare)
    radii = ROUNDING * norms / np.sqrt(equations.rows)
    radii += np.sqrt([*[declared[0] / p] * p, declared[1]])
    return float_equations(upper[:p], radii[:p], max(radii[p], noise_level)), float(
        np.log2(abs(upper[p, p]) / norms[p])
    )
