"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, TypeAlias, get_args, get_origin

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from exactfit.numbers.matrix import Floats
from exactfit.runtime.kernel_cache import KernelCache, stamp

# What a kernel's arguments may be, besides int, float, bool and tuples. All arrays are C-ordered.
Line: TypeAlias = Annotated[Floats, types.float64[::1]]
Grid: TypeAlias = Annotated[Floats, types.float64[:, ::1]]
ReadOnlyGrid: TypeAlias = Annotated[Floats, types.Array(types.float64, 2, "C", readonly=True)]
Slice: TypeAlias = Annotated[Floats, types.float64[:, :]]  # of a Grid
Cube: TypeAlias = Annotated[Floats, types.float64[:, :, ::1]]
Counts: TypeAlias = Annotated[NDArray[np.int64], types.int64[::1]]
BitPlanes: TypeAlias = Annotated[NDArray[np.uint8], types.uint8[:, :, ::1]]

_njit: Any = numba.njit


def _native(annotation: Any) -> Any:
    if get_origin(annotation) is tuple:
        return types.Tuple([_native(item) for item in get_args(annotation)])
    scalars = {int: types.int64, float: types.float64, bool: types.boolean}
    return annotation.__metadata__[0] if get_origin(annotation) else scalars[annotation]


def kernel(function: Callable[..., Any]) -> Any:
    """Compile for the annotated types, without the GIL, and keep the result on disk if possible.

    This happens when the module is imported, so that no search ever stops to compile.
    """
    hints = function.__annotations__
    compiled = _njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    with suppress(RuntimeError, OSError):  # no cache folder is writable, or there is no source
        compiled._cache = KernelCache(function, stamp(function, __file__))
    compiled.compile(tuple(_native(hint) for name, hint in hints.items() if name != "return"))
    compiled.disable_compile()
    return compiled


def subroutine(function: Callable[..., Any], **options: bool) -> Any:
    """Compile a function that only kernels call: quicker to build, as it has no Python entry."""
    return _njit(
        function, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, **options
    )


def inlined(function: Callable[..., Any]) -> Any:
    """A subroutine so brief that passing its arrays would show in its time."""
    return subroutine(function, forceinline=True)
