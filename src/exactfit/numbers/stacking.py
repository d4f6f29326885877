"""Matrices side by side or one above another. Mixed kinds become rational."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactfit.numbers.matrix import Counts, Data, FloatMatrix, Matrix, RationalMatrix


def exact_floats(values: NDArray[np.float64]) -> FloatMatrix:
    """Doubles that are meant exactly."""
    width = values.shape[1]
    return FloatMatrix(values, np.zeros(width), np.zeros((1, width)), np.zeros(width))


def hstack(parts: Sequence[Data]) -> Data:
    """Join tables of equal height. Names survive if every part has them."""
    imaginary = None
    if any(part.imaginary is not None for part in parts):
        imaginary = _beside(
            [part.imaginary or exact_floats(np.zeros(part.real.shape)) for part in parts]
        )
    names = tuple(name for part in parts for name in part.names or ())
    named = all(part.names for part in parts)
    return Data(_beside([part.real for part in parts]), imaginary, names if named else None)


def interleave(parts: Sequence[Data], positions: Sequence[Sequence[int]]) -> Data:
    """Join tables so that the columns of each land at its `positions`."""
    if len(parts) == 1:
        return parts[0]
    joined, order = hstack(parts), np.argsort(np.concatenate(positions))
    imaginary = joined.imaginary and joined.imaginary.take(columns=order)
    return Data(joined.real.take(columns=order), imaginary)


def vstack(parts: Sequence[Matrix]) -> Matrix:
    """Join matrices of equal width. Each column takes its coarsest roundoff."""
    if len(parts) == 1:
        return parts[0]
    heights, written = [part.shape[0] for part in parts], None
    if digits := _written(parts):
        is_long = [part.inexact_columns & (d == 0) for part, d in zip(parts, digits, strict=True)]
        written = np.where(np.any(is_long, axis=0), 0, np.max(digits, axis=0))
    floats = [part for part in parts if isinstance(part, FloatMatrix)]
    if len(floats) == len(parts):
        relative = np.min([part.relative for part in floats], axis=0)
        return FloatMatrix(
            np.vstack([part.values for part in floats]),
            relative,
            _above([_absolute_beyond(part, relative) for part in floats], heights),
            np.max([part.roundoff for part in floats], axis=0),
            written,
        )
    rationals = [part.rational() for part in parts]
    return RationalMatrix(
        np.vstack([part.numerators for part in rationals]),
        _above([part.denominators for part in rationals], heights),
        _above([part.radii for part in rationals], heights),
        np.max([part.log2_roundoff for part in rationals], axis=0),
        written,
    )


def _written(parts: Sequence[Matrix]) -> list[Counts]:
    if all(part.written is None for part in parts):
        return []
    return [np.zeros(p.shape[1], np.int64) if p.written is None else p.written for p in parts]


def _absolute_beyond(part: FloatMatrix, relative: NDArray[np.float64]) -> NDArray[np.float64]:
    """The absolute radii that make up for lowering the relative ones to `relative`."""
    if (part.relative == relative).all():
        return part.absolute
    return ((part.relative - relative) * np.abs(part.values) + part.absolute) * (1 + 2.0**-50)


def _beside(parts: Sequence[Matrix]) -> Matrix:
    if len(parts) == 1:
        return parts[0]
    written = np.concatenate(digits) if (digits := _written(parts)) else None
    floats = [part for part in parts if isinstance(part, FloatMatrix)]
    if len(floats) == len(parts):
        return FloatMatrix(
            np.hstack([part.values for part in floats]),
            np.hstack([part.relative for part in floats]),
            _side_by_side([part.absolute for part in floats]),
            np.hstack([part.roundoff for part in floats]),
            written,
        )
    rationals = [part.rational() for part in parts]
    return RationalMatrix(
        np.hstack([part.numerators for part in rationals]),
        _side_by_side([part.denominators for part in rationals]),
        _side_by_side([part.radii for part in rationals]),
        np.hstack([part.log2_roundoff for part in rationals]),
        written,
    )


def _side_by_side(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    height = max(map(len, arrays))
    return np.concatenate([array.repeat(height // len(array), axis=0) for array in arrays], axis=1)


def _above(arrays: Sequence[NDArray[Any]], heights: Sequence[int]) -> NDArray[Any]:
    if all(len(array) == 1 and (array == arrays[0]).all() for array in arrays):
        return arrays[0]
    width = arrays[0].shape[1]
    pairs = zip(arrays, heights, strict=True)
    return np.vstack([np.broadcast_to(array, (height, width)) for array, height in pairs])
