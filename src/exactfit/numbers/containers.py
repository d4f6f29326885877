"""Lists, arrays, frames and other libraries' matrices, taken apart without rounding an entry."""

from collections.abc import Iterable, Mapping, Set
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactfit.errors import InputError
from exactfit.numbers import limits
from exactfit.numbers.objects import library_of


class Frame(NamedTuple):
    """Columns that each have their own type."""

    columns: list[Any]
    names: tuple[str, ...] | None


def as_frame(obj: Any, name: str) -> Frame | None:
    """The columns of a pandas or Polars frame, a dict or a structured array; else None."""
    if isinstance(obj, Mapping) and library_of(obj) != "scipy":
        labels = list(obj)
        columns = [column if is_container(column) else [column] for column in obj.values()]
    elif isinstance(obj, np.ndarray) and obj.dtype.names:
        labels, columns = list(obj.dtype.names), [obj[field] for field in obj.dtype.names]
    elif hasattr(obj, "iloc") and hasattr(obj, "columns"):
        limits.check_shape(obj.shape[0], obj.shape[1], name)
        labels, columns = list(obj.columns), [column for _, column in obj.items()]
    elif library_of(obj) == "polars" and hasattr(obj, "get_columns"):
        labels, columns = obj.columns, obj.get_columns()
    else:
        return None
    numbered = labels == list(range(len(labels)))  # what pandas calls columns with no name
    return Frame(columns, None if numbered else tuple(map(str, labels)))


def series_name(obj: Any) -> tuple[str] | None:
    name = getattr(obj, "name", None) if library_of(obj) in ("pandas", "polars") else None
    return (name,) if name and isinstance(name, str) else None


def unpack(obj: Any, name: str) -> list[Any] | NDArray[Any] | None:
    """The items of a container as a list or a plain array; None for a single value."""
    if type(obj) is np.ndarray or type(obj) is list:
        return obj
    if not is_container(obj):
        return None
    if isinstance(obj, Set | Mapping):
        raise InputError(f"{name} is a {type(obj).__name__}, which has no order; pass a list")
    if isinstance(obj, np.ma.MaskedArray) and np.ma.is_masked(obj):
        entries = np.array(list(obj.data.flat), object).reshape(obj.shape)
        return np.where(obj.mask, np.array(None), entries)
    if library_of(obj) == "polars" and hasattr(obj, "to_list"):
        machine = obj.dtype.is_float() or (obj.dtype.is_integer() and "128" not in str(obj.dtype))
        return obj.to_numpy() if machine and not obj.has_nulls() else obj.to_list()
    if hasattr(obj, "toarray"):
        limits.check_shape(obj.shape[0], obj.shape[-1] if obj.ndim > 1 else 1, name)
        return obj.toarray()
    if library_of(obj) in ("flint", "mpmath", "sympy") and hasattr(obj, "tolist"):
        return obj.tolist()
    if hasattr(obj, "__array__"):
        return np.asarray(obj)
    return list(islice(obj, limits.MAX_ROWS + 1))


def is_container(obj: Any) -> bool:
    if isinstance(obj, list | tuple):
        return True
    if isinstance(obj, str | bytes | int | float | np.generic | type):
        return False
    if isinstance(obj, np.ndarray):
        return obj.ndim > 0
    return isinstance(obj, Iterable) or hasattr(obj, "tolist") or hasattr(obj, "__array__")


def flatten(rows: list[Any], name: str) -> tuple[list[Any] | NDArray[Any], int]:
    """The entries of a list of rows, row by row, and the width. Arrays of one type stay arrays."""
    entries: list[Any] = []
    width = 0
    for index, row in enumerate(rows):
        items = unpack(row, f"{name}, row {index},")
        if items is None or getattr(items, "ndim", 1) != 1:
            raise InputError(f"{name}, row {index}: expected a flat row of numbers")
        if index == 0:
            width = len(items)
            limits.check_shape(len(rows), width, name)
            if isinstance(row, np.ndarray) and all(_alike(other, row) for other in rows):
                return np.concatenate(rows), width
        if len(items) != width:
            raise InputError(
                f"{name}, row {index}: its length is {len(items)}, but that of row 0 is {width}"
            )
        entries.extend(items)
    return entries, width


def _alike(row: Any, first: NDArray[Any]) -> bool:
    return type(row) is np.ndarray and row.dtype == first.dtype and row.shape == first.shape
