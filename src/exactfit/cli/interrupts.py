"""Ctrl-C during a search ends it as a time limit would, so that its findings can be printed."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from exactfit.runtime.effort import Effort

_PATIENCE = 3.0  # seconds, for a search that waits on workers or cannot wind up


def _press_again() -> None:
    if os.name == "posix":  # which also wakes the main thread, if it waits
        os.kill(os.getpid(), signal.SIGINT)
    else:
        signal.raise_signal(signal.SIGINT)


@contextmanager
def winding_up() -> Iterator[None]:
    """Put off KeyboardInterrupt to the end of the block, to a second Ctrl-C, or for a while."""
    is_ours = threading.current_thread() is threading.main_thread()
    if not is_ours or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    timer = threading.Timer(_PATIENCE, _press_again)

    def wind_up(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        Effort.interrupted_at = time.monotonic()
        timer.start()

    signal.signal(signal.SIGINT, wind_up)
    try:
        yield
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if Effort.interrupted_at is not None:
            Effort.interrupted_at = None
            raise KeyboardInterrupt
