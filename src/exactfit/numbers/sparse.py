"""Large sparse matrices, which stay sparse until a route takes a part of them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from exactfit.errors import InputError
from exactfit.numbers import limits
from exactfit.numbers.matrix import ALL, Data, FloatMatrix, Index, RationalMatrix
from exactfit.numbers.scalars import NOT_FINITE

# A table with fewer columns or entries is made dense: it is small, or it suits the lattice.
_LEAST_COLUMNS, _LEAST_ENTRIES = 2_000, 4_000_000


@dataclass(frozen=True)
class SparseMatrix(FloatMatrix):
    """`values` is a SciPy array in compressed columns. Every part that is taken of it is dense."""

    values: Any

    def take(self, rows: Index = ALL, columns: Index = ALL) -> FloatMatrix:
        part = self.values[:, columns][rows]
        if part.shape[0] * part.shape[1] > limits.MAX_ENTRIES:
            raise InputError(
                f"X is sparse, but this needs it in full: over {limits.MAX_ENTRIES:,} entries"
            )
        relative, absolute = self.relative[columns], self.absolute[:, columns]
        return FloatMatrix(part.toarray(order="C"), relative, absolute, self.roundoff[columns])

    def rational(self) -> RationalMatrix:
        return self.take().rational()

    def with_ones(self) -> "SparseMatrix":
        """With a last column of exact ones."""
        from scipy.sparse import hstack

        return replace(
            self,
            values=hstack([self.values, np.ones((self.shape[0], 1))], format="csc"),
            relative=np.append(self.relative, 0.0),
            absolute=np.zeros((1, self.shape[1] + 1)),
            roundoff=np.append(self.roundoff, 0.0),
        )


def in_full(data: Data) -> Data:
    return replace(data, real=data.real.take()) if isinstance(data.real, SparseMatrix) else data


def read_sparse(obj: Any, name: str, exact: bool) -> SparseMatrix | None:
    """A large SciPy matrix of real numbers: exact if they are whole, else good to their last bit.

    None for anything else, and for fractions that are meant `exact`ly, which may be decimals.
    """
    if not hasattr(obj, "tocsc") or obj.ndim != 2 or obj.dtype.char not in "?bBhHiIlLqQfd":
        return None
    rows, columns = obj.shape
    if columns < _LEAST_COLUMNS or rows * columns < _LEAST_ENTRIES:
        return None
    limits.check_shape(rows, columns, name, stored=obj.nnz)
    from scipy.sparse import csc_array

    values = csc_array(obj, dtype=float, copy=True)
    values.sum_duplicates()
    if len(bad := np.flatnonzero(~np.isfinite(values.data))):
        row, column = values.indices[bad[0]], np.searchsorted(values.indptr, bad[0], "right") - 1
        raise InputError(f"{name}, row {row}, column {column}: {values.data[bad[0]]} {NOT_FINITE}")
    ulp = float(np.finfo(obj.dtype if obj.dtype.kind == "f" else float).eps)
    is_whole = (values.data == np.rint(values.data)) & (np.abs(values.data) * ulp < 1)
    if is_whole.all():
        ulp = 0.0
    elif exact or obj.dtype.kind != "f":
        return None
    relative = np.full(columns, ulp)
    return SparseMatrix(values, relative, np.zeros((1, columns)), relative / 2)
