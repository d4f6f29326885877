"""Long columns of plain numbers with a few other cells, such as "1/2", that are read apart."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from math import inf, lcm, nextafter
from typing import Any

import numpy as np

from exactfit.numbers.grammar import parse
from exactfit.numbers.matrix import Data, FloatMatrix, Matrix, RationalMatrix
from exactfit.numbers.scalars import DOUBLE_BITS, Unreadable
from exactfit.numbers.simplest import meant_fraction
from exactfit.numbers.stacking import exact_floats, vstack

_is_plain = re.compile(r"\s*+[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?\s*+", re.A).fullmatch
_PLAIN_TYPES = str, np.str_, int, float, np.int64, np.float64
_SAMPLED_ROWS = 15
_MANY_ENTRIES = 50_000  # fewer are solved in Python integers within about 0.1 s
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
    if (apart := respell(column, odd, len(column), issubclass(kind, str))) is None:
        return None
    usual = column[neighbour(apart)]
    for row in apart:
        column[row] = usual
    return apart


def respell(
    cells: list[Any], among: Iterable[int], height: int, is_text: bool = True
) -> list[int] | None:
    """Those of some cells that stay odd; None once they are most of a column of that height."""
    odd = (at for at in among if not (is_text and _respell(cells, at)))
    found = list(islice(odd, height // 2 + 1))
    return found if 2 * len(found) <= height else None


def neighbour(odd: list[int]) -> int:
    """The row that stands in for the odd ones."""
    return min(set(range(len(odd) + 1)) - set(odd))


def _respell(column: list[Any], row: int) -> bool:
    """A decimal such as "1.5D0" stays, as "1.5e0", to be judged with its column."""
    with suppress(Unreadable):
        if isinstance(column[row], str) and (number := parse(column[row]))[1] is None:
            column[row] = number[0] if isinstance(number[0], str) else column[row]
            return isinstance(number[0], str)
    return False


def put_back(plain: Data, rows: Data, odd: Sequence[list[int]]) -> Data:
    """`plain`, which is used up, with the `odd` cells of each column taken from `rows`.

    Those are the rows that hold any.
    """

    def patched(matrix: Matrix, cells: RationalMatrix) -> Matrix:
        return _in_floats(matrix, cells, odd) or _in_integers(matrix, cells, odd)

    real = patched(plain.real, rows.real.rational())
    if rows.imaginary is None:
        return Data(real)
    zeros = exact_floats(np.zeros(plain.real.shape))
    return Data(real, patched(zeros, rows.imaginary.rational()))


def _in_floats(plain: Matrix, rows: RationalMatrix, odd: Sequence[list[int]]) -> FloatMatrix | None:
    """Keep a long table in doubles, if that leaves each odd cell as sharp as its column can be."""
    if not isinstance(plain, FloatMatrix) or plain.values.size < _MANY_ENTRIES:
        return None
    order, both = sorted(set().union(*odd)), vstack([plain.take(slice(1)), rows]).rational()
    given = np.broadcast_arrays(rows.numerators, rows.denominators, rows.radii)
    cells = []
    for column, at in enumerate(odd):
        is_written = both.written is not None and both.written[column] > 0
        balls = (field[np.searchsorted(order, at), column] for field in given)
        for row, top, bottom, radius in zip(at, *balls, strict=True):
            if abs(top) > bottom << DOUBLE_BITS or not radius < bottom << DOUBLE_BITS:
                return None
            middle, value, spread = Fraction(top, bottom), top / bottom, Fraction(radius, bottom)
            error = abs(middle - Fraction(value))
            if error > max(spread, plain.relative[column] * abs(value)):
                return None
            if is_written and not radius and meant_fraction(value) != middle:
                return None
            reach = nextafter(float(spread + error), inf) if radius else 0.0
            cells.append((row, column, value, reach))
    down, across, values, radii = map(list, zip(*cells, strict=True))
    plain.values[down, across], absolute = values, plain.absolute
    if (np.broadcast_to(absolute, plain.shape)[down, across] != radii).any():
        absolute = np.broadcast_to(absolute, plain.shape).copy()
        absolute[down, across] = radii
    roundoff = np.exp2(both.log2_roundoff)
    return FloatMatrix(plain.values, plain.relative, absolute, roundoff, both.written)


def _in_integers(plain: Matrix, rows: RationalMatrix, odd: Sequence[list[int]]) -> RationalMatrix:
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
