"""What holds for the length of one call: its clock, its threads, and quiet floating point."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from typing import Any

import numpy as np

from exactfit.dialect import Option
from exactfit.errors import InputError
from exactfit.numbers.options import not_negative, whole_number
from exactfit.runtime.blas import serial_blas
from exactfit.runtime.effort import Effort
from exactfit.runtime.progress import Report, reporter

_FOREVER = Fraction(10**12)  # seconds; a longer limit might overflow a float


@contextmanager
def running(
    time_limit: Any = None, n_jobs: Any = None, progress: bool | Report = False
) -> Iterator[Effort]:
    """The effort for one call, whose clock starts now."""
    seconds = None
    if time_limit is not None and time_limit != float("inf"):
        seconds = float(min(not_negative(time_limit, "time_limit"), _FOREVER))
    if n_jobs is not None and (n_jobs := whole_number(n_jobs, "n_jobs", -4096)) == 0:
        raise InputError(
            Option("n_jobs"), " must not be 0: give a number of threads, or -1 for all cores"
        )
    with ExitStack() as stack:
        # log2(0) stands for an exact value all through the search.
        stack.enter_context(np.errstate(all="ignore"))
        stack.enter_context(serial_blas())
        try:
            report = stack.enter_context(reporter(progress))
            yield stack.enter_context(Effort(seconds, n_jobs, report, time_limit is None))
        except SystemError as error:  # how Numba reports a Ctrl-C that arrived during a kernel
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__ or cause.__context__
            if isinstance(cause, KeyboardInterrupt):
                raise cause from None
            raise
