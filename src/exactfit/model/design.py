"""Products with X in floats, whether it is a dense array or a sparse one of SciPy's."""

from typing import Any, TypeAlias

import numpy as np
from scipy.linalg import blas

from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Grid, Line, ReadOnlyGrid, kernel
from exactfit.runtime.effort import Effort

Design: TypeAlias = Any

# Nominal seconds, measured: an entry in one pass over X, dense or sparse; a term of a BLAS product.
_PASS_WORK, _SPARSE_PASS_WORK, TERM_WORK = 4e-10, 3e-9, 3e-11
_PANEL = 2048  # columns of a Gram matrix's factor between checks of the deadline
_SAME_ANGLE = 1e-12  # what rounding leaves between rows that are multiples
_THREADED_ROWS = 1000  # fewer make a Gram matrix too quick to share out


def is_dense(X: Design) -> bool:
    return isinstance(X, np.ndarray)


def dense(X: Design) -> Floats:
    return X if is_dense(X) else X.toarray()


def pass_work(X: Design) -> float:
    """The nominal seconds of one product with a vector."""
    return float(X.size * (_PASS_WORK if is_dense(X) else _SPARSE_PASS_WORK))


def gram_work(X: Design) -> float:
    """The nominal seconds of `gram` and its Cholesky factor, in doubles."""
    n, p = X.shape
    products = TERM_WORK * n * n * p / 2 if is_dense(X) else _SPARSE_PASS_WORK * X.size**2 / p
    return float(products + TERM_WORK * n**3 / 3 + 4 * (pass_work(X) + _PASS_WORK * n * n))


def columns_of(X: Design, columns: list[int]) -> Floats:
    return X.take(columns, axis=1) if is_dense(X) else X[:, columns].toarray()


def count_directions(X: Design) -> int:
    """How many rows are left without zeros, and without multiples of other rows."""
    first, second = (X @ np.random.default_rng(0).normal(size=(X.shape[1], 2))).T
    angles = np.sort(np.arctan(first[second != 0] / second[second != 0]))
    return int(np.count_nonzero(np.diff(angles, prepend=-np.inf) > _SAME_ANGLE))


@kernel
def _moments(X: ReadOnlyGrid, weights: Line, target: Line) -> tuple[Floats, Floats]:
    squares, products = np.zeros(X.shape[1]), np.zeros(X.shape[1])
    for i in range(len(X)):
        row, weight, value = X[i], weights[i], target[i]
        for j in range(len(row)):
            entry = row[j] * weight
            squares[j] += entry * entry
            products[j] += entry * value
    return squares, products


def moments(X: Design, weights: Floats, target: Floats) -> tuple[Floats, Floats]:
    """With the rows of X times their weights: each column's square, and its product with target."""
    if is_dense(X):
        return _moments(np.ascontiguousarray(X), weights, target)
    return weights**2 @ (X * X), (weights * target) @ X


def gram(X: Design, scales: Floats | None = None, effort: Effort | None = None) -> Floats:
    """The lower triangle of ``X diag(scales)^2 X'``, in the type of X and in Fortran order."""
    if not is_dense(X):
        scaled = X if scales is None else X * scales
        return (scaled @ scaled.T).toarray(order="F")
    (n, p), syrk = X.shape, blas.get_blas_funcs("syrk", dtype=X.dtype)

    def over(starts: range) -> Floats:
        total = np.zeros((n, n), X.dtype, order="F")
        for start in starts:
            panel = X[:, start : start + _PANEL]
            panel = panel if scales is None else panel * scales[start : start + _PANEL]
            if n < _THREADED_ROWS:
                total = syrk(1.0, panel.T, 1.0, total, trans=1, lower=1, overwrite_c=1)
            else:  # NumPy lets go of the GIL, and SciPy does not
                total += (panel @ panel.T).T
            if effort:
                effort.check()
        return total

    if effort is None or n < _THREADED_ROWS:
        return over(range(0, p, _PANEL))
    total, other = effort.map(over, [range(start, p, 2 * _PANEL) for start in (0, _PANEL)])
    total += other
    return total


@kernel
def _products(vectors: Grid, X: ReadOnlyGrid) -> Floats:
    total = np.zeros((len(vectors), X.shape[1]))
    for start in range(0, X.shape[1], _PANEL):
        for i in range(len(X)):
            row = X[i, start : start + _PANEL]
            for k in range(len(vectors)):
                weight, part = vectors[k, i], total[k, start : start + _PANEL]
                for j in range(len(row)):
                    part[j] += weight * row[j]
    return total


def products(vectors: Floats, X: Design) -> Floats:
    """``vectors @ X`` for two or three vectors, for which BLAS would first copy all of X."""
    return _products(vectors, np.ascontiguousarray(X)) if is_dense(X) else vectors @ X
