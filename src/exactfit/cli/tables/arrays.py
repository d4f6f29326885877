"""Tables in the files of NumPy, MATLAB and Parquet, and in any other set of named arrays."""

import re
from collections.abc import Mapping
from io import BytesIO
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactfit.cli.tables.files import MAX_UNPACKED_BYTES, ZIP, check_size
from exactfit.cli.tables.table import Table
from exactfit.errors import InputError, require
from exactfit.numbers import limits

_NAME_LISTS = "columns", "names", "feature_names"


def read(content: bytes, source: str) -> Table | None:
    if content.startswith(b"\x93NUMPY") or (content.startswith(ZIP) and b".npy" in content[:300]):
        kind, load = "NumPy arrays", _numpy
    elif content.startswith(b"MATLAB 5.0 MAT"):
        kind, load = "a MATLAB file", _matlab
    elif content.startswith(b"PAR1") and b"\0" in content:
        kind, load = "Parquet", _parquet
    else:
        return None
    try:
        arrays = load(BytesIO(content), source)
    except (InputError, ImportError):
        raise
    except Exception as error:  # the libraries, zipfile, zlib and the tokenizer each have their own
        cause = "it holds pickled objects; save text instead" if "pickle" in str(error) else error
        raise InputError(f"{source} cannot be read as {kind}: {cause}") from None
    return from_arrays(arrays, source)


def _numpy(file: BytesIO, source: str) -> dict[str, NDArray[Any]]:
    loaded = np.load(file, allow_pickle=False)
    named: dict[str, NDArray[Any]] = {}
    for name, array in [("", loaded)] if isinstance(loaded, np.ndarray) else loaded.items():
        fields = np.asarray(array).dtype.names
        named |= {field: array[field] for field in fields} if fields else {name: np.asarray(array)}
    return named


def _matlab(file: BytesIO, source: str) -> dict[str, NDArray[Any]]:
    from scipy.io import loadmat, whosmat

    sizes = (8 * prod(shape) for _, shape, _ in whosmat(file))
    check_size(sum(sizes), MAX_UNPACKED_BYTES, f"{source} unpacks to")
    saved = {k: v for k, v in loadmat(file, simplify_cells=True).items() if k[:2] != "__"}
    if len(saved) == 1 and isinstance(fields := next(iter(saved.values())), dict):
        saved = fields  # of a struct
    return {k: v.toarray() if hasattr(v, "toarray") else np.asarray(v) for k, v in saved.items()}


def _parquet(file: BytesIO, source: str) -> dict[str, NDArray[Any]]:
    pl = require("polars", "parquet")
    frame = pl.scan_parquet(file).select(pl.exclude(r"^__index_level_\d+__$"))  # of pandas
    limits.check_shape(frame.select(pl.len()).collect().item(), len(frame.collect_schema()), source)
    frame = frame.with_columns(pl.col(pl.Boolean).cast(pl.Int8))
    # Text keeps every digit of a decimal, and of an integer in a column with gaps.
    return {
        column.name: column.to_numpy()
        if column.dtype.is_float() or (column.dtype.is_integer() and not column.has_nulls())
        else column.cast(pl.String).fill_null("").to_numpy()
        for column in frame.collect()
    }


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
    targets, notes = range(0), []
    for name, array in arrays.items():
        if array.ndim == 0 and (height > 1 or str(array)[:1] == "{") and name.lower() != "y":
            notes.append(f"{source}: left out {name!r}, which is no column")
            continue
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
    return Table(source, header, columns, notes=notes, targets=targets)


def _names(name: str, width: int) -> list[str]:
    if re.fullmatch(r"(arr_\d+)?", name):
        return [""] * width
    stem = name.lower() if name in ("X", "Y") else name
    return [name] if width == 1 else [f"{stem}{index + 1}" for index in range(width)]
