"""How kernels are compiled and cached."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba

_HERE = Path(__file__).parent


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


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, without the GIL, and keep the result on disk if there is a place."""
    # Numba's cache overlooks changes to callees in other files, but is keyed by this name.
    function.__qualname__ += f"_{_stamp(function):08x}"
    try:
        return numba.njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # no cache folder is writable
        return numba.njit(function, nogil=True, error_model="numpy")


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call: quicker to build, as it has no Python entry."""
    function.__qualname__ += f"_{_stamp(function):08x}"
    return numba.njit(function, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
