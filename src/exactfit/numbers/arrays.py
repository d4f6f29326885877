"""NumPy arrays of machine numbers as balls, with no Python object per entry."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactfit.errors import InputError
from exactfit.numbers.decimals import Place, decimal_matrix, float_matrix, scan
from exactfit.numbers.matrix import Data, FloatMatrix, Floats, Matrix, exact_ratios
from exactfit.numbers.peers import lent_by
from exactfit.numbers.precision import (
    DOUBLE_DIGITS,
    ROUND_BITS,
    ROUND_TRIP_DIGITS,
    SINGLE_DIGITS,
    ColumnDigits,
    has_short_repr,
    judge_decimals,
    whole_bits,
)
from exactfit.numbers.scalars import DOUBLE_BITS, NOT_FINITE, SINGLE_BITS
from exactfit.numbers.shortest import BLOCK, HEAD, short_columns
from exactfit.numbers.stacking import exact_floats, interleave

_CHANCE_ROWS = 4  # one random double in 14 has a short repr, so a few rows can all have one
_CHANCE_DIGITS = 4
_BEYOND_SINGLE = (1 << (DOUBLE_BITS - SINGLE_BITS)) - 1  # these bits of a double
_BEYOND_ROUND = (1 << (DOUBLE_BITS - ROUND_BITS)) - 1
_SINGLE_ULP = 2.0 ** (1 - SINGLE_BITS)


def is_machine_type(dtype: np.dtype[Any]) -> bool:
    """Whether `read_array` takes this type. Long doubles go entry by entry."""
    return dtype.kind in "biu" or dtype.char in "efdFD"


def read_array(array: NDArray[Any], exact: bool, place: Place, peers: Sequence[Data] = ()) -> Data:
    """Read a 2-D array of a machine type. Short floats may take the precision of their `peers`."""
    if array.dtype.kind == "c":
        if exact:
            return Data(read_floats(array.real, True, place), read_floats(array.imag, True, place))
        parts = np.ascontiguousarray(array).view(array.real.dtype)
        return complex_data(read_floats(parts, False, lambda r, c: place(r, c // 2), peers))
    if array.dtype.kind == "f":
        return Data(read_floats(array, exact, place, peers))
    if array.itemsize < 8 or max(int(array.max()), -int(array.min())) <= 2**DOUBLE_BITS:
        return Data(exact_floats(array.astype(np.float64)))
    return Data(exact_ratios(array.astype(object)))


def complex_data(both: Matrix) -> Data:
    """Real and imaginary parts are judged as neighbouring columns of one table."""
    return Data(both.take(columns=slice(0, None, 2)), both.take(columns=slice(1, None, 2)))


def read_floats(
    array: NDArray[Any], exact: bool, place: Place, peers: Sequence[Data] = ()
) -> Matrix:
    """Floats are good to one ulp, unless their column holds whole numbers or short decimals."""
    bits, normal, spacing = _format(array.dtype)
    values = array.astype(np.float64, copy=False)
    absolute = np.zeros((1, values.shape[1]))
    whole = (values[0] == np.rint(values[0])).nonzero()[0]
    largest = np.zeros(len(whole))
    step = max(1, BLOCK // values.shape[1])
    for start in range(0, len(values), step):
        sizes = np.abs(values[start : start + step])
        if not sizes.max() < np.inf:
            row, column = np.argwhere(~np.isfinite(sizes))[0].tolist()
            entry = values[start + row, column]
            raise InputError(f"{place(start + row, column)}: {entry} {NOT_FINITE}")
        if sizes.min() < normal:
            absolute[0, ((sizes < normal) & (sizes > 0)).any(axis=0)] = spacing
        if len(whole):
            sizes = sizes[:, whole]
            largest = np.maximum(largest, sizes.max(axis=0))
            still = (sizes == np.rint(sizes)).all(axis=0) & (largest <= 2.0**bits)
            whole, largest = whole[still], largest[still]
    relative = np.full(values.shape[1], 2.0 ** (1 - bits))
    relative[whole] = 0
    others = relative.nonzero()[0]
    if exact:
        return _as_meant(array, values, others.tolist(), place)
    written = None
    if len(whole) and len(large := whole[largest > 2.0 ** whole_bits(bits, len(values))]):
        written = np.zeros(len(relative), np.int64)
        relative[large], written[large] = 2.0 ** (1 - bits), ROUND_TRIP_DIGITS
    short = short_columns(array, others) if len(others) else {}
    if bits == DOUBLE_BITS and len(singles := _widened_singles(values, others, short)):
        relative[singles] = _SINGLE_ULP
        short = {column: short[column] for column in short.keys() - set(singles.tolist())}
        found = short_columns(values[:, singles].astype(np.float32), np.arange(len(singles)))
        short |= {int(singles[index]): column for index, column in found.items()}
    matrix = FloatMatrix(values, relative, absolute, relative / 2, written)
    return _with_decimals(matrix, short, peers, place) if short else matrix


def _widened_singles(
    values: Floats, columns: NDArray[np.intp], short: dict[int, ColumnDigits]
) -> NDArray[np.intp]:
    """Those of the `columns` that hold float32 values, and not just round ones such as 2.25."""
    patterns = values.view(np.int64)
    if np.count_nonzero(patterns[0] & _BEYOND_SINGLE) == values.shape[1]:
        return columns[:0]
    for rows in slice(HEAD), slice(None):
        used = np.bitwise_or.reduce(patterns[rows, columns], axis=0)
        columns, used = columns[used & _BEYOND_SINGLE == 0], used[used & _BEYOND_SINGLE == 0]
    single = np.finfo(np.float32)
    return np.array(
        [
            column
            for column in columns[used & _BEYOND_ROUND != 0].tolist()
            if (column not in short or short[column].kept > SINGLE_DIGITS)
            and float(single.tiny) < np.abs(values[:, column]).max() <= float(single.max)
        ],
        np.intp,
    )


def _with_decimals(
    matrix: FloatMatrix, short: dict[int, ColumnDigits], peers: Sequence[Data], place: Place
) -> Matrix:
    """Read the `short` columns as their text would be, beside the others."""
    (rows, width), ulps = matrix.shape, matrix.relative.tolist()
    digits, places = lent_by(peers)
    if digits >= DOUBLE_DIGITS[0]:  # then a repr may be short by chance
        unsure = [c for c in short if ulps[c] < _SINGLE_ULP and short[c].kept > SINGLE_DIGITS]
        if unsure:
            sure = short_columns(matrix.values, np.array(unsure), beside_long=True)
            short = {c: column for c, column in short.items() if c not in unsure or c in sure}
            if not short:
                return matrix
    long = [ulp for column, ulp in enumerate(ulps) if ulp and column not in short]
    if long:
        digits = max(digits, ROUND_TRIP_DIGITS if min(long) < _SINGLE_ULP else SINGLE_DIGITS)
    chosen = sorted(short)
    columns = [short[column] for column in chosen]
    precisions = judge_decimals(columns, rows, table_digits=digits, table_places=places)
    values = matrix.values if len(chosen) == width else matrix.values[:, chosen]
    part: Matrix
    if max(precision.digits for precision in precisions) > DOUBLE_DIGITS[-1]:
        kinds = [np.float64 if ulps[c] < _SINGLE_ULP else np.float32 for c in chosen]
        texts = [f"{kind(x)!s}" for row in values for kind, x in zip(kinds, row, strict=True)]
        table = scan(texts, len(chosen))
        assert table is not None
        part = decimal_matrix(table, False, digits, lambda r, c: place(r, chosen[c]), places)
    else:
        part = float_matrix(values, columns, precisions)
        if max(ulps) >= _SINGLE_ULP:  # a narrow float is not the double nearest to its text
            own = matrix.relative[chosen] * (matrix.relative[chosen] >= _SINGLE_ULP)
            roundoff = np.maximum(part.roundoff, own / 2)
            part = replace(part, relative=np.maximum(part.relative, own), roundoff=roundoff)
    rest = [column for column in range(width) if column not in short]
    if not rest:
        return part
    if isinstance(part, FloatMatrix):  # join all but the values, which need no copy
        top = slice(len(part.absolute))
        halves = replace(part, values=values[top]), matrix.take(top, rest)
        joined = interleave([Data(half) for half in halves], [chosen, rest]).real
        assert isinstance(joined, FloatMatrix)
        return replace(joined, values=matrix.values)
    return interleave([Data(part), Data(matrix.take(columns=rest))], [chosen, rest]).real


@cache
def _format(dtype: np.dtype[Any]) -> tuple[int, float, float]:
    info = np.finfo(dtype)
    return info.nmant + 1, float(info.smallest_normal), float(info.smallest_subnormal)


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
