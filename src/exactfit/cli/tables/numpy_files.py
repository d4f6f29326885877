"""Tables in NumPy's files, and any other set of named arrays."""

import re
from collections.abc import Mapping
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactfit.cli.tables.table import Table
from exactfit.errors import InputError
from exactfit.numbers import limits

_NAME_LISTS = "columns", "names", "feature_names"


def recognises(content: bytes) -> bool:
    is_archive = content.startswith(b"PK\x03\x04") and b".npy" in content[:300]
    return is_archive or content.startswith(b"\x93NUMPY")


def read(content: bytes, source: str) -> Table:
    try:
        loaded = np.load(BytesIO(content), allow_pickle=False)
        arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except Exception as error:  # NumPy, zipfile, zlib and the tokenizer each have their own
        cause = "it holds pickled objects; save text instead" if "pickle" in str(error) else error
        raise InputError(f"{source} cannot be read as NumPy arrays: {cause}") from None
    named: dict[str, NDArray[Any]] = {}
    for name, array in arrays.items():
        array = np.asarray(array)
        if array.dtype.names:
            named |= {field: array[field] for field in array.dtype.names}
        else:
            named[name] = array
    return from_arrays(named, source)


def from_arrays(arrays: Mapping[str, NDArray[Any]], source: str) -> Table:
    """Put arrays side by side. Beside a single value, a flat array is one row."""
    listed = next((name for name in _NAME_LISTS if name in arrays), None)
    if not any(array.ndim == 2 for array in arrays.values()) and len(arrays) != 3:
        listed = None
    given = [str(name) for name in arrays[listed].flat] if listed else []
    arrays = {name: array for name, array in arrays.items() if name != listed}
    height = max((len(array) for array in arrays.values() if array.ndim == 2), default=None)
    if height is None and any(a.size == 1 for name, a in arrays.items() if name.lower() == "y"):
        height = 1
    if height is None:
        height = max((array.size for array in arrays.values()), default=0)

    header: list[str] = []
    columns: list[Any] = []
    targets = range(0)
    for name, array in arrays.items():
        if array.ndim == 0 and height > 1:
            continue  # a setting saved beside the table
        if array.ndim < 2:
            array = array.reshape((1, -1) if height == 1 else (-1, 1))
        if array.ndim > 2 or len(array) != height:
            raise InputError(
                f"{source}: {repr(name) if name else 'the array'} has the shape {array.shape},"
                f" but a table of {height} rows is needed"
            )
        width = array.shape[1]
        limits.check_shape(height, len(columns) + width, source)
        if name.lower() == "y" and width > 1:
            targets = range(len(columns), len(columns) + width)
        columns.extend(array.T.astype(str).tolist() if array.dtype.kind == "S" else array.T)
        header += given if len(given) == width and name.lower() != "y" else _names(name, width)
    limits.check_shape(height, len(columns), source)
    return Table(source, header, columns, targets=targets)


def _names(name: str, width: int) -> list[str]:
    if re.fullmatch(r"(arr_\d+)?", name):
        return [""] * width
    stem = name.lower() if name in ("X", "Y") else name
    return [name] if width == 1 else [f"{stem}{index + 1}" for index in range(width)]
