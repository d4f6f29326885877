"""NumPy arrays of machine numbers as balls, with no Python object per entry."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactfit.errors import InputError
from exactfit.numbers.decimals import Place, decimal_matrix, scan
from exactfit.numbers.matrix import Data, FloatMatrix, Integers, Matrix, RationalMatrix
from exactfit.numbers.precision import has_short_repr
from exactfit.numbers.scalars import DOUBLE_BITS, NOT_FINITE
from exactfit.numbers.stacking import exact_floats, interleave

_BLOCK = 1 << 15  # entries that stay in the cache between two looks
_CHANCE_ROWS = 4  # one random double in 14 has a short repr, so a few rows can all have one
_CHANCE_DIGITS = 4


def is_machine_type(dtype: np.dtype[Any]) -> bool:
    """Whether `read_array` takes this type. Long doubles go entry by entry."""
    return dtype.kind in "biu" or dtype.char in "efdFD"


def read_array(array: NDArray[Any], exact: bool, place: Place) -> Data:
    """Read a 2-D array of a machine type."""
    if array.dtype.kind == "c":
        return Data(read_floats(array.real, exact, place), read_floats(array.imag, exact, place))
    if array.dtype.kind == "f":
        return Data(read_floats(array, exact, place))
    if array.itemsize < 8 or max(int(array.max()), -int(array.min())) <= 2**DOUBLE_BITS:
        return Data(exact_floats(array.astype(np.float64)))
    return Data(exact_ratios(array.astype(object)))


def exact_ratios(numerators: Integers, denominators: Integers | None = None) -> RationalMatrix:
    """Python ints, or their quotients, that are meant exactly."""
    shape = 1, numerators.shape[1]
    if denominators is None:
        denominators = np.ones(shape, object)
    none = np.full(shape[1], -np.inf)
    return RationalMatrix(numerators, denominators, np.zeros(shape, object), none)


def read_floats(array: NDArray[Any], exact: bool, place: Place) -> Matrix:
    """Floats are good to one ulp, unless their column holds only whole numbers."""
    ulp, normal, spacing = _format(array.dtype)
    values = array.astype(np.float64, copy=False)
    subnormal = np.zeros(values.shape[1], bool)
    whole = (values[0] == np.rint(values[0])).nonzero()[0]
    step = max(1, _BLOCK // values.shape[1])
    for start in range(0, len(values), step):
        sizes = np.abs(values[start : start + step])
        if not sizes.max() < np.inf:
            row, column = np.argwhere(~np.isfinite(sizes))[0].tolist()
            entry = values[start + row, column]
            raise InputError(f"{place(start + row, column)}: {entry} {NOT_FINITE}")
        if sizes.min() < normal:
            subnormal |= ((sizes < normal) & (sizes > 0)).any(axis=0)
        if len(whole):
            sizes = sizes[:, whole]
            whole = whole[((sizes == np.rint(sizes)) & (sizes <= 2 / ulp)).all(axis=0)]
    relative = np.full(values.shape[1], ulp)
    relative[whole] = 0
    if exact:
        return _as_meant(array, values, relative.nonzero()[0].tolist(), place)
    return FloatMatrix(values, relative, spacing * subnormal[None, :], relative / 2)


@cache
def _format(dtype: np.dtype[Any]) -> tuple[float, float, float]:
    info = np.finfo(dtype)
    return float(info.eps), float(info.smallest_normal), float(info.smallest_subnormal)


def _as_meant(
    array: NDArray[Any], values: NDArray[np.float64], columns: list[int], place: Place
) -> Matrix:
    """Exact floats are their binary values, but a column of 19.99 and the like means decimals."""

    def short(candidates: list[int], digits: int) -> list[int]:
        return [c for c in candidates if has_short_repr(array[:, c], digits)]

    most = np.finfo(array.dtype).precision
    decimal = short(columns, most)
    if len(decimal) < len(columns) and len(array) <= _CHANCE_ROWS:
        decimal = short(decimal, most - _CHANCE_DIGITS)
    texts = [str(entry) for entry in array[:, decimal].flat]
    if not decimal or (table := scan(texts, len(decimal))) is None:
        return exact_floats(values)
    binary = sorted(set(range(values.shape[1])) - set(decimal))
    parts = [Data(decimal_matrix(table, True, 0, lambda row, column: place(row, decimal[column])))]
    if binary:
        parts.append(Data(exact_floats(values[:, binary])))
    return interleave(parts, [decimal, binary]).real
