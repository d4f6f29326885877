"""Long columns of plain numbers with a few other cells, such as "1/2", that are read apart."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from math import lcm
from typing import Any

import numpy as np

from exactfit.numbers.grammar import parse
from exactfit.numbers.matrix import Data, Matrix, RationalMatrix
from exactfit.numbers.scalars import Unreadable
from exactfit.numbers.stacking import exact_floats, vstack

_is_plain = re.compile(r"\s*+[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?\s*+", re.A).fullmatch
_PLAIN_TYPES = str, np.str_, int, float, np.int64, np.float64
_SAMPLED_ROWS = 15
_ALIGNED_BITS = 256  # a longer common denominator would bloat every entry of its column


def take_out(column: list[Any]) -> list[int] | None:
    """Put a plain neighbour in the place of each odd cell, and return their rows.

    A repeated entry says nothing new about precision. The result is None if little is plain.
    """
    kind = Counter(map(type, column[:_SAMPLED_ROWS])).most_common(1)[0][0]
    if kind not in _PLAIN_TYPES:
        return None
    if issubclass(kind, str):
        odd = [r for r, x in enumerate(column) if not (isinstance(x, str) and _is_plain(x))]
    else:
        odd = [row for row, entry in enumerate(column) if type(entry) is not kind]
    if 2 * len(odd) > len(column):
        return None
    if issubclass(kind, str):
        odd = [row for row in odd if not _respell(column, row)]
    usual = column[min(set(range(len(odd) + 1)) - set(odd))]
    for row in odd:
        column[row] = usual
    return odd


def _respell(column: list[Any], row: int) -> bool:
    """A decimal such as "1.5D0" stays, as "1.5e0", to be judged with its column."""
    with suppress(Unreadable):
        if isinstance(column[row], str) and (number := parse(column[row]))[1] is None:
            column[row] = number[0] if isinstance(number[0], str) else column[row]
            return isinstance(number[0], str)
    return False


def put_back(plain: Data, rows: Data, odd: Sequence[list[int]]) -> Data:
    """`plain` with the `odd` cells of each column taken from `rows`, the rows that hold any."""
    real = _patched(plain.real, rows.real.rational(), odd)
    if rows.imaginary is None:
        return Data(real)
    zeros = exact_floats(np.zeros(plain.real.shape))
    return Data(real, _patched(zeros, rows.imaginary.rational(), odd))


def _patched(plain: Matrix, rows: RationalMatrix, odd: Sequence[list[int]]) -> RationalMatrix:
    whole, order = plain.rational(), sorted(set().union(*odd))
    fields = [whole.numerators, whole.denominators, whole.radii]
    given = np.broadcast_arrays(rows.numerators, rows.denominators, rows.radii)
    for column, at in enumerate(odd):
        cells = [field[np.searchsorted(order, at), column] for field in given]
        common = below = whole.denominators[0, column]
        for denominator in set(cells[1]):
            common = lcm(common, denominator) if common.bit_length() < _ALIGNED_BITS else common
        if common.bit_length() < _ALIGNED_BITS:
            for field in fields if common != below else ():
                field[:, column] *= common // below
            cells = [cell * (common // cells[1]) for cell in cells]
        for index, cell in enumerate(cells):
            if len(fields[index]) == 1:
                if (cell == fields[index][0, column]).all():
                    continue
                fields[index] = fields[index].repeat(whole.shape[0], axis=0)
            fields[index][at, column] = cell
    both = vstack([whole.take(slice(1)), rows]).rational()  # for what holds of whole columns
    tops, bottoms, radii = fields
    return RationalMatrix(tops, bottoms, radii, both.log2_roundoff, both.written)
