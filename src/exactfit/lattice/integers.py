"""Matrices of Python ints: to and from FLINT and floats, and exact elimination."""

import math
from typing import Any

import numpy as np
from flint import fmpz_mat, nmod_mat

from exactfit.numbers.matrix import Floats, Integers

_PRIME = 2**61 - 1


def to_array(matrix: fmpz_mat) -> Integers:
    return np.array([*map(int, matrix.entries())], object).reshape(matrix.nrows(), matrix.ncols())


def to_flint(array: Any) -> fmpz_mat:
    return fmpz_mat(array.shape[0], array.shape[1], array.ravel().tolist())


def schur_complement(matrix: Integers, count: int) -> tuple[Integers, Integers, int]:
    """Of ``[[A, B], [C, D]]`` with A of size `count`: ``D - C A^-1 B`` and ``A^-1 B``.

    Both are numerators over the positive denominator that comes last. Raises ZeroDivisionError
    if A is singular.
    """
    top, rest = matrix[:count], matrix[count:]
    if not count:
        return rest, top, 1
    quotients: Any = to_flint(top[:, :count]).solve(to_flint(top[:, count:]))
    solution, scale = quotients.numer_denom()
    complement = rest[:, count:] * int(scale) - to_array(to_flint(rest[:, :count]) * solution)
    return complement, to_array(solution), int(scale)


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


def is_regular(matrix: Integers) -> bool:
    """True proves that a square matrix has an inverse. False errs about once in 2^61."""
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
