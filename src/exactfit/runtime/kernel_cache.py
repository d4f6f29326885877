"""Compiled kernels on disk, used only if they are whole and were made from the present code.

Numba's own cache trusts a file's time, overlooks callees and constants in other files, and raises
on a file that is cut short or cannot be written.
"""

import os
import pickle
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

_CONSTANTS = int, float, complex, str, bytes, np.generic, np.dtype, numba.types.Type


def stamp(function: Any, *sources: str) -> bytes:
    """A digest of all that is compiled into `function`, of more `sources`, and of the compiler."""
    package = function.__module__.partition(".")[0]
    digest = sha256(f"{numba.__version__} {llvmlite.__version__}".encode())
    for part in (*map(_checksum, sources), *_ingredients(function, package, set())):
        digest.update(repr(part).encode())
    return digest.digest()


@cache
def _checksum(source: str) -> int:
    return zlib.crc32(Path(source).read_bytes())


def _ingredients(value: Any, package: str, seen: set[Any]) -> Iterator[object]:
    """The constants and code behind a value. An intrinsic keeps its function in `_defn`."""
    if isinstance(value, _CONSTANTS):
        yield value
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, zlib.crc32(value.tobytes())
    elif isinstance(value, tuple):
        for item in (getattr(value, "_fields", None), len(value), *value):
            yield from _ingredients(item, package, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        yield from _ingredients(value.co_consts, package, seen)
    elif isinstance(value, type):
        yield value.__qualname__, getattr(value, "_fields", None)
    elif isinstance(value, FunctionType) and value not in seen:
        seen.add(value)
        yield value.__qualname__
        if value.__module__.partition(".")[0] in (package, "exactfit"):
            yield _checksum(value.__code__.co_filename)
            cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
            used = _used(value.__globals__, _names(value.__code__), package)
            yield from _ingredients(
                (value.__code__, value.__defaults__, cells, *used), package, seen
            )
    elif inner := getattr(value, "py_func", None) or getattr(value, "_defn", None):
        yield from _ingredients(inner, package, seen)


def _names(code: CodeType) -> list[str]:
    nested = (
        name for item in code.co_consts if isinstance(item, CodeType) for name in _names(item)
    )
    return [*code.co_names, *nested]


def _used(scope: dict[str, Any], names: list[str], package: str) -> Iterator[Any]:
    """The values of those names in a module, and in the package's modules among them."""
    for name in filter(scope.__contains__, names):
        if not isinstance(value := scope[name], ModuleType):
            yield value
        elif value.__name__.partition(".")[0] == package:
            yield from _used(vars(value), [other for other in names if other != name], package)


class KernelCache(FunctionCache):
    """Numba's choice of folder and its format for code, in files that vouch for themselves."""

    def __init__(self, function: Any, stamp: bytes) -> None:
        super().__init__(function)
        self._cache_file = _Files(Path(self.cache_path, self._impl.filename_base), stamp)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _Files:
    """A file for each processor and Numba. It starts with a digest of stamp and content."""

    def __init__(self, base: Path, stamp: bytes) -> None:
        self._base, self._stamp = base, stamp

    def _path(self, key: Any) -> Path:
        signature, processor, _ = key
        target = zlib.crc32(f"{signature} {processor} {numba.__version__}".encode())
        return Path(f"{self._base}.{target:08x}.nbc")

    def _seal(self, content: bytes) -> bytes:
        return sha256(self._stamp + content).digest()

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            whole, length = self._path(key).read_bytes(), len(self._stamp)
            if whole[:length] == self._seal(whole[length:]):
                return pickle.loads(whole[length:])
        return None

    def save(self, key: Any, data: Any) -> None:
        content, draft = dumps(data), Path(f"{self._path(key)}.{os.urandom(6).hex()}")
        try:
            draft.write_bytes(self._seal(content) + content)
            draft.replace(self._path(key))
        finally:
            draft.unlink(missing_ok=True)
