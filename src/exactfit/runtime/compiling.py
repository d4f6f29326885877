"""How kernels are compiled and cached."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeAlias, get_args, get_origin

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from exactfit.numbers.matrix import Floats

# What a kernel's arguments may be, besides int, float, bool and tuples. All arrays are C-ordered.
Line: TypeAlias = Annotated[Floats, types.float64[::1]]
Grid: TypeAlias = Annotated[Floats, types.float64[:, ::1]]
ReadOnlyGrid: TypeAlias = Annotated[Floats, types.Array(types.float64, 2, "C", readonly=True)]
Cube: TypeAlias = Annotated[Floats, types.float64[:, :, ::1]]
Counts: TypeAlias = Annotated[NDArray[np.int64], types.int64[::1]]
BitPlanes: TypeAlias = Annotated[NDArray[np.uint8], types.uint8[:, :, ::1]]

_HERE = Path(__file__).parent
_njit: Any = numba.njit


@cache
def _checksum(source: str) -> int:
    return zlib.crc32(Path(source).read_bytes())


def _stamp(function: Any) -> int:
    """A checksum of the other files whose code is compiled into `function`."""
    stamp = _checksum(str(_HERE / "simd.py"))
    for name in function.__code__.co_names:
        callee = getattr(function.__globals__.get(name), "py_func", None)
        if callee is not None:
            inner = f"{_checksum(callee.__code__.co_filename)} {callee.__qualname__}"
            stamp = zlib.crc32(inner.encode(), stamp)
    return stamp


def _native(annotation: Any) -> Any:
    if get_origin(annotation) is tuple:
        return types.Tuple([_native(item) for item in get_args(annotation)])
    scalars = {int: types.int64, float: types.float64, bool: types.boolean}
    return annotation.__metadata__[0] if get_origin(annotation) else scalars[annotation]


def kernel(function: Callable[..., Any]) -> Any:
    """Compile for the annotated types, without the GIL, and keep the result on disk if possible.

    This happens when the module is imported, so that no search ever stops to compile.
    """
    # Numba's cache overlooks changes to callees in other files, but is keyed by this name.
    function.__qualname__ += f"_{_stamp(function):08x}"
    hints = function.__annotations__
    signature = [tuple(_native(hint) for name, hint in hints.items() if name != "return")]
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return _njit(signature, cache=True, **options)(function)
    except RuntimeError:  # no cache folder is writable
        return _njit(signature, **options)(function)


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call: quicker to build, as it has no Python entry."""
    function.__qualname__ += f"_{_stamp(function):08x}"
    return _njit(function, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
