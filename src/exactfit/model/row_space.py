"""Projection on the span of the rows of X, in single precision if X is dense."""

import numpy as np
from scipy.linalg import blas, lapack

from exactfit.model.design import TERM_WORK, dense, gram, gram_work, is_dense, pass_work
from exactfit.model.float_table import FloatTable
from exactfit.numbers.matrix import Floats
from exactfit.runtime.effort import Effort

_PANEL = 2048  # columns that are made dense at once
_INDEPENDENT = 1e-5  # of a row's square: the least that float32 can tell is new


class RowSpace:
    """`rank` counts the rows that are used, and `step_work` is that of one `correction`."""

    def __init__(self, table: FloatTable, effort: Effort) -> None:
        X, self._unit = table.X, float(table.lengths.max()) if is_dense(table.X) else 1.0
        if is_dense(X):  # half the traffic, and a level needs no more digits
            X = np.multiply(X, 1 / self._unit, out=np.empty(X.shape, np.float32))
        square = gram(X, None, effort)
        lengths = np.sqrt(square.diagonal()) + np.float32(1e-30)
        square /= lengths
        square /= lengths[:, None]
        effort.reserve(TERM_WORK * len(square) ** 3 / 3)
        factor = lapack.get_lapack_funcs("pstrf", dtype=X.dtype)
        lower, order, self.rank, _ = factor(square, _INDEPENDENT, lower=1, overwrite_a=1)
        effort.spend(gram_work(X) / 2)
        self._X, self._rows, self._lengths = X, order[: self.rank] - 1, lengths
        self._lower = np.asfortranarray(lower[: self.rank, : self.rank])
        self._solve = blas.get_blas_funcs("trsv", dtype=X.dtype)
        self.step_work = 1.5 * pass_work(table.X)

    def correction(self, b: Floats, y: Floats | float) -> Floats:
        """The shortest change of b that makes ``X b = y``."""
        X, rows, lower = self._X, self._rows, self._lower
        missing = (y / self._unit - X @ b.astype(X.dtype)) / self._lengths
        pulls, half = np.zeros(len(missing), X.dtype), self._solve(lower, missing[rows], lower=1)
        pulls[rows] = self._solve(lower, half, lower=1, trans=1) / self._lengths[rows]
        return np.asarray(pulls @ X, float)

    def freedom(self) -> Floats:
        """The share of each unknown that the rows leave open. A short dependency adds to it."""
        trsm, shares = blas.get_blas_funcs("trsm", dtype=self._X.dtype), []
        for start in range(0, self._X.shape[1], _PANEL):
            panel = dense(self._X[:, start : start + _PANEL])[self._rows]
            solved = trsm(1.0, self._lower, panel / self._lengths[self._rows, None], lower=1)
            shares.append(1 - np.einsum("ij,ij->j", solved, solved))
        return np.concatenate(shares).astype(float)
