"""Matrices of Python ints: to and from FLINT and floats, products and exact elimination.

Neither FLINT nor Python's arithmetic can be interrupted, so each step is first priced in nominal
seconds and put to `Effort.afford`. The prices were fitted to timings on random matrices of 3 to
600 rows and 60 to 800,000 bits, and are good to a factor of about two.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from flint import fmpz_mat, nmod_mat

from exactfit.numbers.matrix import FloatMatrix, Floats, Integers, Matrix
from exactfit.numbers.stacking import exact_floats
from exactfit.runtime.effort import Effort

_PRIME = 2**61 - 1
ENTRY_WORK = 5e-7  # to take one short entry to or from FLINT, or through a few steps of Python
_BIT_WORK = 1e-9  # for each bit that is stored: a price that keeps MOST_WORK within 4 GB
_PAIR_WORK = 1.5e-12  # for each pair of bits, in Python's schoolbook arithmetic
_KARATSUBA_BITS = 2100  # CPython's cutoff of 70 digits
FEW_TERMS = 8  # in a sum of short products, below which NumPy's loop beats the trip to FLINT


def longest(values: Integers) -> int:
    """The most bits of any entry."""
    return max(map(int.bit_length, values.ravel().tolist()), default=0)


def python_work(bits: float, other_bits: float) -> float:
    """A quotient or gcd of Python ints, which takes quadratic time; a product takes no longer."""
    return ENTRY_WORK + (bits + 64) * (other_bits + 64) * _PAIR_WORK


def testing_work(rows: int, unknowns: int, bits: float, data_bits: float) -> float:
    """The long arithmetic in Python of one gcd for a vector, and of its products with the rows."""
    karatsuba = (1 + min(bits, data_bits) / _KARATSUBA_BITS) ** (math.log2(3) - 2)
    return _PAIR_WORK * bits * (bits + rows * unknowns * data_bits * karatsuba)


def product_work(multiplications: float, bits: float, other_bits: float) -> float:
    """A product of matrices in FLINT, by the schoolbook or by residues."""
    words, other = 1 + bits / 64, 1 + other_bits / 64
    return float(multiplications * min(2e-9 * words * other, 4e-10 * ((words + other) / 2) ** 1.7))


def solve_work(size: int, columns: int, bits: int) -> float:
    """An exact solution in FLINT, whose entries are `size` times as long as those of the matrix."""
    return float(size * columns * (size + 40) * (1 + size * bits / 64) ** 1.5 * 3e-9)


def lifting_work(size: int, bits: int) -> float:
    """`solve_work` for one column, where FLINT may do better by Dixon's lifting."""
    return min(solve_work(size, 1, bits), size**3 * bits * (1 + bits / 64) * 1e-10)


def to_array(matrix: fmpz_mat) -> Integers:
    return np.array([*map(int, matrix.entries())], object).reshape(matrix.nrows(), matrix.ncols())


def to_flint(array: Any) -> fmpz_mat:
    return fmpz_mat(array.shape[0], array.shape[1], array.ravel().tolist())


def product(left: Integers, right: Integers, effort: Effort) -> Integers:
    """``left @ right``."""
    (rows, inner), columns = left.shape, right.shape[1]
    bits = longest(left), longest(right)
    if inner * python_work(*bits) < FEW_TERMS * ENTRY_WORK:
        effort.afford(rows * columns * ENTRY_WORK)
        return left @ right
    entries = left.size + right.size + rows * columns
    effort.afford(entries * ENTRY_WORK + product_work(left.size * columns, *bits))
    return to_array(to_flint(left) * to_flint(right))


def schur_complement(
    matrix: Integers, count: int, effort: Effort
) -> tuple[Integers, Integers, int]:
    """Of ``[[A, B], [C, D]]`` with A of size `count`: ``D - C A^-1 B`` and ``A^-1 B``.

    Both are numerators over the positive denominator that comes last. Raises ZeroDivisionError
    if A is singular.
    """
    top, rest = matrix[:count], matrix[count:]
    if not count:
        return rest, top, 1
    effort.afford(top.size * ENTRY_WORK + solve_work(count, top.shape[1] - count, longest(top)))
    quotients: Any = to_flint(top[:, :count]).solve(to_flint(top[:, count:]))
    numerators, scale = quotients.numer_denom()
    solution, corner = to_array(numerators), rest[:, count:]
    effort.afford(corner.size * python_work(longest(corner), scale.bit_length()) / 2)
    return corner * int(scale) - product(rest[:, :count], solution, effort), solution, int(scale)


def common_multiple(values: Iterable[int], effort: Effort) -> int:
    common = 1
    for value in set(values):
        effort.afford(python_work(common.bit_length(), value.bit_length()))
        common = math.lcm(common, value)
    return common


def whole_columns(matrix: Matrix, effort: Effort) -> tuple[Integers, Integers]:
    """The midpoints as integers, and the denominator of each column."""
    if isinstance(matrix, FloatMatrix):
        effort.afford(matrix.values.size * ENTRY_WORK)
        matrix = exact_floats(matrix.values)
    exact = matrix.rational()
    if len(exact.denominators) == 1:
        return exact.numerators, exact.denominators[0]
    common = np.array([common_multiple(each, effort) for each in exact.denominators.T], object)
    return _over(common, exact.numerators, exact.denominators, effort), common


def whole_matrix(matrix: Matrix, effort: Effort) -> tuple[Integers, int]:
    """The midpoints as integers over a common denominator."""
    integers, denominators = whole_columns(matrix, effort)
    common = common_multiple(denominators, effort)
    return _over(common, integers, denominators, effort), common


def _over(common: Any, numerators: Integers, denominators: Integers, effort: Effort) -> Integers:
    """The numerators over a multiple of their denominators."""
    growth = longest(np.array(common, object)) - int(denominators.min()).bit_length()
    each = python_work(growth, max(longest(numerators), longest(denominators)))
    effort.afford(numerators.size * (each + growth * _BIT_WORK))
    return np.asarray(numerators * (common // denominators))


def whole(values: Floats, exponents: Any = 0) -> Integers:
    """``values * 2^exponents`` as Python ints, rounded down."""
    mantissas, own = np.frexp(values)
    shifts = np.where(values == 0, 0, own + np.asarray(exponents, np.int64) - 53)
    digits = np.ldexp(mantissas, 53).astype(np.int64) >> np.clip(-shifts, 0, 63)
    return digits.astype(object) << np.maximum(shifts, 0).astype(object)


def to_float(value: int, exponent: int = 0) -> float:
    """``value * 2^exponent``, or an infinity."""
    spare = max(0, value.bit_length() - 64)
    try:
        return math.ldexp(value >> spare, exponent + spare)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def is_regular(matrix: Integers, effort: Effort) -> bool:
    """True proves that a square matrix has an inverse. False errs about once in 2^61."""
    effort.afford(matrix.size * ENTRY_WORK + product_work(len(matrix) ** 3, 0, 0))
    return bool(nmod_mat(to_flint(matrix), _PRIME).rank() == len(matrix))


def independent_rows(rows: list[list[int]]) -> list[int]:
    """The first rows that are independent modulo a prime, and hence over the rationals."""
    echelon, rank = nmod_mat(rows, _PRIME).transpose().rref()
    pivots, column = [], 0
    for row in range(rank):
        while echelon[row, column] == 0:
            column += 1
        pivots.append(column)
    return pivots
