"""BLAS on one thread for the length of a call.

NumPy's and SciPy's pools spin against each other and against our threads, and a threaded QR would
round differently for different numbers of cores.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeAlias

from threadpoolctl import ThreadpoolController

Limits: TypeAlias = list[tuple[Any, int]]  # libraries, each with a number of threads

_lock = threading.RLock()
_holders: list[int] = []  # the thread of each running call
_found: Limits = []  # as the first of them found the process's pools


@cache
def _libraries() -> tuple[list[Any], list[Any]]:
    """Those whose limit belongs to the process, and those whose limit belongs to each thread."""
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)

    loaded = ThreadpoolController().select(user_api="blas").lib_controllers
    own = [
        blas
        for blas in loaded
        if blas.internal_api == "mkl"
        or (blas.internal_api == "openblas" and blas.threading_layer == "openmp")
    ]
    return [blas for blas in loaded if blas not in own], own


def _set(limits: Limits) -> None:
    for blas, threads in limits:
        # threadpoolctl 3.8 ignores all threads but the first to set a limit, until it is cleared.
        release = getattr(blas, "clear_controlling_thread", lambda force: None)
        release(force=True)
        blas.set_num_threads(threads)
        release(force=True)


def _make_serial(libraries: list[Any]) -> Limits:
    found = [(blas, threads) for blas in libraries if (threads := blas.num_threads) != 1]
    _set([(blas, 1) for blas, _ in found])
    return found


def _restore_if_idle() -> None:
    if not _holders:
        _set(_found)
        _found.clear()


def serial_thread() -> None:
    """Limit a thread of ours, for good, where each thread has a limit of its own."""
    with _lock:
        _make_serial(_libraries()[1])


@contextmanager
def serial_blas() -> Iterator[None]:
    """Limit this thread until the block ends, and shared pools until the last such block does."""
    (shared, own), thread = _libraries(), threading.get_ident()
    with _lock:
        mine = _make_serial(own)
        if not _holders:
            _found.extend(_make_serial(shared))
        _holders.append(thread)
    try:
        yield
    finally:
        with _lock:
            _holders.remove(thread)
            _set(mine)
            _restore_if_idle()


def _in_forked_child() -> None:
    """The calls of other threads do not run here."""
    _holders[:] = [thread for thread in _holders if thread == threading.get_ident()]
    _restore_if_idle()
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_in_forked_child
    )
