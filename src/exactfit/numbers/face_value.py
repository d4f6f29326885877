"""Numbers taken at face value: a float is its binary value, and text is what it says."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactfit.numbers.arrays import is_machine_type
from exactfit.numbers.matrix import Data, FloatMatrix, Floats, Integers, Matrix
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


def float_parts(matrix: Matrix) -> tuple[Floats, NDArray[Any]]:
    """The midpoints as ``mantissas * 2^exponents``, to four roundoffs, whatever their size."""
    if isinstance(matrix, FloatMatrix):
        return np.frexp(matrix.values)

    def leading(values: Integers) -> tuple[Floats, NDArray[Any]]:
        spare = np.maximum(bit_lengths(values) - 64, 0)
        return (values >> spare.astype(object) if spare.any() else values).astype(float), spare

    (tops, up), (bottoms, down) = leading(matrix.numerators), leading(matrix.denominators)
    mantissas, exponents = np.frexp(tops / bottoms)
    return mantissas, exponents + up - down


def float_columns(matrix: Matrix) -> tuple[Floats, NDArray[Any]]:
    """As `float_parts`, with one exponent for each column. Doubles are not copied."""
    if isinstance(matrix, FloatMatrix):
        return matrix.values, np.zeros(matrix.shape[1], np.int64)
    mantissas, exponents = float_parts(matrix)
    tops = np.where(mantissas == 0, exponents.min(), exponents).max(axis=0)
    return np.ldexp(mantissas, exponents - tops), tops


def bit_lengths(values: Integers) -> NDArray[np.int64]:
    return np.array([*map(int.bit_length, values.ravel().tolist())]).reshape(values.shape)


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
