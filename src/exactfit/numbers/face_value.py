"""Numbers taken at face value: a float is its binary value, and text is what it says."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactfit.numbers.arrays import is_machine_type
from exactfit.numbers.matrix import Data, FloatMatrix, Integers, Matrix
from exactfit.numbers.stacking import exact_floats, hstack, vstack


def machine_array(obj: Any) -> NDArray[Any] | None:
    """The input as an array of machine numbers, if that loses nothing."""
    if isinstance(obj, np.ma.MaskedArray):
        return None
    try:
        array = np.asarray(obj)
    except (ValueError, TypeError):
        return None
    if not is_machine_type(array.dtype):
        return None
    if array is obj and array.dtype.kind in "fc":
        return array
    # NumPy rounds large integers that share a list with floats.
    fits = array.size == 0 or (np.abs(array).max() < 2**53 and array.real.min() > -(2**53))
    return array if fits else None


def is_written(obj: Any) -> bool:
    """Whether to read with ``exact=True``, which keeps every digit of text."""
    return not isinstance(obj, Data) and machine_array(obj) is None


def whole_columns(matrix: Matrix) -> tuple[Integers, Integers]:
    """The midpoints as integers, and the denominator of each column."""
    exact = (exact_floats(matrix.values) if isinstance(matrix, FloatMatrix) else matrix).rational()
    if len(exact.denominators) == 1:
        return exact.numerators, exact.denominators[0]
    common = np.array([math.lcm(*set(column)) for column in exact.denominators.T.tolist()], object)
    return exact.numerators * (common // exact.denominators), common


def whole_matrix(matrix: Matrix) -> tuple[Integers, int]:
    """The midpoints as integers over their least common denominator."""
    integers, denominators = whole_columns(matrix)
    common = math.lcm(*denominators)
    integers = integers * (common // denominators)
    divisor = math.gcd(common, *integers.flat)
    return integers // divisor, common // divisor


def stacked_parts(data: Data, both_parts: bool) -> Matrix:
    """The real parts above the imaginary ones; with `both_parts`, beside those of i times them."""
    imaginary = data.imaginary or exact_floats(np.zeros(data.real.shape))
    left = vstack([data.real, imaginary])
    if not both_parts:
        return left
    negated: Matrix
    if isinstance(imaginary, FloatMatrix):
        negated = replace(imaginary, values=-imaginary.values)
    else:
        negated = replace(imaginary, numerators=-imaginary.numerators)
    return hstack([Data(left), Data(vstack([negated, data.real]))]).real
