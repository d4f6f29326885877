"""Work for other threads, processes or machines, on the backend that joblib has been given."""

import math
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

from exactfit.runtime import cluster
from exactfit.runtime.cluster import Arrivals, Task, WorkersLost
from exactfit.runtime.effort import Effort, Item, OutOfTime, Result
from exactfit.runtime.running import running

__all__ = ["Crew", "WorkersLost", "remote_backend"]

_LOOK_SECONDS = 0.2  # between a worker's looks at whether it is still wanted
_claims: dict[object, object] = {}  # for each set of remote workers in use, who has them


def remote_backend() -> Any:
    """The backend that `joblib.parallel_config` has chosen, if it works outside this process.

    While an earlier call has those workers, as in a loop over `solve_each`, work stays here.
    """
    if "joblib" not in sys.modules:  # then nobody has chosen one
        return None
    from joblib.parallel import get_active_backend

    backend = get_active_backend(prefer="threads")[0]
    is_local = getattr(backend, "uses_threads", False) or _workers_of(backend) in _claims
    return None if is_local else backend


def _workers_of(backend: Any) -> object:
    """Threads can share a cluster. joblib has one pool of processes, which any call may end."""
    return threading.get_ident() if hasattr(backend, "client") else "processes"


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
        If workers die or cannot run a job, WorkersLost is raised in its place.
        """
        deadline = time.monotonic() + time_limit if race and time_limit is not None else None
        with self._claimed() as backend:
            stop: Any = None  # joblib ends its own processes
            if getattr(backend, "uses_threads", False):
                stop = threading.Event()
            elif hasattr(backend, "client"):
                stop = cluster.stop_signal(backend)
            tasks = (partial(_work, k, job, time_limit, stop) for k, job in enumerate(jobs))
            source = cluster.arrivals if hasattr(backend, "client") else _arrivals
            with closing(source(backend, self.size, tasks, deadline, stop)) as arrivals:
                yield _gathered(arrivals, in_order=not race)

    @contextmanager
    def _claimed(self) -> Iterator[Any]:
        """The backend, or threads if another call has taken its workers meanwhile."""
        from joblib.parallel import ThreadingBackend

        workers = _workers_of(self.backend)
        if getattr(self.backend, "uses_threads", False):
            yield self.backend
        elif _claims.setdefault(workers, self) is not self:
            yield ThreadingBackend(nesting_level=0)
        else:
            try:
                yield self.backend
            finally:
                del _claims[workers]


def _gathered(arrivals: Arrivals, in_order: bool) -> Generator[Any, None, None]:
    finished, given = {}, 0
    try:
        for index, result in arrivals:
            finished[index] = result
            if not in_order:
                yield result
            while in_order and given in finished:
                yield finished[given]
                given += 1
    except WorkersLost as error:
        error.finished = finished
        raise


class _Unwanted(Exception):
    """Ends joblib's generator without the warning that closing it gives."""


def _arrivals(
    backend: Any, size: int, tasks: Iterator[Task], deadline: float | None, stop: Any
) -> Arrivals:
    """The results of the tasks as they come from joblib's threads or processes."""
    from multiprocessing import TimeoutError as Overdue

    from joblib import Parallel, delayed

    parallel = Parallel(
        size,
        backend=backend,
        return_as="generator_unordered" if backend.supports_return_generator else "list",
        batch_size=1,
        max_nbytes=None,  # the kernels do not take read-only maps
        timeout=deadline and deadline - time.monotonic(),
    )
    results = None
    try:
        for result in (results := parallel(delayed(task)() for task in tasks)):
            yield result
            if deadline is not None:  # joblib's clock restarts with every result
                parallel.timeout = deadline - time.monotonic()
    except Overdue:
        raise OutOfTime from None
    except BrokenExecutor as error:
        raise WorkersLost(f"a worker process died: {error}") from error
    finally:
        if stop is not None:
            stop.set()
        if results is not None and parallel.return_generator:
            with suppress(_Unwanted):
                results.throw(_Unwanted())


class _Recallable(Effort):
    """The effort of a job on one thread, which also ends when `stop` is set."""

    def __init__(self, limits: Effort, stop: Any) -> None:
        super().__init__(n_jobs=1)
        self.deadline, self.shares, self._stop = limits.deadline, limits.shares, stop
        self._next_look = math.inf if stop is None else time.monotonic() + _LOOK_SECONDS

    def check(self) -> None:
        if (now := time.monotonic()) > self._next_look:
            self._next_look = now + _LOOK_SECONDS
            if self._stop.is_set():
                self.deadline = -math.inf
        super().check()


def _work(
    index: int, job: Callable[[Effort], Item], time_limit: float | None, stop: Any
) -> tuple[int, Item]:
    from joblib import parallel_config

    # A worker searches by itself: the others have jobs of their own.
    with parallel_config(backend="sequential"), running(time_limit) as effort:
        return index, job(_Recallable(effort, stop))
