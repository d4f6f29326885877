"""Floats that print as short decimals, such as 6.78, found with no Python object per entry."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactfit.numbers.matrix import Counts, Floats
from exactfit.numbers.precision import ColumnDigits, has_short_repr

BLOCK = 1 << 15  # entries that stay in the cache between two looks
HEAD = 8  # rows; one random float in 14 prints short, so these dismiss a column of them

# A random float prints k digits short of its length about once in 10**k times. These are the
# digits that must be missing, in all, from a column beside long ones, and from a whole table.
_MISSING_IN_COLUMN = 6
_MISSING_IN_TABLE = 3

_NARROW, _GLANCE = 16, 3  # columns and rows that Python looks over sooner than NumPy
_REACH = 308
_TENS = np.array([float(f"1e{k}") for k in (*range(_REACH + 1), *range(-_REACH, 0))])
_SLACK = np.where(np.arange(len(_TENS)) <= 22, 0, 2.0**-51)  # only these powers are doubles
_TINY = 1e-290  # smaller floats are left as they are
_DIGITS = {2: 3, 4: 6, 8: 15}  # that survive a trip through a float of so many bytes
_PLAIN_LEADS = 16  # up to here `repr` ends a whole number in ".0"


def leads(values: Floats) -> Counts:
    """The least k with ``|value| < 10**k``."""
    return np.floor(np.log10(np.maximum(np.abs(values), _TINY)) + 1).astype(np.int64)


def rounded(values: Floats, places: Counts) -> Floats:
    """The integers nearest to ``values * 10**places``."""
    return np.rint(values * _TENS[places])


def _prints_in(array: NDArray[Any], digits: Any, finest: Any = None) -> NDArray[np.bool_]:
    """Which floats are the nearest to a decimal of so many digits that ends by place `finest`."""
    values = array.astype(np.float64, copy=False)
    places = digits - leads(values)
    if finest is not None:
        places = np.minimum(places, -finest)
    scales = _TENS[places]
    with np.errstate(over="ignore"):
        nearest = np.rint(values * scales) / scales
        if array.itemsize < 8:
            return nearest.astype(array.dtype) == array
    return np.abs(nearest - values) <= _SLACK[places] * np.abs(values)


def are_short(doubles: list[float]) -> bool:
    """Whether 15 digits tell each of a few doubles."""
    for value in doubles:  # noqa: SIM110  (a generator takes twice as long)
        if float(f"{value:.15g}") != value:
            return False
    return True


def short_columns(
    array: NDArray[Any], columns: NDArray[np.intp], beside_long: bool = False
) -> dict[int, ColumnDigits]:
    """Those of the `columns` that print too short for chance, with the statistics of that text.

    >>> found = short_columns(np.array([[6.78, 1 / 3], [12.5, 0.5]]), np.arange(2))
    >>> list(found), found[0].digits, found[0].finest
    ([0], 3, -2)
    """
    most = _DIGITS[array.itemsize]
    is_narrow = array.itemsize == 8 and array.shape[1] <= _NARROW
    if is_narrow and not any(map(are_short, array[:_GLANCE].T.tolist())):
        return {}
    head = array[:HEAD] if len(columns) == array.shape[1] else array[:HEAD, columns]
    if is_alone := not beside_long and has_short_repr(head.flat, most):
        kept = columns
    else:
        allowed = most + 1 + _MISSING_IN_COLUMN // -len(head)
        if allowed < 1 or not len(kept := columns[_prints_in(head, allowed).all(axis=0)]):
            return {}
    found = _measured(array, kept, most)

    def missing(column: int) -> int:
        """Equal entries and zeros are no further evidence."""
        if (each := most + 1 - found[column].kept) >= _MISSING_IN_COLUMN:
            return each
        return each * len(set(array[:BLOCK, column].tolist()) - {0})

    evidence = {column: missing(column) for column in found}
    if is_alone and len(found) == len(columns) and sum(evidence.values()) >= _MISSING_IN_TABLE:
        return found
    return {column: found[column] for column in found if evidence[column] >= _MISSING_IN_COLUMN}


def _measured(array: NDArray[Any], columns: NDArray[np.intp], most: int) -> dict[int, ColumnDigits]:
    """Few rows are taken apart: only those that are longer or finer than all before them."""
    is_short, lengths = _lengths(array[:HEAD, columns], most)
    largest, least = np.zeros(len(columns)), np.full(len(columns), np.inf)
    step = max(1, BLOCK // len(columns))
    for start in range(0, len(array), step):
        block = np.abs(array[start : start + step, columns])
        largest = np.maximum(largest, block.max(axis=0))
        least = np.minimum(least, np.where(block > 0, block, np.inf).min(axis=0))
        if len(array) > HEAD:
            fits = _prints_in(block, lengths[0], -lengths[1]) | ~is_short
            if not fits.all():
                stay_short, more = _lengths(block[~fits.all(axis=1)], most)
                is_short, lengths = is_short & stay_short, np.maximum(lengths, more)
        if not is_short.any():
            return {}
    is_short &= (least > _TINY) & (largest > 0)
    tops, bottoms = leads(np.where(is_short, [largest, least], 1.0)).tolist()
    found = {}
    for index in np.flatnonzero(is_short).tolist():
        digits, places = kept, places_kept = lengths[:, index].tolist()
        top, bottom = tops[index], bottoms[index]
        if top <= _PLAIN_LEADS:
            digits, places = max(digits, top + 1), max(places, 1)
        found[int(columns[index])] = ColumnDigits(
            digits, kept, -places, -places_kept, top, bottom, False
        )
    return found


def _lengths(array: NDArray[Any], most: int) -> tuple[Any, Counts]:
    """Which columns print in `most` digits; and the most digits and places of each, in two rows."""
    values = array.astype(np.float64, copy=False)
    lead = leads(values)
    mantissas, kept = rounded(values, most - lead), np.full(values.shape, most)
    for zeros in (8, 4, 2, 1):
        shorter = mantissas / _TENS[zeros]
        ends_so = shorter == np.rint(shorter)
        mantissas, kept = np.where(ends_so, shorter, mantissas), kept - zeros * ends_so
    lengths = np.array([kept, kept - lead]).max(axis=1, where=values != 0, initial=-_REACH)
    return _prints_in(array, most).all(axis=0), np.maximum(lengths, [[1], [-_REACH]])
