"""Whatever a user passes as a matrix, a vector or an option, read into exact balls."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from exactfit.errors import InputError
from exactfit.numbers import limits
from exactfit.numbers.arrays import is_machine_type, read_array, read_floats
from exactfit.numbers.containers import as_frame, flatten, is_container, series_name, unpack
from exactfit.numbers.decimals import Place
from exactfit.numbers.grammar import is_number
from exactfit.numbers.matrix import Data, FloatMatrix, Matrix, RationalMatrix, exact_ratios
from exactfit.numbers.peers import known_digits
from exactfit.numbers.precision import DOUBLE_DIGITS, FEW_ROWS
from exactfit.numbers.sparse import read_sparse
from exactfit.numbers.tables import read_columns, read_entries
from exactfit.numbers.written import as_written

__all__ = [
    "as_design",
    "as_fraction",
    "as_matrix",
    "as_targets",
    "as_vector",
    "as_written",
    "from_columns",
    "is_number",
    "may_be_round",
]

Flat = Literal["row", "column"] | None


def as_matrix(
    obj: Any, name: str = "X", *, exact: bool = False, flat: Flat = None, like: Data | None = None
) -> Data:
    """Read a table with one row per sample.

    `flat` says what a 1-D input stands for. Short entries such as "0.5" may take the precision
    of the table `like`. An array of doubles is not copied, so the result must not be written to.

    >>> as_matrix([["1/3", 2**70], ["0.25", 1]], exact=True).real.rational().midpoints()[:, 0]
    array([Fraction(1, 3), Fraction(1, 4)], dtype=object)
    >>> as_matrix([[1.5, 2.5], [0.5, float("nan")]])
    Traceback (most recent call last):
    exactfit.errors.InputError: X, row 1, column 1: nan is not a finite number
    """
    return _read(obj, name, exact, flat, like, _place_in(name))


def as_design(obj: Any, *, exact: bool, flat: Flat) -> Data:
    """`as_matrix` for the X of `solve`, which stays sparse if it is large."""
    sparse = read_sparse(obj, "X", exact)
    return Data(sparse) if sparse else as_matrix(obj, exact=exact, flat=flat)


def as_vector(obj: Any, name: str = "y", *, exact: bool = False, like: Data | None = None) -> Data:
    """Read one number, or one for each row, as a table of one column.

    >>> as_vector("1.5e-3").real.shape, as_vector([1, 2, 3]).real.shape
    ((1, 1), (3, 1))
    """
    data = _read_targets(obj, name, exact, "column", like, lambda row, _: f"{name}, row {row}")
    rows, columns = data.real.shape
    if columns != 1:
        raise InputError(f"{name} must be one column of numbers, but it is {rows} by {columns}")
    return data


def as_targets(obj: Any, name: str, *, exact: bool, flat: Flat, like: Data) -> Data:
    """Read a table of targets for the samples `like`."""
    return _read_targets(obj, name, exact, flat, like, _place_in(name))


def may_be_round(targets: Data) -> bool:
    """Whether short targets beside a long X can be round numbers, not rounded ones.

    Sums of long numbers are long. A constant, or one or two rows, may still be exactly 0.5.
    """
    matrix = targets.real
    values = matrix.values if isinstance(matrix, FloatMatrix) else matrix.numerators
    return len(values) <= FEW_ROWS or bool((values == values[0]).all())


def _read_targets(
    obj: Any, name: str, exact: bool, flat: Flat, like: Data | None, place: Place
) -> Data:
    alone = _read(obj, name, exact, flat, None, place)
    if like is None or isinstance(obj, Iterator) or not may_be_round(alone):
        return alone
    if not any(map(_may_borrow, (alone.real, alone.imaginary or alone.real))):
        return alone
    return _read(obj, name, exact, flat, like, place)


def _may_borrow(matrix: Matrix) -> bool:
    """Short decimals may. Floats that are good to their last bit, and long decimals, may not."""
    if isinstance(matrix, FloatMatrix):
        return bool(matrix.absolute.any())
    if matrix.is_exact:
        return False
    pairs = zip(matrix.numerators[0], matrix.radii[0], strict=True)
    is_float = bool(np.isfinite(matrix.log2_roundoff).any())  # as long as its context says
    return is_float or any(known_digits(*pair) <= DOUBLE_DIGITS[-1] for pair in pairs)


def as_fraction(obj: Any, name: str) -> Fraction:
    """Read one real number as it is meant: 0.3 is three tenths, and a ball is its midpoint.

    >>> as_fraction(0.3, "noise"), as_fraction("-3/7", "bounds")
    (Fraction(3, 10), Fraction(-3, 7))
    """
    if is_container(obj):
        raise InputError(f"{name} must be a single number, not a {type(obj).__name__}")
    if type(obj) is int and obj.bit_length() <= limits.MAX_BITS:
        return Fraction(obj)
    data = _read(obj, name, True, "column", None, lambda *_: name)
    if data.imaginary is not None and data.imaginary.rational().numerators.any():
        raise InputError(f"{name} must be a real number")
    return data.real.rational().midpoints()[0, 0]


def from_columns(
    columns: Sequence[Any],
    *,
    exact: bool = False,
    names: Sequence[str] | None = None,
    place: Place | None = None,
    like: Data | None = None,
    name: str = "the table",
) -> Data:
    """Read columns that are each a list of texts or objects, or an array.

    `place(row, column)` gives the words for where a bad entry is.

    >>> from_columns([["1", "2"], ["0.5", "abc"]], names=["a", "b"])
    Traceback (most recent call last):
    exactfit.errors.InputError: the table, row 1, column 'b': 'abc' is not a number
    """
    limits.check_shape(1, len(columns), name)
    unpacked: list[Any] = []
    for index, column in enumerate(columns):
        label = f"{name}, column {repr(names[index]) if names else index}"
        items = unpack(column, label)
        if items is None or getattr(items, "ndim", 1) != 1:
            raise InputError(f"{label}: expected a flat column of numbers")
        if unpacked and len(items) != len(unpacked[0]):
            raise InputError(
                f"{label}: its length is {len(items)}, but that of the first is {len(unpacked[0])}"
            )
        limits.check_shape(len(items), len(columns), name)
        unpacked.append(items)
    data = read_columns(unpacked, exact, [like] if like else [], place or _place_in(name, names))
    return replace(data, names=tuple(names)) if names else data


def _place_in(name: str, names: Sequence[str] | None = None) -> Place:
    return lambda row, column: (
        f"{name}, row {row}, column {repr(names[column]) if names else column}"
    )


def _read(obj: Any, name: str, exact: bool, flat: Flat, like: Data | None, place: Place) -> Data:
    if isinstance(obj, FloatMatrix | RationalMatrix):
        obj = Data(obj)
    if isinstance(obj, Data):
        if not exact:
            return obj
        imaginary = obj.imaginary and _made_exact(obj.imaginary, place)
        return Data(_made_exact(obj.real, place), imaginary, obj.names)
    if type(obj) is not list and (frame := as_frame(obj, name)):
        return from_columns(frame.columns, exact=exact, names=frame.names, like=like, name=name)

    items = unpack(obj, name)
    items = [obj] if items is None else items
    if isinstance(items, np.ndarray):
        shape = items.shape or (1,)
    elif items and is_container(items[0]):
        rows = len(items)
        items, width = flatten(items, name)
        shape = rows, width
    else:
        shape = (len(items),)
    rows, width = _two_dimensions(shape, name, flat)

    if not isinstance(items, np.ndarray):
        data = read_entries(items, width, exact, like, place)
    elif is_machine_type(items.dtype):
        data = read_array(items.reshape(rows, width), exact, place, [like] if like else [])
    else:
        data = read_entries(list(items.flat), width, exact, like, place)
    names = series_name(obj) if flat == "column" else None
    return replace(data, names=names) if names else data


def _two_dimensions(shape: tuple[int, ...], name: str, flat: Flat) -> tuple[int, int]:
    if len(shape) > 2:
        raise InputError(f"{name} has {len(shape)} dimensions, but a table has two")
    if len(shape) == 1:
        if flat is None and shape[0]:
            raise InputError(
                f"{name} must have two dimensions: write [[a, b, c]] for one row,"
                " or [[a], [b], [c]] for one column"
            )
        shape = (1, shape[0]) if flat == "row" else (shape[0], 1)
    limits.check_shape(shape[0], shape[1], name)
    return shape[0], shape[1]


def _made_exact(matrix: Matrix, place: Place) -> Matrix:
    if matrix.is_exact:
        return matrix
    if isinstance(matrix, FloatMatrix):
        return read_floats(matrix.values, True, place)
    return exact_ratios(matrix.numerators, matrix.denominators)
