"""Work for other threads, processes or machines, handed out through joblib."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

from exactfit.runtime.effort import Effort, Item, OutOfTime, Result
from exactfit.runtime.running import running

_LOOK_SECONDS = 0.2  # between a worker's looks at whether it is still wanted


def remote_backend() -> Any:
    """The backend that `joblib.parallel_config` has chosen, if it works outside this process."""
    if "joblib" not in sys.modules:  # then nobody has chosen one
        return None
    from joblib.parallel import get_active_backend

    backend = get_active_backend(prefer="threads")[0]
    return None if getattr(backend, "uses_threads", False) else backend


class Crew:
    """The workers of the remote backend, or else threads. A job is a function of an Effort."""

    def __init__(self, threads: int | None = None) -> None:
        from joblib.parallel import ThreadingBackend, get_active_backend

        remote = remote_backend()
        self.backend = remote or ThreadingBackend(nesting_level=0)
        wanted = (None if remote else threads) or get_active_backend()[1] or -1
        self.size: int = self.backend.effective_n_jobs(int(wanted))

    @contextmanager
    def results(
        self,
        jobs: Sequence[Callable[[Effort], Result]],
        time_limit: float | None = None,
        *,
        race: bool = False,
    ) -> Iterator[Iterator[Result]]:
        """The jobs' results in order. Leaving the block stops the jobs that are still running.

        Each job has `time_limit` from its own start. In a `race` they share it, the results come
        as they are ready, and OutOfTime is raised at the limit whatever the workers are doing.
        """
        from joblib import Parallel, delayed

        stop, order = self._stop_signal(), "generator_unordered" if race else "generator"
        parallel = Parallel(
            self.size,
            backend=self.backend,
            return_as=order if self.backend.supports_return_generator else "list",
            batch_size=1,
            max_nbytes=None,  # the kernels do not take read-only maps
            timeout=time_limit if race else None,
        )
        # Dask would scatter large arguments, and lose them with the worker that held them.
        tasks = (delayed(partial(_work, job, time_limit, stop))() for job in jobs)
        deadline = time.monotonic() + (time_limit or 0) if race else None
        with closing(_collect(parallel, tasks, deadline, stop)) as results:
            yield results

    def _stop_signal(self) -> Any:
        if getattr(self.backend, "uses_threads", False):
            return threading.Event()
        if hasattr(self.backend, "client"):
            from distributed import Event

            return Event(client=self.backend.client)
        return None  # joblib ends its own processes


class _Unwanted(Exception):
    """Ends joblib's generator without the warning that closing it gives."""


def _collect(parallel: Any, tasks: Any, deadline: float | None, stop: Any) -> Any:
    from multiprocessing import TimeoutError as Overdue

    results = None
    try:
        for result in (results := parallel(tasks)):
            yield result
            if deadline is not None:  # joblib's clock restarts with every result
                parallel.timeout = deadline - time.monotonic()
        stop = None
    except Overdue:
        raise OutOfTime from None
    finally:
        if stop is not None:
            stop.set()
        if results is not None and parallel.return_generator:
            with suppress(_Unwanted):
                results.throw(_Unwanted())


class _Recallable(Effort):
    """The effort of a job on one thread, which also ends when `stop` is set."""

    def __init__(self, deadline: float | None, stop: Any) -> None:
        super().__init__(n_jobs=1)
        self.deadline, self._stop = deadline, stop
        self._next_look = math.inf if stop is None else time.monotonic() + _LOOK_SECONDS

    def check(self) -> None:
        if (now := time.monotonic()) > self._next_look:
            self._next_look = now + _LOOK_SECONDS
            if self._stop.is_set():
                self.deadline = -math.inf
        super().check()


def _work(job: Callable[[Effort], Item], time_limit: float | None, stop: Any) -> Item:
    from joblib import parallel_config

    # A worker searches by itself: the others have jobs of their own.
    with parallel_config(backend="sequential"), running(time_limit) as effort:
        return job(_Recallable(effort.deadline, stop))
